"""A factor, such as sex or batch, that divides most labels alike and is the fault of none."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.compare.advice.recommendation import listing
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.splits import Split
from lumpsplit.features.adjustment import Design
from lumpsplit.features.arrays import Floats, mean_shift
from lumpsplit.features.neighbours import distances

_PARALLEL = 0.6  # the share of the longer of two shifts that the other makes too
_CLEAR = 3.0  # the strength of a valley
_MARKS = 0.7  # the share of a switch's variance that the parts explain
_FOLLOWS = 0.5  # the share of the parts' variance that a nuisance explains
_FEW_LEVELS = 30
_ACROSS = 0.25  # of the distance between the labels


class Factor(NamedTuple):
    column: str  # that marks it best
    labels: tuple[int, ...]


def common_factor(labelled: LabelledSample, splits: Sequence[Split]) -> Factor | None:
    """If clear cuts of most labels are parallel, and are not how the labels themselves differ."""
    clear = [split for split in splits if _is_clear(labelled, split)]
    if len(clear) < 2:
        return None
    shifts = np.array([_shift(labelled, split) for split in clear])
    lengths = np.linalg.norm(shifts, axis=1, keepdims=True)
    units = shifts / lengths
    parallel = np.abs(shifts @ shifts.T) > _PARALLEL * np.maximum(lengths, lengths.T) ** 2
    middle = parallel.sum(1).argmax()
    labels = [split.label for split, alike in zip(clear, parallel[middle], strict=True) if alike]
    if len(labels) <= max(len(splits) / 2, 1):
        return None
    centres = labelled.spaces.plain.centres[labels]
    across = centres - np.outer(centres @ units[middle], units[middle])
    if distances(across, across).sum() < _ACROSS * distances(centres, centres).sum():
        return None
    features = labelled.sample.features
    source = np.bincount(features.sources, (shifts[parallel[middle]] ** 2).sum(0)).argmax()
    alike = [split for split in clear if split.label in labels]
    return Factor(_holder(labelled, alike) or list(features.kinds)[source], tuple(labels))


def _holder(labelled: LabelledSample, splits: Sequence[Split]) -> str | None:
    """The column of categories that the parts follow, even if it is no evidence, as a batch is."""
    frame = labelled.dataset.raw.select(pl.selectors.by_dtype(pl.String, pl.Boolean))

    def explained(name: str) -> float:
        parts = [(frame[[name]][labelled.rows[s.positions]], s.test.upper * 1.0) for s in splits]
        return float(np.mean([Design(own).explained(own, upper) for own, upper in parts]))

    shares = {each.name: explained(each.name) for each in frame if each.n_unique() <= _FEW_LEVELS}
    return max(
        (name for name in shares if shares[name] > _MARKS), key=shares.__getitem__, default=None
    )


def follows_despite(labelled: LabelledSample, split: Split) -> str | None:
    """A guard against what is left of a nuisance, such as a wider spread at one site."""
    dataset = labelled.dataset
    if dataset.design is None:
        return None
    nuisances = dataset.nuisances(labelled.rows[split.positions])
    if dataset.design.explained(nuisances, split.test.upper * 1.0) < _FOLLOWS:
        return None
    return f"the parts follow {listing(dataset.despite)}"


def _shift(labelled: LabelledSample, split: Split) -> Floats:
    points = labelled.spaces.plain.points[split.positions]
    return mean_shift(points, split.test.upper)


def _is_clear(labelled: LabelledSample, split: Split) -> bool:
    """Whether the cut lies in a valley, or along a switch."""
    variances = labelled.spaces.plain.points[split.positions].var(0) + 1e-9
    explained = _shift(labelled, split) ** 2 * split.test.upper.var() / variances
    return split.statistics["gap"] > _CLEAR or bool((explained[labelled.stepped] > _MARKS).any())
