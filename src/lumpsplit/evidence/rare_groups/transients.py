"""What the order of a log says of its rare states."""

from dataclasses import replace

import numpy as np
import polars as pl

from lumpsplit.data.time_index import Clock
from lumpsplit.evidence.rare_groups.detect import RareGroup
from lumpsplit.features.numerics import quantiles
from lumpsplit.features.timeseries.runs import (
    run_lengths,
    run_starts,
)
from lumpsplit.features.timeseries.signal import numbers_of

_BRIEF, _MOST_MISSING = 5, 16  # rows
_FEWEST_VISITS = 5
_MOSTLY = 0.7
_ELSEWHERE = 2  # in the rare group's spreads


def across_missing(rare_group: RareGroup, frame: pl.DataFrame, clock: Clock) -> RareGroup:
    """With the rows between two of its own that lack a reading by which to tell."""
    positions = np.sort(clock.positions[rare_group.rows])
    steps = np.diff(positions)
    short = (steps <= _MOST_MISSING) & (np.diff(clock.segments[positions]) == 0)
    offsets = np.arange(1, _MOST_MISSING)
    between = (positions[:-1][short, None] + offsets)[offsets < steps[short, None]]
    rows = clock.rows[between]
    lacking = np.any(
        [np.isnan(numbers_of(frame[name][rows])) for name in rare_group.columns], axis=0
    )
    rows = np.union1d(rare_group.rows, rows[lacking])
    return replace(rare_group, rows=rows, size=rare_group.size * len(rows) // len(rare_group.rows))


def is_passed_through(rare_group: RareGroup, frame: pl.DataFrame, clock: Clock) -> bool:
    """Whether it is only the moment in which a machine passes from one state to another.

    Then its visits are brief, and come from one side of it and leave by the other.
    """
    positions = np.sort(clock.positions[rare_group.rows])
    skipped = positions - np.arange(len(positions))
    firsts = positions[run_starts(skipped)]
    lasts = firsts + run_lengths(skipped) - 1
    if len(firsts) < _FEWEST_VISITS or np.median(lasts - firsts) >= _BRIEF:
        return False
    before, after = np.maximum(firsts - 1, 0), np.minimum(lasts + 1, len(clock.rows) - 1)
    unbroken = clock.segments[before] == clock.segments[after]
    columns = frame[list(rare_group.columns)]
    own, came, went = (
        np.column_stack([numbers_of(column) for column in columns[rows]])
        for rows in (rare_group.rows, clock.rows[before[unbroken]], clock.rows[after[unbroken]])
    )
    low, middle, high = quantiles(own, [0.16, 0.5, 0.84])
    came, went = (
        np.where(np.abs(side - middle) > _ELSEWHERE * (high - low) / 2, np.sign(side - middle), 0)
        for side in (came, went)
    )
    crossings = (came * went)[:, high > low].sum(1)
    told = crossings[crossings != 0]
    return len(told) >= _FEWEST_VISITS and bool(np.mean(told < 0) > _MOSTLY)
