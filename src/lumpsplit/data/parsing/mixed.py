"""A column of a workbook or of JSON whose cells differ in type, and must each keep their own."""

import json
from collections.abc import Sequence
from typing import Any

import polars as pl

from lumpsplit.data.partitions.chunked import ChunkedColumn
from lumpsplit.data.stored_types import printed

# Every cell as text, and whether that is JSON for a number, a truth value or a nested value.
MIXED = pl.Struct({"cell as text": pl.String, "cell is literal": pl.Boolean})


def mixed_column(text: pl.Series, is_literal: pl.Series) -> pl.Series:
    fields = (field.name for field in MIXED.fields)
    return pl.DataFrame(dict(zip(fields, (text, is_literal), strict=True))).to_struct(text.name)


def mixed_json(name: str, cells: Sequence[Any]) -> pl.Series:
    literals = [not isinstance(cell, str | None) for cell in cells]
    text = [
        json.dumps(cell, ensure_ascii=False, default=str) if literal else cell
        for cell, literal in zip(cells, literals, strict=True)
    ]
    return mixed_column(pl.Series(name, text, pl.String), pl.Series(literals, dtype=pl.Boolean))


def as_mixed(column: pl.Series) -> pl.Series:
    if column.dtype == MIXED:
        return column
    if column.dtype.is_nested():
        return mixed_json(column.name, column.to_list())
    is_literal = column.dtype.is_numeric() or column.dtype == pl.Boolean
    return mixed_column(printed(column), column.is_not_null() & is_literal)


def text_of(column: pl.Series) -> pl.Series:
    return column.struct[0].alias(column.name) if column.dtype == MIXED else column


def is_literal(column: pl.Series) -> pl.Series:
    return column.struct[1].fill_null(False).alias(column.name)


def as_text(column: ChunkedColumn) -> ChunkedColumn:
    """Any other column stays as it is."""
    return column.map(text_of) if column.dtype == MIXED else column


def with_stored_numbers(reading: ChunkedColumn, column: ChunkedColumn) -> ChunkedColumn:
    """A stored number has no spelling, so it is the same whatever the decimal mark of the text."""

    def restored(read: pl.Series, cells: pl.Series) -> pl.Series:
        text = text_of(cells)
        is_number = is_literal(cells) & text.cast(pl.Float64, strict=False).is_not_null()
        return text.zip_with(is_number, read)

    return reading.map(restored, column) if column.dtype == MIXED else reading
