"""Can two sets of rows be told apart, and do they meet at an exact boundary?"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lumpsplit.data.sampling import first_of_each
from lumpsplit.evidence import classifiers
from lumpsplit.evidence.classifiers import area_under_roc, contrast, error_rate
from lumpsplit.evidence.cross_fit import Sample
from lumpsplit.evidence.curves import crossing
from lumpsplit.evidence.dithering import DitheredSample
from lumpsplit.evidence.trees import forest_scores
from lumpsplit.evidence.valley import kernel_density, valley_between
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.imputation import fill
from lumpsplit.features.neighbours import distances
from lumpsplit.features.scaling import half_ranked, z_scores

FEWEST_ROWS = 5
_FOLDS = 4
_THIN_STRIP = 0.6  # as a density
_LONG_STRIDE, _SEAM = 1.75, 3.3  # in usual strides, and as the strength of a valley
_GROSS, _FEW_WRONG = 0.6, 0.04  # in standard deviations of the scores, and as a share of rows
_WELL_APART = 0.85  # as an area under the ROC curve
_PERMUTATIONS, _ENERGY_ROWS = 100, 600
_NEAR_THE_BOUNDARY = 0.25  # in standard deviations of the scores


@dataclass(frozen=True)
class Difference:
    """What the best of several classifiers, and a permutation test, make of two sets of rows."""

    scores: Floats  # held out, by the classifier with the greatest `area`
    area: float  # under the ROC curve
    error: float  # the standard error of `area` if the sets are alike
    energy: float  # their energy distance, in standard errors
    tree_area: float

    @property
    def excess(self) -> float:
        """By how many standard errors the classifier beats a coin."""
        return (self.area - 0.5) / self.error

    @property
    def most_area(self) -> float:
        """The upper end of a one-sided 95% interval."""
        return max(self.area, 0.5) + 1.645 * self.error


@dataclass(frozen=True)
class Boundary:
    """How cleanly a plane parts two sets of rows, and how crowded it is."""

    exact_error: float  # of the best plane, on the rows that it was fitted to
    linear_error: float  # held out
    tree_error: float  # held out
    stump_error: float
    density: float  # at the boundary, over that at the two sets' centres
    close_rows: float  # the share of the rows that lie next to it
    deep_errors: float  # the share that lie well on its wrong side
    filled_rows: float  # the share that had missing values, which blur any boundary


class TwoSamples:
    def __init__(self, sample: Sample, upper: Mask, rng: np.random.Generator) -> None:
        self.sample, self.upper, self._rng = sample, upper, rng
        self._folds = sample.fold_numbers(upper, _FOLDS)

    def blind(self) -> "TwoSamples":
        """With missing values filled anew, since filling label by label gives the labels away."""
        features = self.sample.features
        blank = replace(features, values=np.where(features.missing, np.nan, features.values))
        filled = fill(blank, np.zeros(len(self.upper), int))
        return TwoSamples(replace(self.sample, features=filled), self.upper, self._rng)

    @cached_property
    def values(self) -> Floats:
        """The features that vary, and which of them were missing."""
        features = self.sample.features
        missing = features.missing[:, np.unique(features.sources, return_index=True)[1]]
        values = np.hstack([features.values, missing])
        return z_scores(values[:, np.ptp(values, axis=0) > 0])

    @cached_property
    def linear(self) -> Floats:
        return classifiers.linear_scores(self.values, self.upper, self._folds)

    @cached_property
    def trees(self) -> Floats:
        return forest_scores(self.values, self.upper, self._folds, self._rng)

    def difference(self, tokens: Iterable[tuple[Ints, Ints]] = ()) -> Difference:
        """`tokens` has, for each column of words or categories, the rows and what they hold."""
        upper = self.upper
        tried: list[Floats] = [np.zeros(len(upper))]
        energy, tree_area = 0.0, 0.5
        if self.values.size:
            tamed = half_ranked(self.values)
            tried = [self.linear, self.trees, classifiers.product_scores(tamed, upper, self._folds)]
            energy, tree_area = self._energy(tamed), area_under_roc(self.trees, upper)
        tried += [classifiers.token_scores(*each, upper, self._folds) for each in tokens]
        scores = max(tried, key=lambda each: area_under_roc(each, upper))
        weight = np.sqrt(self.sample.effective_sample_ratio(scores, upper))
        error = np.sqrt(np.sum(contrast(upper) ** 2) / 12) / weight
        return Difference(scores, area_under_roc(scores, upper), error, energy * weight, tree_area)

    def boundary(self) -> Boundary:
        upper, scores = self.upper, self.linear / (self.linear.std() + 1e-12)
        # A filled value may lie on the wrong side of the most exact boundary.
        whole = self.sample.features.missing.sum(1) == 0
        is_enough = min(whole[upper].mean(), whole[~upper].mean()) > 1 / 3
        exact = whole | (not is_enough or whole.sum() < 4 * self.values.shape[1])
        filled_rows = float(1 - whole[exact].mean())
        # Classes that overlap err near the boundary; a few errors far from it are wrong labels.
        depths = scores * (1 - 2 * upper)
        if np.mean(depths > _GROSS) < _FEW_WRONG:
            exact &= depths <= _GROSS
        plane = classifiers.plane_scores(self.values[exact], upper[exact])
        stump_error = float(classifiers.stump_errors(self.values[exact], upper[exact]).min())
        return Boundary(
            exact_error=min(error_rate(plane, upper[exact]), stump_error),
            linear_error=error_rate(scores, upper),
            tree_error=error_rate(self.trees, upper),
            stump_error=stump_error,
            density=middle_density(scores, upper),
            close_rows=float(np.mean(np.abs(scores) < _NEAR_THE_BOUNDARY)),
            deep_errors=float(np.mean(depths > 1.5 * _NEAR_THE_BOUNDARY)),
            filled_rows=filled_rows,
        )

    def touch(self) -> bool:
        """Whether no empty strip lies between the sides, which may be too narrow for `density`."""
        cloud, upper = DitheredSample(self.sample, self._rng), self.upper
        # In more dimensions, a long stride only shows that rows come in clumps.
        if 0 < cloud.points.shape[1] <= 3 and crossing(cloud.points, upper) > _LONG_STRIDE:
            return False
        if not cloud.varying.any():
            return True
        rows, errors = np.arange(len(upper)), classifiers.stump_errors(cloud.values, upper)
        if errors.min() < _FEW_WRONG:
            # Other columns would blur a strip that one column shows plainly.
            column = cloud.scores(rows, np.eye(len(errors))[[errors.argmin()]])[0]
            column *= np.sign(column @ contrast(upper))
            if middle_density(column - np.quantile(column, 1 - upper.mean()), upper) < _THIN_STRIP:
                return False
        scores = cloud.discriminant(rows, upper)[1]
        low, high = (float(np.quantile(scores[s], q)) for s, q in ((~upper, 0.75), (upper, 0.25)))
        return low >= high or valley_between(scores, low, high, positions=15).strength < _SEAM

    def _energy(self, values: Floats) -> float:
        """The permutation test of Székely and Rizzo (2004), on the logarithm of its statistic."""
        kept = self._rng.permutation(len(values))[:_ENERGY_ROWS]
        between = distances(values[kept], values[kept])
        weights = np.tile(contrast(self.upper[kept]), (1 + _PERMUTATIONS, 1))
        weights[1:] = self._rng.permuted(weights[1:], axis=1)
        found = np.log(np.maximum(-((weights @ between) * weights).sum(1), 1e-12))
        return float((found[0] - found[1:].mean()) / (found[1:].std() + 1e-9))


def are_told_apart(values: Floats, upper: Mask, rng: np.random.Generator) -> bool:
    """Whether a plane or trees tell the sides well apart on held-out rows."""
    kept = first_of_each(upper * 1, _ENERGY_ROWS // 2)
    kept = kept[np.argsort(upper[kept], kind="stable")]
    values, upper, folds = values[kept], upper[kept], np.arange(len(kept)) % _FOLDS
    values = z_scores(values[:, np.ptp(values, axis=0) > 0])
    return bool(values.size) and (
        area_under_roc(classifiers.linear_scores(values, upper, folds), upper) > _WELL_APART
        or area_under_roc(forest_scores(values, upper, folds, rng), upper) > _WELL_APART
    )


def middle_density(scores: Floats, upper: Mask) -> float:
    """The density at score zero over that at the two sets' centres, by a Gaussian kernel."""
    quartiles = np.array([np.quantile(scores[side], [0.25, 0.5, 0.75]) for side in (~upper, upper)])
    low, high = np.sort(quartiles.mean(1))
    spread = np.ptp(quartiles, axis=1).mean() / 1.35
    bandwidth = 0.18 * max(high - low, 2 * spread, 1e-9)
    boundary = np.clip(0, 0.7 * low + 0.3 * high, 0.3 * low + 0.7 * high)
    positions = np.array([low, boundary, high])
    left, middle, right = kernel_density(scores, positions, bandwidth, np.abs(contrast(upper)))
    return float(2 * middle / (left + right))
