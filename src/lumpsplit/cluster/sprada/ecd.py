"""Section 4.2: compare clusters by their empirical cumulative distributions (ECDs)."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, members
from lumpsplit.features.neighbours import distances

_GRID = np.linspace(0, 1, 50)
LEVELS = (np.arange(16) + 0.5) / 16


def ecd(values: Floats, grid: Floats) -> Floats:
    """Equations 14 to 16: the share of the values that are at most each point of the grid."""
    return np.searchsorted(np.sort(values, axis=None), grid, "right") / values.size


def mean_nearest(first: Floats, second: Floats) -> float:
    """Equation 18."""
    return float(distances(first, second).min(1).mean())


def modified_hausdorff(first: Floats, second: Floats) -> float:
    """Equation 17, between two sets of points."""
    return max(mean_nearest(first, second), mean_nearest(second, first))


def ecd_test(points: Floats, leaves: Ints, epsilon: float) -> Ints:
    """Each leaf's region, as published: all that it reaches by short links. Points are 0 to 1.

    The mean of a cluster's ECDs over the sensors is the ECD of all its values together.
    """
    from scipy.sparse.csgraph import connected_components  # slow to import

    parts = members(leaves, int(leaves.max()) + 1)
    curves = [np.column_stack([_GRID, ecd(points[rows], _GRID)]) for rows in parts]
    apart = np.zeros((len(curves), len(curves)))
    for first, second in zip(*np.triu_indices(len(curves), 1), strict=True):
        apart[first, second] = modified_hausdorff(curves[first], curves[second])
    return connected_components(apart + apart.T <= epsilon * apart.max())[1]


def inverse_ecds(points: Floats) -> Floats:
    """For each sensor (across), where its ECD reaches each of a few levels (down)."""
    return np.sort(points, axis=0)[(LEVELS * len(points)).astype(int)]


def sensor_distances(one: Floats, others: Floats) -> Floats:
    """The squared area between two clusters' ECDs, summed over the sensors."""
    return (np.abs(others - one).mean(-2) ** 2).sum(-1)
