"""Flatten a sensor's flicker about its resting value, such as 0 to 4 W on a 2 kW machine."""

import numpy as np
import polars as pl

from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Ints
from lumpsplit.features.timeseries.runs import median_run, run_numbers
from lumpsplit.features.timeseries.signal import LASTING, Signal

_RESTING = 0.1  # the least share of the readings
_DEADBAND = 0.0025  # of the range: the accuracy of a good instrument
_BRIEF = 10  # readings


def without_flicker(column: pl.Series, clock: Clock) -> pl.Series:
    """Readings that leave the commonest value only briefly, and by next to nothing, take it."""
    signal = Signal.of(column, clock)
    if not signal.is_measured:
        return column
    levels, counts = np.unique(signal.values, return_counts=True)
    if counts.max() < _RESTING * len(signal.values):
        return column
    rest = levels[counts.argmax()]
    off = np.abs(signal.values - rest)
    near = (off > 0) & (off <= _DEADBAND * np.ptp(np.quantile(signal.values, [0.001, 0.999])))
    if not near.any() or median_run(run_numbers(near)[near]) > _BRIEF:
        return column
    if signal.persistence() < LASTING:
        return column
    sources = np.arange(column.len())
    sources[clock.rows[signal.positions[near]]] = clock.rows[signal.positions[off.argmin()]]
    return column.gather(sources)


def labelled_flicker(raw: pl.Series, calm: pl.Series, labels: Ints) -> pl.Series | None:
    """The rows that were flattened, if most have another label than rows at rest have."""
    flicker = (raw != calm).fill_null(False)
    if not flicker.any():
        return None
    rest = (raw == calm.filter(flicker)[0]).fill_null(False)
    moving, resting = (
        np.bincount(labels[rows] + 1, minlength=labels.max() + 2) / rows.sum()
        for rows in (flicker.to_numpy(), rest.to_numpy())
    )
    return flicker if np.minimum(moving, resting).sum() < 0.5 else None
