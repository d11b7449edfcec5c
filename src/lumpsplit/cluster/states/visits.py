"""A log's rows in time, and the unbroken visits to each state."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.data.time_index import Clock, in_order, measures_time, ticks, ticks_a_unit
from lumpsplit.features.arrays import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Order:
    """The rows that have a time, one machine after another. A *position* counts along them."""

    rows: Ints
    machines: Ints  # the first position of each
    starts: Mask  # whether a position is the first of its machine, or the first after a hole
    begins: Floats  # in ticks or, if no column measures time, in the machine's rows
    ends: Floats  # a row lasts until the next, and the last of a series for the usual step
    unit: pl.DataType | None  # the type of the column that measures time
    is_register: bool = False  # its rows share days and don't last, so shares are of rows

    @cached_property
    def elapsed(self) -> Floats:
        """The time before each position, and last in all, less holes. Shares are shares of this."""
        lengths = self.ends - self.begins
        counts_rows = self.is_register or not lengths.any()
        return np.append(0, np.cumsum(np.ones(len(lengths)) if counts_rows else lengths))

    @classmethod
    def of(
        cls, frame: pl.DataFrame, time: str | None, group: str | None, hole: float | None = None
    ) -> "Order":
        """Without a `time` the table's order is kept. The length of a `hole` is found if None."""
        clock = Clock.of(frame, time, group)
        machine = None if group is None else frame[group]
        rows = clock.rows if clock else in_order(pl.Series(np.arange(frame.height)), machine)
        times = frame[time] if time is not None and measures_time(frame[time]) else None
        if times is not None:
            begins = ticks(times)[rows]
            rows, begins = rows[~np.isnan(begins)], begins[~np.isnan(begins)]
        starts = np.arange(len(rows)) == 0
        if machine is not None:
            starts[1:] = np.diff(machine.gather(rows).rle_id().to_numpy()) > 0
        machines = np.flatnonzero(starts)
        if clock is None or times is None:
            begins = np.arange(len(rows), dtype=float) - machines[np.cumsum(starts) - 1]
            return cls(rows, machines, starts, begins, begins + 1, None)
        steps = np.diff(begins, prepend=begins[:1])
        longest = clock.hole if hole is None else hole
        starts |= steps > (np.inf if longest is None else longest * ticks_a_unit(times))
        usual = steps[(steps > 0) & ~starts]
        lasts = np.roll(starts, -1)
        ends = np.roll(begins, -1)
        ends[lasts] = begins[lasts] + (np.median(usual) if len(usual) else 0)
        return cls(rows, machines, starts, begins, ends, times.dtype, clock.is_register)


class Visits:
    """Runs of one state. A hole or another machine ends a visit, and is no transition."""

    def __init__(self, order: Order, states: Ints, names: Sequence[str]) -> None:
        self.order, self.names = order, pl.Series("state", names, pl.String)
        in_time = states[order.rows]
        self.firsts = np.flatnonzero(order.starts | (in_time != np.roll(in_time, 1)))
        self.states = in_time[self.firsts]
        self.lengths = np.diff(self.firsts, append=len(in_time))

    @property
    def spans(self) -> Floats:
        """How much of `order.elapsed` each visit takes."""
        return np.diff(self.order.elapsed[np.append(self.firsts, len(self.order.rows))])

    def summary(self) -> pl.DataFrame:
        """Each state's `visits`, the median one in rows and in time, and its whole `duration`."""
        order, unit = self.order, self.order.unit
        lasted = order.ends[self.firsts + self.lengths - 1] - order.begins[self.firsts]
        visits = pl.DataFrame({"code": self.states, "rows": self.lengths, "lasted": lasted})
        measures = {"visits": pl.len(), "typical_rows": pl.col("rows").median()}
        if unit is not None:
            shown = pl.Duration("us") if unit.is_temporal() else pl.Float64
            measures["typical_duration"] = pl.col("lasted").median().cast(shown)
            measures["duration"] = pl.col("lasted").sum().cast(shown)
        table = visits.group_by("code").agg(**measures).sort("code")
        return table.insert_column(0, self.names.gather(table["code"])).drop("code")

    def transitions(self) -> pl.DataFrame:
        """The `count` of changes `from` one state `to` another, the commonest first."""
        moves = pl.DataFrame({"from": self.states[:-1], "to": self.states[1:]})
        counts = (
            moves.filter(~self.order.starts[self.firsts[1:]])
            .group_by("from", "to")
            .len("count")
            .sort("count", "from", "to", descending=[True, False, False])
        )
        return counts.with_columns(
            self.names.gather(counts[end]).alias(end) for end in ("from", "to")
        )
