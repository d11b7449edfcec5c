"""Find where a sensor repeats one reading for far longer than it otherwise does."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.timeseries.runs import run_starts
from lumpsplit.features.timeseries.signal import LASTING, Signal

LONGER = 4  # times the longest ordinary hold
FEWEST_READINGS = 12
_LEAST_SHARE, _LONG_ANYWAY = 0.05, 200  # of its machine's rows, and readings
_RESTING_VALUES = 2  # such as a valve's two ends, whose long holds say nothing about other values
_MOVING = 0.1  # the share of readings that differ from the last; a set point has fewer
_END = 0.005  # the share of the other readings beyond an end of the range
_RECURRING = 4  # holds at one value
_TOGETHER = 4  # rows
_AS_USUAL = 2 / 3  # of the other columns


@dataclass(frozen=True)
class Holds:
    """Each run of one value on one machine, as arrays (holds,). Missing values are passed over."""

    values: Floats
    firsts: Ints
    rows: Ints
    amounts: Floats  # the changes that it lacks
    notable: Mask  # whether it is long enough to matter

    @classmethod
    def of(cls, values: Floats | Mask, machines: Ints, chances: Floats | float = 1.0) -> "Holds":
        """`chances` (rows,) is how likely each reading would be to differ from the last."""
        known = np.flatnonzero(~np.isnan(values))
        starts = run_starts(values[known], machines[known])
        readings, firsts = np.diff(starts, append=len(known)), known[starts]
        rows = known[starts + readings - 1] - firsts + 1
        is_long = rows >= _LEAST_SHARE * np.bincount(machines)[machines[firsts]]
        notable = (readings >= FEWEST_READINGS) & (is_long | (readings >= _LONG_ANYWAY))
        amounts = np.add.reduceat(np.broadcast_to(chances, len(values))[known], starts)
        return cls(values[firsts].astype(float), firsts, rows, amounts, notable)

    def outlasting(self, usual: "Holds") -> Ints:
        """Those far longer than any of the `usual`, but for those at resting values."""
        amounts = pl.DataFrame({"value": usual.values, "most": usual.amounts})
        longest = amounts.group_by("value").max()["most"].top_k(_RESTING_VALUES + 1)
        least = max(LONGER * longest.to_numpy().min(), FEWEST_READINGS)
        return np.flatnonzero(self.notable & (self.amounts > least))


class Freeze(NamedTuple):
    column: str
    value: float
    rows: Ints  # of the table, in order of time

    def warning(self, times: pl.Series) -> str:
        return (
            f"{self.column!r} is frozen at {self.value:.6g} from {times[int(self.rows[0])]} to "
            f"{times[int(self.rows[-1])]}, while other sensors go on. The tests take it as missing "
            "there, but rules read it as it is."
        )


def find_freezes(frame: pl.DataFrame, names: Sequence[str], clock: Clock) -> list[Freeze]:
    """With no earlier data to compare with, a long hold must also not look like a state.

    A machine rests at zero or at an end of a range, comes back to it, and stills other sensors too.
    """
    signals, found = {name: Signal.of(frame[name], clock) for name in names}, []
    for name, signal in signals.items():
        if not signal.is_measured:
            continue
        values, machines = signal.values, np.zeros(len(signal.values), int)
        holds = Holds.of(values, machines)
        for at in holds.outlasting(holds) if holds.notable.any() else ():
            value, first, rows = holds.values[at], holds.firsts[at], holds.rows[at]
            others = values[values != value]
            chance = np.mean(np.diff(others) != 0)
            span = signal.positions[first], signal.positions[first + rows - 1] + 1
            rest = [signals[other] for other in names if other != name]
            if (
                value != 0
                and chance >= max(_MOVING, LONGER * FEWEST_READINGS / rows)
                and _END < np.mean(others < value) < 1 - _END
                and np.sum(holds.rows[holds.values == value] > rows / LONGER) < _RECURRING
                and catches_up(signal, *span)
                and not any(stops_too(other, *span) for other in rest)
                and _go_on(rest, *span)
            ):
                found.append(Freeze(name, float(value), clock.rows[slice(*span)]))
    return found


def catches_up(signal: Signal, start: int, stop: int) -> bool:
    """Whether it leaps at an end of these positions. A position that was held resumes smoothly."""
    first, after = np.searchsorted(signal.positions, [start, stop])
    if after == len(signal.values) or signal.persistence() < LASTING:
        return True
    steps = np.abs(np.diff(signal.values))
    return bool(steps[[max(first - 1, 0), after - 1]].max() > np.quantile(steps[steps > 0], 0.9))


def stops_too(signal: Signal, start: int, stop: int) -> bool:
    """Whether it comes to rest at `start`, and stays so for most of these positions."""
    since = signal.positions[1:][np.diff(signal.values) != 0] - start
    moves_on = (since > _TOGETHER) & (since < 0.8 * (stop - start))
    return bool((np.abs(since) <= _TOGETHER).any() and not moves_on.any())


def _go_on(signals: Sequence[Signal], start: int, stop: int) -> bool:
    """Whether most change at least half as often between these positions as elsewhere."""
    lively = []
    for signal in signals:
        moved, positions = np.diff(signal.values) != 0, signal.positions[1:]
        inside = (positions >= start) & (positions < stop)
        if inside.any() and moved[~inside].any():
            lively.append(moved[inside].mean() >= moved[~inside].mean() / 2)
    return sum(lively) >= _AS_USUAL * max(len(lively), 1)
