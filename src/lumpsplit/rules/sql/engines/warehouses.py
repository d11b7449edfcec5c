"""Warehouses: cautious standard SQL, which SQLGlot then spells in their dialects."""

import re
from collections.abc import Sequence
from typing import NoReturn

import polars as pl
import sqlglot

from lumpsplit.rules.sql.engines.standard import ELSEWHERE, Engine, decimal
from lumpsplit.rules.sql.layout import QueryLayout
from lumpsplit.rules.sql.syntax import when

_PLAIN_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_$]*")


class Warehouse(Engine):
    dialect: str
    keeps_order = False

    def real(self, value: float) -> str:
        return f"CAST('{decimal(value)}' AS DOUBLE)"

    def label(self, x: str, dtype: pl.DataType | None) -> str:
        if dtype is None or dtype.is_float():
            raise self.refusal("labels from a column of floats or of no known type", ELSEWHERE)
        return self.tidy(self.text(x))

    def whole(self, function: str, number: str) -> str:
        number = self.steps.short(number)  # Spark's floor and ceil give 64-bit integers
        is_small = f"abs({number}) < {self.real(2.0**52)}"
        return when(is_small, self.to_double(f"{function}({number})"), number)

    def characters(self, codes: Sequence[int]) -> str:
        return self.quote("".join(map(chr, codes)))

    def spelt_number(self, label: str) -> NoReturn:
        raise self.refusal("an input column's labels as numbers", ELSEWHERE)

    def spaced(self, text: str) -> NoReturn:
        raise self.refusal("`has` or shared_words()", ELSEWHERE)

    def part(self, unit: str, clock: str) -> str:
        if unit != "weekday":
            return super().part(unit, clock)
        # Each numbers the days in its own way, but 1 January of the year 1601 was a Monday.
        return f"date_diff('day', CAST('1601-01-01' AS DATE), CAST({clock} AS DATE)) % 7 + 1"

    def microseconds(self, clock: str) -> str:
        return f"date_diff('microsecond', CAST('1970-01-01 00:00:00' AS TIMESTAMP), {clock})"

    def is_number(self, x: str) -> NoReturn:
        raise self.refusal("a test on a column of no known type", "Give it a value in `like`.")

    def is_time(self, x: str) -> NoReturn:
        self.is_number(x)

    def failure(self, message: str, x: str) -> NoReturn:
        self.is_number(x)

    def query(self, layout: QueryLayout) -> str:
        tree = sqlglot.parse_one(super().query(layout), read="duckdb")
        nulls = sqlglot.Dialect.get_or_raise(self.dialect).NULL_ORDERING
        for key in tree.find_all(sqlglot.exp.Ordered):  # no window mixes nulls with values
            is_first = "nulls_are_large" if key.args.get("desc") else "nulls_are_small"
            key.set("nulls_first", nulls == is_first)
        return tree.sql(self.dialect, pretty=True, unsupported_level=sqlglot.ErrorLevel.RAISE)


class ExactSnowflake(Warehouse):
    """For a table that was created with its names in quotes."""

    title, dialect = "Snowflake", "snowflake"


class Snowflake(ExactSnowflake):
    """It stores a name that was written without quotes in upper case."""

    def name(self, name: str) -> str:
        return super().name(name.upper() if _PLAIN_NAME.fullmatch(name) else name)

    def query(self, layout: QueryLayout) -> str:
        columns = layout.columns or []
        if len(set(columns)) < len(columns):
            raise self.refusal(
                "columns whose names differ only in letter case", "Export for snowflake-exact."
            )
        return super().query(layout)


class BigQuery(Warehouse):
    title, dialect = "BigQuery", "bigquery"

    def name(self, name: str) -> str:
        if "\\" in name or "`" in name:  # it reads escapes in names, which SQLGlot doesn't write
            raise self.refusal(f"the name {name!r}", "Use another.")
        return super().name(name)


class Spark(Warehouse):
    title, dialect = "Spark", "spark"

    def query(self, layout: QueryLayout) -> str:
        query = super().query(layout)
        if "${" in query:  # it would put a setting or an environment variable in its place
            raise self.refusal("a name or value with ${ in it", "Use another.")
        return query


class Databricks(Spark):
    title, dialect = "Databricks", "databricks"


class Trino(Warehouse):
    title, dialect = "Trino", "trino"

    def microseconds(self, clock: str) -> NoReturn:
        raise self.refusal("rules about time on dates", "Name a column of numbers after `time`.")
