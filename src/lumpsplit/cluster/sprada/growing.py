"""Grow leaves into regions, the most alike first, and never across a valley."""

from collections.abc import Callable

import numpy as np

from lumpsplit.cluster.sprada.ecd import inverse_ecds, sensor_distances
from lumpsplit.features.arrays import Floats, Ints, members

KeepsApart = Callable[[Ints, Ints], bool]  # of the rows of two regions


class Regions:
    """Weighing distances by size, as Ward does, stops a region from growing along a chain."""

    def __init__(self, points: Floats, leaves: Ints) -> None:
        self._points = points
        self._rows = members(leaves, int(leaves.max()) + 1)
        self._sizes = np.bincount(leaves)
        self._curves = np.array([inverse_ecds(points[rows]) for rows in self._rows])
        self.of_leaves = np.arange(len(self._rows))

    def __len__(self) -> int:
        return int(np.count_nonzero(self._sizes))

    def grow(self, keeps_apart: KeepsApart, fewest: int = 1) -> None:
        """Join regions until `fewest` are left, or every two are kept apart.

        A pair is asked about again when either has grown, so a chance valley doesn't last.
        """
        costs = np.array([self._costs(region) for region in range(len(self._rows))])
        while len(self) > fewest and np.isfinite(costs.min()):
            kept, joined = divmod(int(costs.argmin()), len(costs))
            if keeps_apart(self._rows[kept], self._rows[joined]):
                costs[kept, joined] = costs[joined, kept] = np.inf
            else:
                self._join(kept, joined)
                costs[joined] = costs[:, joined] = np.inf
                costs[kept] = costs[:, kept] = self._costs(kept)

    def _join(self, kept: int, joined: int) -> None:
        self._rows[kept] = np.concatenate([self._rows[kept], self._rows[joined]])
        self._sizes[kept], self._sizes[joined] = len(self._rows[kept]), 0
        self._curves[kept] = inverse_ecds(self._points[self._rows[kept]])
        self.of_leaves[self.of_leaves == joined] = kept

    def _costs(self, region: int) -> Floats:
        size, sizes = self._sizes[region], self._sizes
        weights = size * sizes / np.maximum(size + sizes, 1)
        costs = weights * sensor_distances(self._curves[region], self._curves)
        costs[weights == 0] = costs[region] = np.inf
        return costs
