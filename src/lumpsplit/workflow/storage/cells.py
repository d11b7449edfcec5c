"""How a folder keeps the table's cells as they came, where its data has other values."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl
from pydantic import BaseModel, ConfigDict

from lumpsplit.data.io.parquet import open_parquet
from lumpsplit.data.partitions.spill import KeptRows
from lumpsplit.data.partitions.table import Cells, Partitioned
from lumpsplit.errors import LumpsplitError
from lumpsplit.workflow.out_of_core.open_table import File
from lumpsplit.workflow.source import Source
from lumpsplit.workflow.storage.atomic_write import CELLS, RULEBOOK, open_table, table_in_force
from lumpsplit.workflow.storage.table_reference import is_same, parquet_copy


class KeptCells(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    file: File
    is_untyped: bool


@contextmanager
def kept_cells(source: Source) -> Iterator[tuple[KeptCells | None, dict[str, IO[bytes]]]]:
    """The record and the file for the folder, unless the data or the user's own Parquet serves."""
    cells = source.with_cells.cells
    if cells is None or (source.origin is not None and not source.origin.is_copy):
        yield None, {}
        return
    with parquet_copy((part.read() for part in cells.parts), CELLS) as (file, copy):
        yield KeptCells(file=file, is_untyped=cells.is_untyped), {CELLS: copy}


def with_cells(source: Source, kept: KeptCells, folder: Path) -> Source:
    """They are decoded only when a table is written."""
    path = table_in_force(folder / CELLS)
    if not (path.is_file() and is_same(path, kept.file)):
        raise LumpsplitError(
            f"{folder / CELLS} is gone or has changed since the review was saved. Restore it, or "
            f"start a new review with the rules in {folder / RULEBOOK}."
        )
    if source.whole is None:
        return replace(source, cells=Cells([_in_memory(folder, source.rows)], kept.is_untyped))
    table: Partitioned = source.whole.table
    [stored] = open_parquet(path, [path])
    spans = zip(table.starts, table.sizes, strict=True)
    cells = Cells([replace(stored, start=at, rows=rows) for at, rows in spans], kept.is_untyped)
    return replace(source, whole=replace(source.whole, table=table.with_cells(cells)))


def _in_memory(folder: Path, rows: int) -> KeptRows:
    """So that the review outlives its folder, as its data does."""
    with open_table(folder / CELLS) as opened:
        content = opened.read()
    names = pl.read_parquet_schema(content)
    return KeptRows({name: partial(_column, content, at) for at, name in enumerate(names)}, rows)


def _column(content: bytes, position: int) -> pl.Series:
    return pl.scan_parquet(content).select(pl.nth(position)).collect().to_series()
