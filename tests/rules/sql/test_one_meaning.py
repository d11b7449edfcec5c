"""One rulebook, and the same records in every format and engine."""

from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.data.io.writing import write_table
from tests.rules.sql.databases import TABLE

Y, N = "y", "n"
LONG = 1234567890123456789
NIGHT_AND_DAY = [datetime(2024, 3, 5, at, 30, tzinfo=ZoneInfo("Asia/Tokyo")) for at in (23, 7)]
CAFES = ["caf\u00e9", "cafe\u0301", "cafe"]
CASES = [
    ('x == "rinse"', ["rinse", "Rinse", "Rinse", " rinse "], [Y, N, N, Y]),
    ('x == "rinse"', ["rinse", "rinse", "Rinse", None], [Y, Y, N, None]),
    ('x == "MBps"', ["Mbps", "Mbps", "MBps"], [N, N, Y]),
    ('x == "10"', ["10", "20"], [Y, N]),
    ('x == "10"', [10, 20, None], [Y, N, None]),
    ('x != "10"', [10.0, 20.0, None], [N, Y, None]),
    ('x in ("A1", "007", "20")', [7, 20], [N, Y]),
    ('x has "10" and length(x) == 2', [10, 100], [Y, N]),
    ('x == "1.10"', ["1.1", "1.10"], [N, Y]),
    ('x == "1.10"', ["1.1", "1.2"], [N, N]),
    ('x == "true"', ["true", "maybe"], [Y, N]),
    ('x == "a"', ["a", "", " ", None], [Y, None, None, None]),
    ("x is missing", ["a", "", " ", None], [N, Y, Y, Y]),
    ('x has "a" or length(x) < 1', ["a", "b", ""], [Y, N, None]),
    ('x == ""', ["a", "", None], [N, Y, Y]),
    ('x not in ("", "a")', ["a", "b", "", None], [N, Y, N, N]),
    ('x == "caf\u00e9"', CAFES, [Y, Y, N]),
    ('x in ("cafe\\u0301", "bar")', CAFES, [Y, Y, N]),
    ("x > 1", ["0.5", "1.5e0", "ERR", "<0.01", "-", "", " 2 "], [N, Y, None, None, None, None, Y]),
    ("x == n", ["0", "A1", "02", "3.0", None], [Y, N, N, N, None]),
    ("n != previous(x)", ["1", "A1", "B"], [None, N, Y]),
    ("x <= 2.2", pl.Series([2.2, 2.2000003], dtype=pl.Float32), [Y, N]),
    ("x < 2.20000001 and x > 2.19999999", pl.Series([2.2, 2.1], dtype=pl.Float32), [Y, N]),
    ("abs(x) == 2.2 and x in (2.2, 3)", pl.Series([2.2, 3], dtype=pl.Float32), [Y, N]),
    (f"x == {LONG}", [LONG, LONG + 1], [Y, N]),
    (f"x > {LONG}", [LONG, LONG + 1], [N, Y]),
    (f"x in ({LONG}, 5)", [LONG, LONG + 1, 5], [Y, N, Y]),
    (f'x == "{LONG}"', [LONG, LONG + 1], [Y, N]),
]
# SQLite's numbers can't hold these, and SQL leaves the cleaning of text to the user.
FILE_CASES = [
    (f"x == {LONG}0", [Decimal(LONG * 10), Decimal(LONG * 10 + 1)], [Y, N]),
    ("hour(x) < 12", NIGHT_AND_DAY, [N, Y]),
    ("hour(x) < 12", ["2024-03-05 23:30+09:00", "2024-03-05 07:30-08:00"], [N, Y]),
    ('x > date("2024-02-05")', ["13/02/2024", "03/02/2024"], [Y, N]),
    ("hour(x) < 12", [45356.875, 45356.25], [N, Y]),
    ("x > 1", ["0,50", "1,50", "ERR", "n/a"], [N, Y, None, None]),
    ('x == "A1" or x == 10', ["A1", "10", "B2"], [Y, Y, N]),
    ('x == "true"', [True, False], [Y, N]),
]


def case(condition, values):
    book = ls.Rulebook.parse(f'time n\ns = "y" if {condition}\ns = "n"')
    return book, pl.DataFrame({"n": range(len(values)), "x": values})


def in_every_file(book, frame, folder):
    yield book.label(frame).to_list()
    yield book.label(frame.to_pandas()).to_list()
    for suffix in ("csv", "parquet", "xlsx", "jsonl"):
        write_table(frame, folder / f"a.{suffix}")
        yield book.label(folder / f"a.{suffix}").to_list()
        yield book.apply(folder / f"a.{suffix}")[book.target].to_list()


def in_sql(book, frame, database):
    database.load(frame)
    for like in (None, frame):
        yield database.columns(book.to_sql(TABLE, database.dialect, like=like))[book.target]


@pytest.mark.parametrize(("condition", "values", "labels"), CASES + FILE_CASES)
def test_every_file_gives_the_same_labels(tmp_path, condition, values, labels):
    for found in in_every_file(*case(condition, values), tmp_path):
        assert found == labels


@pytest.mark.parametrize(("condition", "values", "labels"), CASES)
def test_sql_gives_them_too(database, condition, values, labels):
    book, frame = case(condition, values)
    assert list(in_sql(book, frame, database)) == [labels] * 2


def test_accents_stored_apart_are_joined(tmp_path, database):
    book, frame = case('x has "caf\u00e9"', CAFES)
    amending = ls.Rulebook.parse('x: "caf\u00e9" -> "y"\nx: "cafe" -> "n"')
    for each in (book, amending):
        found = [*in_every_file(each, frame, tmp_path), *in_sql(each, frame, database)]
        assert found == [[Y, Y, N]] * len(found)


def test_a_number_in_another_spelling_stops_the_query(database):
    with pytest.raises(database.error, match="1,5"):
        list(in_sql(*case("x > 1", ["2", "1,5"]), database))


def test_a_review_takes_blank_text_for_missing(tmp_path):
    rng = np.random.default_rng(0)
    kinds = rng.choice(["hot", "cold", ""], 600)
    frame = pl.DataFrame({"kind": kinds, "v": rng.normal(size=600)})
    reviewed = ls.review(frame, clusters=np.where(kinds == "", "none", kinds))
    write_table(frame, tmp_path / "a.csv")
    assert reviewed.labels.equals(reviewed.rulebook.label(tmp_path / "a.csv"))
    assert reviewed.labels.n_unique() == len(set(zip(reviewed.labels, kinds, strict=True))) == 3


def test_labels_and_groups_are_text(tmp_path):
    frame = pl.DataFrame({"t": [1, 1, 2, 2], "m": ["1.1", "1.10"] * 2, "v": [5, 50] * 2})
    steady = ls.Rulebook.parse('time t\ngroup m\ns = "y" if change(v) == 0\ns = "n"')
    for book, labels in [(steady, [None, None, Y, Y]), (ls.Rulebook.of_column("m"), [*frame["m"]])]:
        assert all(found == labels for found in in_every_file(book, frame, tmp_path))


@pytest.mark.parametrize("labels", [None, "mode"])
def test_a_reviews_spellings_are_in_its_rulebook(tmp_path, database, labels):
    rng = np.random.default_rng(0)
    rinses = rng.random(300) < 0.5

    def week(capitals):
        words = np.where(rinses, "rinse", "pump")
        modes = np.where(rng.random(300) < capitals, np.char.capitalize(words), words)
        return pl.DataFrame({"mode": modes, "speed": rng.normal(np.where(rinses, 2, 50)).round(2)})

    week(0.2).write_csv(tmp_path / "first.csv")
    reviewed = ls.review(tmp_path / "first.csv", labels)
    expected = reviewed.labels.to_list()
    assert len(set(expected)) == len(set(zip(expected, rinses, strict=True))) == 2
    later, book = week(0.8), reviewed.rulebook
    for found in [*in_every_file(book, later, tmp_path), *in_sql(book, later, database)]:
        assert found == expected
