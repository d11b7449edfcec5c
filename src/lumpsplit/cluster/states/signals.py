"""What the order of a log's rows says of each sensor. Rows are in the order of time."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, Mask

RARE = 0.02  # a group with less than this share of the rows is an episode, not a regular state
OFF_THE_SCALE = 4  # in spreads, for a single sensor
_REACHES = (1, 2, 4, 8)
_ROWS_TO_TELL = 200
_ROWS_TO_JUDGE = 20_000
_PREDICTABLE = 0.1
_BLOCKS = 600
_FEWEST_MOVES = 20
_STEP = 1.3  # in the sensor's spreads
_RESTFUL = 10  # its largest move over its usual one; about 4 in a random walk


def running_mean(values: Floats, reach: int) -> Floats:
    """The mean of each row and of `reach` rows on either side."""
    width = 2 * reach + 1
    totals = np.cumsum(np.pad(values, [(reach + 1, reach), (0, 0)], "reflect"), axis=0)
    return (totals[width:] - totals[:-width]) / width


def noise_reaches(values: Floats) -> Ints:
    """For each sensor, over how many rows either side to average its noise away.

    That is the reach at which a row's neighbours predict it best. It is zero if the nearest
    do, as in a clean signal, or if none do.
    """
    if len(values) < _ROWS_TO_TELL:
        return np.zeros(values.shape[1], int)
    values = values[:_ROWS_TO_JUDGE]
    errors = np.array(
        [(values - running_mean(values, r)).var(0) * (1 + 0.5 / r) ** 2 for r in _REACHES]
    )
    shares = errors / (values.var(0) + 1e-12)
    noisy = (shares.argmin(0) > 0) & (shares.min(0) < 1 - _PREDICTABLE) & (shares.min(0) > 0.05)
    return np.take(_REACHES, shares.argmin(0)) * noisy


def smoothed(values: Floats, reaches: Ints) -> Floats:
    """The readings with their noise averaged, which opens valleys between lasting states."""
    calm = values.copy()
    for reach in np.unique(reaches[reaches > 0]).tolist():
        calm[:, reaches == reach] = running_mean(values[:, reaches == reach], reach)
    return calm


def stepping_and_resting(calm: Floats, reaches: Ints, stretches: Ints) -> tuple[Mask, Mask]:
    """The sensors that make sudden steps, and those that rest on levels between slower moves.

    The others only drift, as a room's temperature does. Wherever such a sensor happened to
    linger looks like a cluster, but says nothing of what the machine was doing.
    """
    if len(calm) < _ROWS_TO_TELL:
        return np.ones(calm.shape[1], bool), np.zeros(calm.shape[1], bool)
    size = max(3, len(calm) // _BLOCKS)
    blocks = calm[: len(calm) // size * size].reshape(-1, size, calm.shape[1])
    starts, ends = stretches[::size][: len(blocks)], stretches[size - 1 :: size]
    stepping, resting = [], []
    for levels, reach in zip(np.median(blocks[:, :: 1 + size // 16], 1).T, reaches, strict=True):
        # One episode off the scale doesn't make a drifting sensor a mark of states.
        far = np.abs(levels) > OFF_THE_SCALE
        if far.mean() < RARE:
            levels = np.where(np.convolve(far, np.ones(3), "same") > 0, np.nan, levels)
        # Averaging spreads a step out, so it is given that much longer.
        lags = 2 + 2 * reach // size, len(levels) // 50
        quick, slow = (_moves(levels, lag, starts[:-lag] == ends[lag:]) for lag in lags)
        stepping.append(len(quick) < _FEWEST_MOVES or quick[-2] >= _STEP * np.nanstd(levels))
        resting.append(len(slow) >= _FEWEST_MOVES and slow[-2] >= _RESTFUL * np.median(slow))
    return np.array(stepping), np.array(resting)


def _moves(levels: Floats, lag: int, unbroken: Mask) -> Floats:
    """In order of size. A leap across a break in the record is no move."""
    moves = np.abs(levels[lag:] - levels[:-lag])
    return np.sort(moves[unbroken & ~np.isnan(moves)])
