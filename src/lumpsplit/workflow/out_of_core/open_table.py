"""Open a review's table: in memory if it is small, and otherwise in partitions."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

import polars as pl
from pydantic import BaseModel, ConfigDict

from lumpsplit.data.frames import stored_frame
from lumpsplit.data.io.parquet import ParquetRows, open_parquet
from lumpsplit.data.io.paths import expanded, find_files, format_of, naming, parsing
from lumpsplit.data.partitions.cluster import is_dask_frame
from lumpsplit.data.partitions.table import Partitioned, partitioned
from lumpsplit.data.uses import Uses
from lumpsplit.errors import LumpsplitError

MOST_CELLS = 32_000_000  # rows times columns, of a table that is held in memory
FEWEST_ROWS = 100_000  # with no more, a sample would be most of the table
_CELLS_AT_ONCE, _ROWS_AT_ONCE = 20_000_000, 1 << 19
_BYTES_AT_ONCE = 64 << 20  # as they are stored


class File(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    path: str
    size: int
    modified: int
    sha256: str | None = None  # taken when a folder first refers to it

    @classmethod
    def of(cls, path: Path) -> File:
        status = path.stat()
        return cls(path=str(path), size=status.st_size, modified=status.st_mtime_ns)

    def is_untouched(self) -> bool:
        path = Path(self.path)
        return path.is_file() and File.of(path) == self.model_copy(update={"sha256": None})

    def digest(self) -> str:
        with naming(self.path), Path(self.path).open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()


class Origin(BaseModel):
    """Parquet files that are read where they are. Files that join them later take no part."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    path: str  # the file, folder or glob that was named
    files: tuple[File, ...]
    is_copy: bool = False  # whether a review folder holds them

    def open(self, scheduler: Any = None) -> Partitioned:
        wholes = open_parquet(Path(self.path), [Path(file.path) for file in self.files])
        stored = sum(whole.size for whole in wholes) / sum(whole.rows for whole in wholes)
        rows = rows_at_once(len(wholes[0].schema), stored)
        parts = [part for whole in wholes for part in whole.split(_whole_groups(whole, rows))]
        return Partitioned.of_parts(parts, scheduler)

    def check(self) -> None:
        for file in self.files:
            if not file.is_untouched():
                raise LumpsplitError(
                    f"{file.path} has changed since this review read it. Start a new review, "
                    "and to keep the decisions, give it this one's rulebook."
                )


def opened(data: Any, scheduler: Any, uses: Uses) -> tuple[Partitioned, Origin | None]:
    """The table, and its origin if it is large and a review can go on reading that."""
    if not (isinstance(data, str | os.PathLike | pl.LazyFrame) or is_dask_frame(data)):
        frame = stored_frame(data)
        if not _is_large(*frame.shape):
            return partitioned(frame, uses=uses), None
        return partitioned(frame, scheduler, rows=rows_at_once(frame.width), uses=uses), None
    # A Dask frame may give its rows in another order each time.
    table = partitioned(data, scheduler, uses=uses, keeps_cells=True).settled()
    origin = _origin(data) if is_large(table) and isinstance(data, str | os.PathLike) else None
    # Text that had to be read as numbers or dates is kept so, in a copy.
    if origin is None or (stored := origin.open(scheduler)).schema != table.schema:
        return table, None
    return stored, origin


def is_large(table: Partitioned) -> bool:
    """Whether it is too large to hold in memory, and to search whole."""
    return _is_large(table.rows, len(table.schema))


def rows_at_once(columns: int, stored_bytes: float = 1) -> int:
    """A power of two, as the row groups of a Parquet file often are."""
    fitting = int(min(_CELLS_AT_ONCE / columns, _BYTES_AT_ONCE / stored_bytes, _ROWS_AT_ONCE))
    return 1 << max(fitting.bit_length() - 1, 0)


def _whole_groups(whole: ParquetRows, rows: int) -> int:
    """About so many rows, but whole row groups, since a part of one costs as much as all of it."""
    if whole.rows <= rows or whole.needs_arrow:
        return rows
    with naming(whole.file), parsing("Parquet"):
        scan = pl.scan_parquet(whole.file, glob=False, hive_partitioning=False)
        # Polars has no call for a row group's size, but reads each as one chunk.
        group = scan.select(pl.nth(0)).head(2 * rows + 1).collect().to_series().chunk_lengths()[0]
    return rows if group > 2 * rows else group * max(rows // group, 1)


def _is_large(rows: int, columns: int) -> bool:
    return rows > FEWEST_ROWS and rows * columns > MOST_CELLS


def _origin(data: str | os.PathLike[str]) -> Origin | None:
    path = Path(os.path.abspath(expanded(data)))  # noqa: PTH100 (a link keeps its name)
    files = find_files(path)
    if not all(format_of(f) == "Parquet" and f.is_file() and f.suffix != ".gz" for f in files):
        return None
    return Origin(path=str(path), files=tuple(map(File.of, files)))
