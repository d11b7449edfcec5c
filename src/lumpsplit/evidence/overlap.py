"""Can two sets of rows be told apart, and is there a gap between them?"""

from dataclasses import dataclass

import numpy as np

from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import first_of_each
from lumpsplit.evidence import bends, curves
from lumpsplit.evidence.chances import normal_cdf
from lumpsplit.evidence.cloud import Cloud
from lumpsplit.evidence.rows import Sample
from lumpsplit.evidence.valley import clearest_valley, valley_between
from lumpsplit.features.arrays import Floats, Ints, Mask

FEWEST_ROWS = 5
_NEWTON_STEPS = 4
_TOLD_APART = 0.68  # as an area under the ROC curve
# Rows are this dense between two bells 3.3 standard deviations apart, and 1 or more at a cut.
SEAMLESS = 0.7
# Labels that mingle but differ may know something that the table doesn't, and one switch may be
# just what their author cares about. Neither is ever a sure merge.
_MEANT = 0.85


@dataclass(frozen=True)
class Overlap:
    """All figures come from fits that did not see the row, with both sides weighted alike."""

    scores: Floats  # each row's place across the best plane between the sides
    accuracy: float  # of that plane or of the nearest rows, whichever is better
    ratio: float  # the density at the boundary between the sides, over that at their centres
    alike: float  # the confidence that the sides can't be told apart
    doubt: float  # the standard error of the logarithm of `ratio`
    touching: float  # the confidence that the sides' nearest rows meet
    flat: bool  # whether a plane, or a place on an arc, parts them as well as any curve
    sharp: bool  # whether the sides meet at a clean cut, rather than mingle
    by_a_switch: bool  # whether there would be a gap if steps counted as gaps

    def seamless(self, bar: float = SEAMLESS) -> float:
        """The confidence that no gap lies between the sides: `ratio` is above the bar."""
        confidence = min(self.touching, normal_cdf(np.log(self.ratio / bar) / self.doubt))
        arbitrary = (self.sharp and not self.by_a_switch) or self.alike >= 0.2
        return confidence if arbitrary else _MEANT * confidence

    def confidence(self, bar: float = SEAMLESS) -> float:
        """The confidence that the sides are one group."""
        return max(self.alike, self.seamless(bar))


def measure_overlap(sample: Sample, upper: Mask, rng: np.random.Generator) -> Overlap | None:
    """Compare the `upper` rows with the others; None if that can't be done fairly.

    It can't with too few rows, or where one side lacks a column that the other has.
    """
    sizes = np.array([upper.sum(), (~upper).sum()])
    gaps = sample.features.gaps
    if sizes.min() < FEWEST_ROWS or np.abs(gaps[upper].mean(0) - gaps[~upper].mean(0)).max() > 0.75:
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
    plane_error, curve_error = _error(straight, upper), _error(curved, upper)
    touching, on_arc = 1.0, False
    # Where a curve parts the sides better than a plane, the plane's shadow fills their gap.
    flat = plane_error < curve_error + 0.03 + 0.15 * np.sqrt(scarcity)
    if ratio > SEAMLESS / 3 and cloud.points.shape[1] and alike < 0.9:
        angles = bends.along_arc(cloud.points, upper)
        dip = None if angles is None else clearest_valley(angles)
        on_arc = dip is not None and (dip.strength < 1.5 or dip.ratio > 0.5)
        if angles is not None and on_arc:
            in_turn = abs(_area_under_roc(angles, upper) - 0.5) > 0.45
            centred = angles - np.median(angles[upper]) / 2 - np.median(angles[~upper]) / 2
            ratio = max(ratio, _middle_density(centred, upper) if in_turn else 1.0)
        elif plane_error > 0.25 and not flat:
            blurred, ratio = curved, _middle_density(curved, upper)
        elif any(bends.is_arc(cloud.points[side]) for side in (upper, ~upper)):
            flat = False
        if curve_error < plane_error + 0.03:
            crossing = curves.crossing(cloud.points, upper)
            touching = normal_cdf(((1.8 if flat else 1.05) - crossing) / 0.25)
    # A gap can be too narrow to thin the boundary by much, and yet be quite empty.
    inner = np.quantile(blurred[~upper], 0.75), np.quantile(blurred[upper], 0.25)
    if inner[0] < inner[1] and not on_arc:
        touching = min(
            touching, normal_cdf(2 * (2.8 - valley_between(blurred, *inner, 15).strength))
        )
    error = min(plane_error, curve_error)
    # Even a clean cut is learnt imperfectly from few rows, and gaps and wrong labels blur it.
    sharp = flat and error < 0.05 + (0.3 * cloud.values.shape[1] + 1) * scarcity + gaps.mean()
    sharp &= sample.features.of_kind(Kind.TEXT).mean() < 0.5  # topics always shade into others
    by_a_switch = _middle_density(straight, upper) < ratio / 2 and not on_arc
    doubt = float(np.sqrt(0.35 * scarcity + 0.08**2))
    return Overlap(
        blurred, 1 - error, ratio, alike, doubt, touching, bool(flat), bool(sharp), by_a_switch
    )


def _fit_plane(cloud: Cloud, train: Ints, upper: Mask) -> tuple[Floats, float]:
    """Ridge logistic regression, as a direction of unit spread and an offset."""
    sphered, axes = cloud.sphere(train, like_others=True, sides=upper)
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
    low, high = np.sort(quartiles.mean(1))
    spread = np.ptp(quartiles, axis=1).mean() / 1.35
    bandwidth = 0.18 * max(high - low, 2 * spread, 1e-9)
    boundary = np.clip(0, 0.7 * low + 0.3 * high, 0.3 * low + 0.7 * high)
    offsets = (scores - np.array([[low], [boundary], [high]])) / bandwidth
    left, middle, right = np.exp(-(offsets**2) / 2) @ _balanced(upper) + 1e-9
    return float(2 * middle / (left + right))
