"""Labels are text, whatever type they arrive in."""

import polars as pl

from lumpsplit.errors import LumpsplitError

_LARGEST_EXACT_FLOAT = 2.0**53


def label_text(values: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Values as labels: whole numbers lose their `.0`; NaN and blank text are no label."""
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        raise LumpsplitError(f"Labels must be text or numbers, one a row, not {dtype}.")
    if dtype.is_float():
        whole = (values == values.floor()) & (values.abs() < _LARGEST_EXACT_FLOAT)
        return (
            pl.when(whole)
            .then(values.cast(pl.Int64, strict=False).cast(pl.String))
            .when(values.is_finite())
            .then(values.cast(pl.String))
        )
    text = values.cast(pl.String).str.strip_chars()
    return pl.when(text != "").then(text)


def as_labels(values: pl.Series) -> pl.Series:
    """`label_text` of a series."""
    frame = values.to_frame("label")
    return frame.select(label_text(pl.col("label"), values.dtype)).to_series().alias(values.name)
