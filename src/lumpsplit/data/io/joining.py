"""Make one table of several files."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from lumpsplit.data.notes import listed
from lumpsplit.data.parsing.mixed import MIXED, as_mixed
from lumpsplit.data.partitions.chunked import ChunkedColumn
from lumpsplit.data.partitions.spill import frame_of
from lumpsplit.errors import LumpsplitError

NO_ROWS = "It has no rows. Save or export the table again."


def common_schema(blanks: Sequence[pl.DataFrame], files: Sequence[Path]) -> pl.Schema:
    """The first file's columns, in types that hold the values of every file."""
    names = blanks[0].columns
    for blank, file in zip(blanks, files, strict=True):
        if unshared := sorted(set(names) ^ set(blank.columns)):
            raise LumpsplitError(
                f"{files[0]} and {file} don't both have {listed(map(repr, unshared))}. "
                "Match only files with the same columns."
            )
    ordered = [frame_of(map(blank.get_column, names), 0) for blank in blanks]
    try:
        return pl.concat(ordered, how="vertical_relaxed").schema
    except pl.exceptions.PolarsError as error:
        raise LumpsplitError(f"The files' columns differ in type: {error}") from error


def joined(tables: Sequence[Sequence[ChunkedColumn]], files: Sequence[Path]) -> list[ChunkedColumn]:
    types: dict[str, list[pl.DataType]] = {}
    for column in (column for table in tables for column in table):
        types.setdefault(column.name, []).extend([column.dtype] if column.count else [])
    mixed = {name for name, dtypes in types.items() if _are_mixed(dtypes)}
    tables = [[c.map(as_mixed) if c.name in mixed else c for c in table] for table in tables]
    named = [{column.name: column for column in table} for table in tables]
    blanks = [pl.DataFrame(schema={each.name: each.dtype for each in table}) for table in tables]
    return [
        ChunkedColumn.joined([_as(table[name], dtype) for table in named], name)
        for name, dtype in common_schema(blanks, files).items()
    ]


def _are_mixed(dtypes: Sequence[pl.DataType]) -> bool:
    """Whether one type for them all would make text of numbers, or numbers of truth values."""
    kinds = {pl.Float64() if dtype.is_numeric() else dtype for dtype in dtypes}
    is_simple = all(kind in (pl.Float64, pl.Boolean, pl.String) for kind in kinds)
    return MIXED in kinds or (is_simple and len(kinds) > 1)


def _as(column: ChunkedColumn, dtype: pl.DataType) -> ChunkedColumn:
    return column if column.dtype == dtype else column.map(lambda piece: piece.cast(dtype))
