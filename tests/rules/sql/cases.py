"""Random rulebooks with their tables, including what is hard only for SQL."""

import math
import sys
from dataclasses import fields, is_dataclass, replace
from datetime import UTC, date, datetime, timedelta, timezone

import polars as pl

from lumpsplit import Rulebook
from lumpsplit.rules import model
from tests.rules import generators, time_interpreter

EDGES = [0.0, 1.0, -1.0, 0.5, -2.5, 0.49999999999999994, 988.164828, 0.1, 3.0, 2.0**52 + 1, 1e19]
EDGES += [sys.float_info.max, -1e308, 2.0**512, 1e154, 5e-324, -1e-320, 1e-162, 2.0**-537, 710.0]
EDGES += [-746.0, -745.0]
WORDS = ["red", "RED", "Straße", "STRAẞE", "ΟΔΟΣ", "οδος", "İz", "iz", "\u0131z", "\u212a", "k"]
WORDS += ["é", "e\u0301", "e", "हिन्दी", "猫", "x²", "x", "٣", "Ǆ", "ǅ", "\U00010400", "\U00010428"]
GAPS = [" ", " ", "  ", "-", "_", "—", "\n", "\u00a0", "'", "%", "[*?]", "<>", "🦊", "\\", "!", ""]
LABEL_COLUMNS = [
    pl.Series([" a ", "b", "", "\u00a0b\t", "3", "3.0", "1e1", "true", "A", "?undecidable"]),
    pl.Series([3, -1, 0, 2**53 + 1]),
    pl.Series([3.0, -0.0, 2.5, 0.1, -1.5e-5, 1e-7, 1e15, 2.0**53, 1e20, math.nan, math.inf]),
    pl.Series([3.0, 2.5], dtype=pl.Float32),
    pl.Series([date(2024, 3, 5)]),
]


def general(random):
    """The generators' rulebooks, but no engine has a column with an empty name."""
    frame = generators.random_table(random, random.choice([0, 1, 30, 30, 30]))
    frame = pl.DataFrame({column.name or "select": column for column in frame})
    book = Rulebook.from_statements(map(_named, generators.random_statements(random)))
    inputs = book.inputs  # without `like`, a query can't know of other clashes
    return book, pl.DataFrame([c for c in frame if c.name != "given" or "given" in inputs])


def over_time(random):
    headers, statements = time_interpreter.random_book(random)
    text = time_interpreter.header_text(headers | {"time": "t"})
    book = Rulebook.parse(text + str(Rulebook.from_statements(statements)))
    return book, time_interpreter.random_log(random, random.choice([2, 40, 40, 40]))


def arithmetic(random):
    def number(depth):
        match random.randrange(2, 8) if depth else random.randrange(2):
            case 0:
                return model.Column(random.choice(["a", "b", "whole", "single", "on"]))
            case 1:
                return model.Constant(random.choice(EDGES))
            case 2 | 3:
                name = random.choice(["sqrt", "round", "floor", "ceil", "abs"])
                return model.Call(name, (number(depth - 1),))
            case 4 if depth == 2:
                total = number(0)
                for _ in range(5):
                    total = model.Arithmetic(random.choice("+-"), total, number(0))
                return total
        sides = number(depth - 1), number(random.randrange(depth))
        return model.Arithmetic(random.choice("+-*/"), *random.sample(sides, 2))

    def condition():
        if random.random() < 0.2:  # libraries differ in the last digit of these
            call = model.Call(random.choice(["exp", "log"]), (number(1),))
            return model.Compare(">", call, model.Constant(random.choice([0.0, 0.123, 1e300])))
        return model.Compare(
            random.choice(["<", "==", ">="]), number(2), number(random.randrange(2))
        )

    frame = _table(
        random,
        a=pl.Series([*EDGES, math.nan, -math.inf]),
        b=pl.Series(EDGES),
        whole=pl.Series([0, 1, 3, -7, 2**62]),
        single=pl.Series([0.1, 3, math.inf], dtype=pl.Float32),
        on=pl.Series([True, False]),
    )
    return _truths(condition() for _ in range(4)), frame


def words(random):
    def text(most):
        parts = (
            random.choice(each) for _ in range(random.randint(1, most)) for each in (WORDS, GAPS)
        )
        return "".join(parts)

    def condition():
        subject = model.Column("note")
        if random.random() < 0.7:
            return model.Has(subject, text(2))
        count = model.Call("shared_words", (subject, model.Constant(text(6))))
        return model.Compare(">", count, model.Constant(float(random.randrange(2))))

    frame = _table(random, note=pl.Series([text(6) for _ in range(40)]))
    return _truths(condition() for _ in range(5)), frame


def columns(random):
    """Two columns of one kind, which no other test gives away."""
    moments = [
        datetime(2024, 3, 5),
        datetime(2024, 3, 5, 0, 0, 0, 1),
        datetime(1969, 12, 31, 23, 59, 59, 5),
    ]
    numbers = [
        pl.Series([1.0, 9.5, 10.0, math.nan, math.inf]),
        pl.Series([1, 9, 10]),
        pl.Series([True, False]),
    ]
    times = [pl.Series(moments), pl.Series([date(2024, 3, 5), date(1969, 12, 31)])]
    times.append(pl.Series(moments).dt.replace_time_zone("UTC"))
    kinds = random.choice([numbers, times, [pl.Series(["a", "B", "b", "10", "9", "é", "a ", ""])]])
    a, b = model.Column("a"), model.Column("b")
    tests = [model.Compare(random.choice(["<", "==", ">="]), a, b), model.IsMissing(a)]
    if kinds is times and random.random() < 0.6:
        zone = random.choice([None, UTC, timezone(timedelta(hours=1))])
        moment = model.Constant(datetime(2024, 3, 5, random.randrange(2), tzinfo=zone))
        part = model.Call(
            random.choice(["year", "month", "day", "weekday", "hour", "minute"]), (b,)
        )
        edge = model.Constant(random.choice([2.0, 3.0, 5.0, 23.0, 59.0, 2024.0]))
        tests += [model.Compare(">=", b, moment), model.In(b, (moment.value, date(1969, 12, 31)))]
        tests.append(model.Compare("<", part, edge))
    return _truths(tests), _table(random, a=random.choice(kinds), b=random.choice(kinds))


def labels(random):
    """An input column of labels, amended, and read by a later target."""
    names = ["a", "b", "3", "0", "2.5", "0.1", "true", "1e+20", "2024-03-05"]
    statements = [
        model.Amendment("kind", tuple(random.sample([*names[:6], None], 2)), random.choice(names))
        for _ in range(random.randrange(7))
    ]
    statements.append(model.Amendment("kind", ("unused",), "7"))
    kind, other = model.Column("kind"), random.choice([model.Column("x"), model.Constant(3.0)])
    statements.append(
        model.Rule("big", "yes", model.Compare(random.choice([">", "=="]), kind, other))
    )
    frame = _table(random, x=pl.Series([3, 7]), kind=random.choice(LABEL_COLUMNS))
    return Rulebook.from_statements(statements), frame


FAMILIES = [general, over_time, arithmetic, words, columns, labels]


def _table(random, **pools):
    def drawn(pool):
        return pool.gather(pl.Series(random.choices([*range(pool.len()), None], k=40), dtype=int))

    return pl.DataFrame({name: drawn(pool) for name, pool in pools.items()})


def _truths(conditions):
    """A target for each condition, which shows all three of its values."""
    return Rulebook.from_statements(
        rule
        for at, condition in enumerate(conditions)
        for rule in (model.Rule(f"r{at}", "yes", condition), model.Rule(f"r{at}", "no"))
    )


def _named(node):
    if node == model.Column(""):
        return model.Column("select")
    if isinstance(node, tuple):
        return tuple(map(_named, node))
    if not is_dataclass(node):
        return node
    return replace(node, **{each.name: _named(getattr(node, each.name)) for each in fields(node)})
