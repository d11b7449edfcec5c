"""Find the columns that move in steps."""

import numpy as np

from lumpsplit.data.kinds import LATENT
from lumpsplit.features.arrays import Floats, Mask
from lumpsplit.features.encoding import Features

_FEW_STEPS = 6
_JITTER = 0.02  # as a share of the column's range
_COMMON = 0.02  # the share of the rows that makes a value a common one


def find_steps(
    features: Features, grid: Floats | None = None, *, is_log: bool = False
) -> tuple[Floats, Mask]:
    """Each feature's step, and whether it has so few that its whole range counts as one.

    `grid` is the step in the whole table, for features that have many there. Rows that use
    only a few points of a grid are measurements all the same.
    """
    ordered = np.sort(features.values, axis=0)
    rows, spans = len(ordered), ordered[-1] - ordered[0]
    rises = np.diff(ordered, axis=0, prepend=ordered[:1])
    levels = 1 + (rises > 0).sum(0)
    # A sensor's jitter turns each step into a few values that nearly coincide.
    large = rises > _JITTER * spans
    clumps = 1 + large.sum(0)
    tight = (rises * ~large).sum(0) <= 4 * _JITTER * spans
    stepped = (levels <= rows / 4) & (levels <= 4 * clumps) & tight
    few = (levels <= 2) | (stepped & (clumps <= np.where(levels > clumps, 2, 1) * _FEW_STEPS))

    rises.sort(axis=0)
    steps = rises[rows - np.maximum(levels // 2, 1), np.arange(len(levels))]
    for feature in np.flatnonzero(~few & (levels < 0.7 * rows)):
        steps[feature] = max(steps[feature], _between_common_values(ordered[:, feature], is_log))
    if grid is not None:
        on_grid = grid > _JITTER * spans
        few, steps = few & ~on_grid, np.where(few & on_grid, grid, np.maximum(steps, grid))
    return np.where(features.of_kind(*LATENT), 0, np.where(few, spans, steps)), few


def _between_common_values(ordered: Floats, is_log: bool) -> float:
    """The step of a reading that mostly rests on a grid, though some values lie off it."""
    values, counts = np.unique(ordered, return_counts=True)
    common = counts >= max(3, _COMMON * len(ordered))
    if common.sum() < 3 or counts[common].sum() < 0.3 * len(ordered):
        return 0.0
    # Jitter in the last digits shares the rows of one step among several values.
    reach = _JITTER / 10 * np.ptp(values[common])
    first, last = np.searchsorted(ordered, [values - reach, values + reach])
    rises = np.diff(values[(counts >= 3) & (last - first >= _COMMON * len(ordered))])
    if not len(rises := rises[rises > reach]):
        return 0.0
    step = np.median(rises[rises > 0.1 * np.quantile(rises, 0.8)])
    # Two resting values are two states; it takes equal steps to make a grid. In a log,
    # three are states too, as reverse, rest and forward are.
    return float(step) if np.isclose(rises, step, rtol=0.2).sum() >= 2 + is_log else 0.0
