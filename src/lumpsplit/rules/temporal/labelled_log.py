"""A table's labels beside its times and machines, a batch at a time and in order of time."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.data.kinds import TIME_REASON, choose_columns
from lumpsplit.data.labels import as_labels
from lumpsplit.data.names import find_column, match_column
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.data.time_index import in_order, measures_time, ticks_a_unit
from lumpsplit.data.uses import Use
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.engine import streaming
from lumpsplit.rules.engine.outcomes import TargetOutcome
from lumpsplit.rules.parsed import ParsedRules
from lumpsplit.rules.temporal.holes import Holes
from lumpsplit.rules.temporal.past import Ordering
from lumpsplit.rules.temporal.reordering import ROW, follows_time, in_time_order

_ROWS_TO_FIND_A_CLOCK = 10_000
_STEPS_SAMPLED = 200_000


@dataclass(frozen=True)
class LabelledLog:
    """`batches` have `time`, `label` and perhaps `group` and `by`, and are read only once.

    Within a batch, machines are interleaved. Times are dates, durations or numbers, and are
    row numbers if the log is not `timed`.
    """

    batches: Iterator[pl.DataFrame]
    timed: bool
    holes: Holes


@dataclass(frozen=True)
class Keys:
    """A column of machines or labels, as numbers from zero."""

    codes: np.ndarray  # (rows,)
    firsts: np.ndarray  # the first row of each code
    names: pl.Series  # and its text

    @classmethod
    def of(cls, batch: pl.DataFrame, role: str) -> Keys:
        """By hash, which is several times as quick as casting text to an Enum."""
        from lumpsplit.rules.temporal.scans import number_hashes

        codes, firsts = np.zeros(batch.height, np.uint8), np.arange(min(batch.height, 1))
        if role not in batch or batch.is_empty():
            return cls(codes, firsts, pl.Series([None] * len(firsts), dtype=pl.String))
        hashes = batch[role].hash().to_numpy()
        for size in (2**9, 2**17, 4 << batch.height.bit_length()):
            codes = np.empty(batch.height, np.uint8 if size == 2**9 else np.int32)
            if len(firsts := number_hashes(hashes, codes, size)):
                break
        names = as_labels(batch[role].gather(firsts))
        if names.is_duplicated().any():  # as NaN and null are
            return cls.of(as_labels(batch[role]).to_frame(role), role)
        return cls(codes, firsts, names)

    def as_enum(self) -> pl.Series:
        return self.names.cast(pl.Enum(self.names.drop_nulls()))[self.codes]


def labelled_log(
    book: ParsedRules, data: Any, given: Ordering, by: str | None, scheduler: Any
) -> LabelledLog:
    """What is `given` goes before the rulebook's own `time`, `group` and `hole` lines."""
    time, group = given.time or book.time, given.group or book.group
    also = (*Ordering(time, group).uses, (by, Use.TEXT))
    others = Use.UNREAD if time else Use.ANY  # any of them may be the clock
    table = streaming.table_for([book], data, scheduler, also=also, others=others).settled()
    names, target = table.schema.names(), by and match_column(by, book.targets)
    wanted = {"time": time or _only_clock(table), "group": group, "by": None if target else by}
    columns = {role: find_column(name, names) for role, name in wanted.items() if name}
    hole = book.hole if given.hole is None else given.hole
    if hole is not None and not hole > 0:
        raise LumpsplitError(f"A hole must be longer than 0, not {hole}. Give it in seconds.")

    batches = _batches(book, table, columns, target)
    if "time" not in columns:
        return LabelledLog(map(_sorted, batches), False, Holes())
    roles = Ordering("time", "group" if group else None)
    order = {role: columns[role] for role in roles.columns}
    ends, steps = _skim(table, order)
    if not follows_time(ends, roles.columns, roles):
        table = Partitioned.of_frames(map(with_texts, batches))
        table = in_time_order(table, table.schema.names(), roles)
        batches = (frame.drop(ROW) for frame in table.batches())
        steps = _skim(table, {role: role for role in roles.columns})[1]
    unit = ticks_a_unit(pl.Series(dtype=ends.schema["time"]))
    holes = Holes.among(steps, unit) if hole is None else Holes(hole * unit)
    return LabelledLog(map(_sorted, batches), True, holes)


def with_texts(frame: pl.DataFrame) -> pl.DataFrame:
    """With a `group` in any case. Codes differ from batch to batch, so they must become text."""
    keys = (as_labels(frame[key]).alias(key) for key in ("group", "by", "label") if key in frame)
    return frame.with_columns(group=pl.lit(None, pl.String)).with_columns(keys)


def _skim(table: Partitioned, order: dict[str, str]) -> tuple[Partitioned, pl.DataFrame]:
    """Each machine's first and last row in each partition, and a sample of the steps in time."""
    from lumpsplit.rules.temporal.scans import skim

    ends, steps, stride = [], [], 1 + table.rows // _STEPS_SAMPLED
    for frame in table.batches([*{*order.values()}]):
        batch = _sorted(_renamed(frame, order))
        times, machines = batch["time"].to_physical().to_numpy(), Keys.of(batch, "group")
        lasts, after, before = skim(times, machines.codes, len(machines.names), stride)
        ends.append(with_texts(batch[np.append(machines.firsts, lasts)]))
        names = machines.names[machines.codes[after]]
        steps.append(pl.DataFrame({"group": names, "step": times[after] - times[before]}))
    return Partitioned.of_frames(ends), pl.concat(steps)


def _only_clock(table: Partitioned) -> str | None:
    left_out = choose_columns(next(table.batches()).head(_ROWS_TO_FIND_A_CLOCK)).left_out
    clocks = [name for name, reason in left_out.items() if reason == TIME_REASON]
    if len(clocks) > 1:
        raise LumpsplitError(
            f"{' and '.join(map(repr, clocks[:2]))} both hold times. Name the one that orders the "
            "rows on the rulebook's `time` line, or as `time` (--time)."
        )
    return clocks[0] if clocks else None


def _batches(
    book: ParsedRules, table: Partitioned, columns: dict[str, str], target: str | None
) -> Iterator[pl.DataFrame]:
    labels = streaming.results(book, table, partial(_labels, target))
    frames = table.batches([*{*columns.values()}])
    for found, frame, start in zip(labels, frames, table.starts, strict=True):
        found = found.hstack(_renamed(frame, columns).get_columns())
        yield (
            found if "time" in columns else found.with_columns(time=pl.int_range(pl.len()) + start)
        )


def _labels(
    by: str | None, book: ParsedRules, decisions: dict[str, TargetOutcome]
) -> list[pl.Series]:
    targets = {"label": book.target, "by": by}
    return [decisions[name].coded().alias(role) for role, name in targets.items() if name]


def _renamed(frame: pl.DataFrame, columns: dict[str, str]) -> pl.DataFrame:
    found = pl.DataFrame({role: frame[name] for role, name in columns.items()})
    return found.with_columns(time=_as_times(frame[columns["time"]])) if "time" in found else found


def _as_times(times: pl.Series) -> pl.Series:
    if times.null_count() == times.len() and not times.dtype.is_temporal():
        return times.cast(pl.Float64)
    if not measures_time(times):
        raise LumpsplitError(f"{times.name!r} holds neither dates nor numbers. Name another time.")
    if times.dtype in (pl.Date, pl.Datetime):
        return times.cast(pl.Datetime("us", getattr(times.dtype, "time_zone", None)))
    if times.dtype.is_temporal():
        return times.cast(pl.Duration("us"))
    if times.dtype.is_integer():
        return times.cast(pl.Int64)
    return times.cast(pl.Float64).replace([np.inf, -np.inf, np.nan], None)


def _sorted(batch: pl.DataFrame) -> pl.DataFrame:
    """Without the rows that have no time."""
    batch = batch.drop_nulls("time") if batch["time"].has_nulls() else batch
    return batch if batch["time"].is_sorted() else batch[in_order(batch["time"], None)]
