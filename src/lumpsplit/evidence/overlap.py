"""Can two sets of rows be told apart, and is there a gap between them?"""

from dataclasses import dataclass

import numpy as np

from lumpsplit.data.sampling import first_of_each
from lumpsplit.evidence import curves
from lumpsplit.evidence.chances import normal_cdf
from lumpsplit.evidence.cloud import Cloud
from lumpsplit.evidence.rows import Sample
from lumpsplit.features.arrays import Floats, Ints, Mask

FEWEST_ROWS = 5
_NEWTON_STEPS = 4
_TOLD_APART = 0.68  # as an area under the ROC curve
# Rows are this dense between two bells 3.3 standard deviations apart, and 1 or more at a cut.
_SEAMLESS = 0.7


@dataclass(frozen=True)
class Overlap:
    """All figures come from fits that did not see the row, with both sides weighted alike."""

    scores: Floats  # each row's place across the best plane between the sides
    accuracy: float  # of that plane or of the nearest rows, whichever is better
    ratio: float  # the density midway between the sides, over that at their centres
    alike: float  # the confidence that the sides can't be told apart
    seamless: float  # the confidence that no gap lies between them

    @property
    def confidence(self) -> float:
        return max(self.alike, self.seamless)


def measure_overlap(sample: Sample, upper: Mask, rng: np.random.Generator) -> Overlap | None:
    """Compare the `upper` rows with the others; None if either side has too few to tell."""
    sizes = np.array([upper.sum(), (~upper).sum()])
    if sizes.min() < FEWEST_ROWS:
        return None
    cloud = Cloud(sample, rng)
    blurred, straight, curved = np.zeros((3, len(sample)))
    for train, test in sample.folds(upper) if cloud.varying.any() else []:
        direction, offset = _fit_plane(cloud, train, upper[train])
        blurred[test] = cloud.scores(test, direction[None])[0] + offset
        straight[test] = cloud.values[test] @ direction + offset
        if cloud.points.shape[1]:
            few = train[first_of_each(upper[train] * 1, min(sizes.min(), curves.ROWS_AT_MOST // 2))]
            curved[test] = curves.side_scores(cloud.points[test], cloud.points[few], upper[few])
    scarcity = float((1 / sizes).sum())

    area = max(_area_under_roc(straight, upper), _area_under_roc(curved, upper))
    alike = normal_cdf((_TOLD_APART - area) / np.sqrt(scarcity / 10 + 0.02**2))
    ratio = _middle_density(blurred, upper)
    seamless = normal_cdf(np.log(ratio / _SEAMLESS) / np.sqrt(0.6 * scarcity + 0.12**2))
    errors = [_error(scores, upper) for scores in (straight, curved)]
    if ratio > _SEAMLESS / 3 and cloud.points.shape[1] and alike < 0.9:
        if seamless < 0.9 and errors[0] < 0.1 and curves.is_bridged(cloud.points, straight, upper):
            seamless = max(seamless, normal_cdf(0.25 / np.sqrt(scarcity + 0.12**2)))
        # Where a curve parts the sides better than a plane, the plane's shadow fills their gap.
        limit = 1.0 if errors[1] < errors[0] / 2 and errors[0] > 0.03 else 1.6
        crossing = curves.crossing(cloud.points, upper)
        seamless = min(seamless, normal_cdf((limit - crossing) / 0.25))
    return Overlap(blurred, 1 - min(errors), ratio, alike, seamless)


def _fit_plane(cloud: Cloud, train: Ints, upper: Mask) -> tuple[Floats, float]:
    """Ridge logistic regression, as a direction of unit spread and an offset."""
    sphered, axes = cloud.sphere(train, like_others=True)
    design = np.column_stack([sphered, np.ones(len(train))])
    weights = len(train) * _balanced(upper)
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


def _balanced(upper: Mask) -> Floats:
    return np.where(upper, 0.5 / upper.sum(), 0.5 / (~upper).sum())


def _error(scores: Floats, upper: Mask) -> float:
    return float(((scores > 0) != upper) @ _balanced(upper))


def _area_under_roc(scores: Floats, upper: Mask) -> float:
    lower = np.sort(scores[~upper])
    beaten = lower.searchsorted(scores[upper], "left") + lower.searchsorted(scores[upper], "right")
    return float(beaten.mean() / 2 / len(lower))


def _middle_density(scores: Floats, upper: Mask) -> float:
    quartiles = np.array([np.quantile(scores[side], [0.25, 0.5, 0.75]) for side in (~upper, upper)])
    low, high = quartiles.mean(1)
    spread = np.ptp(quartiles, axis=1).mean() / 1.35
    bandwidth = 0.18 * max(high - low, 2 * spread, 1e-9)
    offsets = (scores - np.linspace(low, high, 3)[:, None]) / bandwidth
    left, middle, right = np.exp(-(offsets**2) / 2) @ _balanced(upper) + 1e-9
    return float(2 * middle / (left + right))
