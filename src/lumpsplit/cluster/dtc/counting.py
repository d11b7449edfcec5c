"""How many clusters there are: as many as last from window to window and have valleys between."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.cluster.choosing import best_centres
from lumpsplit.cluster.kmeans import assign
from lumpsplit.evidence.valley import valley_ratio
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.neighbours import distances
from lumpsplit.features.timeseries.runs import (
    mean_runs,
)

_MOST_CLUSTERS = 12
_STARTS = 3
_REFUSALS = 3  # in a row, after which no greater number is tried
# The most confusion and the fullest valley between clusters that are possible, and that are firm.
_POSSIBLE = 0.4, 0.8
_FIRM = 0.25, 0.45
_DEEP, _RECURRING = 0.25, 2.5  # a valley, and visits
_THRIFT = 0.05  # the silhouette that a number must gain, for each unit of its logarithm


@dataclass(frozen=True)
class WindowNeighbours:
    """Windows as points, and row for row their neighbours."""

    points: Floats
    neighbours: Floats
    shuffled: Floats  # neighbours of which half have each channel cut at a time of its own
    starts: Ints  # the position of each window
    believable: bool  # as in `Emphasis`


@dataclass(frozen=True, eq=False)
class Grouping:
    centres: Floats
    information: float = 0.0  # that a window's cluster gives of its neighbour's
    silhouette: float = 0.0
    valley: float = 1.0
    visits: float = 1.0  # of the cluster that has fewest
    firm: bool = False
    despite_shuffling: bool = False  # whether channels taken one at a time keep the clusters apart


def choose_grouping(near: WindowNeighbours, rng: np.random.Generator) -> Grouping:
    """The best silhouette, or any firm grouping that is finer; one cluster if none is possible."""
    possible: list[Grouping] = []
    last = 1
    for count in range(2, _MOST_CLUSTERS + 1) if near.believable else ():
        centres = best_centres(near.points, count, _STARTS, rng)
        if len(centres) < count or count > last + _REFUSALS + 1:
            break
        if grouping := _judged(near, centres):
            possible.append(grouping)
            last = count
    if not possible:
        return Grouping(near.points.mean(0, keepdims=True))
    firm = [each for each in possible if each.firm and each.despite_shuffling]
    if not firm:
        return _finest([_tightest(possible), *(each for each in possible if each.firm)])
    # What parts these further is how channels go together, which may be a phase and no more.
    finer = possible[possible.index(firm[-1]) :]
    return _tightest([firm[-1], *(g for g in finer if g.valley < _DEEP and g.visits > _RECURRING)])


def _tightest(groupings: list[Grouping]) -> Grouping:
    return max(groupings, key=lambda each: each.silhouette - _THRIFT * np.log(len(each.centres)))


def _finest(groupings: list[Grouping]) -> Grouping:
    return max(groupings, key=lambda each: len(each.centres))


def _judged(near: WindowNeighbours, centres: Floats) -> Grouping | None:
    clusters = assign(near.points, centres)
    whole, shuffled = (
        _transitions(clusters, assign(others, centres), len(centres))
        for others in (near.neighbours, near.shuffled)
    )
    valley = _fullest_valley(near.points, clusters, centres)
    if _confusion(whole) > _POSSIBLE[0] or valley > _POSSIBLE[1]:
        return None
    in_time = clusters[np.argsort(near.starts)]
    by_chance = np.outer(shuffled.sum(0), shuffled.sum(0))
    own, other = np.sort(distances(near.points, centres), axis=1)[:, :2].T
    return Grouping(
        centres,
        information=float((shuffled * np.log(shuffled / by_chance)).sum()),
        silhouette=float(np.mean(1 - own / other)),
        valley=valley,
        visits=float((np.bincount(in_time) / mean_runs(in_time).clip(1)).min()),
        firm=_confusion(whole) < _FIRM[0] and valley < _FIRM[1],
        despite_shuffling=_confusion(shuffled) < _FIRM[0],
    )


def _transitions(these: Ints, those: Ints, count: int) -> Floats:
    """The share of the pairs of neighbours that has each two clusters, in either order."""
    pairs = np.bincount(these * count + those, minlength=count**2).reshape(count, count) + 0.1
    return (pairs + pairs.T) / (2 * pairs.sum())


def _confusion(transitions: Floats) -> float:
    """Of the two clusters that mingle most: about one if they are parts of a single state."""
    stays = np.sqrt(np.diag(transitions))
    return float(np.triu(transitions / np.outer(stays, stays), 1).max())


def _fullest_valley(points: Floats, clusters: Ints, centres: Floats) -> float:
    """The least density between a centre and its nearest, over that at the thinner of the two."""
    nearest = np.argsort(distances(centres, centres), axis=1)[:, 1]
    valleys = []
    for one, other in enumerate(nearest):
        line = centres[other] - centres[one]
        theirs = points[(clusters == one) | (clusters == other)]
        along = (theirs - centres[one]) @ line / (line @ line)
        valleys.append(valley_ratio(along, 0, 1))
    return float(max(valleys))
