"""Fill missing values from neighbours in time. No fill crosses a hole or a machine."""

import math
from itertools import compress

import numpy as np
import polars as pl

from lumpsplit.data.time_index import Clock, measures_time, ticks, ticks_a_unit
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.features.timeseries.runs import excerpt
from lumpsplit.features.timeseries.signal import LASTING, Signal, numbers_of

_STEADY = 0.75
_FADED = 0.2
_USUAL, _USUAL_STEPS = 0.7, 5
_QUIETEST = 0.25  # of the usual step
_NEARBY = 8  # readings on each side
_BRIDGED = 0.998
_MOSTLY = 0.8
_FEWEST_READINGS = 100
_INFORMATIVE = 0.7  # in standard deviations
_ROUND_LENGTHS = (1, 1.5, 2, 3, 5, 10)


def interpolated(column: pl.Series, clock: Clock, *, everywhere: bool = False) -> pl.Series:
    """A measurement follows a straight line across missing rows, and anything else its nearer end.

    They stay if their ends disagree, unless `everywhere`: the state changed among them, and a
    line would put rows in the valley between the two.
    """
    signal = Signal.of(column, clock)
    if len(signal.positions) < 2 or not (everywhere or signal.persistence() >= LASTING):
        return column
    unread, before, after = _unread(signal, clock)
    kept = (before >= 0) & (after >= 0)
    if not everywhere:
        kept &= np.append(_is_usual_step(signal), False)[before]
        kept &= (
            signal.positions[after] - signal.positions[before] <= 2 * _reach(signal, LASTING) + 1
        )
    unread, before, after = unread[kept], before[kept], after[kept]
    start, end = signal.positions[before], signal.positions[after]
    if signal.is_measured:
        line = np.interp(unread, signal.positions, signal.values)
        return column.cast(pl.Float64).clone().scatter(clock.rows[unread], line)
    sources = np.arange(column.len())
    sources[clock.rows[unread]] = clock.rows[np.where(unread - start <= end - unread, start, end)]
    return column.gather(sources)


def _is_usual_step(signal: Signal) -> Mask:
    """From each reading to the next. A signal may be far quieter in some states than others."""
    steps = np.abs(np.diff(signal.values))
    usual = np.full(len(steps), np.quantile(steps, _USUAL) if signal.is_measured else 0.0)
    large = np.flatnonzero(steps > _USUAL_STEPS * _QUIETEST * usual)
    nearby = steps.take(large[:, None] + np.arange(-_NEARBY, _NEARBY + 1), mode="clip")
    usual[large] = np.minimum(usual[large], np.quantile(nearby, _USUAL, axis=1))
    return steps <= _USUAL_STEPS * usual


def carrying_length(
    column: pl.Series, times: pl.Series, clock: Clock, *, accidental: bool = False
) -> float | None:
    """For how long a rule may read the last known value where this column has none, if it may.

    The value must hardly change from one reading to the next, and few in a row be missing. Long
    ones may mean something, such as that the machine is off, unless known to be `accidental`.
    """
    signal = Signal.of(column, clock)
    if clock.is_register or not measures_time(times) or signal.persistence() < _STEADY:
        return None
    unread, before, _ = _unread(signal, clock)
    starts = signal.positions[before]
    behind = np.where(before >= 0, unread - starts, np.inf)
    if not len(unread):
        return None
    if not accidental and np.mean(behind <= _reach(signal, LASTING)) < _MOSTLY:
        return None
    moments = ticks(times)[clock.rows] / ticks_a_unit(times)
    ages = (moments[unread] - moments[starts])[behind <= _reach(signal, _FADED)]
    ages = ages[np.isfinite(ages)]
    return _rounded_up(float(np.quantile(ages, _BRIDGED))) if len(ages) else None


def missing_by_accident(frame: pl.DataFrame, clock: Clock) -> set[str]:
    """The columns during whose missing rows other lasting signals go on as usual."""
    values = np.column_stack([numbers_of(column) for column in frame[excerpt(clock.rows)]])
    known = 1.0 - np.isnan(values)
    lasting = [Signal.of(column, clock).persistence() >= _STEADY for column in frame]
    others, seen = values[:, lasting], known[:, lasting]
    with np.errstate(all="ignore"):
        others = np.nan_to_num(others - np.nansum(others, 0) / seen.sum(0))
        deviations = np.sqrt((others**2).sum(0) / seen.sum(0))
        inside, outside = (1 - known).T @ seen, known.T @ seen
        shifts = np.abs((1 - known).T @ others / inside - known.T @ others / outside)
    witnessed = np.minimum(inside, outside) >= _FEWEST_READINGS
    informative = witnessed & (shifts > _INFORMATIVE * deviations)
    return set(compress(frame.columns, witnessed.any(1) & ~informative.any(1)))


def _unread(signal: Signal, clock: Clock) -> tuple[Ints, Ints, Ints]:
    missing = np.ones(len(clock.rows), bool)
    missing[signal.positions] = False
    unread = np.flatnonzero(missing)
    return unread, *signal.around(unread, clock.segments[unread])


def _reach(signal: Signal, persistence: float) -> float:
    """The rows over which a value keeps so much persistence."""
    lag = 1
    while lag < 500 and signal.persistence(math.ceil(1.5 * lag)) >= persistence:
        lag = math.ceil(1.5 * lag)
    return float(np.median(signal.positions[lag:] - signal.positions[:-lag]))


def _rounded_up(length: float) -> float:
    if length <= 0:
        return 0.0
    power = 10.0 ** math.floor(math.log10(length))
    return next(float(f"{n * power:g}") for n in _ROUND_LENGTHS if n * power >= length)
