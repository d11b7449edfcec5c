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
from lumpsplit.rules.temporal.holes import Holes, sampled_steps
from lumpsplit.rules.temporal.past import Ordering
from lumpsplit.rules.temporal.reordering import ROW, follows_time, in_time_order

_ROWS_TO_FIND_A_CLOCK = 10_000
_FEW_MACHINES = 2**16


@dataclass(frozen=True)
class LabelledLog:
    """`batches` have `time`, `label` and perhaps `group` and `by`, and are read only once.

    Within a batch, one machine follows another. Times are dates, durations or numbers, and are
    row numbers if the log is not `timed`.
    """

    batches: Iterator[pl.DataFrame]
    timed: bool
    holes: Holes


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
    """Codes differ from batch to batch, and so must be text before batches are joined."""
    return frame.with_columns(pl.col(pl.Enum).cast(pl.String))


def changes(values: pl.Series) -> np.ndarray:
    """Which values differ from the one before."""
    values = values.to_physical()
    return values.ne_missing(values.shift()).to_numpy(writable=True)


def arrivals(batch: pl.DataFrame) -> np.ndarray:
    """Which rows are the first of their machine."""
    found = changes(batch["group"]) if "group" in batch else np.zeros(batch.height, bool)
    found[:1] = True
    return found


def _skim(table: Partitioned, order: dict[str, str]) -> tuple[Partitioned, pl.DataFrame]:
    """Each machine's first and last row in each partition, and a sample of the steps in time."""
    ends, steps = [], []
    for frame in table.batches([*{*order.values()}]):
        batch = _sorted(_renamed(frame, order))
        firsts = np.flatnonzero(arrivals(batch))
        ends.append(with_texts(batch[np.append(firsts, firsts - 1)]))
        steps.append(with_texts(sampled_steps(batch, firsts, table.rows)))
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
    return pl.DataFrame(
        {
            role: (_as_times if role == "time" else _as_keys)(frame[name])
            for role, name in columns.items()
        }
    )


def _as_keys(column: pl.Series) -> pl.Series:
    """Whole numbers or codes, which are quick to sort and compare."""
    if column.dtype.is_integer() or column.dtype == pl.Enum:
        return column
    distinct = column.drop_nulls().unique()
    labels = as_labels(distinct)
    texts = column if labels.equals(distinct, check_dtypes=True) else as_labels(column)
    return texts.cast(pl.Enum(labels.drop_nulls().unique()))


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
    if not batch["time"].is_sorted():
        batch = batch[in_order(batch["time"], None)]
    if "group" not in batch:
        return batch
    codes = _as_keys(batch["group"]).to_physical()
    if codes.is_sorted():
        return batch
    if codes.has_nulls() or np.ptp(codes.to_numpy().astype(float)) >= _FEW_MACHINES:
        return batch.sort("group", maintain_order=True)
    return batch[np.argsort(codes.to_numpy().astype(np.uint16), kind="stable")]  # a radix sort
