"""Can two sets of rows be told apart, and is there a gap between them?"""

from dataclasses import dataclass

import numpy as np

from lumpsplit.data.kinds import Kind
from lumpsplit.evidence import bends, curves
from lumpsplit.evidence.chances import normal_cdf
from lumpsplit.evidence.cloud import Cloud
from lumpsplit.evidence.rows import Sample
from lumpsplit.evidence.telling_apart import area_under_roc, balanced, error_rate, held_out_scores
from lumpsplit.evidence.valley import clearest_valley, valley_between
from lumpsplit.features.arrays import Floats, Mask

FEWEST_ROWS = 5
_TOLD_APART = 0.68  # as an area under the ROC curve
_USELESS = 0.25  # the error of a plane along which there is no sense in measuring
# Rows are this dense between two bells 3.3 standard deviations apart, and 1 or more at a cut.
SEAMLESS = 0.7
# Labels that mingle but differ may know something that the table doesn't, and one switch may be
# just what their author cares about. Neither is ever a sure merge.
_MEANT = 0.85


@dataclass(frozen=True)
class Overlap:
    """All figures come from fits that did not see the row, with both sides weighted alike."""

    scores: Floats  # each row's place across the boundary between the sides
    accuracy: float  # of that plane or of the nearest rows, whichever is better
    ratio: float  # the density at the boundary between the sides, over that at their centres
    alike: float  # the confidence that the sides can't be told apart
    doubt: float  # the standard error of the logarithm of `ratio`
    touching: float  # the confidence that the sides' nearest rows meet
    flat: bool  # whether a plane parts them as well as any curve
    sharp: bool  # whether the sides meet at a clean cut, rather than mingle as topics do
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
    straight, scores, curved = held_out_scores(sample, cloud, upper)
    scarcity = float((1 / sizes).sum())
    area = max(area_under_roc(straight, upper), area_under_roc(curved, upper))
    # Few rows can't tell faint differences from none, and real classes are far from faint.
    told_apart = _TOLD_APART + min(0.08, 0.25 * np.sqrt(scarcity))
    alike = normal_cdf((told_apart - area) / np.sqrt(scarcity / 10 + 0.02**2))
    plane_error, curve_error = error_rate(straight, upper), error_rate(curved, upper)
    error = min(plane_error, curve_error)
    flat = bool(plane_error < curve_error + 0.03 + 0.15 * np.sqrt(scarcity))

    ratio, on_arc, touching = _middle_density(scores, upper), None, 1.0
    if ratio > SEAMLESS / 3 and cloud.points.shape[1] and alike < 0.9:
        on_arc = _density_on_arc(cloud.points, upper)
        if on_arc is not None:
            ratio = max(ratio, on_arc)
        elif plane_error > _USELESS and not flat:
            scores, ratio = curved, _middle_density(curved, upper)
        if curve_error < plane_error + 0.03:
            touching = _touching(cloud.points, upper, flat=flat, on_arc=on_arc is not None)
    if on_arc is None:
        touching = min(touching, _no_seam(scores, upper))

    # Even a clean cut is learnt imperfectly from few rows, and gaps and wrong labels blur it.
    excused = (0.3 * cloud.values.shape[1] + 1) * scarcity + gaps.mean()
    clean = error < max(0.05, 0.08 * min(ratio, 1.1)) + excused
    by_a_switch = on_arc is None and error < 0.03 and _middle_density(straight, upper) < ratio / 2
    of_topics = sample.features.of_kind(Kind.TEXT).mean() >= 0.5
    return Overlap(
        scores=scores,
        accuracy=1 - error,
        ratio=ratio,
        alike=alike,
        doubt=float(np.sqrt(0.35 * scarcity + 0.08**2)),
        touching=touching,
        flat=flat,
        sharp=bool(flat and clean and not of_topics),
        by_a_switch=by_a_switch,
    )


def _density_on_arc(points: Floats, upper: Mask) -> float | None:
    """The density where the sides meet along an arc, if together they are an unbroken one."""
    angles = bends.along_arc(points, upper)
    if angles is None or ((dip := clearest_valley(angles)).strength > 1.5 and dip.ratio < 0.5):
        return None
    if abs(area_under_roc(angles, upper) - 0.5) < 0.45:
        return 1.0  # one side is the middle of the arc, and the other both its ends
    middle = (np.median(angles[upper]) + np.median(angles[~upper])) / 2
    return _middle_density(angles - middle, upper)


def _touching(points: Floats, upper: Mask, *, flat: bool, on_arc: bool) -> float:
    """Where sides curl around each other a plane's shadow fills their gap, so ask for more."""
    curled = not flat or any(bends.is_arc(points[side]) for side in (upper, ~upper))
    longest = 1.05 if curled and not on_arc else 1.8
    return normal_cdf((longest - curves.crossing(points, upper)) / 0.25)


def _no_seam(scores: Floats, upper: Mask) -> float:
    """A gap can be too narrow to thin the boundary by much, and yet be quite empty."""
    low, high = float(np.quantile(scores[~upper], 0.75)), float(np.quantile(scores[upper], 0.25))
    if low >= high:
        return 1.0
    return normal_cdf(2 * (2.8 - valley_between(scores, low, high, places=15).strength))


def _middle_density(scores: Floats, upper: Mask) -> float:
    quartiles = np.array([np.quantile(scores[side], [0.25, 0.5, 0.75]) for side in (~upper, upper)])
    low, high = np.sort(quartiles.mean(1))
    spread = np.ptp(quartiles, axis=1).mean() / 1.35
    bandwidth = 0.18 * max(high - low, 2 * spread, 1e-9)
    boundary = np.clip(0, 0.7 * low + 0.3 * high, 0.3 * low + 0.7 * high)
    offsets = (scores - np.array([[low], [boundary], [high]])) / bandwidth
    left, middle, right = np.exp(-(offsets**2) / 2) @ balanced(upper) + 1e-9
    return float(2 * middle / (left + right))
