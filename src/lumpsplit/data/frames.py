"""Take whatever a caller holds as a Polars frame or series, without cleaning it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import timezone
from decimal import Decimal
from numbers import Real
from os import PathLike
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.data.io.arrow import from_arrow
from lumpsplit.data.io.reading import read_table
from lumpsplit.data.parsing.layout import check_names
from lumpsplit.data.parsing.zones import zone_of_offset
from lumpsplit.data.stored_types import WIDE_DECIMAL, is_plain, plain
from lumpsplit.errors import LumpsplitError

_VECTORS = (np.ndarray, list, tuple)


def as_frame(data: Any) -> pl.DataFrame:
    """A path, a glob, a frame of any library, an array or a list of rows, as a Polars frame.

    Categories become text and decimals become floats. An array's columns are `x0`, `x1`, …
    """
    frame = stored_frame(data)
    return frame.with_columns(
        plain(frame[name]) for name, dtype in frame.schema.items() if not is_plain(dtype)
    )


def stored_frame(data: Any) -> pl.DataFrame:
    """Like `as_frame`, but every column keeps its type."""
    if isinstance(data, str | PathLike):
        return read_table(data)
    if isinstance(data, pl.LazyFrame):
        return data.collect()
    if isinstance(data, pl.DataFrame):
        return data
    if isinstance(data, Mapping):
        return _from_columns(data.items())
    if isinstance(data, np.ndarray | list | tuple):
        return _from_rows(data)
    return _from_other_library(data)


def as_series(values: Any, name: str) -> pl.Series:
    """One value per row, from a list, an array or a series of any library."""
    return plain(_stored_series(values, name))


def _stored_series(values: Any, name: str) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if hasattr(values, "isna") and values.ndim == 1:
        return _from_pandas(values).alias(name)
    return _from_array(_one_dimension(values, name)).alias(name)


def _from_other_library(data: Any) -> pl.DataFrame:
    import narwhals as nw

    if nw.dependencies.is_pandas_dataframe(data):
        # Column by column, because whole frames convert only through pyarrow.
        return _from_columns(data.items())
    check_names(getattr(data, "column_names", []))
    if nw.dependencies.is_pyarrow_table(data):
        return from_arrow(data)
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        return stored_frame(frame.collect().to_native())
    if isinstance(frame, nw.DataFrame):
        return frame.to_polars()
    if hasattr(data, "__array__"):
        return _from_rows(np.asarray(data))
    raise LumpsplitError(
        f"A {type(data).__name__} is not a table. Pass a path, a data frame or a dense array."
    )


def _from_columns(named: Iterable[tuple[Any, Any]]) -> pl.DataFrame:
    columns = [_column(values, str(name)) for name, values in named]
    check_names(column.name for column in columns)
    if len({column.len() for column in columns}) > 1:
        raise LumpsplitError("The columns differ in length. Give each one value per row.")
    return pl.DataFrame(columns)


def _column(values: Any, name: str) -> pl.Series:
    """It may have a vector in each row."""
    if isinstance(values, np.ndarray) and values.ndim == 2 and values.shape[1] > 1:
        return pl.Series(name, values) if values.dtype.kind in "iuf" else _column([*values], name)
    if isinstance(values, list | tuple) and any(isinstance(cell, _VECTORS) for cell in values):
        return _from_objects(list(values)).alias(name)
    return _stored_series(values, name)


def _from_rows(rows: Any) -> pl.DataFrame:
    if isinstance(rows, np.ndarray) and rows.dtype.names:
        return _from_columns((name, rows[name]) for name in rows.dtype.names)
    if isinstance(rows, list | tuple) and rows and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return _from_columns((name, [row.get(name) for row in rows]) for name in names)
    array = _as_array(rows)
    if array.ndim not in (1, 2):
        raise LumpsplitError(f"A table has rows and columns, not {array.ndim} dimensions.")
    if array.ndim == 1 and array.dtype == object and any(np.ndim(row) for row in array):
        raise LumpsplitError("The rows differ in length. Give each one value per column.")
    columns = array.T if array.ndim == 2 else [array]
    return _from_columns((f"x{index}", column) for index, column in enumerate(columns))


def _as_array(values: Any) -> np.ndarray:
    # Left to itself, NumPy would turn the numbers of a mixed list into text.
    if isinstance(values, list | tuple):
        return np.array(values, dtype=object)
    return np.asarray(values)


def _one_dimension(values: Any, name: str) -> np.ndarray:
    array = _as_array(values)
    if array.ndim == 2 and array.shape[1] == 1:
        return array[:, 0]
    if array.ndim != 1:
        raise LumpsplitError(f"{name!r} must be one value per row, not of shape {array.shape}.")
    return array


def _from_pandas(values: Any) -> pl.Series:
    if isinstance(values.dtype, np.dtype) and values.dtype != object:
        return _from_array(np.asarray(values))
    if getattr(values.dtype, "storage", None) == "pyarrow":
        return pl.Series(values.array.__arrow_array__())
    if isinstance(zone := getattr(values.dtype, "tz", None), timezone):  # a fixed offset
        moments = _from_array(np.asarray(values.array.tz_convert(None))).dt.replace_time_zone("UTC")
        return moments.dt.convert_time_zone(zone_of_offset(zone.utcoffset(None)))
    cells = zip(values.tolist(), values.isna().tolist(), strict=True)
    return _from_objects([None if is_missing else cell for cell, is_missing in cells])


def _from_array(array: np.ndarray) -> pl.Series:
    if array.dtype.kind == "c":
        raise LumpsplitError("Complex data not supported. Pass real and imaginary parts apart.")
    if array.dtype.kind in "mM" and np.datetime_data(array.dtype)[0] not in ("ms", "us", "ns"):
        array = array.astype(f"{array.dtype.kind}8[us]")
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        array = array.astype(np.float64)
    if array.dtype.kind in "biufmM":
        return pl.Series(array.astype(array.dtype.newbyteorder("="), copy=False))
    return _from_objects(array.tolist())


def _from_objects(values: list[Any]) -> pl.Series:
    """Values of one type keep it; mixed numbers stay numbers, and any other mixture is text."""
    if set(map(type, values)) <= {str, type(None)}:
        return pl.Series(values, dtype=pl.String)
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    values = [None if isinstance(value, float) and value != value else value for value in values]
    types = set(map(type, values)) - {type(None)}
    if len(types) > 1 and all(issubclass(kind, Real | Decimal) for kind in types):
        return _from_numbers(values)
    if types and all(issubclass(kind, _VECTORS) for kind in types):
        with suppress(
            TypeError, ValueError, OverflowError
        ):  # Polars would give all lists the first one's type
            return pl.Series(_arrow_lists(values))
    if len(types) == 1:
        series = pl.Series(values, strict=False)
        if series.dtype != pl.Object and series.count() == sum(v is not None for v in values):
            return series
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def _arrow_lists(values: list[Any]) -> Any:
    import pyarrow as pa  # slow to import

    return pa.array([cell.tolist() if _needs_list(cell) else cell for cell in values])


def _needs_list(cell: Any) -> bool:
    return isinstance(cell, np.ndarray) and (cell.ndim != 1 or cell.dtype.char not in "fd")


def _from_numbers(values: list[Any]) -> pl.Series:
    """Floats, unless those would round one of them."""
    if not any(map(_has_too_many_digits, values)):
        return pl.Series([None if value is None else float(value) for value in values])
    digits = [
        None if v is None else str(v if type(v) in (int, Decimal) else float(v)) for v in values
    ]
    return pl.Series(digits, dtype=pl.String).ext.to(WIDE_DECIMAL)


def _has_too_many_digits(number: Any) -> bool:
    if isinstance(number, Decimal):
        return number.is_finite() and Decimal(repr(float(number))) != number
    return isinstance(number, int) and abs(number) > 2**53
