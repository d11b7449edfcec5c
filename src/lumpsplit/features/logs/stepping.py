"""Find the columns of a wide log that mark its states, when no labels say where those change."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lumpsplit.data.series import Clock
from lumpsplit.features.arrays import Floats
from lumpsplit.features.logs.drifting import excerpt, has_jumps, standard_values
from lumpsplit.features.logs.signals import Signal

_WIDE = 30
_BLOCK = 4  # rows within which two steps count as one event
_FEWEST_TOGETHER = 8
_CORRELATED = 0.3


def stepping_columns(frame: pl.DataFrame, names: Sequence[str], clock: Clock) -> list[str]:
    """Those that step when another does, or that jump; all, unless there is a crowd to pick from.

    A change of state moves several columns at once. Gauges, counters and flags that go their own
    ways would outnumber those, and cut the log into stretches of time.
    """
    if len(names) <= _WIDE or frame.height < 50 * _BLOCK:
        return list(names)
    some = frame[list(names)][excerpt(clock.rows)]
    steps = np.column_stack([_steps(standard_values(column)) for column in some])
    together = steps.T @ steps
    with np.errstate(all="ignore"):
        linked = (together >= _FEWEST_TOGETHER) & (np.corrcoef(steps.T) > _CORRELATED)
    np.fill_diagonal(linked, False)
    if not linked.any():
        return list(names)
    return [
        name
        for name, has_partner in zip(names, linked.any(1), strict=True)
        if has_partner or has_jumps(Signal.of(frame[name], clock))
    ]


def _steps(values: Floats) -> Floats:
    """1 for each block of rows across which a column moves by much, and far more than usual."""
    levels = np.median(values[: len(values) // _BLOCK * _BLOCK].reshape(-1, _BLOCK), 1)
    moves = np.abs(levels[2:] - levels[:-2])
    return 1.0 * (moves > max(0.5, 5 * np.median(moves)))
