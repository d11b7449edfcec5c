"""Turn columns of any kind into numbers."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.features.arrays import Floats, Ints, Mask

_LEVELS_KEPT = 30


@dataclass(frozen=True)
class Features:
    """Rows as numbers. A category or a text gives several features, side by side."""

    values: Floats
    sources: Ints  # for each feature, the place of its column in `kinds`
    kinds: dict[str, Kind]

    def of_kind(self, *kinds: Kind) -> Mask:
        """Which features come from columns of these kinds."""
        return np.array([kind in kinds for kind in self.kinds.values()], bool)[self.sources]

    def take(self, rows: Ints | Mask) -> "Features":
        return replace(self, values=self.values[rows])


class Encoder:
    """Encodes any rows of one table alike, with NaN for gaps. It never sees the labels."""

    def __init__(self, frame: pl.DataFrame, kinds: dict[str, Kind], order: Ints) -> None:
        self._frame = frame[list(kinds)]
        self._kinds = kinds
        self._topics = {}
        self._levels = {}
        for name, kind in kinds.items():
            if kind is Kind.TEXT:
                from lumpsplit.features.text import Topics  # SciPy is slow to import

                self._topics[name] = Topics.fit(frame[name], order)
            elif kind is Kind.CATEGORICAL:
                counts = frame[name].alias("level").drop_nulls().value_counts()
                commonest = counts.sort("count", "level", descending=True).head(_LEVELS_KEPT)
                self._levels[name] = commonest["level"]

    def encode(self, rows: Ints) -> Features:
        blocks = [self._encode(column, rows) for column in self._frame[rows].iter_columns()]
        sources = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        return Features(np.hstack(blocks), sources, self._kinds)

    def _encode(self, column: pl.Series, rows: Ints) -> Floats:
        if column.name in self._topics:
            return self._topics[column.name].of(rows)
        if column.name in self._levels:
            flags = [(column == level).cast(pl.Float64) for level in self._levels[column.name]]
            return np.column_stack(flags)
        numbers = column.cast(pl.Float64).to_numpy()
        return np.where(np.isfinite(numbers), numbers, np.nan)[:, None]
