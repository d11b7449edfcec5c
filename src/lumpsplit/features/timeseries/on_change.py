"""Tell the signals that are logged only when they change, and so keep their value in between."""

import numpy as np
import polars as pl

from lumpsplit.data.time_index import Clock
from lumpsplit.features.timeseries.signal import Signal

_MOST_ROWS_LOGGED = 0.5
_FEWEST_REPEATS_BY_CHANCE = 5
_MOST_REPEATS = 0.1  # of those by chance
_FEWEST_STEPS = 30
_DEADBAND = 0.6  # the ratio of the smallest steps to their lower quartile; 0.08 in Gaussian noise
_UNEVEN = 0.5  # the standard deviation of the waits, in mean waits


def is_logged_on_change(column: pl.Series, clock: Clock) -> bool:
    """A switch then never repeats its reading, and a measurement never takes a small step.

    A sensor that is only slow, or that drops out, does both.
    """
    signal = Signal.of(column, clock)
    is_next = np.diff(signal.segments) == 0
    steps, waits = np.abs(np.diff(signal.values))[is_next], np.diff(signal.positions)[is_next]
    if not len(steps) or len(signal.positions) > _MOST_ROWS_LOGGED * column.len():
        return False
    shares = np.unique(signal.values, return_counts=True)[1] / len(signal.values)
    by_chance = len(steps) * shares @ shares
    if not signal.is_measured:
        is_rare = np.count_nonzero(steps == 0) <= _MOST_REPEATS * by_chance
        return bool(by_chance >= _FEWEST_REPEATS_BY_CHANCE and is_rare)
    # A slow counter has no small steps either, but comes at even times.
    if len(steps) < _FEWEST_STEPS or waits.std() < _UNEVEN * waits.mean():
        return False
    return bool(np.quantile(steps, 0.02) > _DEADBAND * np.quantile(steps, 0.25))


def held(column: pl.Series, clock: Clock) -> pl.Series:
    """Each missing value replaced by the last reading of its segment."""
    signal = Signal.of(column, clock)
    positions = np.arange(column.len())
    before, _ = signal.around(positions + 1, clock.segments)
    sources = clock.rows[np.where(before >= 0, signal.positions[before], positions)]
    return column.gather(sources[clock.positions])
