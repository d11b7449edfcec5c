"""A workbook's column that has both numbers and text, and must remember which cell is which."""

import polars as pl

from lumpsplit.data.pieces import Pieces
from lumpsplit.data.stored_types import printed

# Every cell as text, and as a number too if it was stored as one.
MIXED = pl.Struct({"cell as text": pl.String, "cell as number": pl.Float64})


def mixed_column(text: pl.Series, numbers: pl.Series) -> pl.Series:
    fields = (field.name for field in MIXED.fields)
    return pl.DataFrame(dict(zip(fields, (text, numbers), strict=True))).to_struct(text.name)


def as_mixed(column: pl.Series) -> pl.Series:
    if column.dtype == MIXED:
        return column
    numbers = column if column.dtype.is_numeric() else column.clear(column.len())
    return mixed_column(printed(column), numbers.cast(pl.Float64, strict=False))


def text_of(column: pl.Series) -> pl.Series:
    return column.struct[0].alias(column.name) if column.dtype == MIXED else column


def numbers_of(column: pl.Series) -> pl.Series:
    return column.struct[1].alias(column.name)


def as_text(column: Pieces) -> Pieces:
    """Any other column stays as it is."""
    return column.map(text_of) if column.dtype == MIXED else column


def with_stored_numbers(reading: Pieces, column: Pieces) -> Pieces:
    """A stored number has no spelling, so it is the same whatever the decimal mark of the text."""
    if column.dtype != MIXED:
        return reading
    return reading.map(
        lambda read, cells: read.zip_with(numbers_of(cells).is_null(), text_of(cells)), column
    )
