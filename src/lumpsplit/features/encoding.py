"""Turn columns of any kind into numbers."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints, Mask

_LEVELS_KEPT = 30
_NO_READING = {999, 999.9, 999.99, 9999, 9999.9, 99999, 999999, 32767, 32768, 65535}


@dataclass(frozen=True)
class Features:
    """Rows as numbers. A category or a text gives several features, side by side."""

    values: Floats
    gaps: Mask  # where the table has no value, whether or not `values` has been filled
    sources: Ints  # for each feature, the place of its column in `kinds`
    kinds: dict[str, Kind]

    def of_kind(self, *kinds: Kind) -> Mask:
        """Which features come from columns of these kinds."""
        return np.array([kind in kinds for kind in self.kinds.values()], bool)[self.sources]

    def take(self, rows: Ints | Mask) -> "Features":
        return replace(self, values=self.values[rows], gaps=self.gaps[rows])


class Encoder:
    """Encodes any rows alike, with NaN for gaps. It never sees the labels."""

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
        self.missing_codes: dict[str, float] = {}
        for name, kind in kinds.items():
            if kind is Kind.TEXT:
                from lumpsplit.features.text import Meanings, Topics  # SciPy is slow to import

                texts = frame[name].gather(order)
                self._topics[name] = (
                    Topics.fit(texts) if text_model is None else Meanings.fit(texts, text_model)
                )
            elif kind is Kind.CATEGORICAL:
                counts = frame[name].alias("level").drop_nulls().value_counts()
                commonest = counts.sort("count", "level", descending=True).head(_LEVELS_KEPT)
                self._levels[name] = commonest["level"]
            elif kind is Kind.NUMERIC and (code := _missing_code(frame[name])) is not None:
                self.missing_codes[name] = code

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
        numbers = column.cast(pl.Float64, strict=False).to_numpy()
        known = np.isfinite(numbers) & (numbers != self.missing_codes.get(column.name, np.nan))
        return np.where(known, numbers, np.nan)[:, None]


def _missing_code(column: pl.Series) -> float | None:
    """A number such as -999 that loggers write for no reading, if it lies far from all others."""
    values = column.cast(pl.Float64).drop_nans().drop_nulls().to_numpy()
    for end in (values.min(), values.max()) if len(values) else ():
        if round(abs(end), 2) in _NO_READING:
            others = values[values != end]
            if np.abs(others - end).min() > np.ptp(others):
                return float(end)
    return None
