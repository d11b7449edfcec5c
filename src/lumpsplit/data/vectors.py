"""Columns that hold a list or an array of numbers in each row."""

from itertools import dropwhile

import numpy as np
import polars as pl
from numpy.typing import NDArray

_SUMMARY = " (of all columns)"


def why_no_vectors(column: pl.Series) -> str | None:
    """Why a column of lists or objects is no embedding, if it isn't."""
    dtype = column.dtype
    if not isinstance(dtype, pl.List | pl.Array) or not dtype.inner.is_numeric():
        return "it holds objects, or lists of other things than numbers"
    return "its lists differ in length" if len(_lengths(column)) > 1 else None


def as_vectors(column: pl.Series) -> NDArray[np.floating]:
    """As (rows, length). A row that is empty, or lacks any of its numbers, is all NaN."""
    width = max(_lengths(column), default=1)
    if isinstance(column.dtype, pl.List):
        column = pl.select(pl.when(column.list.len() > 0).then(column)).to_series()
    vectors = column.cast(pl.Array(pl.Float64, width)).to_numpy(writable=True)
    vectors[column.is_null().to_numpy() | ~np.isfinite(vectors).all(1)] = np.nan
    return vectors


def vector_sums(column: pl.Series) -> pl.Series:
    """One number for each row, by which to tell rows apart and to sort them."""
    sums = [
        vectors @ np.sqrt(np.arange(vectors.shape[1]) + 2.0)
        for vectors in (as_vectors(rows[:, 0]) for rows in column.to_frame().iter_slices())
    ]
    # Rounded, since a sum's last digits depend on where in its batch the row lies.
    return pl.Series(column.name, np.concatenate([[], *sums]), pl.Float32).fill_nan(None)


def summary_name(source: str) -> str:
    """For an embedding that a review has made or taken to stand for a table's many columns."""
    return source + _SUMMARY


def is_summary(name: str) -> bool:
    return name.endswith(_SUMMARY)


def summarised(frame: pl.DataFrame) -> list[str]:
    """The columns that a summary in this frame stands for, which are the floats that follow it."""
    following = dropwhile(lambda name: not is_summary(name), frame.columns)
    return [name for name in following if frame[name].dtype.is_float()]


def _lengths(column: pl.Series) -> list[int]:
    if isinstance(column.dtype, pl.Array):
        return [max(column.dtype.size, 1)]
    return [length for length in column.list.len().unique() if length]
