"""One SELECT that gives a table's columns and then each of a rulebook's targets."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from lumpsplit.data.names import match_column, suggest
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.engine.output import kept_names
from lumpsplit.rules.engine.streaming import table_for
from lumpsplit.rules.parsed import ParsedRules
from lumpsplit.rules.sql.conditions import SqlConditions
from lumpsplit.rules.sql.engines import warehouses
from lumpsplit.rules.sql.engines.duck import DuckDB
from lumpsplit.rules.sql.engines.postgres import PostgreSQL
from lumpsplit.rules.sql.engines.sqlite import SQLite
from lumpsplit.rules.sql.engines.standard import Engine
from lumpsplit.rules.sql.history import SqlHistory
from lumpsplit.rules.sql.inputs import Inputs
from lumpsplit.rules.sql.layout import QueryLayout
from lumpsplit.rules.sql.series import Series
from lumpsplit.rules.sql.steps import Steps
from lumpsplit.rules.sql.targets import SqlTarget
from lumpsplit.rules.sql.terms import SqlTerm, label_term
from lumpsplit.rules.sql.words import SqlWords
from lumpsplit.rules.tree import walk

ENGINES: dict[str, type[Engine]] = {
    "duckdb": DuckDB,
    "postgres": PostgreSQL,
    "postgresql": PostgreSQL,
    "sqlite": SQLite,
    "bigquery": warehouses.BigQuery,
    "databricks": warehouses.Databricks,
    "snowflake": warehouses.Snowflake,
    "snowflake-exact": warehouses.ExactSnowflake,
    "spark": warehouses.Spark,
    "trino": warehouses.Trino,
}
_REFUSED = {
    "clickhouse": "its casts and window functions put defaults in place of missing values",
    "mysql": "it compares text without regard to letter case",
    "oracle": "it takes empty text for a missing value",
    "redshift": "it ignores spaces at the end of text",
    "tsql": "it has no truth values, and compares text without regard to letter case",
}


def to_sql(book: ParsedRules, table: str | Sequence[str], dialect: str, like: Any) -> str:
    """`table` is one name, whatever is in it, or the parts of a name such as (schema, table)."""
    parts = _name_parts(table)
    frame = None if like is None else next(table_for([book], like, whole=True).batches())
    columns = _one_spelling_each(book.inputs) if frame is None else frame.columns
    engine = _engine(dialect, frame)(Steps([*parts, *columns, *book.targets]), parts)
    labels = _labels(book, engine, frame)

    def quoted(names: dict[str, str]) -> dict[str, str]:
        return {engine.name(old): engine.name(new) for old, new in names.items()}

    renamed = kept_names(columns, book.targets)
    known = {name.casefold() for name in renamed}
    others = [target for target in book.targets if frame is None and target.casefold() not in known]
    layout = QueryLayout(
        table=".".join(map(engine.name, parts)),
        columns=None if frame is None else list(map(engine.name, columns)),
        renamed=quoted(renamed),
        may_clash=quoted(kept_names([*columns, *others], others)),
        targets={engine.name(target): label for target, label in labels.items()},
        order=engine.row_number() if book.looks_back and engine.keeps_order else None,
    )
    return engine.query(layout) + "\n"


def _name_parts(table: str | Sequence[str]) -> list[str]:
    parts: list[Any] = list(table) if isinstance(table, tuple | list) else [table]
    if not parts or not all(isinstance(part, str) for part in parts):
        raise LumpsplitError(f'Name the table, as in "log" or ("schema", "log"), not {table!r}.')
    return parts


def _engine(dialect: str, like: pl.DataFrame | None) -> type[Engine]:
    name = str(dialect).lower()
    if name in _REFUSED:
        raise LumpsplitError(
            f"There is no export for {dialect}, which would give other labels: {_REFUSED[name]}. "
            f"Choose from {', '.join(ENGINES)}."
        )
    if name not in ENGINES:
        raise LumpsplitError(f"There is no dialect {dialect!r}. {suggest(name, list(ENGINES))}")
    if like is None and issubclass(ENGINES[name], warehouses.Warehouse):
        raise LumpsplitError(
            f"SQL for {ENGINES[name].title} needs the table's columns and types. Pass some of its "
            "rows as `like`, or as --like DATA on the command line."
        )
    return ENGINES[name]


def _labels(book: ParsedRules, engine: Engine, like: pl.DataFrame | None) -> dict[str, str]:
    """The working column of each target."""
    lines = [line for table in book.tables for line in table.lines]
    nodes = [node for line in lines if (root := line.statement.condition) for node in walk(root)]
    inputs = Inputs(engine, like, nodes)
    series = Series(inputs, book.ordering)
    labels: dict[str, str] = {}
    earlier: dict[str, SqlTerm] = {}

    def column(name: str) -> SqlTerm:
        meant = match_column(name, list(earlier))
        return inputs.term(name) if meant is None else earlier[meant]

    conditions = SqlConditions(engine, SqlWords(engine, nodes), SqlHistory(series), column)
    for table in book.tables:
        target, name = SqlTarget(table, inputs, conditions, series, book.file), table.target
        labels[name] = target.column()
        earlier[name] = label_term(model.Column(name), labels[name], target.labels, engine)
    return labels


def _one_spelling_each(names: Sequence[str]) -> list[str]:
    return list({name.casefold(): name for name in names}.values())
