"""Signals in the order of time, as unbroken runs that are cut into short blocks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.timeseries.runs import (
    run_ages,
    run_numbers,
)

BLOCK = 20  # rows


@dataclass(frozen=True, eq=False)
class WindowedLog:
    values: Floats  # a signal in each line, with NaN if missing
    runs: Ints  # of each row, numbered from zero. No window leaves its run.

    def __len__(self) -> int:
        return len(self.runs)

    def cut_at(self, sides: Mask | Ints) -> "WindowedLog":
        """The same rows, with a run for each visit to a side."""
        return WindowedLog(self.values, run_numbers(self.runs, sides))

    @cached_property
    def blocks(self) -> Ints:
        """The first row of each. A run's blocks are about equally long."""
        lengths = np.bincount(self.runs)
        counts = np.maximum(np.rint(lengths / BLOCK).astype(int), 1)
        run = np.repeat(np.arange(len(lengths)), counts)
        return (np.cumsum(lengths) - lengths)[run] + run_ages(run) * lengths[run] // counts[run]

    @cached_property
    def sizes(self) -> Ints:
        return np.diff(self.blocks, append=len(self))

    def block_means(self, values: Floats) -> Floats:
        """Of the known values, along the last axis; NaN for a block with under three."""
        known = ~np.isnan(values)
        counts = np.add.reduceat(known, self.blocks, axis=-1, dtype=np.float32)
        sums = np.add.reduceat(np.where(known, values, 0), self.blocks, axis=-1)
        return sums / np.where(counts >= 3, counts, np.nan)

    def changes(self, signals: int | slice, lag: int) -> Floats:
        """Over `lag` rows. Each stands midway, so that it is neither early nor late.

        With no lag they are the levels: the changes from each signal's origin.
        """
        values = self.values[signals]
        if not lag:
            return values.copy()
        moves = np.full(values.shape, np.nan, np.float32)
        if lag < len(self):
            middle = moves[..., (lag + 1) // 2 : len(self) - lag // 2]
            np.subtract(values[..., lag:], values[..., :-lag], out=middle)
            middle[..., np.flatnonzero(self.runs[lag:] != self.runs[:-lag])] = np.nan
        return moves


def runs_of(positions: Ints, series: Ints) -> Ints:
    """Number the unbroken runs among these positions, given the series of every position."""
    return run_numbers(series[positions], positions - np.arange(len(positions)))
