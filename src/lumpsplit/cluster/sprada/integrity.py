"""How well a cluster holds together: equations 4 to 13 of the SPRADA paper."""

from collections.abc import Callable
from math import lgamma, log, pi

import numpy as np

from lumpsplit.features.arrays import Floats, Ints

# The logarithm of the integrity of each cluster of a split: more is better, and a ratio of two
# is a difference. Densities themselves overflow beyond some dozens of columns.
Measure = Callable[[Floats, list[Ints]], Floats]

_TINY = 1e-9
_ROWS_FOR_SILHOUETTES = 1_000


def average_deviation(points: Floats) -> float:
    """Equations 7 and 8, AvStd, with the square root that equation 7 lacks."""
    return float(points.std(0).mean())


def log_ball_volume(radius: float, dimensions: int) -> float:
    """Equation 9."""
    return dimensions * (log(radius) + log(pi) / 2) - lgamma(dimensions / 2 + 1)


def radius(points: Floats) -> float:
    """Equation 10."""
    return float(np.linalg.norm(points - points.mean(0), axis=1).max())


def log_specific_mass(points: Floats) -> float:
    """Equation 11."""
    return log(len(points)) - log_ball_volume(max(radius(points), _TINY), points.shape[1])


def log_reference(integrities: Floats, spread: Floats) -> float:
    """Equation 13, among clusters that have any `spread`: the others are infinitely dense."""
    return float(integrities[spread > _TINY].max(initial=-np.inf))


def scatter(points: Floats) -> float:
    """The sum of squares about the mean. Unlike a density, it falls with every split."""
    centred = (points - points.mean(0)).ravel()
    return float(centred @ centred)


def _each(measure: Callable[[Floats], float]) -> Measure:
    return lambda points, parts: np.array([measure(points[rows]) for rows in parts])


def log_silhouettes(points: Floats, parts: list[Ints]) -> Floats:
    """Equations 4 to 6: each part's mean, in which a row that is alone counts as zero."""
    from sklearn.metrics import silhouette_samples  # slow to import

    stride = 1 + sum(map(len, parts)) // _ROWS_FOR_SILHOUETTES
    parts = [rows[::stride] for rows in parts]
    clusters = np.repeat(np.arange(len(parts)), [len(rows) for rows in parts])
    alone = len(clusters) == len(parts)
    each = 0.0 * clusters if alone else silhouette_samples(points[np.concatenate(parts)], clusters)
    return np.log(np.maximum(np.bincount(clusters, each) / np.bincount(clusters), _TINY))


MEASURES: dict[str, Measure] = {
    "scatter": _each(lambda points: -log(scatter(points) + _TINY)),
    "hyper-density": _each(log_specific_mass),
    "avstd": _each(lambda points: -log(average_deviation(points) + _TINY)),
    "silhouette": log_silhouettes,
}
