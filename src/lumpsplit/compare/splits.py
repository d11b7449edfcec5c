"""Which labels hold more than one group."""

from dataclasses import dataclass, replace

import numpy as np

from lumpsplit.compare import equations
from lumpsplit.compare.survey import Survey
from lumpsplit.data.kinds import Kind
from lumpsplit.evidence.chances import normal_cdf
from lumpsplit.evidence.gap import CLEAR, Gap, find_gap
from lumpsplit.evidence.phases import is_log
from lumpsplit.evidence.valley import fewest_rows
from lumpsplit.features.arrays import Ints, Mask, group_means

SURE = 0.9
MOST_PARTS = 8
_HINTS = 4
_EVEN_ODDS = 2.7  # the strength that about one label in a hundred reaches with no gap in it
_BEYOND_A_FAMILY = 5
_SHALLOW = 0.5
_NEVER_SURE = 0.74  # the most confidence that a shallow or circumstantial gap gets
_ROWS_TO_TELL_A_WIDTH = 40
_WORTH_SHOWING = 0.3
_WORTH_REFINING = 0.75
_MOSTLY = 0.7
_DRAWN_BY_CLUSTERS = 0.7


@dataclass(frozen=True)
class Split:
    label: int
    places: Ints
    parts: Ints  # for each place
    gap: Gap  # the first and clearest cut
    confidence: float
    gain: float = 0.0  # the sum of squares that the first cut removes


def find_splits(survey: Survey) -> list[Split]:
    splits = list(filter(None, (_first_cut(survey, label) for label in range(survey.count))))
    weighed = [_capped(_among_peers(split, splits, survey), survey) for split in splits]
    found = {
        each.label: _cut_further(survey, each) if each.confidence >= _WORTH_REFINING else each
        for each in weighed
        if each.confidence >= _WORTH_SHOWING
    }
    for number, hidden in enumerate(survey.hidden):
        found[hidden.label] = _with_hidden(survey, number, found.get(hidden.label))
    return [found[label] for label in sorted(found)]


def _with_hidden(survey: Survey, number: int, split: Split | None) -> Split:
    """A rare state is one more part of a sure split. A doubtful split waits until it is off."""
    label, _, island = survey.hidden[number]
    own = np.flatnonzero(survey.hiding == number)
    if split and split.confidence >= SURE:
        if split.parts.max() + 1 == MOST_PARTS:
            return split
        order = np.argsort(places := np.append(split.places, own))
        upper = np.append(split.gap.upper, np.ones(len(own), bool))[order]
        scores = np.append(split.gap.scores, np.full(len(own), 0.5))[order]
        parts = np.append(split.parts, np.full(len(own), split.parts.max() + 1))[order]
        gap = replace(split.gap, upper=upper, scores=scores)
        return replace(split, places=places[order], parts=parts, gap=gap)
    places = np.union1d(survey.places([label]), own)
    upper, points = np.isin(places, own), survey.points[places]
    low, high = group_means(points, upper * 1, 2)
    scores = (points - (low + high) / 2) @ (high - low) / ((high - low) ** 2).sum()
    confidence = normal_cdf(1.2 * (island.strength - _EVEN_ODDS))
    return Split(
        label, places, upper * 1, Gap(upper, scores, island.strength, island.ratio), confidence
    )


def _first_cut(survey: Survey, label: int) -> Split | None:
    places = survey.places([label])
    gap = _cut(survey, label, places)
    if gap is None:
        return None
    # A curve is wide in any case. A thin tail has many places at which it is empty by chance.
    bonus = 0 if gap.curved else _width_bonus(survey, label, places, gap.upper)
    lopsided = 1 - 2 * gap.upper.std()
    strength = gap.strength + gap.weight * (bonus + _size_bonus(survey, label)) - 0.9 * lopsided
    if strength < _EVEN_ODDS:
        return None
    confidence = normal_cdf(1.2 * (strength - _EVEN_ODDS))
    low, high = group_means(survey.points[places], gap.upper * 1, 2)
    gain = survey.sizes[label] * gap.upper.var() * ((high - low) ** 2).sum()
    return Split(label, places, gap.upper * 1, gap, confidence, float(gain))


def _is_doubtful(gap: Gap) -> bool:
    return gap.circumstantial or gap.ratio > _SHALLOW


def _capped(split: Split, survey: Survey) -> Split:
    if survey.dataset.text_model and split.gap.strength < _BEYOND_A_FAMILY:
        # A model puts the products of one brand close together, within any category.
        split = replace(split, confidence=0.85 * split.confidence)
    if not _is_doubtful(split.gap):
        return split
    return replace(split, confidence=min(split.confidence, _NEVER_SURE))


def _among_peers(split: Split, splits: list[Split], survey: Survey) -> Split:
    """Where most labels have gaps, as product families make them, a gap is less of a fault.

    It then has to be deep and to divide much of its label, or to matter more than the others.
    """
    gains = [other.gain for other in splits if other is not split]
    usual = min(1.0, 2 * max(len(gains) - 2, 0) / survey.count)
    if not usual:
        return split
    scatter = survey.sizes[split.label] * survey.points[split.places].var(0).sum()
    decisive = normal_cdf(split.gap.strength - 5 - 5 * usual) * (split.gain > 0.2 * scatter)
    standing = 0.85 * split.gain / (split.gain + float(np.median(gains)))
    return replace(split, confidence=split.confidence * (1 - usual * (1 - max(decisive, standing))))


def _cut(survey: Survey, label: int, places: Ints) -> Gap | None:
    given = survey.clusters_are_given
    hints = _hints(survey, label, places, MOST_PARTS if given else _HINTS)
    gap = find_gap(survey.sample_of(label, places), hints, survey.rng(), only_hints=given)
    if gap and _rests_on_one_word(survey, places, gap.upper):
        return None
    if gap and _is_inherited(survey, places, gap.upper):
        gap = replace(gap, circumstantial=True)
    if gap and given:
        counts = equations.contingency(gap.upper * 1, survey.clusterings[0][places])
        if counts.min(0).sum() > (1 - _DRAWN_BY_CLUSTERS) * counts.sum(1).min():
            return None
    return gap


def _rests_on_one_word(survey: Survey, places: Ints, upper: Mask) -> bool:
    features = survey.sample.features
    shift = np.subtract(*group_means(features.values[places], upper * 1, 2)) ** 2
    name = list(features.kinds)[np.bincount(features.sources, shift).argmax()]
    if features.kinds[name] is not Kind.TEXT:
        return False
    from lumpsplit.compare.words import words_go_together  # SciPy is slow to import

    return not words_go_together(survey.dataset.frame[name].gather(survey.rows[places]), upper)


def _is_inherited(survey: Survey, places: Ints, upper: Mask) -> bool:
    """Whether the sides keep to their own stays in a log, and differed as much before those began.

    A machine that waits at one station or another is not in two states.
    """
    timeline, clock = survey.sample.timeline, survey.dataset.clock
    if timeline is None or clock is None or not is_log(timeline.take(places)):
        return False
    visits, members = np.unique(timeline.visits[places], return_inverse=True)
    shares = np.bincount(members, upper) / np.bincount(members)
    starts = survey.visit_starts[visits]
    pure = (np.abs(shares - 0.5) > 0.4) & ~clock.starts[starts]
    sides = (shares[pure] > 0.5) * 1
    if pure[members].mean() < _MOSTLY or np.bincount(sides, minlength=2).min() < 2:
        return False
    before = survey.values(clock.rows[starts[pure] - 1]) @ survey.axes
    then = np.subtract(*group_means(before, sides, 2))
    now = np.subtract(*group_means(survey.points[places], upper * 1, 2))
    # In a fixed cycle, different states come before the two sides. That is not the same difference.
    return bool(_MOSTLY * (now @ now) < then @ now and np.sum((then - now) ** 2) < now @ now)


def _hints(survey: Survey, label: int, places: Ints, most: int) -> Mask:
    """The clusters that divide these rows and that equation 1 scores highest for their label."""
    cells = []
    fewest = fewest_rows(len(places))
    for clusters, scores in zip(survey.clusterings, survey.split_scores, strict=True):
        sizes = np.bincount(clusters[places])
        for cluster in np.flatnonzero((sizes >= fewest) & (sizes <= len(places) - fewest)):
            cells.append((scores[label, cluster], clusters[places] == cluster))
    cells.sort(key=lambda cell: -cell[0])
    return np.array([rows for _, rows in cells[:most]], bool).reshape(
        len(cells[:most]), len(places)
    )


def _cut_further(survey: Survey, split: Split) -> Split:
    """Cut each part again for as long as there is a clear gap in it."""
    parts, pending = split.parts.copy(), [0, 1]
    while pending and parts.max() + 1 < MOST_PARTS:
        part = pending.pop(0)
        inside = np.flatnonzero(parts == part)
        gap = _cut(survey, split.label, split.places[inside])
        if gap is None or gap.strength < CLEAR or _is_doubtful(gap):
            continue
        if min(gap.upper.sum(), (~gap.upper).sum()) >= fewest_rows(len(parts)):
            parts[inside[gap.upper]] = parts.max() + 1
            pending += [part, int(parts.max())]
    return replace(split, parts=parts)


def _size_bonus(survey: Survey, label: int) -> float:
    """A label that holds two groups tends to be larger than the others."""
    usual = np.median(np.delete(survey.sizes, label)) if survey.count > 1 else survey.sizes[label]
    return float(0.9 * np.clip(np.log2(survey.sizes[label] / usual), -0.3, 1))


def _width_bonus(survey: Survey, label: int, places: Ints, upper: Mask) -> float:
    """Extra standard errors if the parts, not the whole, are as wide as other labels."""
    others = survey.labels != label
    if not others.any():
        return 0.0
    low, high = group_means(survey.points[places], upper * 1, 2)
    # A setting has no width once it is cut, and so says nothing here.
    along = survey.sample.features.values @ (survey.axes @ (high - low) * ~survey.stepped)[:, None]

    def width(rows: Ints | Mask, groups: Ints) -> float:
        centres = group_means(along[rows], groups, int(groups.max()) + 1)
        return float(np.abs(along[rows] - centres[groups]).mean()) + 1e-12

    usual = width(others, survey.labels[others])
    whole, part = (abs(np.log(width(places, groups) / usual)) for groups in (upper * 0, upper * 1))
    # A few rows can't tell a width, and among many a real valley would show by itself.
    enough = min(1, min(upper.sum(), (~upper).sum()) / _ROWS_TO_TELL_A_WIDTH, 200 / len(upper))
    return float(np.clip(1.5 * (whole - part), -1, 1.6 * enough))
