"""The layout of labelled output: the input's columns, then the targets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count
from os import PathLike

import polars as pl

from lumpsplit.data.io.writing import write_batches
from lumpsplit.data.partitions.spill import SpillStore
from lumpsplit.data.partitions.table import Partitioned


def with_targets(frame: pl.DataFrame, targets: Sequence[pl.Series]) -> pl.DataFrame:
    """The frame with the targets after its own columns, none of which is lost."""
    renamed = kept_names(frame.columns, [target.name for target in targets])
    return frame.rename(renamed).hstack(list(targets))


def kept_names(columns: Sequence[str], targets: Sequence[str]) -> dict[str, str]:
    """New names for the columns that are called like a target, in any letter case."""
    clashing = {target.casefold() for target in targets}
    taken = clashing | {column.casefold() for column in columns}
    renamed = {}
    for column in columns:
        if column.casefold() in clashing:
            options = chain([f"{column}_before"], (f"{column}_before_{n}" for n in count(2)))
            renamed[column] = next(name for name in options if name.casefold() not in taken)
            taken.add(renamed[column].casefold())
    return renamed


def with_column(table: Partitioned, column: pl.Series) -> Partitioned:
    """`with_targets` for the values and the cells of a table, and a column with all its rows."""

    def extended(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for frame, start in zip(frames, table.starts, strict=True):
            yield with_targets(frame, [column.slice(start, frame.height)])

    wider = Partitioned.of_frames(extended(table.batches()), table.scheduler)
    if table.cells is None:
        return wider
    parts = map(SpillStore().keep_rows, extended(part.read() for part in table.cells.parts))
    return wider.with_cells(replace(table.cells, parts=[*parts]))


def write_with(table: Partitioned, column: pl.Series, path: str | PathLike[str]) -> None:
    """Write the table's cells as they came, and then the column."""
    beside = ([each] for each in map(column.slice, table.starts, table.sizes))
    batches = map(with_targets, table.as_it_came(path), beside)
    write_batches(batches, path, csv_cells=table.has_csv_cells)


def write_rows(
    table: Partitioned, chosen: Iterable[pl.DataFrame], path: str | PathLike[str]
) -> int:
    """Write the cells of some rows, and then the columns that are `chosen`; how many rows that is.

    There is one frame for each partition, with the table's row numbers in its column `row`.
    """
    written = 0

    def batches() -> Iterator[pl.DataFrame]:
        nonlocal written
        for cells, rows, start in zip(table.as_it_came(path), chosen, table.starts, strict=True):
            written += rows.height
            yield with_targets(cells[rows["row"] - start], rows.get_columns())

    write_batches(batches(), path, csv_cells=table.has_csv_cells)
    return written
