"""Put partitions in order of time when they are not, and bring results back to the table's."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np
import polars as pl

from lumpsplit.data.names import find_column, match_column
from lumpsplit.data.partitions.spill import Kept, SpillStore
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.data.time_index import measures_time, ticks
from lumpsplit.progress import stage
from lumpsplit.rules.temporal.past import Ordering, as_machines

ROW = "\0row"  # the column of a reordered table that holds each row's number

_SAMPLES_A_PARTITION = 100


def follows_time(table: Partitioned, columns: Sequence[str], ordering: Ordering) -> bool:
    """Whether no machine goes back in time from one partition to a later one."""
    if ordering.time is None or len(table) == 1:
        return True
    if any(match_column(name, columns) is None for name in ordering.columns):
        return True  # the rules will say what is absent
    so_far = None
    for spans in table.map(partial(_spans, ordering), _among(ordering, columns)):
        if so_far is not None:
            both = spans.join(so_far, on="machine", nulls_equal=True, suffix=" before")
            if (both["first"] < both["last before"]).any():
                return False
            spans = pl.concat([so_far, spans]).unique("machine", keep="last")
        so_far = spans
    return True


def in_time_order(table: Partitioned, columns: Sequence[str], ordering: Ordering) -> Partitioned:
    """The columns and `ROW`, assigned to partitions that each cover a span of time.

    Within a partition, rows keep the table's order.
    """
    stage("Putting the rows in order of time")
    step = 1 + table.rows // (_SAMPLES_A_PARTITION * len(table))
    samples = table.map(partial(_keys, ordering, step), _among(ordering, columns), table.starts)
    sample = np.sort(np.concatenate(list(samples)))
    edges = sample[np.arange(1, len(table)) * len(sample) // len(table)]
    buckets = _Buckets(len(table))
    for frame, start in zip(table.batches(columns), table.starts, strict=True):
        positions = np.searchsorted(edges, _keys(ordering, 1, frame, start), side="right")
        buckets.assign_parts(frame.hstack([pl.Series(ROW, row_numbers(frame, start))]), positions)
    return Partitioned.of_frames(buckets, table.scheduler)


def in_table_order(results: Iterable[pl.DataFrame], table: Partitioned) -> Iterator[pl.DataFrame]:
    """Results that have a column `ROW`, as one frame without it for each partition of `table`."""
    buckets, starts = _Buckets(len(table)), table.starts
    for frame in results:
        buckets.assign_parts(
            frame, np.searchsorted(starts, frame[ROW].to_numpy(), side="right") - 1
        )
    return (frame.sort(ROW).drop(ROW) for frame in buckets)


def row_numbers(frame: pl.DataFrame, start: int) -> np.ndarray:
    """Each row's number in the table, for a partition that starts at `start` unless reordered."""
    return frame[ROW].to_numpy() if ROW in frame else np.arange(start, start + frame.height)


class _Buckets:
    """Rows assigned to buckets, which wait in a scratch file."""

    def __init__(self, count: int) -> None:
        self._store = SpillStore()
        self._buckets: list[list[Kept]] = [[] for _ in range(count)]

    def assign_parts(self, frame: pl.DataFrame, positions: np.ndarray) -> None:
        # Fields go by position, since Polars takes some names for patterns.
        self._names = frame.columns
        records = pl.DataFrame({str(at): column for at, column in enumerate(frame)}).to_struct()
        self._blank = records.clear()
        order = np.argsort(positions.astype(np.min_scalar_type(len(self._buckets))), kind="stable")
        counts = np.bincount(positions)
        for position, rows in enumerate(np.split(order, np.cumsum(counts)[:-1])):
            if len(rows):
                self._buckets[position].append(self._store.keep(records.gather(rows)))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        for bucket in self._buckets:
            records = pl.concat([self._blank, *(kept() for kept in bucket)], rechunk=True)
            yield pl.DataFrame(dict(zip(self._names, records.struct.unnest(), strict=True)))


def _spans(ordering: Ordering, frame: pl.DataFrame) -> pl.DataFrame:
    """Each machine's first and last time."""
    moments = pl.DataFrame({"tick": _ticks(ordering, frame)}, nan_to_null=True)
    group = ordering.group
    machines = pl.lit(0) if group is None else as_machines(_named(group, frame), group)
    moments = moments.with_columns(machine=machines).drop_nulls("tick")
    return moments.group_by("machine").agg(first=pl.min("tick"), last=pl.max("tick"))


def _keys(ordering: Ordering, step: int, frame: pl.DataFrame, start: int) -> np.ndarray:
    """Complex numbers sort by their real part, the time, and then by the other, the row."""
    moments = _ticks(ordering, frame.gather_every(step))
    return np.nan_to_num(moments, nan=-np.inf) + 1j * row_numbers(frame, start)[::step]


def _ticks(ordering: Ordering, frame: pl.DataFrame) -> np.ndarray:
    times = _named(str(ordering.time), frame)
    return ticks(times) if measures_time(times) else np.full(frame.height, np.nan)


def _named(name: str, frame: pl.DataFrame) -> pl.Series:
    return frame[find_column(name, frame.columns)].alias("values")


def _among(ordering: Ordering, columns: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(find_column(name, columns) for name in ordering.columns))
