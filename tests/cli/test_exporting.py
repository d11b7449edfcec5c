import sqlite3
from pathlib import Path

import duckdb
import pytest

from lumpsplit import Rulebook


def test_a_rulebook_becomes_a_query(run, table):
    Path("a.rules").write_text('side = "right" if x > 6\nside = "left"\n')
    query = run("export", "a.rules", "--to", "sql", "--table", "table.csv").out
    assert duckdb.sql(query).pl().equals(Rulebook.load("a.rules").apply(table))


def test_a_review_supplies_its_columns_and_a_schema_is_named_apart(run, ids, table):
    run("accept", "r", ids["merge"])
    options = ["--table", "a.b", "--schema", "main", "--dialect", "sqlite", "--out", "q.sql"]
    run("export", "r", "--to", "sql", *options)
    connection = sqlite3.connect(":memory:")
    connection.execute('CREATE TABLE "a.b" (x, y, kind)')
    connection.executemany('INSERT INTO "a.b" VALUES (?, ?, ?)', table.rows())
    cursor = connection.execute(Path("q.sql").read_text())
    assert [each[0] for each in cursor.description] == ["x", "y", "kind_before", "kind"]
    assert cursor.fetchall() == Rulebook.load("r/rulebook.rules").apply(table).rows()


def test_standalone_rules_agree_in_every_form(run, ids, table):
    def export(*options):
        return run("export", "r", "--standalone", "--to", *options).out

    expected = Rulebook.parse(export("rules")).label(table).to_list()
    table.drop("kind").write_parquet("new.parquet")
    query = export("sql", "--table", "new.parquet")
    assert duckdb.sql(query).pl()["kind"].to_list() == expected
    Path("own.hmr").write_text(export("hmr"))
    converted = Rulebook.parse(run("export", "own.hmr", "--to", "rules").out)
    assert converted.label("new.parquet").to_list() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--to sql", "--table NAME"),
        ("--to rules --table t", "--to sql"),
        ("--to hmr --dialect sqlite", "--to sql"),
        ("--to sql --table t --dialect snowflake", "--like"),
        ("--to sql --table t --like table.csv", "no column 'speed'"),
        ("--to sql --table t --like table.csv --out table.csv", "is an input"),
        ("--to sql --table t --standalone", "Name its folder"),
    ],
)
def test_mistakes(refused, table, options, message):
    Path("a.rules").write_text('s = "a" if speed > 1\n')
    assert message in refused("export", "a.rules", *options.split())
