"""A column as a signal: its known values in time, and how long they last."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Floats, Ints

LASTING = 0.5  # the persistence at which a neighbour is a better guess than the mean
ROWS_TO_STEP = 10  # within which a change of level is a step, and not drift

_PAIRS = 20_000  # enough to measure a correlation
_FEW_LEVELS = 12


def numbers_of(column: pl.Series) -> Floats:
    """NaN where it is missing. Categories are numbered."""
    coded = column if column.dtype.is_numeric() else column.rank("dense")
    numbers = coded.cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


@dataclass(frozen=True)
class Signal:
    positions: Ints  # in time, of the rows that have a value
    values: Floats
    segments: Ints  # of each of those rows
    ordered: bool  # whether near numbers mean near things

    @classmethod
    def of(cls, column: pl.Series, clock: Clock) -> "Signal":
        numbers = numbers_of(column)[clock.rows]
        positions = np.flatnonzero(~np.isnan(numbers))
        return cls(
            positions, numbers[positions], clock.segments[positions], column.dtype.is_numeric()
        )

    @cached_property
    def is_measured(self) -> bool:
        """Whether it has more values than a switch or a setting has."""
        return self.ordered and len(np.unique(self._some(self.values))) > _FEW_LEVELS

    def persistence(self, lag: int = 1) -> float:
        """1 if a value is the same `lag` readings later, and 0 if it is then as any other."""
        first = self._some(np.arange(len(self.values) - lag))
        first = first[self.segments[first] == self.segments[first + lag]]
        if len(first) < 20:
            return 0.0
        now, later = self.values[first], self.values[first + lag]
        if self.ordered:
            low, high = np.quantile(now, [0.005, 0.995])
            if high > low:  # a few wild readings would otherwise decide
                now, later = np.clip(now, low, high), np.clip(later, low, high)
            near, far = np.mean((now - later) ** 2), now.var() + later.var()
        else:
            shares = np.unique(now, return_counts=True)[1] / len(now)
            near, far = np.mean(now != later), 1 - shares @ shares
        return float(1 - near / far) if far > 0 else 1.0

    def largest_move(self, readings: int) -> float:
        """Over so many readings of one segment, with spikes smoothed away."""
        levels = pl.Series(self.values).rolling_median(5, center=True).to_numpy()
        moves = np.abs(levels[readings:] - levels[:-readings])
        return float(
            np.nanmax(moves[self.segments[readings:] == self.segments[:-readings]], initial=0)
        )

    def around(self, positions: Ints, segments: Ints) -> tuple[Ints, Ints]:
        """The readings before and after each of these positions, or -1 if its segment has none."""
        after = np.searchsorted(self.positions, positions)
        ends = np.append(self.segments, -1)
        return (
            np.where(ends[after - 1] == segments, after - 1, -1),
            np.where(ends[after] == segments, after, -1),
        )

    @staticmethod
    def _some(values: np.ndarray) -> np.ndarray:
        return values[:: 1 + len(values) // _PAIRS]
