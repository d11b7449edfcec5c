"""Propose pairs of labels, and measure whether they are alike or meet at an exact boundary."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from lumpsplit.compare.advice.recommendation import Caution
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.scoring import Statistics
from lumpsplit.compare.spaces import separation
from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import first_of_each
from lumpsplit.evidence.classifiers import error_rate
from lumpsplit.evidence.two_sample import FEWEST_ROWS, Difference, TwoSamples, middle_density
from lumpsplit.features.arrays import Floats, Ints, Mask, mean_shift

_NEIGHBOURS_TRIED = 2
_SIMILAR = 0.8  # KnAC's own threshold for a merge
_ROWS_FOR_ALIKE, _ROWS_FOR_A_BOUNDARY = 1_200, 300  # of each side
_BEYOND_CHANCE = 4.5  # in standard errors, for the best of several tests
_UNKNOWN = 0.88  # an area under the ROC curve that too few rows fail to rule out
_ROWS_A_RUN = 20
_FEW_STATES = 12  # up to which all pairs at the same levels can be tested
_SAME_LEVELS = 0.1  # as a separation
_CENTRES_APART = 10  # times the squared distance that chance gives
_FAR_APART = 7  # in standard deviations; the halves of one group lie under 4 apart
_THIN = 0.15  # the density under which a boundary runs through no group
_EXACT = 0.015  # the most error that wrong labels and filled values may leave


@dataclass(frozen=True)
class Merge:
    labels: tuple[int, ...]
    basis: Literal["alike", "no gap"]
    positions: Ints
    scores: Floats  # held out, for each position
    accuracy: float
    density: float
    statistics: Statistics
    difference: Difference | None = None  # if the basis is "alike"
    confidence: float = 0.0
    cautions: tuple[Caution, ...] = ()


def proposed_pairs(labelled: LabelledSample) -> list[tuple[int, int]]:
    """Each label with the few that lie nearest, and with the one that KnAC finds most similar."""
    similarity = np.max(labelled.cosines, axis=0) - 2 * np.eye(labelled.count)
    proposed = (similarity > _SIMILAR) & (similarity == similarity.max(1, keepdims=True))
    if labelled.clusters_are_given:
        proposed |= similarity > _SIMILAR / 2
    else:
        for apart in (labelled.spaces.separations, labelled.apart):
            np.put_along_axis(proposed, np.argsort(apart)[:, :_NEIGHBOURS_TRIED], True, axis=1)
    if labelled.sample.timeline and labelled.count <= _FEW_STATES:
        # States that differ only in how they move are all equally near.
        proposed |= labelled.spaces.separations < _SAME_LEVELS
    return [(a, b) for a, b in np.argwhere(np.triu(proposed | proposed.T, 1)).tolist()]


def compare_rows(
    labelled: LabelledSample, labels: tuple[int, ...], first: Ints, second: Ints
) -> Merge | None:
    """Test two sets of positions, which come from these labels. None if they are plainly two."""
    positions = np.union1d(first, second)
    # A copy of a row on the other side would be learnt as the opposite of it.
    drawn = labelled.rng().permutation(positions)
    originals = labelled.dataset.originals[labelled.rows[drawn]]
    positions = np.sort(drawn[np.unique(originals, return_index=True)[1]])
    upper = np.isin(positions, second)
    sizes = np.array([(~upper).sum(), upper.sum()])
    if sizes.min() < FEWEST_ROWS:
        return None
    points = labelled.spaces.plain.points[positions]
    shift = mean_shift(points, upper)
    variances = np.array([points[~upper].var(0), points[upper].var(0)])
    # Missing values were filled label by label, which can part centres that are the same.
    whole = ~labelled.sample.features.missing[positions].any(0)
    # In a log, a run of rows says little more about a centre than one row does.
    chance = (variances @ whole / sizes).sum() * (_ROWS_A_RUN if labelled.sample.timeline else 1)
    if (shift**2) @ whole <= _CENTRES_APART * chance + 1e-9:
        kept = first_of_each(upper * 1, _ROWS_FOR_ALIKE)
        if alike := _alike(labelled, labels, positions[kept], upper[kept]):
            return alike
    apart = float(separation(shift @ shift, *variances.sum(1), *sizes))
    at_home = np.isin(positions, labelled.without_strays(positions, labels))
    if np.bincount(upper[at_home], minlength=2).min() >= FEWEST_ROWS:
        positions, upper = positions[at_home], upper[at_home]
    kept = first_of_each(upper * 1, _ROWS_FOR_A_BOUNDARY)
    return _boundary(labelled, labels, positions[kept], upper[kept], apart)


def _alike(
    labelled: LabelledSample, labels: tuple[int, ...], positions: Ints, upper: Mask
) -> Merge | None:
    samples = TwoSamples(labelled.sample.take(positions), upper, labelled.rng())
    found = samples.blind().difference(_tokens(labelled, labelled.rows[positions]))
    if max(found.excess, found.energy) > _BEYOND_CHANCE or found.most_area > _UNKNOWN:
        return None
    others = np.delete(labelled.spaces.separations[labels[0]], labels)
    statistics = {
        "classifier": max(found.excess, 1.5),
        "energy": max(found.energy, 1.5),
        "uncertainty": np.log(found.error),
        "others apart": np.log(min(others.mean(), 0.5) + 0.02) if len(others) else -1.0,
    }
    accuracy, density = 1 - error_rate(found.scores, upper), middle_density(found.scores, upper)
    return Merge(labels, "alike", positions, found.scores, accuracy, density, statistics, found)


def _boundary(
    labelled: LabelledSample, labels: tuple[int, ...], positions: Ints, upper: Mask, apart: float
) -> Merge | None:
    shift = mean_shift(labelled.points[positions], upper)
    whitened, along = np.linalg.norm(shift), labelled.points[positions] @ shift
    if shift @ shift > _FAR_APART * (along[upper].std() + along[~upper].std()) / 2:
        return None
    spaces, samples = (
        labelled.spaces,
        TwoSamples(labelled.sample.take(positions), upper, labelled.rng()),
    )
    if not samples.values.size or middle_density(samples.linear, upper) < _THIN:
        return None
    found = samples.boundary()
    if found.exact_error > _EXACT or not samples.touch():
        return None
    points = spaces.plain.points[positions]
    shift = mean_shift(points, upper) ** 2
    nearer = [(spaces.separations < 0.9 * apart).sum(), (labelled.apart < 0.9 * whitened).sum()]
    statistics = {
        "density": np.log(np.clip(found.density, 0.02, 2)),
        "close rows": np.log(found.close_rows + 0.01),
        "exact error": np.log(found.exact_error + 0.01),
        "deep errors": np.log(found.deep_errors + 0.003),
        "trees worse": found.tree_error - found.linear_error,
        "one column": float(found.stump_error < 0.02),
        "filled rows": found.filled_rows,
        "features a row": np.log(samples.values.shape[1] / len(positions)),
        "nearer pairs": np.log1p(min(nearer) / 2),
        "wider": 0.0,
        "like other differences": 0.0,
    }
    if len(others := np.delete(np.arange(labelled.count), labels)):
        usual = np.median(spaces.variances[others] @ spaces.relevance)
        wider = np.log((points.var(0) @ spaces.relevance + 1e-6) / (usual + 1e-6))
        relevance = spaces.share_between(np.vstack([spaces.plain.centres[others], points.mean(0)]))
        typical = shift @ relevance / (shift.sum() + 1e-12)
        statistics["wider"] = np.clip(wider, -1, 2)
        statistics["like other differences"] = np.log((typical + 0.01) / (relevance.mean() + 0.01))
    accuracy = 1 - min(found.linear_error, found.tree_error)
    return Merge(labels, "no gap", positions, samples.linear, accuracy, found.density, statistics)


def _tokens(labelled: LabelledSample, rows: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Every category and word of these rows, where the features have only the table's commonest."""
    for name, kind in labelled.dataset.kinds.items():
        if kind is Kind.TEXT:
            from lumpsplit.features.text.words import count_words  # SciPy is slow to import

            yield count_words(labelled.dataset.filled[name].gather(rows))[0].nonzero()
        elif kind is Kind.CATEGORICAL and labelled.dataset.encoder.lacks_levels(name):
            levels = labelled.dataset.filled[name].gather(rows).rank("dense").fill_null(0)
            yield np.arange(len(rows)), levels.to_numpy().astype(int)
