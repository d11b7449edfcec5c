"""Trace contiguity: points of a trace are must-linked, except across a lane change."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.cluster.lanes.kernels import follow
from lumpsplit.features.arrays import Floats, Ints, Mask

# All in metres.
_SHORTEST_STEP = 0.01
_LEVEL_STEP = 0.25
_FULL_PIECE = 200.0
_SPIKE = 2.5
_LEAST_PENALTY = 10.0  # for a cut, in squared offset times length
_FIRST_LEANS = (0.0, -1.0, 1.0)
_LENGTH_OF_A_LEAN = 30.0  # a lean costs as much as a miss of its size over this length

_PENALTY_FOR_NOISE = 12.0
_ROUNDS = 4


@dataclass(frozen=True)
class TraceSegments:
    """The parts of traces that stay in one lane, each a must-link group. Both are (segments,)."""

    offsets: Floats
    weights: Floats  # as evidence, up to one: a trace's points share its driver and its receiver


class Traces:
    """Points sorted by trace and then along the road, in metres."""

    def __init__(self, along: Floats, offsets: Floats, traces: Ints) -> None:
        self.order = np.lexsort((offsets, along, traces))
        self._offsets, along = offsets[self.order], along[self.order]
        self._is_first = np.append(True, np.diff(traces[self.order]) != 0)
        self._starts = np.append(np.flatnonzero(self._is_first), len(along))
        self._of_points = np.cumsum(self._is_first) - 1
        # Points count by the road that they stand for, so a car that waits counts no more.
        behind = np.where(self._is_first, 0, np.diff(along, prepend=0))
        ahead = np.append(behind[1:], 0)
        sides = np.maximum((behind > 0).astype(int) + (ahead > 0), 1)
        self._lengths = np.clip((behind + ahead) / sides, _SHORTEST_STEP, _FULL_PIECE)
        self._penalty = _LEAST_PENALTY + _PENALTY_FOR_NOISE * self._jitter()
        self._offsets = self._without_spikes()

    def cut(self) -> TraceSegments:
        """Cut where a trace moves sideways, before any lane is known."""
        levels = np.unique(np.round(self._offsets / _LEVEL_STEP)) * _LEVEL_STEP
        is_first = self._begins_piece(self._follow(levels, 0.0))
        of_points = np.cumsum(is_first) - 1
        of_trace = np.bincount(self._of_points, self._lengths)[self._of_points[is_first]]
        weights = np.bincount(of_points, self._lengths) / np.minimum(of_trace, _FULL_PIECE)
        return TraceSegments(self._means(self._offsets, of_points), np.minimum(weights, 1))

    def assign(self, centres: Floats) -> Ints:
        """Each point's lane. A whole trace may lean to one side, by its driver or its receiver."""
        tried = [self._assign_from(centres, lean) for lean in _FIRST_LEANS]
        best = np.argmin([costs for _, costs in tried], axis=0)
        return np.choose(best[self._of_points], [lanes for lanes, _ in tried])

    def _assign_from(self, centres: Floats, lean: float) -> tuple[Ints, Floats]:
        """Fit the lanes and the leans in turn. Also gives the cost of each trace."""
        leans = np.full(len(self._starts) - 1, lean)
        for _ in range(_ROUNDS):
            lanes = self._follow(centres, leans[self._of_points])
            misses = self._offsets - centres[lanes]
            leans = self._means(misses, self._of_points)
        costs = self._lengths * (misses - leans[self._of_points]) ** 2
        costs += self._penalty * self._begins_piece(lanes)
        return lanes, np.bincount(self._of_points, costs) + _LENGTH_OF_A_LEAN * leans**2

    def _follow(self, levels: Floats, leans: Floats | float) -> Ints:
        chosen = np.empty(len(self._offsets), np.intp)
        follow(self._offsets - leans, self._lengths, self._starts, levels, self._penalty, chosen)
        return chosen

    def _begins_piece(self, levels: Ints) -> Mask:
        return self._is_first | (np.diff(levels, prepend=0) != 0)

    def _means(self, values: Floats, groups: Ints) -> Floats:
        return np.bincount(groups, self._lengths * values) / np.bincount(groups, self._lengths)

    def _without_spikes(self) -> Floats:
        """A lone fix far from its neighbours is a reflection, and takes their median."""
        first, last = self._starts[self._of_points], self._starts[self._of_points + 1] - 1
        begin = np.maximum(np.minimum(np.arange(len(first)) - 2, last - 4), first)
        window = np.minimum(begin[:, None] + np.arange(5), last[:, None])
        medians = np.median(self._offsets[window], axis=1)
        return np.where(np.abs(self._offsets - medians) > _SPIKE, medians, self._offsets)

    def _jitter(self) -> float:
        """The variance of a fix about its neighbours, times the length that it stands for."""
        is_inner = ~(self._is_first[1:-1] | self._is_first[2:])
        squares = (np.diff(self._offsets, 2) ** 2 / 6 * self._lengths[1:-1])[is_inner]
        # Half of all squared normal values are below 0.455 of their mean.
        return float(np.median(squares)) / 0.455 if len(squares) else 0.0
