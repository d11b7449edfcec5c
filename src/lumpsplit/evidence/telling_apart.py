"""Score rows by the side they seem to be on, each from a fit that did not see it."""

from typing import NamedTuple

import numpy as np

from lumpsplit.data.sampling import first_of_each
from lumpsplit.evidence import curves
from lumpsplit.evidence.cloud import Cloud
from lumpsplit.evidence.rows import Sample
from lumpsplit.features.arrays import Floats, Ints, Mask

_NEWTON_STEPS = 4


class Scores(NamedTuple):
    """Above zero for the upper side."""

    straight: Floats  # by the best plane
    blurred: Floats  # the same, with steps smeared out
    curved: Floats  # by the nearest rows


def held_out_scores(sample: Sample, cloud: Cloud, upper: Mask) -> Scores:
    straight, blurred, curved = np.zeros((3, len(sample)))
    each_side = min(upper.sum(), (~upper).sum(), curves.ROWS_AT_MOST // 2)
    for train, test in sample.folds(upper) if cloud.varying.any() else []:
        direction, offset = _fit_plane(cloud, train, upper[train])
        straight[test] = cloud.values[test] @ direction + offset
        blurred[test] = cloud.scores(test, direction[None])[0] + offset
        if cloud.points.shape[1]:
            few = train[first_of_each(upper[train] * 1, each_side)]
            curved[test] = curves.side_scores(cloud.points[test], cloud.points[few], upper[few])
    return Scores(straight, blurred, curved)


def _fit_plane(cloud: Cloud, train: Ints, upper: Mask) -> tuple[Floats, float]:
    """Ridge logistic regression, as a direction of unit spread and an offset."""
    sphered, axes = cloud.sphere(train, like_others=True, sides=upper)
    design = np.column_stack([sphered, np.ones(len(train))])
    weights = len(train) * balanced(upper)
    ridge = np.diag([1.0] * sphered.shape[1] + [1e-6])
    coefficients = np.zeros(design.shape[1])
    for _ in range(_NEWTON_STEPS):
        chance = 0.5 + 0.5 * np.tanh(design @ coefficients / 2)
        curvature = (design.T * (weights * chance * (1 - chance))) @ design + ridge
        slope = design.T @ (weights * (upper - chance)) - ridge @ coefficients
        coefficients += np.linalg.solve(curvature, slope)
    coefficients /= np.linalg.norm(coefficients[:-1]) + 1e-12
    direction = axes @ coefficients[:-1]
    return direction, float(np.median(design @ coefficients - cloud.values[train] @ direction))


def balanced(upper: Mask) -> Floats:
    return np.where(upper, 0.5 / upper.sum(), 0.5 / (~upper).sum())


def error_rate(scores: Floats, upper: Mask) -> float:
    return float(((scores > 0) != upper) @ balanced(upper))


def area_under_roc(scores: Floats, upper: Mask) -> float:
    lower = np.sort(scores[~upper])
    beaten = lower.searchsorted(scores[upper], "left") + lower.searchsorted(scores[upper], "right")
    return float(beaten.mean() / 2 / len(lower))
