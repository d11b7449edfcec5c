"""Sliding windows over a log, none of which crosses a hole or a machine.

Positions are in time, and `segments` gives each position's segment, as in `Clock`.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.timeseries.runs import run_ages


def window_matrix(starts: Ints, width: int) -> Ints:
    """KnAC's equation 9, as positions: a row t, t + 1, ..., t + w - 1 for each start t."""
    return starts[..., None] + np.arange(width)


@dataclass(frozen=True)
class Windows:
    """Windows of one width. A segment that is shorter than that is repeated to fill its window."""

    width: int
    starts: Ints  # the first position of each window
    firsts: Ints  # the first position of its segment
    lengths: Ints  # of its segment

    @classmethod
    def sliding(cls, segments: Ints, width: int, stride: int) -> Self:
        """One every `stride` positions and one at each segment's end, so no row is left out."""
        lengths = np.bincount(segments)
        room = np.maximum(lengths - width, 0)
        counts = -(-room // stride) + 1
        segment = np.repeat(np.arange(len(lengths)), counts)
        firsts = (np.cumsum(lengths) - lengths)[segment]
        starts = firsts + np.minimum(run_ages(segment) * stride, room[segment])
        return cls(width, starts, firsts, lengths[segment])

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Any) -> Self:
        """Indexed as an array of windows would be."""
        return type(self)(
            self.width, self.starts[chosen], self.firsts[chosen], self.lengths[chosen]
        )

    def positions(self) -> Ints:
        """The positions in each window, along the last axis."""
        positions = window_matrix(self.starts, self.width)
        if self.lengths.min(initial=self.width) < self.width:
            firsts = self.firsts[..., None]
            return firsts + (positions - firsts) % self.lengths[..., None]
        return positions

    def moved(self, shifts: Ints) -> Self:
        """Each window shifted within its segment, the other way if that leaves more room."""
        last = self.firsts + np.maximum(self.lengths - self.width, 0)
        there, back = (np.clip(self.starts + way, self.firsts, last) for way in (shifts, -shifts))
        starts = np.where(abs(there - self.starts) >= abs(back - self.starts), there, back)
        return type(self)(self.width, starts, self.firsts, self.lengths)

    def vote(self, ballots: Floats) -> Ints:
        """For each position, the cluster to which the windows that hold it give most in all.

        `ballots` has a row for each window and a column for each cluster. The paper takes the
        median of the clusters' numbers, which depends on how they happen to be numbered.
        """
        ends = self.starts + np.minimum(self.lengths, self.width)
        size = int(ends.max())
        winners, most = np.zeros(size, np.intp), np.full(size, -np.inf)
        for cluster, given in enumerate(ballots.T):
            changes = np.bincount(self.starts, given, size + 1) - np.bincount(ends, given, size + 1)
            votes = np.cumsum(changes[:-1])
            winners[votes > most] = cluster
            most = np.maximum(most, votes)
        return winners
