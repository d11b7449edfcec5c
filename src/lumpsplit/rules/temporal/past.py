"""Put a frame's rows in series, and carry each series from one frame to the next."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.data.names import find_column
from lumpsplit.data.text import tidy
from lumpsplit.data.time_index import in_order, machine_starts, measures_time, ticks, ticks_a_unit
from lumpsplit.data.uses import Use
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.engine.verbatim import Verbatim
from lumpsplit.rules.temporal.windows import Floats, Ints, Result, Track


class BackInTime(LumpsplitError):
    """A machine has a row that is earlier than one in a frame that went before."""


@dataclass(frozen=True)
class Ordering:
    """A rulebook's `time`, `group` and `hole` lines."""

    time: str | None = None
    group: str | None = None
    hole: float | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name in (self.time, self.group) if name is not None)

    @property
    def uses(self) -> tuple[tuple[str | None, Use], ...]:
        return (self.time, Use.VALUE), (self.group, Use.TEXT)


@dataclass
class Memory:
    """What rules about time need of the frames so far. Labelling a frame brings it up to date."""

    rows_seen: int = 0
    series_seen: int = 0
    machines: pl.DataFrame | None = None  # each one's last row: `machine`, `tick` and `series`
    tails: dict[object, pl.DataFrame] = field(default_factory=dict)  # `series`, `tick`, `value`
    # For each target that keeps its state, a lasting number for each label.
    labels: dict[str, dict[str, int]] = field(default_factory=dict)


def as_machines(column: pl.Series, group: str) -> pl.Series:
    """A `group` column, in a form that is equal for the rows of one machine."""
    machines = column.alias("machine")
    if machines.dtype == pl.String and not isinstance(group, Verbatim):
        return tidy(machines)
    return machines.fill_nan(None) if machines.dtype.is_float() else machines


class Past:
    """One frame's view of earlier rows. It does no work until a rule looks back."""

    def __init__(
        self, frame: pl.DataFrame, ordering: Ordering, memory: Memory | None = None
    ) -> None:
        self._frame, self._ordering = frame, ordering
        self._remembers = memory is not None
        self.memory = memory or Memory()

    @property
    def timeless(self) -> np.ndarray:
        """Which rows are in no series."""
        mask = np.ones(self._frame.height, bool)
        mask[self._ordered[0]] = False
        return mask

    def look(
        self, key: object, compute: Callable[[pl.Series, Track], Result], values: pl.Series
    ) -> pl.Series:
        """A function of time over values in the frame's order. `key` names it in the memory."""
        rows, track = self._ordered
        values = values if self._is_in_order else values.gather(rows)
        tail, fresh = self.memory.tails.get(key), None
        if tail is not None and tail.height:
            new = pl.DataFrame({"series": track.series, "tick": track.ticks, "value": values})
            both = _stacked(tail, new, "value").with_row_index("row")
            both = both.sort("series", maintain_order=True)
            values, fresh = both["value"], both["row"].to_numpy().astype(np.intp) - tail.height
            track = Track(both["series"].to_numpy(), both["tick"].to_numpy(), track.ticks_a_unit)
            rows = rows[fresh[fresh >= 0]]
        with np.errstate(all="ignore"):
            result, needed = compute(values, track)
        if self._remembers:
            self._remember(key, values, track, needed())
        if fresh is None and self._is_in_order:
            return result
        positions = np.full(self._frame.height, -1)
        positions[rows] = track.positions if fresh is None else np.flatnonzero(fresh >= 0)
        return result.gather(pl.Series(positions).replace(-1, None))

    def _remember(self, key: object, values: pl.Series, track: Track, needed: Ints) -> None:
        assert self.memory.machines is not None
        needed = needed[np.isin(track.series[needed], self.memory.machines["series"].to_numpy())]
        kept = {"series": track.series[needed], "tick": track.ticks[needed]}
        self.memory.tails[key] = pl.DataFrame(kept | {"value": values.gather(needed)})

    @cached_property
    def _is_in_order(self) -> bool:
        rows = self._ordered[0]
        return len(rows) == self._frame.height and bool((np.diff(rows) > 0).all())

    @cached_property
    def _ordered(self) -> tuple[Ints, Track]:
        """The rows that have a time, in order, and their track."""
        memory, hole = self.memory, self._ordering.hole
        moments, unit = self._ticks()
        table = pl.DataFrame({"tick": pl.Series(moments, nan_to_null=True)})
        table = table.with_columns(machine=self._machines(), series=pl.lit(-1, pl.Int64))
        earlier = table.clear() if memory.machines is None else memory.machines
        table = _stacked(earlier, table, "machine")
        machines = None if self._ordering.group is None else table["machine"]
        order = in_order(table["tick"], machines)
        order = order[table["tick"].is_not_null().to_numpy()[order]]
        moments, carried = table["tick"].to_numpy()[order], order < earlier.height

        arrivals = machine_starts(machines, order)
        if (carried & ~arrivals).any():
            raise BackInTime(
                f"{self._ordering.time!r} goes back in time from one batch of rows to the next. "
                "Sort the rows by it."
            )
        starts = arrivals.copy()
        starts[1:] |= hole is not None and np.diff(moments) / unit > hole
        numbers = memory.series_seen + np.arange(np.count_nonzero(starts))
        numbers[carried[starts]] = earlier["series"].to_numpy()[order[carried]]
        series = numbers[np.cumsum(starts) - 1]

        last = np.roll(arrivals, -1)
        memory.machines = table[order[last]].with_columns(series=series[last])
        memory.series_seen += len(numbers)
        memory.rows_seen += self._frame.height
        return order[~carried] - earlier.height, Track(series[~carried], moments[~carried], unit)

    def _ticks(self) -> tuple[Floats, float]:
        if self._ordering.time is None:
            return np.arange(self._frame.height, dtype=np.float64) + self.memory.rows_seen, 1.0
        times = self._column("time", self._ordering.time)
        if times.null_count() == times.len():
            return np.full(times.len(), np.nan), 1.0
        if not measures_time(times):
            raise LumpsplitError(
                f"The `time` line names {times.name!r}, which holds neither dates nor numbers. "
                "Name another column, or convert this one."
            )
        return ticks(times), ticks_a_unit(times)

    def _machines(self) -> pl.Series | pl.Expr:
        if self._ordering.group is None:
            return pl.lit(None)
        return as_machines(self._column("group", self._ordering.group), self._ordering.group)

    def _column(self, header: str, name: str) -> pl.Series:
        try:
            return self._frame[find_column(name, self._frame.columns)]
        except LumpsplitError as error:
            raise LumpsplitError(f"Rules about time need the `{header}` column. {error}") from None


def _stacked(earlier: pl.DataFrame, later: pl.DataFrame, name: str) -> pl.DataFrame:
    """In a day's file, the type of a column with no value is only a reader's guess."""
    if earlier[name].null_count() == earlier.height:
        earlier = earlier.with_columns(pl.lit(None, later[name].dtype).alias(name))
    elif later[name].null_count() == later.height:
        later = later.with_columns(pl.lit(None, earlier[name].dtype).alias(name))
    return pl.concat([earlier, later], how="vertical_relaxed")
