"""Find the columns of a log that wander by themselves, whatever the machine does.

A gauge that drifts, a counter, or a flag that flips once an hour has one value for a whole run
in a state. A few dozen of them make every run look like a group of its own.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations, compress
from math import ceil

import numpy as np
import polars as pl

from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.scaling import Scale
from lumpsplit.features.timeseries.runs import excerpt, run_lengths, run_starts
from lumpsplit.features.timeseries.signal import LASTING, Signal, numbers_of
from lumpsplit.features.timeseries.smoothing import noise_reaches, smoothed
from lumpsplit.features.timeseries.steps import has_jumps, partnered, stepping_and_resting

_MANY_RUNS = 24
_ROWS_A_RUN = (4, 16)  # fewer make no log, and more are not needed
_FINEST = 100  # runs: with fewer, a flip and a change of label would coincide by chance
_RUNS_TO_TELL = 8
_SLOW = 0.15  # the persistence from one end of a run to the other
_STRAYS = 1.5  # in moves from one reading to the next
_EVEN = 5  # the largest steps, in mean steps; it is 3.2 if they are normal
_CROWD = 8
_APART = 1.5  # in standard deviations within the labels
_SHIFTS = 40
_FOLLOWS = 4.5  # standard errors
_REACH = 3  # rows on each side of a change of label


def drifting_sensors(values: Floats, segments: Ints) -> Mask:
    """With no labels: the standard values (rows, sensors) that neither step nor rest on levels."""
    reaches = noise_reaches(values)
    calm = smoothed(values.astype(float), reaches)
    return ~np.logical_or(*stepping_and_resting(calm, reaches, segments))


def unpartnered_columns(frame: pl.DataFrame, segments: Ints | None = None) -> list[str]:
    """Those at whose steps no other column steps. Rows are in order of time."""
    return list(compress(frame.columns, ~partnered(standard_table(frame), segments)))


def drifting_columns(
    frame: pl.DataFrame,
    filled: pl.DataFrame,
    names: Sequence[str],
    clock: Clock,
    labels: Ints,
    others: Sequence[str] = (),
) -> list[str]:
    """Those that are slow, have no jumps of their own, and don't follow the labels (-1: none).

    Few runs can't show that a value outlasts them, so there it is enough to wander.
    The `others` count in any case.
    """
    rows = clock.rows[labels[clock.rows] >= 0]
    lengths = run_lengths(labels[rows])
    runs = len(lengths)
    if not names or not 0 < runs <= len(rows) / _ROWS_A_RUN[0]:
        return []
    usual_run = float(lengths @ lengths) / len(rows)
    full_runs = len(rows) / usual_run  # a label that flickers adds none
    signals = {name: Signal.of(frame[name], clock) for name in names}

    def is_slow(signal: Signal) -> bool:
        readings = usual_run * len(signal.positions) / frame.height
        outlasts = runs >= _MANY_RUNS and signal.persistence(ceil(readings)) > _SLOW
        slow = outlasts or (full_runs < 2 * _MANY_RUNS and _wanders(signal, readings))
        return slow and not has_jumps(signal)

    evidence = filled[[*names, *others]]
    lone = _lone_switches(evidence, signals, clock)
    slow = np.array([name in lone or is_slow(signal) for name, signal in signals.items()])
    if not slow.any():
        return []
    rows = excerpt(rows[:: max(len(rows) // (max(runs, _FINEST) * _ROWS_A_RUN[1]), 1)])
    values, labels = standard_table(evidence[rows]), labels[rows]
    aside = np.pad(slow, (0, len(others)))
    some = values[:, aside]
    following = _following(some, labels, clock.segments[clock.positions[rows]])
    aside[aside] = (following < _FOLLOWS) & ~_parts_two(some, labels)
    if runs < _MANY_RUNS:
        aside[_needed(values, aside, labels)] = False
    return [name for name, is_aside in zip(evidence.columns, aside, strict=True) if is_aside]


def _wanders(signal: Signal, readings_a_run: float) -> bool:
    """Whether it strays ever further by even steps, and so has no levels to rest at."""
    if not signal.is_measured:
        return False
    steps = np.abs(np.diff(signal.values)) / np.sqrt(np.diff(signal.positions))

    def small_move(lag: int) -> float:
        return float(np.quantile(np.abs(signal.values[lag:] - signal.values[:-lag]), 0.3))

    lags = (ceil(readings_a_run / part) for part in (64, 16, 4))
    return bool(np.quantile(steps, 0.99) <= _EVEN * steps.mean()) and any(
        signal.persistence(lag) > LASTING and small_move(lag) > _STRAYS * small_move(1)
        for lag in lags
    )


def _lone_switches(evidence: pl.DataFrame, signals: Mapping[str, Signal], clock: Clock) -> set[str]:
    """The lasting switches at whose flips nothing else steps, if there is a crowd of them."""
    lasting = {n for n, s in signals.items() if not s.is_measured and s.persistence() > LASTING}
    if len(lasting) < _CROWD:
        return set()
    lone = lasting.intersection(unpartnered_columns(evidence[excerpt(clock.rows)]))
    return lone if len(lone) >= _CROWD else set()


def _needed(values: Floats, aside: Mask, labels: Ints) -> list[int]:
    """For each two labels that the columns kept don't tell apart, the one that does it best."""
    groups = (values[labels == label] for label in np.unique(labels))
    moments = [(group.mean(0), group.var(0)) for group in groups]
    shifts = (
        np.abs(m - n) / np.sqrt((v + w) / 2 + 1e-9) for (m, v), (n, w) in combinations(moments, 2)
    )
    return [int(s.argmax()) for s in shifts if s[~aside].max(initial=0) < _APART <= s.max()]


def standard_table(frame: pl.DataFrame) -> Floats:
    """Z-scores (rows, columns), with each missing value taken from the row before."""
    numbers = (pl.Series(numbers_of(column), nan_to_null=True) for column in frame)
    values = np.array([each.forward_fill().backward_fill().fill_null(0) for each in numbers]).T
    return Scale(values.mean(0), np.where(np.ptp(values, axis=0), values.std(0), 1)).of(values)


def _following(values: Floats, labels: Ints, segments: Ints) -> Floats:
    """How far each column follows the labels, beyond what it does when they are shifted in time.

    It follows them if its mean differs by label, or if it moves most when they change, as one
    does that differs only among the unnamed parts of a label.
    """
    marks = (labels == np.unique(labels)[:, None]).astype(np.float32)
    marks /= np.sqrt(marks.sum(1, keepdims=True))
    changes = (labels != np.roll(labels, 1)).astype(np.float32)
    moves = np.abs(np.roll(values, 1 - _REACH, 0) - np.roll(values, _REACH, 0))
    # From one machine or segment to the next, the label and every gauge may change at once.
    moves[np.roll(segments, 1 - _REACH) != np.roll(segments, _REACH)] = 0
    moves[:_REACH] = moves[1 - _REACH :] = 0
    moves, values = moves.astype(np.float32), values.astype(np.float32)
    shifts = [0, *(np.linspace(0.05, 0.95, _SHIFTS) * len(labels)).astype(int)]
    by_mean = np.array([np.linalg.norm(np.roll(marks, n, 1) @ values, axis=0) for n in shifts])
    by_moves = np.array([np.roll(changes, n) for n in shifts]) @ moves
    # A flag that seldom flips is now and then seen to flip at a change of label, by chance.
    chance = np.sqrt(changes.sum() * moves.var(0))
    return np.maximum(_excess(by_mean, 0.5 * np.median(by_mean[1:], 0)), _excess(by_moves, chance))


def _parts_two(values: Floats, labels: Ints) -> Mask:
    """Whether each column by itself tells two labels apart, run after run."""
    runs = np.bincount(labels[run_starts(labels)])
    often = np.flatnonzero(runs >= _RUNS_TO_TELL)
    ends = np.array([np.quantile(values[labels == n], [0.02, 0.98], axis=0) for n in often])
    return ends[:, 0].max(0) > ends[:, 1].min(0) if len(often) else np.zeros(values.shape[1], bool)


def _excess(scores: Floats, least_deviation: Floats) -> Floats:
    """The first row against the others, some of which a regular cycle puts back in step."""
    middle = np.median(scores[1:], 0)
    deviation = 1.48 * np.median(np.abs(scores[1:] - middle), 0)
    return (scores[0] - middle) / (np.maximum(deviation, least_deviation) + 1e-9)
