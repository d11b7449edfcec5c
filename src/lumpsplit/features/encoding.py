"""Turn columns of any kind into numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints, Mask

_LEVELS_KEPT = 30
_NO_READING = {999, 999.9, 999.99, 9999, 9999.9, 99999, 999999, 32767, 32768, 65535}

MissingCodes = Mapping[str, tuple[float, ...]]  # for each column that has any


@dataclass(frozen=True)
class Features:
    """Rows as numbers. A category or a text gives several features, side by side."""

    values: Floats
    missing: Mask  # where the table has no value, whether or not `values` has been filled
    sources: Ints  # for each feature, the position of its column in `kinds`
    kinds: dict[str, Kind]

    def of_kind(self, *kinds: Kind) -> Mask:
        """Which features come from columns of these kinds."""
        return np.array([kind in kinds for kind in self.kinds.values()], bool)[self.sources]

    def take(self, rows: Ints | Mask) -> "Features":
        return replace(self, values=self.values[rows], missing=self.missing[rows])


class Encoder:
    """Encodes any rows alike, with NaN for missing values. It never sees the labels."""

    def __init__(
        self,
        frame: pl.DataFrame,
        kinds: dict[str, Kind],
        order: Ints,
        text_model: str | None = None,
    ) -> None:
        """`order` is a random order of the rows, of which texts are fitted on the first."""
        if text_model is not None and Kind.TEXT not in kinds.values():
            raise LumpsplitError(
                f"The text model {text_model!r} has no column of text to read. "
                "Name one as text, or leave the model out."
            )
        self._kinds = kinds
        self._topics = {}
        self._levels = {}
        self.missing_codes: dict[str, tuple[float, ...]] = {}
        for name, kind in kinds.items():
            if kind is Kind.TEXT:
                from lumpsplit.features.text.vectors import (  # SciPy is slow to import
                    Meanings,
                    Topics,
                )

                texts = frame[name].gather(order)
                self._topics[name] = (
                    Topics.fit(texts) if text_model is None else Meanings.fit(texts, text_model)
                )
            elif kind is Kind.CATEGORICAL:
                counts = frame[name].alias("level").drop_nulls().value_counts()
                commonest = counts.sort("count", "level", descending=True).head(_LEVELS_KEPT)
                self._levels[name] = commonest["level"]
            elif kind is Kind.NUMERIC and (codes := _missing_codes(frame[name])):
                self.missing_codes[name] = codes

    def lacks_levels(self, column: str) -> bool:
        """Whether a column of categories may have some that are too rare to be features."""
        return self._levels[column].len() == _LEVELS_KEPT

    def encode(self, frame: pl.DataFrame) -> Features:
        blocks = [self._encode(frame[name]) for name in self._kinds]
        sources = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        values = np.hstack(blocks)
        return Features(values, np.isnan(values), sources, self._kinds)

    def _encode(self, column: pl.Series) -> Floats:
        if column.name in self._topics:
            return self._topics[column.name].of(column)
        if column.name in self._levels:
            levels = self._levels[column.name]
            if levels.len():
                return np.column_stack([(column == level).cast(pl.Float64) for level in levels])
        return readings(column, self.missing_codes)[:, None]


def readings(column: pl.Series, missing_codes: MissingCodes) -> Floats:
    """The column as numbers, with NaN for whatever is no reading."""
    numbers = column.cast(pl.Float64, strict=False).to_numpy()
    known = np.isfinite(numbers)
    for code in missing_codes.get(column.name, ()):
        known &= numbers != code
    return np.where(known, numbers, np.nan)


def _missing_codes(column: pl.Series) -> tuple[float, ...]:
    """Numbers such as -999 that loggers write for no reading, if they lie far from all others."""
    values = column.cast(pl.Float64).drop_nans().drop_nulls().to_numpy()
    if not len(values) or _NO_READING.isdisjoint(np.abs([values.min(), values.max()]).round(2)):
        return ()
    suspect = np.isin(np.abs(values).round(2), list(_NO_READING))
    others = values[~suspect]
    if not len(others):
        return ()
    codes = np.unique(values[suspect]).tolist()
    return tuple(code for code in codes if np.abs(others - code).min() > np.ptp(others))
