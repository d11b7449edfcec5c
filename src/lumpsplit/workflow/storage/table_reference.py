"""How a folder keeps a table that is too large for memory: by reference, or as a streamed copy."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import polars as pl
from pydantic import BaseModel, ConfigDict

from lumpsplit.compare.out_of_core.sample_index import SampleIndex
from lumpsplit.data.io.writing import write_parquet
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.errors import LumpsplitError
from lumpsplit.evidence.rare_groups.detect import RareGroup
from lumpsplit.progress import stage
from lumpsplit.workflow.out_of_core.open_table import File, Origin
from lumpsplit.workflow.storage.atomic_write import RULEBOOK, TABLE, table_in_force


class _StoredGroup(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    size: int
    columns: tuple[str, ...]
    strength: float
    ratio: float


class Large(BaseModel):
    """What `review.json` says of the table of which the folder's data is a sample."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    origin: Origin
    folder: str  # where this one was, so that data that has moved with it can be found
    rows_sha256: str
    islands: tuple[_StoredGroup, ...]  # the rare groups


def rows_table(whole: SampleIndex) -> pl.DataFrame:
    """For each row of the sample: its number, why it is there, and its rare state if any."""
    rare_groups = pl.repeat(None, len(whole.rows), dtype=pl.Int16, eager=True)
    for number, rare_group in enumerate(whole.rare_groups):
        rare_groups.scatter(rare_group.rows, number)
    return pl.DataFrame({"row": whole.rows, "role": whole.roles, "island": rare_groups})


def whole_of(large: Large, rows: pl.DataFrame, table: Partitioned) -> SampleIndex:
    rare_groups = (
        RareGroup(
            (rows["island"] == number).arg_true().to_numpy().astype(int), **rare_group.model_dump()
        )
        for number, rare_group in enumerate(large.islands)
    )
    return SampleIndex(table, rows["row"].to_numpy(), rows["role"].to_numpy(), tuple(rare_groups))


@contextmanager
def kept(
    whole: SampleIndex, origin: Origin | None, folder: Path, rows_sha256: str
) -> Iterator[tuple[Large, dict[str, IO[bytes]]]]:
    """The record, and the copy to put in the folder unless the user's own Parquet will serve."""
    folder = folder.resolve()
    rare_groups = tuple(
        _StoredGroup.model_validate(each, from_attributes=True) for each in whole.rare_groups
    )

    def record(origin: Origin) -> Large:
        return Large(
            origin=origin, folder=str(folder), rows_sha256=rows_sha256, islands=rare_groups
        )

    if origin is not None and not origin.is_copy:
        stage("Taking the data's fingerprint")
        files = [f.model_copy(update={"sha256": f.sha256 or f.digest()}) for f in origin.files]
        origin.check()
        yield record(origin.model_copy(update={"files": tuple(files)})), {}
        return
    stage("Copying the table")
    with parquet_copy(whole.table.batches(), str(folder / TABLE)) as (file, copy):
        yield record(Origin(path=file.path, files=(file,), is_copy=True)), {TABLE: copy}


@contextmanager
def parquet_copy(batches: Iterator[pl.DataFrame], path: str) -> Iterator[tuple[File, IO[bytes]]]:
    """A scratch file of the batches, and its record for when it lies at `path`."""
    with tempfile.TemporaryFile() as copy:
        try:
            write_parquet(batches, copy)
        except pl.exceptions.PolarsError as error:
            raise LumpsplitError(f"Can't save the table: {error}") from error
        copy.seek(0)
        digest, status = hashlib.file_digest(copy, "sha256").hexdigest(), os.fstat(copy.fileno())
        yield File(path=path, size=status.st_size, modified=status.st_mtime_ns, sha256=digest), copy


def find_origin(large: Large, folder: Path) -> Origin:
    """The files, where they lay beside the folder or else where they were, if they are the same."""
    origin, here = large.origin, folder.resolve()

    def moved(path: str) -> str:
        if origin.is_copy:
            return str(table_in_force(here / TABLE))
        return os.path.normpath(here / os.path.relpath(path, large.folder))

    complaints = []
    for position in (moved,) if origin.is_copy or str(here) == large.folder else (moved, str):
        paths = [Path(position(file.path)) for file in origin.files]
        pairs = list(zip(paths, origin.files, strict=True))
        if gone := next((path for path in paths if not path.is_file()), None):
            complaints.append(f"is gone: there is no {gone}. Put it back")
        elif changed := next((path for path, file in pairs if not is_same(path, file)), None):
            complaints.append(f"has changed since it was saved: {changed}. Restore it")
        else:
            files = tuple(File.of(p).model_copy(update={"sha256": f.sha256}) for p, f in pairs)
            return origin.model_copy(update={"path": position(origin.path), "files": files})
    why = next((each for each in complaints if each.startswith("has")), complaints[-1])
    raise LumpsplitError(
        f"The data of {folder} {why}, or start a new review with the rules in {folder / RULEBOOK}."
    )


def same_rows(first: Partitioned, second: Partitioned) -> bool:
    """However each is cut into partitions."""
    stage("Comparing the tables")
    return _checksum(first) == _checksum(second)


def _checksum(table: Partitioned) -> int:
    return sum(table.map(_hashed, None, table.starts)) % 2**64


def _hashed(frame: pl.DataFrame, start: int) -> int:
    numbered = pl.DataFrame({"hash": frame.hash_rows()}).with_row_index(offset=start)
    return int(numbered.hash_rows().to_numpy().sum())


def is_same(path: Path, file: File) -> bool:
    """Only a file that has been touched, as by copying it, is read."""
    found = File.of(path)
    return found.size == file.size and (
        found.modified == file.modified or found.digest() == file.sha256
    )
