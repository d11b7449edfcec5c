"""Columns that went empty, froze, or changed their scale."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.features.arrays import Floats, Mask
from lumpsplit.features.timeseries.frozen import (
    FEWEST_READINGS,
    LONGER,
    Holds,
    catches_up,
    stops_too,
)
from lumpsplit.workflow.check.period import DRIFTING, EXCERPT_ROWS, Period
from lumpsplit.workflow.check.result import Finding
from lumpsplit.workflow.check.states import has_swelled

_MORE_MISSING = 0.25  # of the time
_QUANTILES = 0.1, 0.5, 0.99
_SETTINGS = 12  # the most values of a column that is set, and not measured
_MOSTLY = 0.9
_KEPT = 0.25  # of the readings, at values that were common
_LEAST_FACTOR = np.log(1.3)


def sensor_fault(name: str, kind: Kind, old: Period, new: Period) -> Finding | None:
    found = _dead(name, old, new)
    if kind is Kind.NUMERIC:
        return found or _frozen(name, old, new) or _rescaled(name, old, new)
    return found


def is_counter(period: Period, name: str) -> bool:
    """Such as a meter's total, which is meant to leave its range."""
    values = period.numbers(name)
    known = ~np.isnan(values)
    steps = np.diff(values[known])[np.diff(period.machines[known]) == 0]
    return bool(min((steps > 0).sum(), (steps < 0).sum()) == 0 and np.count_nonzero(steps) > 10)


def _holds(period: Period, values: Floats | Mask, chances: Floats | float = 1.0) -> Holds:
    """A hold that spans excerpts is taken to go on between them."""
    holds = Holds.of(values, period.machines, chances)
    unread = holds.rows // EXCERPT_ROWS * EXCERPT_ROWS * (period.stride - 1)
    return replace(
        holds, rows=holds.rows + unread, amounts=holds.amounts * (1 + unread / holds.rows)
    )


def _dead(name: str, old: Period, new: Period) -> Finding | None:
    was, is_now = (
        np.isnan(each.numbers(name))
        if old.frame[name].dtype.is_numeric()
        else each.frame[name].is_null().to_numpy()
        for each in (old, new)
    )
    if not is_now.any():
        return None
    usual, runs = _holds(old, was), _holds(new, is_now)
    longest = runs.rows[runs.notable & (runs.values == 1)].max(initial=0)
    is_long = longest > LONGER * usual.rows[usual.values == 1].max(initial=0)
    if not is_long and not has_swelled(old, was, new, is_now, _MORE_MISSING):
        return None
    before, now = old.share(was), new.share(is_now)
    message = f"{name} has no value for {new.against(now, before)}"
    return Finding("dead", message, column=name, before=before, now=now)


def _frozen(name: str, old: Period, new: Period) -> Finding | None:
    """A hold that goes on may be a state too, if the column has just had one about as long."""
    explained = 0
    for value, span, rows in sorted(_long_holds(name, old, new), key=lambda hold: hold[1].start):
        if _is_a_state(name, span, old, new):
            explained = max(explained, rows)
        elif rows > 2 * explained:
            message = (
                f"{name} stays at {value:.6g} for {rows:,} rows in which it would usually move."
            )
            return Finding("frozen", message, column=name, now=rows)
    return None


def _long_holds(name: str, old: Period, new: Period) -> Iterator[tuple[float, slice, int]]:
    """The value, the rows seen, and all rows. A hold is measured by the changes that it lacks.

    So standing still at rest is no fault, but the same value under another label may be one.
    """
    plain = Holds.of(new.numbers(name), new.machines)
    if not plain.notable.any():
        return
    chances = [_chance_of_change(name, old, each) for each in (old, new)]
    assert old.labels is not None
    labels = [] if new.labels is None else old.labels.drop_nulls().unique().sort().to_list()
    for label in (None, *labels):
        usual, holds = (
            _holds(each, each.numbers(name), chance * _has_label(each, label))
            for each, chance in zip((old, new), chances, strict=True)
        )
        for at in holds.outlasting(usual):
            value, first = holds.values[at], holds.firsts[at]
            if holds.amounts[at] > LONGER * usual.amounts[usual.values == value].max(initial=0):
                yield value, slice(first, first + plain.rows[at]), int(holds.rows[at])


def _has_label(period: Period, label: str | None) -> Mask | bool:
    return label is None or period.labels is None or period.labels.eq_missing(label).to_numpy()


def _is_a_state(name: str, span: slice, old: Period, new: Period) -> bool:
    """Whether a hold that has ended was the machine's doing.

    Then the column resumes smoothly, or one run of a label spans it, or a sound sensor stops too.
    """
    signal, start, stop = new.signal(name), span.start, span.stop
    if stop > signal.positions[-1] or new.machines[stop] != new.machines[start]:
        return False
    if not catches_up(signal, start, stop):
        return True
    if new.labels is not None and name not in new.inputs:  # or it would hold the label too
        runs = new.labels.forward_fill().rle_id().to_numpy()
        in_run = runs == runs[(start + stop) // 2]
        if in_run[span].mean() > _MOSTLY and in_run.mean() < 0.5:
            return True
    others = (each.name for each in old.frame if each.dtype.is_numeric() and each.name != name)
    return any(
        stops_too(new.signal(other), start, stop) and not any(_long_holds(other, old, new))
        for other in others
    )


def _chance_of_change(name: str, old: Period, period: Period) -> Floats:
    """For each row, how often a reading differed from the last one under its label."""
    assert old.labels is not None
    known = ~np.isnan(old.numbers(name))
    steps = pl.DataFrame(
        {"label": old.labels.filter(known)[1:], "moved": np.diff(old.readings(name)) != 0}
    )
    overall = steps["moved"].to_numpy().mean()
    if period.labels is None:
        return np.full(len(period), overall)
    labels, chances = steps.group_by("label").mean()
    return period.labels.replace_strict(
        labels, chances, default=overall, return_dtype=pl.Float64
    ).to_numpy()


def _rescaled(name: str, old: Period, new: Period) -> Finding | None:
    """Another unit moves low and high readings alike, as a busy or a quiet day does not."""
    was, readings = old.numbers(name), new.readings(name)
    before, now = _sizes(was), _sizes(readings)
    error = 1 / np.sqrt(np.count_nonzero(readings) or 1)  # of a logarithm, for each unit of spread
    if not (np.sign(now[-1] - before[-1]) * (now - before) > _LEAST_FACTOR / 2 + 2 * error).all():
        return None
    if is_counter(old, name) or _is_the_same_unit(old.readings(name), readings, old.drift(name)):
        return None
    usual = [before, *(_sizes(was[window]) for window in old.windows(new))]
    least, most = np.nanmin(usual, 0), np.nanmax(usual, 0)
    margin = _LEAST_FACTOR + old.drift(name) * (most - least) + error * np.ptp(before)
    if ((least - margin <= now) & (now <= most + margin)).all():
        return None
    high, earlier = float(np.exp(now[-1])), float(np.exp(before[-1]))
    message = (
        f"{name} reaches {high:.4g}, against {earlier:.4g} in the review. Has its unit changed?"
    )
    return Finding("scale", message, column=name, before=earlier, now=high)


def _is_the_same_unit(was: Floats, now: Floats, drift: float) -> bool:
    """A setting keeps the grid of its levels, and a column that drifts the size of its steps."""
    levels, counts = np.unique(was, return_counts=True)
    settings = levels[(counts >= FEWEST_READINGS) & (levels != 0)]
    if np.isin(now[now != 0], settings).mean() > _KEPT:
        return True
    if 1 < len(levels) <= _SETTINGS:
        step = np.diff(levels).min()
        return bool(np.isin(now, [levels[0] - step, *levels, levels[-1] + step]).all())
    before, after = (np.abs(np.diff(values)).mean() for values in (was, now))
    return bool(drift > DRIFTING and after and abs(np.log(after / before)) < _LEAST_FACTOR)


def _sizes(values: Floats) -> Floats:
    """The logarithms of a low, a middle and a high reading. Zero is the same in most units."""
    sizes = np.abs(values[~np.isnan(values) & (values != 0)])
    return (
        np.log(np.quantile(sizes, _QUANTILES))
        if len(sizes) >= FEWEST_READINGS
        else np.full(3, np.nan)
    )
