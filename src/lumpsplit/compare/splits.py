"""Which labels hold more than one group."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.compare import equations
from lumpsplit.compare.survey import Survey
from lumpsplit.evidence.chances import normal_cdf
from lumpsplit.evidence.gap import Gap, find_gap
from lumpsplit.evidence.valley import fewest_rows
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means

MOST_PARTS = 12
_HINTS = 4
_EVEN_ODDS = 2.2  # the strength that one label in a hundred reaches with no gap in it
_SURE_AGAIN = 3.5  # a further cut of a part is offered only at this strength
_DRAWN_BY_CLUSTERS = 0.7


@dataclass(frozen=True)
class Split:
    label: int
    places: Ints
    parts: Ints  # for each place
    gap: Gap  # the first and clearest cut
    confidence: float


def find_splits(survey: Survey) -> list[Split]:
    splits = []
    for label in range(survey.count):
        places = survey.places([label])
        label_scores = [table[label] for table in survey.split_scores]
        gap = _cut(survey, places, label_scores)
        if gap is None:
            continue
        strength = gap.strength + _width_bonus(survey, label, places, gap.upper)
        confidence = normal_cdf(1.2 * (strength - _EVEN_ODDS))
        if confidence >= 0.5:
            parts = _cut_further(survey, places, gap.upper * 1, label_scores)
            splits.append(Split(label, places, parts, gap, confidence))
    return splits


def _cut(survey: Survey, places: Ints, scores: list[Floats]) -> Gap | None:
    given = survey.clusters_are_given
    hints = _hints(survey, places, scores, MOST_PARTS if given else _HINTS)
    gap = find_gap(survey.sample.take(places), hints, survey.rng(), only_hints=given)
    if gap and given:
        counts = equations.contingency(gap.upper * 1, survey.clusterings[0][places])
        if counts.min(0).sum() > (1 - _DRAWN_BY_CLUSTERS) * counts.sum(1).min():
            return None
    return gap


def _hints(survey: Survey, places: Ints, scores: list[Floats], most: int) -> Mask:
    """The clusters that divide these rows and that equation 1 scores highest for their label."""
    cells = []
    fewest = fewest_rows(len(places))
    for clusters, cluster_scores in zip(survey.clusterings, scores, strict=True):
        sizes = np.bincount(clusters[places])
        for cluster in np.flatnonzero((sizes >= fewest) & (sizes <= len(places) - fewest)):
            cells.append((cluster_scores[cluster], clusters[places] == cluster))
    cells.sort(key=lambda cell: -cell[0])
    return np.array([rows for _, rows in cells[:most]], bool).reshape(
        len(cells[:most]), len(places)
    )


def _cut_further(survey: Survey, places: Ints, parts: Ints, scores: list[Floats]) -> Ints:
    pending = [0, 1]
    while pending and parts.max() + 1 < MOST_PARTS:
        part = pending.pop(0)
        inside = np.flatnonzero(parts == part)
        gap = _cut(survey, places[inside], scores)
        smaller = 0 if gap is None else min(gap.upper.sum(), (~gap.upper).sum())
        if gap and gap.strength >= _SURE_AGAIN and smaller >= fewest_rows(len(places)):
            parts[inside[gap.upper]] = parts.max() + 1
            pending += [part, int(parts.max())]
    return parts


def _width_bonus(survey: Survey, label: int, places: Ints, upper: Mask) -> float:
    """Up to one standard error more if the parts, not the whole, are as wide as other labels."""
    others = survey.labels != label
    if not others.any():
        return 0.0
    low, high = group_means(survey.points[places], upper * 1, 2)
    along = (survey.points @ (high - low))[:, None]

    def width(rows: Ints | Mask, groups: Ints) -> float:
        centres = group_means(along[rows], groups, int(groups.max()) + 1)
        return float(np.abs(along[rows] - centres[groups]).mean()) + 1e-12

    usual = width(others, survey.labels[others])
    whole, part = (abs(np.log(width(places, groups) / usual)) for groups in (upper * 0, upper * 1))
    return float(np.clip(1.5 * (whole - part), -1, 1))
