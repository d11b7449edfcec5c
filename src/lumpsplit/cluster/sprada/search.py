"""Split and merge a sample, with the evidence deciding what stays apart."""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from lumpsplit.cluster.kmeans import assign, settle_centres
from lumpsplit.cluster.sprada.decomposition import Tree
from lumpsplit.cluster.sprada.ecd import LEVELS, inverse_ecds
from lumpsplit.cluster.sprada.growing import Regions
from lumpsplit.cluster.sprada.method import Method
from lumpsplit.cluster.sprada.resolution import Resolution
from lumpsplit.cluster.sprada.separation import Separation
from lumpsplit.data.time_index import Clock
from lumpsplit.evidence.cross_fit import RowTimes, Sample
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means, renumbered
from lumpsplit.features.encoding import Features
from lumpsplit.features.scaling import z_scores
from lumpsplit.features.timeseries.smoothing import noise_reaches, smoothed
from lumpsplit.features.timeseries.steps import stepping_and_resting

_FARTHEST = 8  # in standard deviations; or each wild reading would use up a leaf
_UNEVEN = 2.5
_FEW_ROWS = 8
_ROWS_FOR_NOISE = 20_000
_MOST_STATES = 24  # categories and texts can fall into more groups than anyone would read


@dataclass(frozen=True)
class Draft:
    """What was found on the sample."""

    weights: Floats  # of each feature; zero for one that only drifts
    tree: Tree
    regions: Ints  # of each row


def search(
    features: Features,
    rows: Ints,
    settings: Mask,
    clock: Clock | None,
    method: Method,
    rng: np.random.Generator,
) -> Draft:
    """The regions among the sampled `rows`. With a clock, the features are in its order."""
    everything = np.ones(features.values.shape[1], bool)
    if clock is None:
        return _refined(features.take(rows), everything, settings, None, method, rng)
    reaches = noise_reaches(features.values)
    calm = replace(features, values=smoothed(features.values, reaches))
    stepping, resting = stepping_and_resting(calm.values, reaches, clock.segments)
    sample, timeline = calm.take(rows), RowTimes(rows, np.zeros_like(rows))
    noise = _is_white(features.values[:_ROWS_FOR_NOISE])
    stepping &= ~noise | noise.all()
    draft = _refined(sample, stepping, settings, timeline, method, rng)
    if not draft.regions.any() and (resting & ~stepping).any():
        return _refined(sample, stepping | resting, settings, timeline, method, rng)
    return draft


def _refined(
    sample: Features,
    used: Mask,
    settings: Mask,
    timeline: RowTimes | None,
    method: Method,
    rng: np.random.Generator,
) -> Draft:
    """Columns of noise blur the leaves, so look again with less weight on those that seem to be.

    The evidence judges each try alike, and the one that shows the most states is kept.
    """
    if not used.any():
        together = np.zeros(len(sample.values), int)
        tree = method.decompose(np.clip(sample.values, -_FARTHEST, _FARTHEST), rng)
        return Draft(np.ones(len(used)), tree, together)
    values, missing = sample.values[:, used], sample.missing[:, used]
    sample = Features(values, missing, sample.sources[used], sample.kinds)
    resolution = Resolution.of(sample, settings[used])
    switches = resolution.switches
    evidence = Sample(sample, ~switches, np.eye(len(switches)), timeline)
    separation = Separation(evidence, resolution)
    points = np.clip(values, -_FARTHEST, _FARTHEST)

    def split_and_merge(weights: Floats) -> Draft:
        weighted = points * weights
        tree = method.decompose(weighted, rng)
        # The first cuts go through groups, and leave slivers of them in their neighbours' leaves.
        centres = group_means(weighted, tree.leaves, int(tree.leaves.max()) + 1)
        leaves = renumbered(assign(weighted, settle_centres(weighted, centres)))
        regions = Regions(weighted, leaves)
        # A table of a few distinct rows has no valleys to look for: each is a state.
        if not (
            switches.all() and len(regions) <= min(_FEW_ROWS, 2 * len(switches)) < len(leaves) / 5
        ):
            regions.grow(separation)
        regions.grow(lambda first, second: False, _MOST_STATES)
        every_weight = np.zeros(len(used))
        every_weight[used] = weights
        return Draft(every_weight, tree, renumbered(regions.of_leaves[leaves]))

    def better(draft: Draft, emphasis: Floats) -> Draft:
        measured = emphasis[~switches]
        if not len(measured) or measured.max() <= _UNEVEN * measured.min():
            return draft
        again = split_and_merge(np.where(switches, weights, emphasis / measured.max()))
        return again if again.regions.max() > draft.regions.max() else draft

    weights = resolution.weights(sample)
    draft = split_and_merge(weights)
    if timeline and draft.regions.any():
        return draft
    draft = better(draft, _unlike_a_gaussian(points))
    centres = group_means(points, draft.regions, int(draft.regions.max()) + 1)
    within = np.maximum((points - centres[draft.regions]).std(0), resolution.floor)
    return better(draft, np.maximum(points.std(0), within) / within)


def _is_white(values: Floats) -> Mask:
    """The columns that are Gaussian, and in which no row foretells the next. They only blur."""
    standard = z_scores(values)
    memory = np.abs((standard[1:] * standard[:-1]).sum(0)) / np.sqrt(len(values))
    return (memory < 3) & (_unlike_a_gaussian(values) < _UNEVEN)


def _unlike_a_gaussian(points: Floats) -> Floats:
    """For each column, how far its ECD is from a Gaussian's, or as far as chance takes it."""
    standard = z_scores(points)
    gaussian = np.array([NormalDist().inv_cdf(level) for level in LEVELS])
    areas = np.abs(inverse_ecds(standard) - gaussian[:, None]).mean(0)
    return np.clip(areas * np.sqrt(len(points)), 1, 2.5) ** 2
