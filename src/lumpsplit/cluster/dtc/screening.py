"""Turn down the channels in which nothing lasts from one window to the next.

Given enough of them, the network would learn their noise by heart sooner than find the states.
"""

import numpy as np

from lumpsplit.features.arrays import Floats

_CHANCE = 3  # in standard errors of a correlation
_CLEAR = 0.15  # so far above chance, a channel has its full gain
_QUIETEST = 0.1  # never silent, since the network can see what these statistics can't
_CELLS_AT_ONCE = 2_000_000


def channel_gains(windows: Floats, neighbours: Floats, independent: float) -> Floats:
    """For each channel, from 0.1 to 1. The pairs of windows are worth `independent` ones."""
    alone = _correlation(_statistics(windows), _statistics(neighbours)).max(0)
    lasting = np.maximum(alone, _lasting_couplings(windows, neighbours))
    gains = ((lasting - _CHANCE / np.sqrt(independent)) / _CLEAR).clip(_QUIETEST, 1)
    return (gains / gains.max()).astype(np.float32)


def _statistics(windows: Floats) -> Floats:
    """Each channel's level, spread, lopsidedness of steps, and size of moves at several lags."""
    steps = np.diff(windows, axis=1)
    lags = [lag for lag in (1, 2, 4, 8, 16) if lag < windows.shape[1]]
    moves = [np.abs(windows[:, lag:] - windows[:, :-lag]).mean(1) for lag in lags]
    lopsided = (steps * np.abs(steps)).sum(1) / ((steps**2).sum(1) + 1e-9)
    return np.stack([windows.mean(1), windows.std(1), lopsided, *moves], axis=1)


def _lasting_couplings(windows: Floats, neighbours: Floats) -> Floats:
    """For each channel, how well its most lasting correlation with another channel lasts."""
    count, _, channels = windows.shape
    shapes = [_normalised(each, axis=1) for each in (windows, neighbours)]
    lasting = np.empty((channels, channels))
    size = 1 + _CELLS_AT_ONCE // (count * channels)
    for start in range(0, channels, size):
        some = slice(start, start + size)
        lasting[some] = _correlation(*(each[:, :, some].mT @ each for each in shapes))
    np.fill_diagonal(lasting, 0)
    return lasting.max(1)


def _correlation(these: Floats, those: Floats) -> Floats:
    return (_normalised(these, axis=0) * _normalised(those, axis=0)).sum(0)


def _normalised(values: Floats, axis: int) -> Floats:
    centred = values - values.mean(axis, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=axis, keepdims=True) + 1e-3)
