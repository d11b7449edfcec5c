"""Section 6: small groups of rows that fit none of the regular states."""

from collections.abc import Iterable, Iterator

import numpy as np

from lumpsplit.cluster.states.paths import is_passage
from lumpsplit.evidence.split_test import CLEAR
from lumpsplit.evidence.valley import clearest_valley
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means
from lumpsplit.features.timeseries.runs import run_lengths, run_starts
from lumpsplit.features.timeseries.smoothing import running_mean

RARE = 0.02  # a group with less than this share of the rows is an episode, not a regular state
FEWEST_ROWS = 5
_OFF_THE_SCALE = 4  # standard deviations of a single sensor
_SUSPECT, _MISFIT = 2.2, 3.2  # standard deviations beyond the usual distance from a centre
_SUSPECTS_COMPARED = 400
_ALIKE = 0.7  # as a cosine
_TRIES = 10
_MOST_RUNS = 5
_SHORTEST_RUN = 0.001  # as a share of the log
_EMPTY_AND_CLEAR = 2.5  # the strength that will do for a valley with no row in it
_DEEP = 0.3
_LEAP = 1  # in standard deviations; a sensor that creeps leaves narrower valleys by chance


def misfit_limit(width: int) -> float:
    """The distance from its centre, in spreads, that a row of a Gaussian all but never reaches."""
    return float(np.sqrt(width) + _MISFIT)


def find_episodes(points: Floats, residuals: Floats, states: Ints, *, in_time: bool) -> list[Mask]:
    """`residuals` are the rows' offsets from their own states, so one episode may span several.

    They are zeroed as rows are explained, so that no row is found twice.
    """
    found = []
    taken = np.zeros(len(states), bool)

    def keep(episodes: Iterable[Mask]) -> None:
        for rows in episodes:
            if taken[rows].mean() < 0.5 and not (in_time and is_passage(rows, states)):
                found.append(rows)
            taken[rows], residuals[rows] = True, 0

    keep(_off_the_scale(points))
    keep(_bumps(residuals))
    if in_time:
        keep(_runs(residuals))
    return found


def outlying(points: Floats, states: Ints, rare: Mask) -> Mask:
    """For each state, whether it is `rare` and lies well beyond the others' range in a feature."""
    usual, centres = points[~rare[states]], group_means(points, states, len(rare))
    beyond = np.maximum(centres - usual.max(0), usual.min(0) - centres)
    return rare & (beyond > _LEAP * usual.std(0)).any(1)


def _lengths(residuals: Floats) -> Floats:
    return np.sqrt(np.einsum("rc,rc->r", residuals, residuals))


def _off_the_scale(points: Floats) -> Iterator[Mask]:
    """Rows in which one sensor reads beyond every state, past a valley."""
    for sign, far in ((1, points > _OFF_THE_SCALE), (-1, points < -_OFF_THE_SCALE)):
        counts = np.count_nonzero(far, axis=0)
        for column in np.flatnonzero(counts >= FEWEST_ROWS):
            readings = sign * points[:, column]
            # The sensor's own tail may hold most of the far rows.
            for expected in (counts[column], counts[column] // 5 + FEWEST_ROWS):
                beyond = _beyond_valley(readings, expected)
                if beyond.any() and readings[beyond].min() - readings[~beyond].max() > _LEAP:
                    yield beyond
                    break


def _bumps(residuals: Floats) -> list[Mask]:
    """Far rows that lie one way, beyond a valley. A heavy tail has none."""
    radii = _lengths(residuals)
    suspects = np.flatnonzero(radii > np.sqrt(residuals.shape[1]) + _SUSPECT)
    free, found = np.ones(len(radii), bool), []
    for _ in range(_TRIES):
        if len(suspects) < FEWEST_ROWS:
            break
        units = residuals[suspects] / radii[suspects, None]
        few = units[:: 1 + len(units) // _SUSPECTS_COMPARED]
        direction = few[(few @ few.T > _ALIKE).sum(1).argmax()]
        for _ in range(2):
            direction = (units @ direction > _ALIKE) @ units
            direction /= np.linalg.norm(direction)
        alike = units @ direction > _ALIKE
        if alike.sum() < FEWEST_ROWS:
            break
        beyond = _beyond_valley(np.where(free, residuals @ direction, 0), int(alike.sum()))
        if beyond.any():
            found.append(beyond)
            free &= ~beyond
        suspects = suspects[~alike & free[suspects]]
    return found


def _beyond_valley(scores: Floats, expected: int) -> Mask:
    # Among all the rows, so few would be too small a part for the test to look at.
    start = max(len(scores) - 30 * expected, 0)
    top = np.sort(np.partition(scores, start)[start:])[::-1]
    valley = clearest_valley(top)
    if valley.strength < (CLEAR if valley.ratio else _EMPTY_AND_CLEAR) or valley.ratio > _DEEP:
        return np.zeros(len(scores), bool)
    # The valley's position may be at its very edge, so cut at the widest step near it.
    about = np.count_nonzero(top > valley.position)
    near = top[about // 2 : 2 * about + 1]
    cut = near[np.diff(near).argmin()]
    beyond = scores >= cut
    return beyond & (beyond.mean() < RARE and cut > _SUSPECT)


def _runs(residuals: Floats) -> list[Mask]:
    """Runs in which most rows fit no state. Those that lie one way are one kind."""
    radii = _lengths(residuals)
    misfits = (radii > misfit_limit(residuals.shape[1])) | (np.abs(residuals) > _OFF_THE_SCALE).any(
        1
    )
    if misfits.sum() < FEWEST_ROWS:
        return []
    inside = (running_mean(misfits[:, None] * 1.0, 2)[:, 0] > 0.5) & (radii > 0)
    starts = run_starts(inside)
    lengths = run_lengths(inside) * inside[starts]
    # Where tails are heavy, misfits often fall side by side by chance.
    by_chance = (
        2 * np.log(100 * len(inside)) / -np.log(np.clip((misfits & ~inside).mean(), 1e-9, 0.9))
    )
    shortest = max(FEWEST_ROWS, _SHORTEST_RUN * len(inside), by_chance)
    kinds: list[tuple[Floats, Mask]] = []
    for run in np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths >= shortest)]:
        rows = slice(starts[run], starts[run] + lengths[run])
        way = residuals[rows].sum(0)
        way /= np.linalg.norm(way) + 1e-12
        kind = next((marked for other, marked in kinds if other @ way > _ALIKE), None)
        if kind is None:
            kinds.append((way, kind := np.zeros(len(inside), bool)))
        kind[rows] = True
    return [marked for _, marked in kinds if marked.mean() < RARE][:_MOST_RUNS]
