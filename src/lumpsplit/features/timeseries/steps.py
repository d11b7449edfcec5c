"""Which columns of a log step from level to level, as a change of state makes them."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.timeseries.signal import Signal

_BLOCK = 4  # rows within which two steps count as one event
_FEWEST_TOGETHER = 8
_CORRELATED = 0.3
_JUMP = 7  # in typical steps
_FEWEST_ROWS, _FEWEST_MOVES = 200, 20
_BLOCKS = 600
_OUTLYING, _RARE = 4, 0.02  # standard deviations, and a share of the rows
_STEP = 1.3  # standard deviations
_RESTFUL = 10  # the largest move over the usual one; about 4 in a random walk


def partnered(values: Floats, segments: Ints | None = None) -> Mask:
    """For each column of standard values, with rows in time, whether another steps when it does.

    Everything leaps from one of the rows' `segments` to the next, and that is no step.
    """
    unbroken = np.ones(max(len(values) // _BLOCK - 2, 0), bool)
    if segments is not None:
        # A value may be carried some way into the next segment.
        of_blocks = segments[::_BLOCK][: len(values) // _BLOCK]
        unbroken = (np.roll(of_blocks, 2) == np.roll(of_blocks, -3))[:-2]
    if unbroken.sum() < _FEWEST_TOGETHER:
        return np.zeros(values.shape[1], bool)
    steps = np.column_stack([_steps(column, unbroken) for column in values.T])
    together = steps.T @ steps
    with np.errstate(all="ignore"):
        linked = (together >= _FEWEST_TOGETHER) & (np.corrcoef(steps.T) > _CORRELATED)
    np.fill_diagonal(linked, False)
    return linked.sum(1) > 0


def _steps(values: Floats, unbroken: Mask) -> Floats:
    """1 for each block of rows across which a column moves by much, and far more than usual."""
    levels = np.median(values[: len(values) // _BLOCK * _BLOCK].reshape(-1, _BLOCK), 1)
    moves = np.abs(levels[2:] - levels[:-2])[unbroken]
    return 1.0 * (moves > max(0.5, 5 * np.median(moves)))


def has_jumps(signal: Signal) -> bool:
    """Whether a measurement ever steps to another level, as it does when a state begins."""
    if not signal.is_measured or (np.diff(signal.values) >= 0).all():  # a counter only rises
        return False
    span = 5
    sums = np.cumsum(signal.values - signal.values.mean())
    steps = sums[2 * span :] - 2 * sums[span:-span] + sums[: -2 * span]
    spans = signal.positions[2 * span :] - signal.positions[: -2 * span]
    steps = (steps / np.sqrt(spans))[signal.segments[2 * span :] == signal.segments[: -2 * span]]
    steps = np.abs(steps - np.median(steps)) if len(steps) else np.zeros(1)
    return bool(steps.max() > _JUMP * np.quantile(steps, 0.9) / 1.64)


def stepping_and_resting(calm: Floats, reaches: Ints, segments: Ints) -> tuple[Mask, Mask]:
    """The sensors that make sudden steps, and those that rest on levels between slower moves.

    `calm` (rows, sensors) holds standard values, smoothed over `reaches` (sensors,).
    """
    if len(calm) < _FEWEST_ROWS:
        return np.ones(calm.shape[1], bool), np.zeros(calm.shape[1], bool)
    size = max(3, len(calm) // _BLOCKS)
    blocks = calm[: len(calm) // size * size].reshape(-1, size, calm.shape[1])
    starts, ends = segments[::size][: len(blocks)], segments[size - 1 :: size]
    stepping, resting = [], []
    for levels, reach in zip(np.median(blocks[:, :: 1 + size // 16], 1).T, reaches, strict=True):
        # One outlying episode doesn't make a drifting sensor a mark of states.
        far = np.abs(levels) > _OUTLYING
        if far.mean() < _RARE:
            levels = np.where(np.convolve(far, np.ones(3), "same") > 0, np.nan, levels)
        # Averaging spreads a step out, so it is given that much longer.
        lags = 2 + 2 * reach // size, len(levels) // 50
        quick, slow = (_sorted_moves(levels, lag, starts[:-lag] == ends[lag:]) for lag in lags)
        stepping.append(len(quick) < _FEWEST_MOVES or quick[-2] >= _STEP * np.nanstd(levels))
        resting.append(len(slow) >= _FEWEST_MOVES and slow[-2] >= _RESTFUL * np.median(slow))
    return np.array(stepping), np.array(resting)


def _sorted_moves(levels: Floats, lag: int, unbroken: Mask) -> Floats:
    """In order of size. A leap across a break in the record is no move."""
    moves = np.abs(levels[lag:] - levels[:-lag])
    return np.sort(moves[unbroken & ~np.isnan(moves)])
