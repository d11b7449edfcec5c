"""Average the noise out of readings (rows, sensors), with rows in order of time."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints

_REACHES = (1, 2, 4, 8)
_FEWEST_ROWS, _MOST_ROWS = 200, 20_000
_PREDICTABLE = 0.1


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
    if len(values) < _FEWEST_ROWS:
        return np.zeros(values.shape[1], int)
    values = values[:_MOST_ROWS]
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
