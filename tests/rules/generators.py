"""Random tables with gaps and awkward names, and random well-typed rules about them."""

import math
from datetime import datetime

import polars as pl

from lumpsplit.rules import model

NUMBER_COLUMNS = ["Motor.Speed", "haulage dir", "*", "^x.*$", "and", "label", "1st", ""]
TEXT_COLUMNS = ['say "no"', "back`tick\\", "żółć"]
TARGETS = ["given", "load", "my\nstate", "^t$"]  # the first is also an input column
NUMBERS = [0.0, 1.0, -1.0, 2.5, -2.5, 3.0, 10.0, 0.1, 0.3, 1e308]
TEXTS = ["red fox", "Red-Fox!", "fox red", "redfox", "ŻÓŁĆ red", "it's", "a_b", "#1", ""]
PHRASES = ["red", "RED fox", "żółć", "it's", "a", "1"]
LABELS = ["a", "b", "3", "uncovered", 'q"\\', "<é>"]
MOMENTS = [datetime(2024, 3, 5), datetime(2024, 3, 5, 14, 30), datetime(1969, 12, 28, 23)]


def random_table(random, n_rows):
    def column(values, dtype):
        values = [None] if random.random() < 0.05 else [*values, None]
        return pl.Series(random.choices(values, k=n_rows), dtype=dtype)

    floats = [*NUMBERS, *NUMBERS, math.nan, math.inf, -math.inf]
    return pl.DataFrame(
        {name: column(floats, pl.Float64) for name in NUMBER_COLUMNS[1:]}
        | {NUMBER_COLUMNS[0]: column([0, 1, 3, 10, 255], pl.UInt8)}
        | {name: column(TEXTS, pl.String) for name in TEXT_COLUMNS}
        | {"missing": column([True, False], pl.Boolean), "time": column(MOMENTS, pl.Datetime)}
        | {"given": column(LABELS, pl.String)}
    )


def random_number(random, depth):
    def inner():
        return random_number(random, depth - 1)

    match random.randrange(9 if depth else 3):
        case 0:
            return model.Constant(random.choice(NUMBERS))
        case 1 | 2:
            return model.Column(random.choice(NUMBER_COLUMNS))
        case 3:
            return model.Negate(inner())
        case 4:
            return model.Call(random.choice(["abs", "sqrt", "floor", "ceil", "round"]), (inner(),))
        case 5:
            return model.Call(random.choice(["min", "max"]), (inner(), inner()))
        case 6:
            calls = [("hour", "time"), ("weekday", "time"), ("length", TEXT_COLUMNS[0])]
            function, column = random.choice(calls)
            return model.Call(function, (model.Column(column),))
        case _:
            return model.Arithmetic(random.choice("+-*/"), inner(), inner())


def random_condition(random, depth, targets=()):
    def inner():
        return random_condition(random, depth - 1, targets)

    symbol = random.choice(["<", "<=", ">", ">=", "==", "!="])
    negated = random.random() < 0.5
    number = random_number(random, depth)
    text = model.Column(random.choice([*TEXT_COLUMNS, *targets, *targets]))
    texts = LABELS if text.name in targets else TEXTS
    match random.randrange(14 if depth else 9):
        case 0 | 1:
            return model.Compare(symbol, number, random_number(random, depth))
        case 2:
            return model.Compare(symbol, text, model.Constant(random.choice(texts)))
        case 3:
            return model.In(number, tuple(random.sample(NUMBERS, random.randrange(5))), negated)
        case 4:
            return model.In(text, tuple(random.sample(texts, random.randrange(4))), negated)
        case 5:
            return model.IsMissing(random.choice([number, text]), negated)
        case 6:
            return model.Has(text, random.choice(PHRASES))
        case 7:
            return random.choice([model.Column("missing"), model.Constant(negated)])
        case 8:
            moment = model.Constant(random.choice(MOMENTS))
            return model.Compare(symbol, model.Column("time"), moment)
        case 9:
            return model.Not(inner())
        case 10:
            return model.Compare("==", inner(), inner())
        case _:
            kind = random.choice([model.And, model.Or])
            operands = (inner() for _ in range(random.randint(2, 3)))
            # The parser flattens `a and (b and c)`, so it is never generated.
            return kind(tuple(model.Not(x) if isinstance(x, kind) else x for x in operands))


def random_statements(random):
    """One to four targets, with their later lines shuffled among each other."""
    targets = [target for target in TARGETS if random.random() < 0.6] or ["load"]
    openings, others = [], []
    for index, target in enumerate(targets):

        def condition(earlier=targets[:index]):
            return random_condition(random, 2, earlier) if random.random() < 0.8 else None

        n_rules = 0 if target == "given" and random.random() < 0.7 else random.randint(1, 5)
        lines = [
            model.Rule(target, random.choice(LABELS), condition(), random.choice([1, 1, 0.9, 0]))
            for _ in range(n_rules)
        ]
        for _ in range(random.randint(0 if n_rules else 1, 4)):
            sources = tuple(random.sample([*LABELS, None, None], random.randint(1, 3)))
            lines.append(model.Amendment(target, sources, random.choice(LABELS), condition()))
        openings.append(lines[0])
        others += lines[1:]
    return openings + random.sample(others, len(others))
