from datetime import date, datetime
from itertools import product
from math import e, inf, nan

import polars as pl
import pytest

from lumpsplit import Rulebook
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.engine.evaluation import holds
from lumpsplit.rules.printing import show
from lumpsplit.rules.syntax.parsing import parse_condition
from lumpsplit.rules.tree import MAX_NESTING, MAX_TERMS

T, F = True, False
MOMENTS = pl.Series([datetime(2024, 3, 4, 23, 30), datetime(2024, 3, 5), None])
FRAME = pl.DataFrame(
    {
        "x": [3.0, 0.0, nan],
        "code": [1, 0, None],
        "on": [T, F, None],
        "name": ["Café au-lait", "cafés", None],
        "kind": pl.Series(["a", "b", None], dtype=pl.Categorical),
        "level": pl.Series(["3", "true", None], dtype=pl.Enum(["3", "true"])),
        "day": [date(2024, 3, 4), date(2024, 3, 5), None],
        "at": MOMENTS.cast(pl.Datetime("ns")),
        "tokyo": MOMENTS.dt.replace_time_zone("Asia/Tokyo"),
        "lists": [[1], [], None],
    }
)


def check(text, frame=FRAME):
    result = holds(parse_condition(text), frame)
    assert result.dtype == pl.Boolean
    return result.to_list()


@pytest.mark.parametrize(
    "text",
    [
        "on",
        "ON == true",
        "on == 1",
        "on in (true)",
        "on + (x > 1) >= 2",
        "code == true",
        "code in (1, 2)",
        "x / 10 == 0.3",
        "log(exp(x)) > 2.9",
        "round(x - 0.5) == 3",
        'kind == "a"',
        'name has "CAFÉ"',
        'name has "au lait"',
        "level == 3",
        '"3" == level',
        "level not in (true, 4)",
        'day < date("2024-03-05")',
        'day in (date("2024-03-04"))',
        'at != date("2024-03-05")',
        'tokyo < date("2024-03-05")',
        'tokyo == date("2024-03-04T14:30Z")',
        "at > day",
        "hour(tokyo) == 23 and minute(tokyo) == 30 and weekday(tokyo) == 1",
        "year(day) + month(day) + day(day) == 2031",
    ],
)
def test_natural_conditions(text):
    assert check(text) == [T, F, None]


def test_a_dead_sensor_in_several_chunks_leaves_every_row_undecidable():
    chunk = pl.DataFrame({"watts": [None] * 2000}, schema={"watts": pl.Float64})
    log = pl.concat([chunk] * 3, rechunk=False)
    book = Rulebook.parse('state = "low" if watts <= 50\nstate = "high"')
    assert book.why(log).to_list() == ["undecidable"] * 6000
    assert book.audit(log).undecidable == 6000


def test_labels_read_as_numbers_and_as_truths():
    assert check("level > 2") == [T, None, None]
    assert check("level") == [None, T, None]


def test_three_valued_logic():
    frame = pl.DataFrame(list(product([T, F, None], repeat=2)), schema=["a", "b"], orient="row")
    assert check("a and b", frame) == [T, F, None, F, F, F, None, F, None]
    assert check("a or not b", frame) == [T, T, T, F, T, None, None, T, None]


@pytest.mark.parametrize(
    "number", ["1 / x", "1 / (1 / x)", "log(x)", "exp(-y)", "min(y, 1)", "max(-y, 1)", "0 * y"]
)
def test_what_is_not_finite_is_missing(number):
    frame = pl.DataFrame({"x": [0.0, e], "y": [inf, 1.0]})
    assert check(f"{number} is missing", frame) == [T, F]
    assert check(f"{number} < 5", frame) == [None, T]


@pytest.mark.parametrize("dtype", [pl.Null, pl.String, pl.Float64, pl.Boolean, pl.Date, pl.Int8])
def test_an_empty_column_is_missing_whatever_its_type(dtype):
    frame = pl.DataFrame(
        {"v": pl.Series([None, nan if dtype == pl.Float64 else None], dtype=dtype)}
    )
    tests = ["v", "-v > 1", 'v == "a"', 'v has "a"', "v in (1)", "hour(v) > 1", "v == v"]
    for text in [*tests, 'v > date("2024-03-05")', "v == true"]:
        assert check(text, frame) == [None, None]
    assert check("v is missing", frame) == [T, T]


def test_words_keep_their_combining_marks():
    assert check('t has "हिन्दी"', pl.DataFrame({"t": ["यह हिन्दी है", "ह न द"]})) == [T, F]


def test_any_column_can_be_missing():
    assert check("lists is missing") == [F, F, T]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name > 3", "column name is text.* 3, which is a number"),
        ('"3" < x', "column x is a number"),
        ('abs(code) in (1, "a")', r"abs\(code\) is a number"),
        ('x has "a"', "column x is a number, but text"),
        ("x", "column x is a number, but a condition"),
        ("on and x + 1", "x \\+ 1 is a number, but a condition"),
        ("name + 1 > 2", "column name is text, but a number"),
        ('day > "2024-03-05"', "written as date"),
        ("hour(x) > 1", "a date is needed"),
        ("lists == lists", "can't read"),
        ("nane is missing", "Did you mean 'name'"),
    ],
)
def test_type_mistakes_name_the_column(text, message):
    with pytest.raises(LumpsplitError, match=message):
        check(text)


LEVELS = MAX_NESTING - 2
SUM = " + ".join(["x"] * MAX_TERMS)


@pytest.mark.parametrize(
    "text",
    [
        f"{SUM} > 1",
        "abs(" * LEVELS + "x" + ")" * LEVELS + " > 1",
        "max(0, " * LEVELS + SUM + ")" * LEVELS + " > 1",
        "1 / (" * LEVELS + "x" + ")" * LEVELS + " > 0",
        "(" * LEVELS + "x > 1" + ") in (true, 2)" * LEVELS,
        " or ".join(f"x == {number}" for number in range(1, 2000)),
    ],
    ids=["sum", "abs", "max", "quotient", "in", "or"],
)
def test_the_largest_conditions_work(text):
    assert check(text)[::2] == [T, None]
    assert parse_condition(show(parse_condition(text))) == parse_condition(text)
