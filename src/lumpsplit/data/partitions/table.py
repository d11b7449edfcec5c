"""A table in partitions, of which only a few are in memory at once, here or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import accumulate, repeat
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
import polars as pl

from lumpsplit.data.frames import as_frame, stored_frame
from lumpsplit.data.io.options import ReadOptions, options_of
from lumpsplit.data.io.parquet import ParquetRows
from lumpsplit.data.io.paths import format_of, naming
from lumpsplit.data.io.reading import open_table
from lumpsplit.data.names import neighbours
from lumpsplit.data.notes import Notes
from lumpsplit.data.parsing.cells import Interpreter
from lumpsplit.data.parsing.lossless import typed_without_loss
from lumpsplit.data.parsing.mixed import text_of
from lumpsplit.data.partitions import cluster
from lumpsplit.data.partitions.chunked import columns_of, rows_of
from lumpsplit.data.partitions.spill import KeptRows, SpillStore, frame_of
from lumpsplit.data.stored_types import is_plain, is_too_long_for_floats, without_extension
from lumpsplit.data.uses import EVERY_COLUMN, Use, Uses

T = TypeVar("T")

_MOST_ROWS = 1 << 19
_BYTES = 64 << 20
_UNPACKED = 3  # a guess at how much larger text is in memory than in a Parquet file


class Partition(Protocol):
    @property
    def rows(self) -> int: ...

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame: ...


@dataclass(frozen=True)
class _InMemory:
    frame: pl.DataFrame

    @property
    def rows(self) -> int:
        return self.frame.height

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        if columns is None:
            return self.frame
        return frame_of(map(self.frame.get_column, columns), self.rows)


@dataclass(frozen=True)
class _Overlaid:
    """A part in which some columns have been read anew."""

    part: Partition
    over: KeptRows
    names: Sequence[str]

    @property
    def rows(self) -> int:
        return self.part.rows

    def read(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        names = self.names if columns is None else columns
        old = self.part.read([name for name in names if name not in self.over.columns])
        new = self.over.read([name for name in names if name in self.over.columns])
        return frame_of((new[name] if name in new else old[name] for name in names), self.rows)


@dataclass(frozen=True)
class Cells:
    """A table's cells as they came, which is how they are written out again."""

    parts: Sequence[Partition]
    is_untyped: bool = False  # whether they are text only because their format has no types

    def kept(self) -> Cells:
        """With no further need of the files that they came from."""
        store = SpillStore()
        parts = [store.keep_rows(p.read()) if isinstance(p, ParquetRows) else p for p in self.parts]
        return Cells(parts, self.is_untyped)

    def batches(self, path: str | PathLike[str] | None = None) -> Iterator[pl.DataFrame]:
        """Each part in turn, fit for a file of this name, or else for a frame.

        Untyped columns get a type there if that loses nothing.
        """
        frames = (part.read() for part in self.parts)
        kind = "Parquet" if path is None else format_of(Path(path))
        if self.is_untyped and kind != "CSV":
            types = {"decimals": kind == "Parquet", "times": kind != "JSON Lines"}
            typed = [typed_without_loss(each, **types) for each in columns_of(frames, SpillStore())]
            frames = (part.read() for part in rows_of(typed))
        for frame in frames:
            columns_kept = frame if kind in ("Excel", "JSON Lines") else map(text_of, frame)
            yield frame_of(columns_kept, frame.height)


class Partitioned:
    """Every pass gives the same partitions, of the same types; there is at least one.

    Columns are named exactly, and None stands for all of them. They hold the values that rules
    and methods read. If those are not the cells as they came, `cells` are, in the same partitions.
    """

    def __init__(
        self,
        schema: pl.Schema,
        parts: Sequence[Partition],
        scheduler: Any = None,
        cells: Cells | None = None,
    ) -> None:
        self.schema = schema
        self.scheduler = scheduler
        self.cells = cells
        self.read_options: Callable[[], ReadOptions] = ReadOptions
        self._parts = parts

    @staticmethod
    def of_parts(parts: Sequence[Partition], scheduler: Any = None) -> Partitioned:
        """Parts whose columns have the types in which they were stored."""
        first = parts[0]
        blank = (
            pl.DataFrame(schema=first.schema) if isinstance(first, ParquetRows) else first.read()
        )
        cells = None if all(map(is_plain, blank.dtypes)) else Cells(parts)
        return Partitioned(as_frame(blank.clear()).schema, parts, scheduler, cells)

    @staticmethod
    def of_frame(frame: pl.DataFrame, cells: Cells | None) -> Partitioned:
        """A frame of values, cut up as its cells are."""
        sizes = [frame.height] if cells is None else [part.rows for part in cells.parts]
        slices = map(frame.slice, [0, *accumulate(sizes)], sizes)
        return Partitioned(frame.schema, [*map(_InMemory, slices)], None, cells)

    @staticmethod
    def of_frames(frames: Iterable[pl.DataFrame], scheduler: Any = None) -> Partitioned:
        """One or more frames of one schema, which are put in a scratch file unless they are few."""
        parts = [*map(SpillStore().keep_rows, frames)]
        return Partitioned(_read(parts[0], None).schema, parts, scheduler)

    def __len__(self) -> int:
        return len(self._parts)

    @cached_property
    def sizes(self) -> list[int]:
        """The number of rows in each partition."""
        return [part.rows for part in self._parts]

    @property
    def rows(self) -> int:
        return sum(self.sizes)

    @property
    def starts(self) -> list[int]:
        """The number of each partition's first row."""
        return [0, *accumulate(self.sizes[:-1])]

    def only(self, partitions: Sequence[int]) -> Partitioned:
        """The table of just these partitions."""
        return Partitioned(self.schema, [self._parts[at] for at in partitions], self.scheduler)

    def settled(self) -> Partitioned:
        """The table with its rows in one order for good, which a Dask frame does not promise."""
        return self

    def with_cells(self, cells: Cells | None) -> Partitioned:
        return Partitioned(self.schema, self._parts, self.scheduler, cells)

    @property
    def has_csv_cells(self) -> bool:
        return self.cells is not None and self.cells.is_untyped

    def as_it_came(self, path: str | PathLike[str] | None = None) -> Iterator[pl.DataFrame]:
        """Each partition's cells, for output to a file of this name or to a frame."""
        return self.batches() if self.cells is None else self.cells.batches(path)

    def read_for(self, uses: Uses, options: ReadOptions, *, all_text: bool = False) -> Partitioned:
        """With the columns read anew whose stored type does not suit their use.

        Text that is used as numbers or dates is read as if from CSV, and long ids stay whole.
        With `all_text`, so is any other text that has a use.
        """
        names = [n for n, dtype in self.schema.items() if _is_unread(dtype, uses.of(n), all_text)]
        ids = [name for name in self.schema if uses.of(name) is Use.TEXT and self._rounds(name)]
        if not names and not ids:
            return self
        table = self.settled()
        cells = table.cells or Cells(table._parts)
        # A time of day may have its date beside it.
        beside = (each for name in names for each in neighbours(name, self.schema.names()))
        wanted = {*names, *(each for each in beside if self.schema[each] in (pl.Date, pl.String))}
        read = [name for name in self.schema if name in wanted]
        frames = (
            frame.hstack([without_extension(part.read([n])[n]).cast(pl.String) for n in ids])
            for frame, part in zip(table.batches(read), cells.parts, strict=True)
        )
        interpreter = Interpreter(columns_of(frames, SpillStore()), None, uses, options, Notes())
        values = [*map(interpreter.read, [*names, *ids])]
        schema = pl.Schema({**self.schema, **{column.name: column.dtype for column in values}})
        if schema == self.schema:
            return table
        parts = map(_Overlaid, table._parts, rows_of(values), repeat(schema.names()))
        return Partitioned(schema, [*parts], self.scheduler, cells)

    def _rounds(self, name: str) -> bool:
        """Whether a column's values have lost digits that its cells have."""
        if self.cells is None or self.cells.is_untyped or self.schema[name] != pl.Float64:
            return False
        return any(is_too_long_for_floats(part.read([name])[name]) for part in self.cells.parts)

    def take(self, rows: Iterable[int], columns: Sequence[str] | None = None) -> pl.DataFrame:
        """The rows of these numbers, once each and in order. Other partitions are not read."""
        numbers, starts = np.unique(np.fromiter(rows, np.int64)), self.starts
        homes = np.searchsorted(starts, numbers, side="right") - 1
        wanted = np.unique(homes).tolist() or [0]
        inner = [numbers[homes == at] - starts[at] for at in wanted]
        return pl.concat(self.only(wanted).map(_gathered, columns, inner))

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        """Each partition in turn, in this process."""
        return (_read(part, columns) for part in self._parts)

    def collect(self, columns: Sequence[str] | None = None) -> pl.DataFrame:
        return pl.concat(self.batches(columns))

    def map(
        self, function: Callable[..., T], columns: Sequence[str] | None = None, *each: Iterable[Any]
    ) -> Iterator[T]:
        """`function(partition, *items)` for each partition in order, on the cluster if any.

        `each` are iterables with an item for each partition. A cluster must be able to pickle
        the function, and may run it twice on a partition, so it must change nothing.
        """
        if self.scheduler is None:
            return map(function, self.batches(columns), *each)
        # Workers read Parquet themselves, and are sent anything else.
        sources = (
            partial(_read, part, columns)
            if isinstance(part, ParquetRows)
            else partial(as_frame, part.read(columns))
            for part in self._parts
        )
        calls = zip(repeat(function), sources, *each)
        return cluster.results_in_order(self.scheduler, _run, calls)


class _DaskPartitions(Partitioned):
    """A Dask frame whose partitions stay on its cluster."""

    def __init__(self, frame: Any, scheduler: Any) -> None:
        super().__init__(cluster.schema_of(frame), [], scheduler)
        self._frame = frame

    def __len__(self) -> int:
        return int(self._frame.npartitions)

    @cached_property
    def sizes(self) -> list[int]:
        return list(self.map(len, self.schema.names()[:1]))

    def only(self, partitions: Sequence[int]) -> Partitioned:
        return _DaskPartitions(self._frame.partitions[list(partitions)], self.scheduler)

    def settled(self) -> Partitioned:
        return Partitioned.of_frames(self.batches(), self.scheduler)

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pl.DataFrame]:
        return self.map(as_frame, columns)

    def map(
        self, function: Callable[..., T], columns: Sequence[str] | None = None, *each: Iterable[Any]
    ) -> Iterator[T]:
        return cluster.map_frame(self.scheduler, self._frame, function, columns, each)


def partitioned(
    data: Any,
    scheduler: Any = None,
    *,
    needed: Callable[[list[str]], list[str]] = list,
    rows: int | None = None,
    uses: Uses = EVERY_COLUMN,
    keeps_cells: bool = False,
) -> Partitioned:
    """Whatever `as_frame` takes, or a Dask frame, with the same values and types.

    `scheduler` is a `dask.distributed` address or client; a Dask frame uses the current client.
    A lazy frame is run once, onto a scratch file, and only for the columns that `needed` picks.
    `rows` bounds the partitions of Parquet and of Polars frames. By default they are some tens of
    megabytes, and a frame that is in memory and stays here is a single one. Text is read to suit
    its `uses`. Only a table that `keeps_cells` is fit for output.
    """
    store = SpillStore()
    parts: Sequence[Partition]
    if isinstance(data, Partitioned):
        return data.read_for(uses, ReadOptions())
    if isinstance(data, str | PathLike):
        opened = open_table(data, store, uses, keeps_cells=keeps_cells)
        parts = [part for whole in opened.values for part in _split(whole, rows)]
        table = Partitioned.of_parts(parts, scheduler)
        if opened.cells is not None:
            table = table.with_cells(Cells(opened.cells, opened.is_untyped))
        elif opened.is_stored:
            with naming(data):
                table = table.read_for(uses, options_of(data), all_text=opened.has_csv_cells)
        table.read_options = opened.options
        return table
    if isinstance(data, pl.LazyFrame):
        lazy = data.select(pl.nth(_column_indices(needed, data.collect_schema().names())))
        schema = lazy.collect_schema()
        batches = lazy.collect_batches(chunk_size=rows or _rows_at_once(len(schema)))
        parts = [*map(store.keep_rows, batches)] or [store.keep_rows(pl.DataFrame(schema=schema))]
    elif cluster.is_dask_frame(data):
        data = data[list(data.columns[_column_indices(needed, [*map(str, data.columns)])])]
        if (scheduler := scheduler or cluster.current_client()) is None:
            parts = cluster.map_frame_here(data, store.keep_rows)
        elif all(map(is_plain, cluster.schema_of(data).values())):
            return _DaskPartitions(data, scheduler).read_for(uses, ReadOptions())
        else:  # its cells and its values differ, and must come in one order
            frames = cluster.map_frame(scheduler, data, stored_frame, None, ())
            parts = [*map(store.keep_rows, frames)]
    else:
        frame = stored_frame(data)
        step = rows or (frame.height if scheduler is None else _rows_at_once(frame.width))
        parts = [*map(_InMemory, frame.iter_slices(step) if frame.height > step else [frame])]
    return Partitioned.of_parts(parts, scheduler).read_for(uses, ReadOptions())


def _is_unread(dtype: pl.DataType, use: Use, all_text: bool) -> bool:
    """Whether a column of this stored type may have to be read anew for this use."""
    if dtype.is_numeric():  # perhaps a spreadsheet's day numbers
        return use in (Use.TIME, Use.CLOCK)
    if dtype in (pl.Time, pl.Duration) or (dtype == pl.String and all_text):
        return Use.ANY <= use < Use.TEXT
    return dtype == pl.String and Use.VALUE <= use < Use.TEXT


def _read(part: Partition, columns: Sequence[str] | None) -> pl.DataFrame:
    return as_frame(part.read(columns))


def _gathered(frame: pl.DataFrame, rows: np.ndarray) -> pl.DataFrame:
    return frame[rows] if frame.width else frame_of([], len(rows))


def _run(function: Callable[..., T], source: Callable[[], pl.DataFrame], *items: Any) -> T:
    return function(source(), *items)


def _split(part: Partition, rows: int | None) -> Iterable[Partition]:
    if not isinstance(part, ParquetRows):
        return [part]
    stored = part.size / max(part.rows, 1)
    return part.split(rows or _rows_at_once(len(part.schema), _UNPACKED * stored))


def _rows_at_once(columns: int, bytes_per_row: float = 1) -> int:
    """A power of two, as the row groups of a Parquet file often are."""
    fitting = int(_BYTES / max(8 * columns, bytes_per_row))
    return min(1 << fitting.bit_length() >> 1, _MOST_ROWS) or 1


def _column_indices(needed: Callable[[list[str]], list[str]], names: list[str]) -> list[int]:
    """One column stays even if none is needed, or the rows would be lost."""
    chosen = set(needed(names))
    return [at for at, name in enumerate(names) if name in chosen] or [0][: len(names)]
