"""Make states last: no stay shorter than a given time, and no crowd of states seen only once."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, Mask, group_means
from lumpsplit.features.timeseries.runs import mean_runs, run_starts
from lumpsplit.jit import njit

_MANY_STATES = 8
_SELDOM = 2.5  # visits, counted by their lengths
_SLIGHT = 0.02  # of the variance between states


def lasting_path(
    scores: Floats, elapsed: Floats, segments: Ints, shortest: float, penalty: float
) -> Ints:
    """The states (rows,) of greatest total score in which every stay lasts the `shortest` time.

    `scores` is (rows, states), `elapsed` (rows + 1,) is the time before each row and in all, and
    each stay costs the `penalty`. A segment that is too short for one stay gets its best state.
    """
    totals = np.zeros((len(scores) + 1, scores.shape[1]))
    np.cumsum(scores, axis=0, out=totals[1:])
    path, bounds = np.empty(len(scores), np.intp), np.append(run_starts(segments), len(scores))
    _best_stays(totals, elapsed.astype(float), bounds, float(shortest), float(penalty), path)
    return path


def without_brief_stays(states: Ints, elapsed: Floats, segments: Ints, shortest: float) -> Ints:
    """Relabel as little of the time as gives every stay the `shortest` length."""
    lengths = np.diff(elapsed)
    lengths = lengths + 1e-6 * lengths.mean()  # rows with equal times keep their states too
    scores = (states[:, None] == np.arange(states.max() + 1)) * lengths[:, None]
    return lasting_path(scores, elapsed, segments, shortest, lengths.min() / 4)


def without_passing_states(states: Ints, points: Floats, segments: Ints, kept: Mask) -> Ints:
    """Among many states, join each that is seldom seen to a like state before or after it.

    A slow machine pauses many times on its way, and each pause has a valley around it. Only
    a return, or a large part of the variance, shows such a pause to be a state. `points` is
    (rows, features) in order of time, and the states that are `kept` (states,) take no part.
    """
    states, sizes = states.copy(), np.bincount(states)
    offsets = group_means(points, states, len(sizes)) - points.mean(0)
    limit = _SLIGHT * sizes @ (offsets**2).sum(1)
    while np.count_nonzero(sizes := np.bincount(states)) > _MANY_STATES:
        changes = np.setdiff1d(run_starts(states), run_starts(segments))
        pairs = np.stack([states[changes - 1], states[changes]])
        pairs = np.hstack([pairs, pairs[::-1]])
        seldom = sizes < _SELDOM * mean_runs(states, segments)
        passing, beside = pairs[:, seldom[pairs[0]] & ~kept[pairs].any(0)]
        if not len(passing):
            break
        centres = group_means(points, states, len(sizes))
        losses = ((centres[passing] - centres[beside]) ** 2).sum(1)
        losses /= 1 / sizes[passing] + 1 / sizes[beside]  # Ward's criterion
        if losses.min() > limit:
            break
        states[states == passing[losses.argmin()]] = beside[losses.argmin()]
    return states


@njit(cache=True, nogil=True)
def _best_stays(
    totals: Floats, elapsed: Floats, bounds: Ints, shortest: float, penalty: float, path: Ints
) -> None:
    """Dynamic programming over where the last stay ends, in time linear in rows and states."""
    count = totals.shape[1]
    best, began = np.zeros(len(totals)), np.zeros(len(totals), np.intp)
    leads, starts = np.zeros(count), np.zeros(count, np.intp)
    for segment in range(len(bounds) - 1):
        first, last = bounds[segment], bounds[segment + 1]
        best[first], leads[:], start = 0.0, -np.inf, first
        needed = min(shortest, elapsed[last] - elapsed[first])
        for end in range(first + 1, last + 1):
            while start < end and elapsed[end] - elapsed[start] >= needed:
                for state in range(count):
                    if best[start] - totals[start, state] > leads[state]:
                        leads[state], starts[state] = best[start] - totals[start, state], start
                start += 1
            best[end] = -np.inf
            for state in range(count):
                if leads[state] + totals[end, state] - penalty > best[end]:
                    best[end] = leads[state] + totals[end, state] - penalty
                    began[end], path[end - 1] = starts[state], state
        while last > first:
            path[began[last] : last] = path[last - 1]
            last = began[last]
