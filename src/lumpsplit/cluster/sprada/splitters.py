"""The clusterers that cut one piece of the decomposition."""

from collections.abc import Callable

import numpy as np

from lumpsplit.cluster.kmeans import assign
from lumpsplit.cluster.som.maps import train_bilevel_map, train_map
from lumpsplit.evidence.bisections import otsu
from lumpsplit.features.arrays import Floats, Ints

Splitter = Callable[[Floats, np.random.Generator], Ints]

_GRID = (3, 3)
_ROUNDS = 6


def two_means(points: Floats, rng: np.random.Generator) -> Ints:
    """k-means with k = 2, started from the best cut across the widest axis, not by chance."""
    centred = points - points.mean(0)
    gram = centred.T @ centred
    along = centred @ np.linalg.eigh(gram)[1][:, -1]
    upper = otsu(along[None])[0]
    for _ in range(_ROUNDS):
        if upper.all() or not upper.any():
            break
        total = upper @ centred
        high, low = total / upper.sum(), -total / (~upper).sum()
        upper = centred @ (high - low) > (high @ high - low @ low) / 2
    return upper * 1


SPLITTERS: dict[str, Splitter] = {
    "kmeans": two_means,
    "som": lambda points, rng: assign(points, train_map(points, _GRID, rng)),
    "bsom": lambda points, rng: assign(points, train_bilevel_map(points, _GRID, rng)),
}
