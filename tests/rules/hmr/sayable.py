"""Random rulebooks that HMR can say, and tables for them, with gaps and awkward names."""

import math

import polars as pl

from lumpsplit import Rulebook
from lumpsplit.rules import model

NUMBER_COLUMNS = ["Motor.Speed", "motor speed", "a", "in", "PART_1", "^x.*$", "", "load"]
TEXT_COLUMNS = ["it's 100%", "żółć", "null"]
TARGETS = ["given", "load", "my\nstate", "B"]  # the first two are input columns too
NUMBERS = [0.0, 1.0, -1.0, 2.5, -2.5, 3.0, 0.1, 0.3, 1e-7, 3e9, 1e308]
TEXTS = ["red fox", "it's", "it_s", "any", "other", "", "% /* x.", "a", "łoś"]
LABELS = ["a", "b", "3", "2.5", "true", "null", "other", 'q"\\', "load", "b (amended)", "开"]
SYMBOLS = ["<", "<=", ">", ">=", "==", "!="]


def random_table(random, n_rows):
    def column(values, dtype):
        return pl.Series(random.choices([*values, None], k=n_rows), dtype=dtype)

    near = [math.nextafter(number, way) for number in (0, 2.5, 0.3) for way in (-9, 9)]
    numbers = [*NUMBERS, *NUMBERS, *near, -0.0, -0.0, 0.5, -0.5, 2, math.nan, math.inf]
    return pl.DataFrame(
        {name: column(numbers, pl.Float64) for name in NUMBER_COLUMNS}
        | {name: column([*TEXTS, "unheard of"], pl.String) for name in TEXT_COLUMNS}
        | {"valve": column([True, False], pl.Boolean)}
        | {"given": column([*LABELS, "unheard of"], pl.String)}
    )


def random_formula(random, columns):
    inner = model.Column(random.choice(columns))
    while random.random() < 0.25:
        constant = model.Constant(random.choice(NUMBERS[1:]))
        inner = random.choice(
            [
                model.Negate(inner),
                model.Call(random.choice(["abs", "sqrt", "floor", "ceil", "round"]), (inner,)),
                model.Call(random.choice(["min", "max"]), (inner, constant)),
                model.Arithmetic(random.choice("+-*/"), inner, constant),
                model.Arithmetic(random.choice("+-*"), constant, inner),
            ]
        )
    return inner


def random_condition(random, depth, earlier):
    columns = [name for name in NUMBER_COLUMNS if name not in earlier]
    number, symbol = random_formula(random, columns), random.choice(SYMBOLS)
    constant, negated = model.Constant(random.choice(NUMBERS)), random.random() < 0.5
    text = model.Column(random.choice([*TEXT_COLUMNS, "given", *earlier, *earlier]))
    texts = TEXTS if text.name in TEXT_COLUMNS else LABELS
    match random.randrange(16 if depth else 10):
        case 0 | 1:
            return model.Compare(symbol, number, constant)
        case 2:
            return model.Compare(symbol, constant, number)
        case 3:
            return model.In(number, tuple(random.sample(NUMBERS, random.randint(1, 4))), negated)
        case 4:
            return model.Compare(random.choice(SYMBOLS[4:]), text, model.Constant(texts[0]))
        case 5:
            return model.In(text, tuple(random.sample(texts, random.randint(1, 4))), negated)
        case 6:
            return model.IsMissing(number, negated)
        case 7:
            return random.choice([model.Column("valve"), model.Constant(negated)])
        case 8:
            return model.Compare(random.choice(SYMBOLS[4:]), number, model.Constant(0.0))
        case 9:
            ruled = [name for name in earlier if name != "given"]
            if not ruled:
                return model.IsMissing(model.Column("valve"), negated)
            return model.Compare(symbol, model.Column(random.choice(ruled)), model.Constant("b"))
        case 10:
            return model.Not(random_condition(random, depth - 1, earlier))
    operands = (random_condition(random, depth - 1, earlier) for _ in range(random.randint(2, 4)))
    return random.choice([model.And, model.Or])(tuple(operands))


def random_book(random):
    targets = [target for target in TARGETS if random.random() < 0.6] or ["load"]
    statements = []
    for at, target in enumerate(targets):

        def condition(earlier=targets[:at]):
            return random_condition(random, 2, earlier) if random.random() < 0.85 else None

        n_rules = 0 if target == "given" and random.random() < 0.8 else random.randint(1, 5)
        for _ in range(n_rules):
            certainty = random.choice([1, 1, 0.9, 0])
            statements.append(model.Rule(target, random.choice(LABELS), condition(), certainty))
        for _ in range(random.randint(0 if n_rules else 1, 4)):
            sources = tuple(random.sample([*LABELS, None, None], random.randint(1, 4)))
            statements.append(model.Amendment(target, sources, random.choice(LABELS), condition()))
    header = f"label {model.Rule(random.choice(targets), '')}".removesuffix(' = ""')
    return Rulebook.parse(f"{header}\n{Rulebook.from_statements(statements)}")
