"""No warehouse runs here. Their queries are read back by SQLGlot and run on DuckDB."""

from datetime import UTC, datetime
from random import Random

import polars as pl
import pytest
import sqlglot
from sqlglot.optimizer.qualify import qualify

from lumpsplit import LumpsplitError, Rulebook
from tests.rules.sql.cases import arithmetic
from tests.rules.sql.databases import TABLE, DuckDB, quoted

WAREHOUSES = ["bigquery", "databricks", "snowflake", "spark", "trino"]
RULES = r"""
time t
group m
hole 4
kind: "a" -> "it's \\" if held_for(x > 1) >= 1 and length(m) == 1
state = "up" if rolling_mean(x, 3) > 1.7 and kind != "b"
state = "new" if previous(x) is missing
state = previous(state)
"""


def read_back(book, frame, dialect):
    database = DuckDB()
    database.load(frame)
    database.run(f"CREATE VIEW t AS FROM {quoted(TABLE)}")
    query = sqlglot.transpile(book.to_sql("t", dialect, like=frame), dialect, "duckdb")[0]
    return pl.DataFrame([*database.columns(query).values()], schema=book.apply(frame).schema)


@pytest.mark.parametrize("dialect", WAREHOUSES)
def test_rules_about_time_survive_the_round_trip(dialect):
    random = Random(0)
    pools = {"m": "pq", "x": [0.0, 2.0, 3.0, None], "kind": [" a", "b", None]}
    columns = {name: random.choices(pool, k=60) for name, pool in pools.items()}
    frame, book = pl.DataFrame(columns | {"t": random.sample(range(90), 60)}), Rulebook.parse(RULES)
    assert read_back(book, frame, dialect).sort("t").equals(book.apply(frame).sort("t"))


@pytest.mark.parametrize(("seed", "dialect"), list(enumerate(WAREHOUSES)))
def test_arithmetic_survives_the_round_trip(seed, dialect):
    book, frame = arithmetic(Random(seed))
    assert read_back(book, frame, dialect).equals(book.apply(frame))


@pytest.mark.parametrize(
    ("dialect", "table", "created", "expected"),
    [
        ("snowflake", "log", ["speed", '"drum current"'], ["SPEED", "drum current", "STATE"]),
        (
            "snowflake-exact",
            '"log"',
            ['"speed"', '"drum current"'],
            ["speed", "drum current", "state"],
        ),
    ],
)
def test_snowflake_finds_names_as_it_stores_them(dialect, table, created, expected):
    """SQLGlot's resolver knows Snowflake's rules for names, and refuses one that is absent."""
    book = Rulebook.parse('state = "on" if speed > 1 and `drum current` > 2')
    query = book.to_sql("log", dialect, like={"speed": [1.0], "drum current": [2.0]})
    schema = {table: dict.fromkeys(created, "DOUBLE")}
    found = qualify(sqlglot.parse_one(query, "snowflake"), dialect="snowflake", schema=schema)
    assert found.named_selects == expected
    assert not any(select.is_star for select in found.find_all(sqlglot.exp.Select))


@pytest.mark.parametrize(
    ("text", "dialect", "message"),
    [
        ('s = "a" if note has "fox"', "snowflake", "Line 1: SQL for Snowflake can't say `has`"),
        ('s = "a" if hour(zoned) > 1', "bigquery", "a time with a zone"),
        ("label x", "spark", "floats"),
        ('s = "${HOME}"', "databricks", r"\$\{"),
        ('`a\\\\` = "a"', "bigquery", "the name"),
        ('time t\ns = "a" if change(x) > 1', "trino", "on dates"),
    ],
)
def test_what_a_warehouse_cannot_say_is_refused_by_name(text, dialect, message):
    moment = datetime(2024, 3, 5)
    like = {"note": ["a"], "x": [1.0], "t": [moment], "zoned": [moment.replace(tzinfo=UTC)]}
    with pytest.raises(LumpsplitError, match=message):
        Rulebook.parse(text).to_sql("t", dialect, like=like)
