"""Labels are text, whatever type they arrive in."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lumpsplit.data.text import tidied
from lumpsplit.errors import LumpsplitError

_LARGEST_EXACT_FLOAT = 2.0**53


def label_text(values: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Values as labels: whole numbers lose their `.0`; NaN and blank text are no label."""
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary, pl.Duration):
        raise LumpsplitError(f"Labels must be text or numbers, one a row, not {dtype}.")
    if dtype.is_float():
        whole = (values == values.floor()) & (values.abs() < _LARGEST_EXACT_FLOAT)
        return (
            pl.when(whole)
            .then(values.cast(pl.Int64, strict=False).cast(pl.String))
            .when(values.is_finite())
            .then(values.cast(pl.String))
        )
    return tidied(values)


def as_labels(values: pl.Series) -> pl.Series:
    """`label_text` of a series."""
    frame = values.to_frame("label")
    return frame.select(label_text(pl.col("label"), values.dtype)).to_series().alias(values.name)


def label_codes(labels: pl.Series) -> tuple[list[str | None], NDArray[np.intp]]:
    """The distinct labels, sorted with None last, and each row's position among them."""
    names = labels.unique().sort(nulls_last=True)
    positions = labels.cast(pl.Enum(names.drop_nulls())).to_physical().cast(pl.Int64)
    return names.to_list(), positions.fill_null(len(names) - 1).to_numpy()
