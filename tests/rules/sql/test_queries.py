"""Cases that random rulebooks don't reach."""

from datetime import datetime, timedelta
from decimal import Decimal
from random import Random

import polars as pl
import pytest

from lumpsplit import LumpsplitError, Rulebook
from tests.rules.sql.databases import TABLE, SQLite, check, quoted

HOSTILE = ["x'); DROP TABLE t; --", 'a" --\nb', "back\\' ", "%s ? $1 :x", "_ls1", "/* CASE ("]


def agree(database, text, **columns):
    book, frame = Rulebook.parse(text), pl.DataFrame(columns)
    database.load(frame)
    for typed in (False, True):
        check(database, book, frame, typed)


def labels(database, text, table=TABLE, like=None):
    book = Rulebook.parse(text)
    return database.columns(book.to_sql(table, database.dialect, like=like))[book.target]


@pytest.mark.parametrize("text", HOSTILE)
def test_names_and_values_stay_text(database, text):
    value = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    rules = f'`{value}!` = "{value}" if `{value}` == "{value}"\n`{value}`: "b" -> "{value}"'
    agree(database, rules, **{text: [text, "b", None]})


def test_several_corrected_columns_are_kept(database):
    rules = 'b: 1 -> 2\nnew = "x" if a == "u"\na: "u" -> "v" if b == 2\nlast = "y" if a == "v"'
    agree(database, rules, first=[1, 2], a=["u", "u"], b=[1, 5], end=[0.5, None])


def test_a_boolean_label_column_is_true_and_false(database):
    agree(database, 'ok: true -> "good" if x > 1', ok=[True, True, False, None], x=[1, 2, 3, 4])
    agree(database, 'ok: uncovered -> "unknown"', ok=[True, False, None])


def test_zeros_and_ones_serve_as_truth_values(database):
    agree(
        database, 's = "a" if v == true\ns = "b" if on + v == 1', v=[1, 0, 0], on=[True, True, None]
    )
    assert labels(database, 's = "a" if v') == ["a", None, None]


def test_decimals_are_floats(database):
    if database.dialect != "sqlite":
        rules = 'd: "2.5", 3 -> "hit"\ns = "a" if e * 3 > 0.3'
        agree(database, rules, d=[Decimal("2.50"), Decimal("3.00")], e=[Decimal("0.1"), None])


def test_an_unforeseen_column_of_a_targets_name_is_never_doubled(database):
    book, frame = Rulebook.parse('s = "new"'), pl.DataFrame({"s": ["old"], "true": [1]})
    database.load(frame)
    check(database, book, frame, typed=True)
    if database.dialect == "duckdb":
        check(database, book, frame, typed=False)
    else:
        with pytest.raises(database.error, match="ambiguous"):
            check(database, book, frame, typed=False)


def test_a_taken_before_name_is_never_doubled(database):
    book, frame = Rulebook.parse('s: "a" -> "b"'), pl.DataFrame({"s": ["a"], "s_before": ["z"]})
    database.load(frame)
    check(database, book, frame, typed=True)
    with pytest.raises(database.error, match=r"(?i)ambiguous"):
        check(database, book, frame, typed=False)


def test_like_settles_the_letter_case_of_names(database):
    book = Rulebook.parse('KIND: "a" -> "b" if speed > 1\ns = "x" if KIND == "b"')
    frame = pl.DataFrame({"Speed": [1, 2], "Kind": ["a", "a"]})
    database.load(frame)
    check(database, book, frame, typed=True)


def test_a_column_that_is_empty_in_like_is_still_read(database):
    database.load(pl.DataFrame({"x": [0, 2]}))
    like = pl.DataFrame({"x": pl.Series([None], dtype=pl.String)})
    assert labels(database, 's = "a" if x > 1', like=like) == [None, "a"]


@pytest.mark.parametrize("condition", ['absent == "absent"', "word < x", "hour(word) > 1"])
def test_a_wrong_column_stops_the_query(database, condition):
    database.load(pl.DataFrame({"word": ["fox"], "x": [1]}))
    with pytest.raises(database.error):
        labels(database, f's = "a" if {condition}')


def test_a_column_of_like_that_the_table_lacks_stops_the_query(database):
    database.load(pl.DataFrame({"x": [1]}))
    if database.dialect != "duckdb":  # whose query lists no columns
        with pytest.raises(database.error):
            labels(database, 's = "a"', like={"x": [1], "absent": [1]})


def test_a_table_in_a_schema(database):
    database.run(
        "ATTACH ':memory:' AS \"a.b\"" if database.dialect == "sqlite" else 'CREATE SCHEMA "a.b"'
    )
    database.run('CREATE TABLE "a.b".t AS SELECT 1 AS s')
    assert labels(database, "s: 1 -> 2", ("a.b", "t")) == ["2"]


def test_a_view(database):
    database.run("CREATE VIEW seen AS SELECT 1 AS s")
    assert labels(database, "s: 1 -> 2", "seen", like={"s": [0]}) == ["2"]
    if database.dialect == "sqlite":
        with pytest.raises(database.error, match="rowid"):
            labels(database, "s: 1 -> 2", "seen")
    else:
        assert labels(database, "s: 1 -> 2", "seen") == ["2"]


def test_times_with_a_zone_across_a_change_of_clocks(database):
    moments = pl.Series([datetime(2024, 10, 27) + timedelta(minutes=40 * n) for n in range(5)])
    frame = moments.dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Warsaw").to_frame("t")
    book = Rulebook.parse(
        'time t\na = "x" if hour(t) == 2\nb = "x" if t > date("2024-10-27 02:30")\n'
        'c = "x" if t > date("2024-10-27 02:30+02:00")\nd = "x" if held_for(true) == 4800'
    )
    database.load(frame)
    check(database, book, frame, typed=True)


def test_sqlite_reads_the_usual_forms_of_dates_and_blank_cells():
    database = SQLite()
    forms = [
        "2024-03-05T14:30",
        "2024-03-05 14:30:00.000",
        "2024-03-05T14:30:00Z",
        "2024-03-05",
        "",
    ]
    database.load(pl.DataFrame({"t": forms, "x": ["1", "2.5", "", " ", "1e1"]}))
    rules = 's = "a" if t == date("2024-03-05 14:30")\ns = "b"'
    assert labels(database, rules) == ["a", "a", "a", "b", None]
    assert labels(database, 's = "a" if x > 2\ns = "b"') == ["b", "a", None, None, "a"]


def test_windows_recover_from_a_huge_value_and_keep_small_spreads(database):
    values = [1e9 + Random(n).randrange(3) for n in range(40)] + [1e30] + [0.1] * 30
    rules = (
        'time t\na = "x" if rolling_spread(v, 7) > 0.7654\nb = "x" if rolling_mean(v, 10) == 0.1\n'
        'c = "x" if rolling_spread(v, 10) == 0'
    )
    agree(database, rules, t=range(len(values)), v=values)


def test_rulebooks_at_the_languages_limits(database):
    nested = "x"
    for _ in range(9):
        nested = f"round(min(sqrt({nested}) * x, 50))"
    rules = [
        f'a = "x" if {nested} > 3',
        f'b = "x" if {" + ".join(["x"] * 249)} > 500',
        f'c = "x" if {" or ".join(f"x == {n}" for n in range(3, 1200))}',
        f'd = "x" if max({", ".join(f"x - {n}" for n in range(150))}) > 2',
        *(f'k: "{n}" -> "{n + 1}" if x > 1' for n in range(40)),
        *(f'k: "big {n}" -> "small {n}"' for n in range(400)),
    ]
    book, frame = Rulebook.parse("\n".join(rules)), pl.DataFrame({"x": [1, 2, 9], "k": [0, 0, 7]})
    database.load(frame)
    check(database, book, frame, typed=False)


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "sqlite"])
def test_the_querys_size_is_linear(dialect):
    def size(n):
        lines = (f"t{i}: 1 -> 2 if round(round(t{max(i - 1, 0)} / x) * x) > 0" for i in range(n))
        return len(Rulebook.parse("\n".join(lines)).to_sql("t", dialect))

    assert size(16) < 2.2 * size(8)


@pytest.mark.parametrize(
    ("text", "arguments", "message"),
    [
        ('s = "a"\ns = "b" if previous(x) > 1', {}, "Line 2: .*`time COLUMN`"),
        ("s = previous(s)", {}, "Line 1: .*`time COLUMN`"),
        ('s = "a" if x > 1', {"like": {"x": ["b"]}}, "Line 1: The column x is text"),
        ('s = "a" if x > 1', {"like": {"xx": [1]}}, "no column 'x'.*'xx'"),
        ('s = "a" if x in (1, "b")', {}, "Line 1: .*can't be compared"),
        ('s = "a"\nt = "b" if s > 1', {}, "Line 2: The column s is a label"),
        ('s = "\\u0000"', {}, "NUL"),
        ('s = "a" if `` > 1', {}, "the name ''"),
        (f'{"é" * 32} = "a"', {"dialect": "postgres"}, "63 bytes"),
        ("label t", {"like": {"t": [datetime(2024, 3, 5)]}}, "times in 't'"),
        ("\n".join(f"s: {n} -> {n + 1}" for n in range(400)), {}, "limit of 300 steps"),
        ('s = "a"', {"dialect": "duckbd"}, "Did you mean 'duckdb'"),
        ('s = "a"', {"dialect": "mysql"}, "letter case"),
        ('s = "a"', {"dialect": "snowflake"}, "`like`"),
        ('s = "a"', {"table": None}, "Name the table"),
    ],
    ids=range(15),
)
def test_refusals(text, arguments, message):
    with pytest.raises(LumpsplitError, match=message):
        Rulebook.parse(text).to_sql(**{"table": "t"} | arguments)


def test_the_query_can_make_a_table(database):
    database.load(pl.DataFrame({"x": [1], "s": ["a"]}))
    query = Rulebook.parse('s: "a" -> "b"').to_sql(TABLE, database.dialect)
    database.run(f"CREATE TABLE {quoted('made')} AS {query}")
    assert database.columns("SELECT * FROM made") == {"x": [1], "s_before": ["a"], "s": ["b"]}
