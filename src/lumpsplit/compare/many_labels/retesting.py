"""After decisions on very many labels, test again only those that they changed.

What holds of the other labels is taken from the first review and not from the last step, so that a
folder gives the same advice, and the same ids, however it is opened.
"""

from dataclasses import replace

import numpy as np

from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.compare.findings import Findings, ranked, recommend
from lumpsplit.compare.labelled_sample import RowLabels
from lumpsplit.compare.scoring import WORTH_SHOWING
from lumpsplit.features.arrays import Ints, group_means
from lumpsplit.features.neighbours import distances
from lumpsplit.rules.temporal.past import Ordering

_NEIGHBOURS, _PEERS = 4, 20


def retested(first: Findings, now: RowLabels, ordering: Ordering) -> Findings | None:
    """None if so much has changed that all must be tested."""
    changed, present = _changed(first.labels, now) | set(now.locked), set(now.names)
    kept = [each for each in first.recommendations if _stands(each, changed, present)]
    reopened = (each.touched for each in first.recommendations if each not in kept)
    due = changed.union(*reopened) & present
    if len(due) > len(present) / 4:
        return None
    found = replace(first, labels=now, recommendations=(), withheld=(), too_small=())
    if due:
        some = _only(now, _with_neighbours(first, now, due))
        found = recommend(first.dataset, some, first.given, ordering)
    fresh = [each for each in found.recommendations if each.touched & due]
    withheld = [each for each in first.withheld if (changed | due).isdisjoint(each.labels)]
    too_small = {*first.too_small} - changed | {*found.too_small} & due
    return replace(
        first,
        labels=now,
        recommendations=ranked([*kept, *(e for e in fresh if e.confidence >= WORTH_SHOWING)]),
        withheld=(*withheld, *(each for each in found.withheld if due.intersection(each.labels))),
        too_small=tuple(name for name in now.names if name in too_small),
    )


def _changed(before: RowLabels, now: RowLabels) -> set[Label]:
    """The labels that gained or lost a row."""
    numbers = {name: number for number, name in enumerate(now.names)}
    renumbered = np.array([*(numbers.get(name, -2) for name in before.names), -1], np.int16)
    old, new = (each.codes if each.every is None else each.every for each in (before, now))
    differs = renumbered[old] != new
    return {
        labels.names[code]
        for labels, codes in ((before, old), (now, new))
        for code in np.unique(codes[differs])
        if code >= 0
    }


def _stands(advice: Recommendation, changed: set[Label], present: set[Label]) -> bool:
    """Unless its labels have changed, or a name that it would give is now taken."""
    return changed.isdisjoint(advice.touched) and not {*advice.names} & present - advice.touched


def _with_neighbours(first: Findings, now: RowLabels, due: set[Label]) -> Ints:
    """The labels that are due, those nearest to each, and a fair sample of the rest."""
    labelled, count = first.labelled, len(now.names)
    centres = group_means(labelled.points, now.codes[labelled.rows] + 1, count + 1)[1:]
    own = [number for number, name in enumerate(now.names) if name in due or name is None]
    nearest = np.argsort(distances(centres[own], centres), axis=1)[:, : _NEIGHBOURS + 1]
    return np.unique([*own, *nearest.ravel(), *range(0, count, count // _PEERS)])


def _only(labels: RowLabels, chosen: Ints) -> RowLabels:
    """The other labels have no rows, and follow in `names` so that no new name repeats one."""
    numbers = np.full(len(labels.names) + 1, -1, np.int16)
    numbers[chosen] = range(len(chosen))
    order = [*chosen, *np.flatnonzero(numbers[:-1] < 0)]
    return labels._replace(
        codes=numbers[labels.codes].astype(np.intp),
        names=[labels.names[number] for number in order],
        every=None if labels.every is None else numbers[labels.every],
        sizes=None if labels.sizes is None else labels.sizes[chosen],
    )
