"""Ways to cut rows in two that need no valley, and how far two cuts agree."""

import numpy as np

from lumpsplit.features.arrays import Floats, Mask
from lumpsplit.features.neighbours import nearest
from lumpsplit.features.numerics import principal_components

_STARTS, _ROUNDS = 3, 6
_NEIGHBOURS = 8
_LANCZOS_STEPS = 48


def two_means(points: Floats) -> Mask:
    """The best 2-means cut of (rows, features), started along each of the widest axes."""
    centred = points - points.mean(0)
    products = centred @ centred.T
    sides = otsu(principal_components(centred, _STARTS)[0].T)
    for _ in range(_ROUNDS):
        sides = otsu(sides @ products)
    gains = ((sides @ products) * sides).sum(1) / np.maximum(sides.var(1), 1e-9)
    return sides[gains.argmax()]


def spectral_cut(points: Floats) -> Mask:
    """The normalised cut of the neighbour graph (Shi and Malik, 2000), which may curve."""
    count = len(points)
    links = np.zeros((count, count), np.float32)
    neighbours = nearest(points, points, min(_NEIGHBOURS, count // 3) + 1)[0]
    links[np.arange(count)[:, None], neighbours] = 1
    np.fill_diagonal(links, 0)
    # A faint link between all rows keeps a few far ones from being the best cut.
    links = links + links.T + np.float32(0.1 * links.mean())
    scales = links.sum(1) ** -0.5
    return otsu(_second_eigenvector(links * scales * scales[:, None], 1 / scales)[None] * scales)[0]


def _second_eigenvector(matrix: Floats, first: Floats) -> Floats:
    """By Lanczos' method, which is several times as quick as finding them all."""
    basis = np.zeros((min(_LANCZOS_STEPS, len(matrix)), len(matrix)), matrix.dtype)
    basis[0], vector = first / np.linalg.norm(first), np.sin(first.cumsum())
    for step in range(1, len(basis)):
        for _ in range(2):  # once leaves rounding errors that grow
            vector = vector - (basis @ vector) @ basis
        basis[step] = vector / (np.sqrt(vector @ vector) + 1e-12)
        vector = matrix @ basis[step]
    return np.linalg.eigh(basis[1:] @ matrix @ basis[1:].T)[1][:, -1] @ basis[1:]


def agreement(first: Mask, second: Mask) -> Floats:
    """The adjusted Rand index of each of the `first` (cuts, rows) with each of the `second`."""
    rows, both = first.shape[1], first.astype(float) @ second.T
    ours, theirs = first.sum(1)[:, None], second.sum(1)

    def pairs(*sizes: Floats) -> Floats:
        return np.sum([size * (size - 1) / 2 for size in sizes], axis=0)

    shared = pairs(both, ours - both, theirs - both, rows - ours - theirs + both)
    left, right = pairs(ours, rows - ours), pairs(theirs, rows - theirs)
    expected = left * right / (rows * (rows - 1) / 2)
    return (shared - expected) / np.maximum((left + right) / 2 - expected, 1e-9)


def otsu(scores: Floats) -> Mask:
    """Each row of scores, cut where that leaves the least variance."""
    ordered, below = np.sort(scores, axis=1), np.arange(1, scores.shape[1])
    sums = np.cumsum(ordered - ordered.mean(1, keepdims=True), axis=1)[:, :-1]
    best = (sums**2 / (below * below[::-1])).argmax(1)
    return scores > np.take_along_axis(ordered, best[:, None], axis=1)
