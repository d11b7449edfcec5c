"""Change a review folder's files all at once, whenever the process dies or the disk fills.

Each new file is first written as `.NAME.next`, the rulebook's before the others. Renaming that one
is the moment of change, so a program that reads only `rulebook.rules` agrees with one that reads
the record. While it waits, the other waiting files count for nothing; once it is gone, they stand
for the files that they will replace.
"""

import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from secrets import token_hex
from typing import IO, TypeVar
from zlib import crc32

from filelock import FileLock, Timeout

RECORD, RULEBOOK, REPORT = "review.json", "rulebook.rules", "report.html"
DATA, CLUSTERS = "data.parquet", "clusters.parquet"
ROWS, TABLE = "rows.parquet", "table.parquet"  # if the data is a sample
CELLS = "cells.parquet"  # as they came, if the data differs from them
TABLES = (DATA, CLUSTERS, ROWS, TABLE, CELLS)
_FOLLOWERS = (*TABLES, RECORD, REPORT)
_LOCK, _LATE_REPORT = ".lock", "late"
_SECONDS_TO_WAIT = 30

T = TypeVar("T")
Content = bytes | IO[bytes]
Stamp = tuple[int, int, int, int] | None


def stamp(file: Path) -> Stamp:
    """What changes whenever a file is written or replaced."""
    try:
        status = file.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_whole(folder: Path, read: Callable[[bytes | None], T]) -> T:
    """Call `read` with the record in force, again if a save overlapped. Nothing is written."""
    record, rulebook = folder / RECORD, folder / RULEBOOK
    watched = _waiting(record), _waiting(rulebook), record, rulebook
    while True:
        before = [stamp(file) for file in watched]
        in_force = watched[0] if before[0] and not before[1] else record
        try:
            content = in_force.read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            content = None
        if before == [stamp(file) for file in watched]:
            result = read(content)
            if before == [stamp(file) for file in watched]:
                return result


def open_table(file: Path) -> BufferedReader:
    """Only the first save writes tables, so in a review a waiting one is the one in force."""
    try:
        return _waiting(file).open("rb")
    except FileNotFoundError:
        return file.open("rb")


def table_in_force(file: Path) -> Path:
    return _waiting(file) if _waiting(file).exists() else file


def holds_review(folder: Path) -> bool:
    return read_whole(folder, lambda record: record is not None)


def holds_other_files(folder: Path) -> bool:
    own = {_LOCK, *(_waiting(folder / name).name for name in (RULEBOOK, *_FOLLOWERS))}
    return any(file.name not in own for file in folder.iterdir()) and not holds_review(folder)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other writers out, and first finish or discard what a killed one left."""
    with FileLock(folder / _LOCK, timeout=_SECONDS_TO_WAIT):
        _settle(folder)
        try:
            yield
        finally:
            _settle(folder)


def commit(folder: Path, rulebook: bytes, others: Mapping[str, Content]) -> None:
    """Put these files in force, on disk. Call it while `locked`, which moves them into place."""
    file = _real(folder / RULEBOOK)
    _write(_waiting(file), rulebook, like=file)
    _sync(file.parent)
    for name, content in others.items():
        _write(_waiting(folder / name), content, like=folder / name)
    # Better no report for an instant than one that describes another review.
    _real(folder / REPORT).unlink(missing_ok=True)
    _sync(folder)
    _waiting(file).replace(file)
    _sync(file.parent)


def replace_report(folder: Path, report: bytes) -> None:
    """Call it while `locked`."""
    file = _real(folder / REPORT)
    _write(_waiting(file, _LATE_REPORT), report, like=file)
    _waiting(file, _LATE_REPORT).replace(file)
    _sync(file.parent)


def create(folder: Path, files: Mapping[str, Content]) -> None:
    """Make a folder that appears complete, and remove what killed attempts at it left."""
    folder = _real(folder)
    new_parents = [parent for parent in folder.parents if not parent.exists()]
    pattern = f".{crc32(os.fsencode(folder.name)):08x}-*.partial"

    def fresh() -> Path:
        return folder.with_name(pattern.replace("*", token_hex(6)))

    for abandoned in list(folder.parent.glob(pattern)):
        # Renamed first, so that if its writer is alive, it can't publish a half-deleted folder.
        with suppress(FileNotFoundError, PermissionError):
            shutil.rmtree(abandoned.rename(fresh()))
    staged = fresh()
    staged.mkdir(parents=True)
    try:
        for name, content in files.items():
            _write(staged / name, content, like=folder / name)
        _sync(staged)
        staged.rename(folder)
    except OSError as error:
        if folder.exists() or not staged.exists():
            raise Timeout(str(folder)) from error  # another process is making the same folder
        raise
    finally:
        shutil.rmtree(staged, ignore_errors=True)
    for made in (folder, *new_parents):
        _sync(made.parent)


def _settle(folder: Path) -> None:
    _waiting(folder / REPORT, _LATE_REPORT).unlink(missing_ok=True)
    rulebook = _waiting(folder / RULEBOOK)
    discard = rulebook.exists()
    waiting = [folder / name for name in _FOLLOWERS if _waiting(folder / name).exists()]
    for file in waiting:
        if discard:
            _waiting(file).unlink()
        else:
            _waiting(file).replace(_real(file))
    if waiting:
        _sync(folder)
    rulebook.unlink(missing_ok=True)


def _real(file: Path) -> Path:
    """Through a link, the file that it points to is replaced and the link stays."""
    return Path(os.path.realpath(file))


def _waiting(file: Path, suffix: str = "next") -> Path:
    real = _real(file)
    return real.with_name(f".{real.name}.{suffix}")


def _write(file: Path, content: Content, like: Path) -> None:
    with file.open("wb") as opened:
        if like.exists():
            shutil.copymode(like, file)
        if isinstance(content, bytes):
            opened.write(content)
            opened.flush()
        else:
            content.seek(0)
            shutil.copyfileobj(content, opened)
            opened.flush()
            # The record has this time, by which the copy is known without reading it.
            os.utime(file, ns=(os.fstat(content.fileno()).st_mtime_ns,) * 2)
        os.fsync(opened.fileno())


def _sync(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
