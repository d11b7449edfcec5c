import struct
from datetime import date, datetime, timedelta, timezone
from math import inf, isfinite
from random import Random

import numpy as np
import pytest

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.model import Amendment, And, Column, Compare, Constant, In, Or, Rule
from lumpsplit.rules.printing import show, show_comment
from lumpsplit.rules.syntax.parsing import parse_condition, parse_document
from tests.rules.generators import random_condition, random_statements

AWKWARD = [
    *"\"'`\\\n\r\t\0 #.-1aZé_*²\u201c\u201d\u2019\u2028\ufeff\u00a0\u0301\u017f\U0001f600",
    *("and", "IF", "True", "missing", "certainty", "uncovered", "label", "date", "u0041", "n"),
]


def statements_in(text):
    return [line.statement for line in parse_document(text).lines]


@pytest.mark.parametrize(
    "text",
    [
        "a or b and not c",
        "(a or b) and not (c and d)",
        "a - b - (c - d) > (a + b) * c / (d * 2)",
        "-a * -3 < -(a + 1) - -(2)",
        "(a > 1) == (b is not missing)",
        'not `haulage dir` not in ("left", 2, true)',
        'abs(Motor.Speed) < 1e-5 and `if` has "red fox"',
        'max(a, 1e22) >= 0.1 or t < date("2024-03-05")',
    ],
)
def test_canonical_text_is_printed_as_it_was_read(text):
    assert show(parse_condition(text)) == text


def test_needless_brackets_and_backticks_go():
    assert show(parse_condition("((`a`) + (b * 2.0)) > (1) and (c and (d))")) == (
        "a + b * 2 > 1 and c and d"
    )


def test_statements():
    fast = Compare(">", Column("speed"), Constant(np.float64(7.5)))
    assert show(Rule("state", "cut", fast, 0.9)) == 'state = "cut" if speed > 7.5 certainty 0.9'
    assert show(Amendment("a b", ("x", None), "y")) == '`a b`: "x", uncovered -> "y"'


def test_short_lists_of_operands():
    assert [show(And(())), show(Or(())), show(And((Or((Column("a"),)),)))] == ["true", "false", "a"]


def test_random_rules_round_trip():
    random = Random(0)
    for _ in range(400):
        condition = random_condition(random, 3)
        assert parse_condition(show(condition)) == condition
    for _ in range(40):
        statements = random_statements(random)
        assert statements_in("\n".join(map(show, statements))) == statements


def test_any_name_text_or_comment_round_trips():
    random = Random(1)
    for _ in range(1500):
        text = "".join(random.choices(AWKWARD, k=random.randrange(4)))
        rule = Rule(text, f"{text}x{text}", In(Column(text), (text,)))
        assert statements_in(f"{show_comment(text + chr(10) + 'a = 1')}\n{show(rule)}") == [rule]


def test_numbers_and_dates_round_trip_exactly():
    floats = [number for (number,) in struct.iter_unpack("d", Random(2).randbytes(4000))]
    zone = timezone(timedelta(hours=-3))
    times = [date(2024, 3, 5), datetime(2024, 3, 5), datetime(2024, 3, 5, 1, 2, 3, 4, zone)]
    for value in [*filter(isfinite, floats), 5e-324, 1e16, 1e100, *times]:
        assert parse_condition(show(Constant(value))) == Constant(value)


def test_infinity_has_no_spelling():
    with pytest.raises(LumpsplitError, match="is missing"):
        show(Constant(inf))
