"""Write files so that a kill or a full disk leaves the old one or the new one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex

import polars as pl

from lumpsplit.errors import LumpsplitError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces it if the block succeeds."""
    # Through a link, the file that it points to is replaced and the link stays.
    target = Path(os.path.realpath(Path(path).expanduser()))
    if target.exists() and not target.is_file():
        raise LumpsplitError(f"{path} is not a file, so it can't be replaced. Name a file.")
    temporary = target.with_name(f".{token_hex(6)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch()
        try:
            yield temporary
            _flush(temporary)
            if target.exists():
                shutil.copymode(target, temporary)
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
        if os.name == "posix":
            _flush(target.parent)
    except OSError as error:
        raise LumpsplitError(f"Can't write {path}: {error.strerror or error}.") from error


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a CSV or Parquet file."""
    with replacing(path) as temporary:
        if temporary.suffix == ".parquet":
            frame.write_parquet(temporary)
        else:
            frame.write_csv(temporary)
