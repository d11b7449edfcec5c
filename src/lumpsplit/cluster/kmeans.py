"""k-means for the steps that every review takes.

Importing scikit-learn's would add half again to the command's time on a small table, and a review
runs it from given centres many times. Clusterings that users ask for use scikit-learn's.
"""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, group_means
from lumpsplit.features.neighbours import nearest

_ROUNDS = 10


def seed_centres(points: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Greedy k-means++; there are fewer centres if there are fewer distinct points."""
    lengths = (points**2).sum(1)
    chosen = [int(rng.integers(len(points)))]
    costs = ((points - points[chosen[0]]) ** 2).sum(1)
    while len(chosen) < count and costs.max() > 1e-9:
        totals = np.cumsum(costs)
        tried = np.searchsorted(totals, rng.random(4) * totals[-1])
        squares = lengths[tried, None] + lengths - 2 * points[tried] @ points.T
        after = np.clip(squares, 0, costs)
        best = after.sum(1).argmin()
        chosen.append(tried[best])
        costs = after[best]
    return points[chosen]


def settle_centres(points: Floats, centres: Floats) -> Floats:
    """Lloyd's rounds; a centre that loses all its points is dropped."""
    for _ in range(_ROUNDS):
        used, clusters = np.unique(assign(points, centres), return_inverse=True)
        centres, before = group_means(points, clusters, len(used)), centres
        if np.array_equal(centres, before):
            break
    return centres


def assign(points: Floats, centres: Floats) -> Ints:
    """The nearest centre to each point."""
    return nearest(points, centres, 1)[0][:, 0]
