"""Section 4.1: split the loosest cluster, again and again."""

from dataclasses import dataclass
from heapq import heappop, heappush
from math import log

import numpy as np

from lumpsplit.cluster.sprada.integrity import Measure, log_reference, scatter
from lumpsplit.cluster.sprada.splitters import Splitter
from lumpsplit.features.arrays import Floats, Ints, members, renumbered


@dataclass(frozen=True)
class Tree:
    """Node 0 is the root, and a node comes after its parent."""

    parents: Ints
    ends: Ints  # the node at which each row ends

    @property
    def leaves(self) -> Ints:
        """Each row's leaf, numbered from zero."""
        return renumbered(self.ends)


def decompose(
    points: Floats,
    split: Splitter,
    measure: Measure,
    rng: np.random.Generator,
    *,
    most_leaves: int,
    ratio: float | None = None,
) -> Tree:
    """Algorithm 1. With a `ratio`, a cluster is left whole once it has that share of the best
    integrity in the first split (equation 12)."""
    parents, ends = [-1], np.zeros(len(points), int)
    pending: list[tuple[float, int, Ints]] = [(-np.inf, 0, np.arange(len(points)))]
    leaves, good_enough = 1, np.inf
    while pending and leaves < most_leaves:
        integrity, node, rows = heappop(pending)
        if integrity >= good_enough:
            break
        inside = points[rows]
        if (inside == inside[0]).all():
            continue
        used, clusters = np.unique(split(inside, rng), return_inverse=True)
        if len(used) < 2:
            continue
        parts = [rows[positions] for positions in members(clusters, len(used))]
        integrities = measure(points, parts)
        if node == 0 and ratio is not None:
            spreads = np.array([scatter(points[part]) for part in parts])
            good_enough = log(ratio) + log_reference(integrities, spreads)
        for part, integrity in zip(parts, integrities.tolist(), strict=True):
            ends[part] = len(parents)
            heappush(pending, (integrity, len(parents), part))
            parents.append(node)
        leaves += len(parts) - 1
    return Tree(np.array(parents), ends)
