"""What the functions of time compute, on rows that stand in order, series after series."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Mask = NDArray[np.bool_]
Block = tuple[Floats, ...]  # for each row, a summary of the rows that end with it


@dataclass(frozen=True)
class Track:
    series: Ints
    ticks: Floats
    ticks_a_unit: float

    @cached_property
    def positions(self) -> Ints:
        return np.arange(len(self.series))

    @cached_property
    def first(self) -> Ints:
        """For each row, the position at which its series starts."""
        return self.latest(np.diff(self.series, prepend=-1) != 0)

    @cached_property
    def age(self) -> Ints:
        """How many rows of its series are before each."""
        return self.positions - self.first

    @cached_property
    def ends(self) -> Ints:
        """The last position of each series."""
        return np.flatnonzero(np.diff(self.series, append=-1))

    def latest(self, marked: Mask) -> Ints:
        """For each row, the last marked position up to it in any series, or -1."""
        return np.maximum.accumulate(np.where(marked, self.positions, -1))

    def since(self, positions: Ints) -> Floats:
        return (self.ticks - self.ticks[positions]) / self.ticks_a_unit

    def last_rows(self, count: float) -> Ints:
        lengths = self.age[self.ends] + 1
        return np.flatnonzero(np.repeat(self.ends, lengths) - self.positions < count)


# Each function gives its values, and the positions that later rows of the series may still need.
Result = tuple[pl.Series, Callable[[], Ints]]


def previous(values: pl.Series, track: Track, rows: float = 1) -> Result:
    earlier = values.shift(int(rows))
    return _blank(earlier, track.age < rows), lambda: track.last_rows(rows)


def change(values: pl.Series, track: Track, rows: float = 1) -> Result:
    earlier, needed = previous(values, track, rows)
    return values - earlier, needed


def last_known(values: pl.Series, track: Track, length: float | None = None) -> Result:
    latest = track.latest(values.is_not_null().to_numpy())
    stale = latest < track.first
    if length is not None:
        stale |= track.since(latest) > length
    found = _blank(values.gather(np.maximum(latest, 0)), stale)
    return found, lambda: latest[track.ends[~stale[track.ends]]]


def held_for(truths: pl.Series, track: Track) -> Result:
    holds = truths.fill_null(False).to_numpy()
    onsets = track.latest(~holds | ~np.roll(holds, 1) | (track.age == 0))
    lengths = _blank(pl.Series(track.since(onsets)), truths.is_null().to_numpy())
    return lengths, lambda: onsets[track.ends]


def rolling_mean(values: pl.Series, track: Track, rows: float) -> Result:
    numbers = values.to_numpy()
    known = ~np.isnan(numbers)
    counts, sums = _over_windows((known * 1.0, np.where(known, numbers, 0)), _add, track, rows)
    # Ten readings of 0.1 don't add up to 1, and yet their mean must be 0.1.
    latest = track.latest(known)
    before = np.concatenate([[-1], latest])[:-1]
    unlike = np.maximum.accumulate(np.where(known & (numbers != numbers[before]), before, -1))
    steady = (unlike < np.maximum(track.positions - rows + 1, track.first)) & (counts > 0)
    means = np.where(steady, numbers[latest], sums / counts)
    return pl.Series(means, nan_to_null=True), lambda: track.last_rows(rows - 1)


def rolling_spread(values: pl.Series, track: Track, rows: float) -> Result:
    numbers = values.to_numpy()
    known = ~np.isnan(numbers)
    single = (known * 1.0, np.where(known, numbers, 0), np.zeros(len(known)))
    counts, _, squares = _over_windows(single, _pool, track, rows)
    deviations = np.sqrt(squares / np.maximum(counts - 1, 0))
    return pl.Series(deviations, nan_to_null=True), lambda: track.last_rows(rows - 1)


def _blank(values: pl.Series, where: Mask) -> pl.Series:
    return values.set(pl.Series(where), None) if where.any() else values


def _over_windows(
    block: Block, join: Callable[[Block, Block], Block], track: Track, rows: float
) -> Block:
    """Each window, joined from blocks whose sizes are powers of two.

    A running sum would carry rounding from long-gone rows, so that a row's label could depend
    on where the log was cut into batches.
    """

    def back(summary: Block, shift: int) -> Block:
        within = track.age >= shift
        return tuple(np.where(within, np.roll(part, shift), 0) for part in summary)

    window, covered, size, wanted = block, 0, 1, int(rows)
    while size <= wanted:
        if wanted & size:
            window = join(window, back(block, covered)) if covered else block
            covered += size
        if 2 * size <= wanted:
            block = join(block, back(block, size))
        size *= 2
    return window


def _add(late: Block, early: Block) -> Block:
    return late[0] + early[0], late[1] + early[1]


def _pool(late: Block, early: Block) -> Block:
    """Chan's formula for the count, mean and sum of squared deviations of two sets."""
    counts = late[0] + early[0]
    share, apart = early[0] / np.maximum(counts, 1), early[1] - late[1]
    return counts, late[1] + apart * share, late[2] + early[2] + late[0] * share * apart * apart
