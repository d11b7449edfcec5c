"""Which columns of a log step at the same moments, as a change of state makes them."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, Mask

BLOCK = 4  # rows within which two steps count as one event
_FEWEST_TOGETHER = 8
_CORRELATED = 0.3


def partnered(values: Floats, series: Ints | None = None) -> Mask:
    """For each column of standard values, with rows in time, whether another steps when it does.

    Everything leaps from one of the rows' `series` to the next, and that is no step.
    """
    unbroken = np.ones(max(len(values) // BLOCK - 2, 0), bool)
    if series is not None:
        # A value may be carried some way into the next series.
        of_blocks = series[::BLOCK][: len(values) // BLOCK]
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
    levels = np.median(values[: len(values) // BLOCK * BLOCK].reshape(-1, BLOCK), 1)
    moves = np.abs(levels[2:] - levels[:-2])[unbroken]
    return 1.0 * (moves > max(0.5, 5 * np.median(moves)))
