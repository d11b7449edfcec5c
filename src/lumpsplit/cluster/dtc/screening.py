"""Keep from the network what lasts from window to window, or seems to, and yet is no state."""

import numpy as np

from lumpsplit.cluster.dtc.signals import Emphasis, ScaledSignals, shifts
from lumpsplit.evidence.valley import clearest_valley
from lumpsplit.features.arrays import Floats, Mask
from lumpsplit.features.timeseries.windows import Windows

_WINDOWS = 1_000
_TOO_MANY_TO_LEARN = 500  # windows side by side
_VALLEY = 2  # in standard errors
_CHANCE = 3  # in standard errors of a correlation
_CLEAR = 0.15  # so far above chance, a channel has its full gain
_QUIETEST = 0.1  # never silent, since the network can see what these statistics can't
_CELLS_AT_ONCE = 2_000_000


def screen(signals: ScaledSignals, width: int, rng: np.random.Generator) -> Emphasis:
    apart = Windows.sliding(signals.segments, width, width)
    means = signals.cut(apart[rng.permutation(len(apart))[:_WINDOWS]]).mean(1)
    levelled = Emphasis(signals.drifting | ~_has_levels(means))
    some = apart[rng.integers(len(apart), size=_WINDOWS)].moved(rng.integers(width, size=_WINDOWS))
    beside = some.moved(shifts(width, (_WINDOWS,), rng))
    lasting = _lasting(*(levelled.apply(signals.cut(each)) for each in (some, beside)))
    beyond_chance = lasting - _CHANCE / np.sqrt(min(_WINDOWS, 2 * len(apart)))
    # Given many channels in which nothing lasts, the network would learn them by heart.
    gains = (beyond_chance / _CLEAR).clip(_QUIETEST, 1).astype(np.float32)
    believable = bool(beyond_chance.max() > 0) or len(apart) > _TOO_MANY_TO_LEARN
    return Emphasis(levelled.levelled, gains / gains.max(), believable)


def _has_levels(means: Floats) -> Mask:
    """The channels whose means have a valley. How far a ramp has risen is no state."""
    return np.array([clearest_valley(each).strength > _VALLEY for each in means.T.astype(float)])


def _lasting(windows: Floats, neighbours: Floats) -> Floats:
    """For each channel, the highest correlation between neighbours of any of its statistics."""
    alone = _correlation(_statistics(windows), _statistics(neighbours)).max(0)
    return np.maximum(alone, _lasting_couplings(windows, neighbours))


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
