"""Step 2: merge neighbouring boxes into a dendrogram, and choose where to stop."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lumpsplit.explain.boxes.box import PLACES, Box, log_density
from lumpsplit.features.arrays import Floats, Ints


@dataclass(frozen=True)
class SlabDendrogram:
    """Slab `i` lies between edges `i` and `i + 1`, and each merge removes one inner edge."""

    edges: Floats  # on the primary dimension
    removed: Ints  # the edge that each merge removes
    heights: Floats  # each merge's volume per row, as a share of the largest

    @staticmethod
    def of_one_box() -> SlabDendrogram:
        return SlabDendrogram(np.zeros(2), np.empty(0, np.intp), np.empty(0))

    @property
    def boxes_left(self) -> Ints:
        """The number of boxes after each merge."""
        return np.arange(len(self.removed), 0, -1)

    def cut(self, n_boxes: int) -> Floats:
        """The edges that stand while there are so many boxes."""
        return np.delete(self.edges, self.removed[: len(self.removed) + 1 - n_boxes])


def log_distance(left: Box, right: Box, count: int, cluster: Box) -> float:
    """Equation 8, as a logarithm: the volume for each row of the two boxes joined."""
    return round(-log_density(left.joined(right), count, cluster), PLACES)


def merge_neighbours(slabs: Sequence[Box], edges: Floats, along: Floats) -> SlabDendrogram:
    """Equation 9, until one box is left. `along` is the sorted primary dimension."""
    cluster = Box.around(np.array([side for box in slabs for side in (box.low, box.high)]))
    starts, stops = np.searchsorted(along, edges), np.searchsorted(along, edges, "right")
    box_after = list(slabs)
    before, after = np.arange(len(edges)) - 1, np.arange(len(edges)) + 1

    def distance_across(edge: int) -> float:
        if edge in (0, len(slabs)):
            return np.inf
        count = stops[after[edge]] - starts[before[edge]]
        return log_distance(box_after[before[edge]], box_after[edge], count, cluster)

    distances = np.array([distance_across(edge) for edge in range(len(edges))])
    removed, logs = np.empty(len(slabs) - 1, np.intp), np.empty(len(slabs) - 1)
    for step in range(len(removed)):
        edge = removed[step] = distances.argmin()
        logs[step], left, right = distances[edge], before[edge], after[edge]
        box_after[left] = box_after[left].joined(box_after[edge])
        after[left], before[right] = right, left
        distances[[left, edge, right]] = distance_across(left), np.inf, distance_across(right)
    return SlabDendrogram(edges, removed, np.exp(logs - logs.max(initial=-np.inf)))


def boxes_before_largest_jump(tree: SlabDendrogram, most: float = np.inf) -> int:
    """Equation 10, among the levels that have at `most` so many boxes."""
    counts, jumps = tree.boxes_left[:-1], np.diff(tree.heights).round(PLACES)
    allowed = counts <= most
    return int(counts[allowed][jumps[allowed].argmax()]) if allowed.any() else 1
