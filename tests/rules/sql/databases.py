"""Three real engines behind one interface: load a frame as a table, and read a query's columns."""

import sqlite3
from datetime import date

import duckdb
import polars as pl
import psycopg

from lumpsplit.data.stored_types import as_written

TABLE = 'the "log"; of.it'


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Database:
    def run(self, sql):
        self.connection.execute(sql)

    def columns(self, sql):
        """The result as lists by name, in order."""
        cursor = self.connection.execute(sql)
        names, rows = [each[0] for each in cursor.description], cursor.fetchall()
        assert len(set(names)) == len(names), names
        return {name: [row[at] for row in rows] for at, name in enumerate(names)}

    def create(self, frame, types):
        self.run(f"DROP TABLE IF EXISTS {quoted(TABLE)}")
        columns = (f"{quoted(name)} {types(dtype)}" for name, dtype in frame.schema.items())
        self.run(f"CREATE TABLE {quoted(TABLE)} ({', '.join(columns)})")


class DuckDB(Database):
    dialect, error = "duckdb", duckdb.Error

    def __init__(self):
        self.connection = duckdb.connect(config={"threads": 1})

    def load(self, frame):
        # Renamed by position, since a name like `*` means something else to Polars.
        plain = pl.DataFrame({f"c{at}": column for at, column in enumerate(frame)})
        self.connection.register("plain", plain.to_arrow())
        names = ", ".join(f"c{at} AS {quoted(name)}" for at, name in enumerate(frame.columns))
        self.run(f"CREATE OR REPLACE TABLE {quoted(TABLE)} AS SELECT {names} FROM plain")


class SQLite(Database):
    dialect, error = "sqlite", sqlite3.Error

    def __init__(self):
        self.connection = sqlite3.connect(":memory:")

    def load(self, frame):
        def declared(dtype):
            if dtype.is_numeric():
                return "REAL" if dtype.is_float() else "INTEGER"
            return "BOOLEAN" if dtype == pl.Boolean else "TEXT COLLATE NOCASE"

        self.create(frame, declared)
        written = zip(*map(as_written, frame), strict=True)  # it has no 32-bit floats
        rows = ([str(v) if isinstance(v, date) else v for v in row] for row in written)
        marks = ", ".join("?" * frame.width)
        self.connection.executemany(f"INSERT INTO {quoted(TABLE)} VALUES ({marks})", rows)


class PostgreSQL(Database):
    dialect, error = "postgres", psycopg.Error

    def __init__(self, socket_folder):
        self.connection = psycopg.connect(
            host=socket_folder, port=5432, user="postgres", dbname="postgres", autocommit=True
        )

    def load(self, frame):
        def declared(dtype):
            if isinstance(dtype, pl.Datetime):
                return "timestamptz" if dtype.time_zone else "timestamp"
            names = {pl.Float64: "float8", pl.Float32: "float4", pl.Boolean: "bool"}
            names |= {pl.Date: "date", pl.String: 'text COLLATE "en-x-icu"', pl.Null: "text"}
            return "numeric" if dtype.is_decimal() else names.get(dtype.base_type(), "int8")

        self.create(frame, declared)
        with self.connection.cursor().copy(f"COPY {quoted(TABLE)} FROM STDIN") as copy:
            for row in frame.rows():
                copy.write_row(row)


def check(database, book, frame, typed):
    """The query gives the columns and labels that `apply` does. The frame must be loaded."""
    sql = book.to_sql(TABLE, database.dialect, like=frame if typed else None)
    found, expected = database.columns(sql), book.apply(frame)
    for target in book.targets:
        assert found[target] == expected[target].to_list(), f"{target!r} in\n{book}\n{sql}"
    given = database.columns(f"SELECT * FROM {quoted(TABLE)}")
    for name, kept in zip(frame.columns, expected.columns, strict=False):
        assert repr(found[kept]) == repr(given[name])
    if (
        typed
        or database.dialect == "duckdb"
        or set(frame.columns) <= set(expected.columns[: frame.width])
    ):
        assert list(found) == expected.columns
    else:
        assert set(found) == set(expected.columns)
