"""Numbers and symbols in one space, where a mismatch of symbols has squared length one."""

import numpy as np
import polars as pl

from lumpsplit.data.labels import as_labels, label_codes
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats

# Two symbols that differ do so in two indicators, so squared distance is Hamming distance.
_INDICATOR = 0.5**0.5
_MOST_SYMBOLS = 1_000


class MixedSpace:
    """Encodes any rows as it did the first. A missing symbol is one more symbol."""

    def __init__(self, frame: pl.DataFrame, *, all_symbols: bool) -> None:
        self._symbols = [
            _symbols_of(column) if all_symbols or column.dtype == pl.String else None
            for column in frame
        ]
        self.names: list[str] = []
        units: list[float] = []
        for name, symbols in zip(frame.columns, self._symbols, strict=True):
            self.names += [f"{name}={each or ''}" for each in symbols] if symbols else [name]
            units += [_INDICATOR] * len(symbols) if symbols else [1.0]
        self.units = np.array(units)

    def encode(self, frame: pl.DataFrame) -> Floats:
        # Filled column by column, so it is built transposed.
        values, start = np.empty((len(self.names), frame.height)), 0
        for column, symbols in zip(frame, self._symbols, strict=True):
            if symbols is None:
                values[start] = _numbers(column)
            else:
                text = as_labels(column)
                for offset, symbol in enumerate(symbols):
                    values[start + offset] = text.eq_missing(symbol).to_numpy() * _INDICATOR
            start += len(symbols) if symbols else 1
        return np.ascontiguousarray(values.T)


def _symbols_of(column: pl.Series) -> list[str | None]:
    symbols, _ = label_codes(as_labels(column))
    if len(symbols) > _MOST_SYMBOLS:
        raise LumpsplitError(
            f"The column {column.name!r} has {len(symbols):,} different symbols; the limit is "
            f"{_MOST_SYMBOLS:,}. Leave it out, or group its values."
        )
    return symbols


def _numbers(column: pl.Series) -> Floats:
    if not (column.dtype.is_numeric() or column.dtype == pl.Boolean):
        raise LumpsplitError(
            f"The column {column.name!r} holds {column.dtype}, where numbers are needed. "
            "Convert it, or leave it out."
        )
    numbers = column.cast(pl.Float64).to_numpy()
    for row in np.flatnonzero(~np.isfinite(numbers))[:1]:
        raise LumpsplitError(
            f"The column {column.name!r} is missing, NaN or infinite in row {row}. "
            "Fill it in, or leave out the row."
        )
    return numbers
