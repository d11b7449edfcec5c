"""The order of a log's rows, and where the record is broken."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lumpsplit.data.sampling import Rows, sorted_rows

_PAUSE = 20  # in usual steps between rows
_DAY = 86_400  # seconds
_CROWDED = 0.2  # of rows that have the time of the row before


@dataclass(frozen=True)
class Clock:
    """A segment is the rows of one machine between two holes. Rows with no time come first."""

    positions: Rows  # of each row in time, one machine after another
    rows: Rows  # at each position
    segments: Rows  # the segment of each position, numbered from zero
    hole: float | None = None  # the longest step within a segment, in seconds or the column's units
    is_register: bool = False  # days with several records each, as of sales: none follows another

    @classmethod
    def of(cls, frame: pl.DataFrame, time: str | None, group: str | None) -> "Clock | None":
        """None if there is no `time`. A hole is a step many times as long as the usual one."""
        if time is None:
            return None
        machines = None if group is None else frame[group]
        rows = in_order(frame[time], machines)
        positions = np.empty_like(rows)
        positions[rows] = np.arange(len(rows))
        starts, hole, is_register = machine_starts(machines, rows), None, False
        if measures_time(frame[time]):
            moments = ticks(frame[time])[rows]
            steps = np.diff(moments, prepend=moments[:1]) / ticks_a_unit(frame[time])
            hole = usual_hole(steps[(steps > 0) & ~starts])
            is_register = frame[time].dtype.is_temporal() and _are_shared_days(
                steps[1:][~starts[1:]]
            )
            starts[1:] |= np.isnan(moments[1:]) != np.isnan(moments[:-1])
            starts |= steps > (hole or np.inf)
        return cls(positions, rows, np.cumsum(starts) - 1, hole, is_register)

    @property
    def starts(self) -> NDArray[np.bool_]:
        """Whether each position is the first of its segment."""
        return np.diff(self.segments, prepend=-1) != 0

    def only(self, kept: NDArray[np.bool_]) -> "Clock":
        """That of the `kept` (rows,), numbered anew. Many left out in a row make a hole."""
        positions = np.flatnonzero(kept[self.rows])
        rows = (np.cumsum(kept) - 1)[self.rows[positions]]
        starts = np.diff(self.segments[positions], prepend=-1) != 0
        starts[1:] |= np.diff(positions) > _PAUSE
        return replace(self, positions=np.argsort(rows), rows=rows, segments=np.cumsum(starts) - 1)


def in_order(times: pl.Series, machines: pl.Series | None) -> Rows:
    """The row numbers in time, one machine after another. Equal times keep their order."""
    if machines is None and not times.has_nulls() and times.is_sorted():
        return np.arange(times.len())
    return sorted_rows([times] if machines is None else [machines, times])


def machine_starts(machines: pl.Series | None, rows: Rows) -> NDArray[np.bool_]:
    """Which of these rows, which come one machine after another, are the first of theirs."""
    starts = np.arange(len(rows)) == 0
    if machines is not None:
        starts[1:] = np.diff(machines.gather(rows).rle_id().to_numpy()) > 0
    return starts


def measures_time(times: pl.Series) -> bool:
    """Whether the steps between these have a length, as those between texts have not."""
    return times.dtype.is_numeric() or times.dtype.is_temporal() or times.dtype == pl.Null


def ticks(times: pl.Series) -> NDArray[np.float64]:
    """Numbers as they are, dates in microseconds so that steps are exact; NaN if missing."""
    if times.dtype == pl.Date or isinstance(times.dtype, pl.Datetime):
        times = times.dt.epoch("us")
    elif times.dtype.is_temporal():
        times = times.cast(pl.Duration("us")).to_physical()
    numbers = times.cast(pl.Float64).to_numpy()
    return np.where(np.isfinite(numbers), numbers, np.nan)


def ticks_a_unit(times: pl.Series) -> float:
    """The ticks in a second, if these are dates."""
    return 1e6 if times.dtype.is_temporal() else 1.0


def _are_shared_days(steps: NDArray[np.float64]) -> bool:
    """Whether the times are days, which a clock change may shorten, and many rows share one."""
    within_a_day = (steps > 0) & (steps < 0.9 * _DAY)
    return bool(not within_a_day.any() and (steps == 0).sum() > _CROWDED * len(steps))


def usual_hole(steps: NDArray[np.float64]) -> float | None:
    """Rounded, since a rulebook may state it."""
    return float(f"{_PAUSE * np.median(steps):.2g}") if len(steps) else None
