"""Find the files that a path, a glob or a folder stands for, and name them in errors."""

import glob
import gzip
import os
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from lumpsplit.data.io.options import remedy
from lumpsplit.errors import LumpsplitError

FILE = "file"  # the column of each row's file, which a table has if something names it

_FORMATS = {
    **dict.fromkeys([".parquet", ".pq"], "Parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "Excel"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "JSON Lines"),
}
_PARQUET_MARK = b"PAR1"  # at both ends
# These formats keep deleted and replaced rows in their files, and say so only in a log.
_LOGS = {"_delta_log": "Delta", "metadata/*.metadata.json": "Iceberg", ".hoodie": "Hudi"}


def expanded(path: str | os.PathLike[str]) -> Path:
    """With `~` as the home folder. A name like `~$table.xlsx`, which is no one's home, stays."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path.expanduser raises on such names)


def inner_suffix(path: Path) -> str:
    """The suffix that names the format, under any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def format_of(file: Path) -> str:
    """By its suffix. Hive and Athena give Parquet files none, so those go by their content."""
    return _FORMATS.get(inner_suffix(file)) or ("Parquet" if _is_parquet(file) else "CSV")


def _is_parquet(file: Path) -> bool:
    with suppress(OSError):  # reading it will say what is wrong
        if file.is_file():
            with file.open("rb") as content:
                start = content.read(len(_PARQUET_MARK))
                content.seek(-len(_PARQUET_MARK), os.SEEK_END)
                return start == content.read() == _PARQUET_MARK
    return False


def find_files(path: Path) -> list[Path]:
    """The file itself, the Parquet files under a folder, or a glob's matches, in natural order."""
    if path.is_dir():
        files = _parquet_under(path)
    elif path.exists():
        files = [path]
    else:
        matches = map(Path, glob.glob(str(path), recursive=True))  # noqa: PTH207
        # Excel keeps a lock file named `~$…` beside an open workbook.
        files = [file for file in matches if file.is_file() and file.name[:2] != "~$"]
    if not files:
        raise LumpsplitError("There is no such file. Check the name and the folder.")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda run: run[0].zfill(20), str(file)))


def short_names(files: Sequence[Path]) -> list[str]:
    """Their names, with as many of their folders as tell them apart."""
    shared = os.path.commonpath([file.absolute().parent for file in files])
    return [file.absolute().relative_to(shared).as_posix() for file in files]


def _parquet_under(folder: Path) -> list[Path]:
    for log, name in _LOGS.items():
        if any(folder.glob(log)):
            raise LumpsplitError(
                f"It is a {name} table, whose files may hold deleted rows. "
                "Export it as plain Parquet, or pass a Polars scan of it in Python."
            )
    inner = map(Path, glob.glob("**/*", root_dir=folder, recursive=True))  # noqa: PTH207
    files = [
        folder / file
        for file in inner
        # Spark and Hive keep unfinished work under names like `_temporary`.
        if not any(part.startswith("_") and "=" not in part for part in file.parts)
        and format_of(folder / file) == "Parquet"
        and (folder / file).is_file()
    ]
    if not files:
        raise LumpsplitError(
            "It is a folder with no Parquet files. "
            f"Name a file, or a pattern like '{folder / '*.csv'}'."
        )
    return files


@contextmanager
def naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn each way in which a file can be bad into one message that names it."""
    try:
        yield
    except LumpsplitError as error:
        raise LumpsplitError(f"Can't read {path}. {error}") from error
    except UnicodeError as error:
        raise LumpsplitError(
            f"Can't read {path}. Its text is garbled. Save it as UTF-8, or name its encoding with "
            f"{remedy('encoding', 'NAME')}."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise LumpsplitError(
            f"Can't read {path}. The gzip data is damaged or cut short. Copy the file again."
        ) from error
    except OSError as error:
        raise LumpsplitError(f"Can't read {path}. {error.strerror or error}.") from error


@contextmanager
def parsing(kind: str) -> Iterator[None]:
    """Blame the file for what Polars can't make of it."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise LumpsplitError(f"It is not valid {kind} ({cause}). Export it again.") from error
