"""Read a table from files as people save them."""

import glob
import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

import polars as pl

from lumpsplit.data.cells import interpret
from lumpsplit.data.delimited import as_utf8, read_delimited
from lumpsplit.data.excel import read_workbook
from lumpsplit.data.notes import Notes, listed
from lumpsplit.errors import LumpsplitError

_FORMATS = {
    **dict.fromkeys([".parquet", ".pq"], "Parquet"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "Excel"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "JSON Lines"),
}
_GZIP_START = b"\x1f\x8b"
# Python writes NaN and Infinity, which JSON lacks.
_JSON_TEXT_OR_NAN = re.compile(rb'("(?:[^"\\]|\\.)*+")|NaN|-?Infinity')


def read_table(path: str | PathLike[str]) -> pl.DataFrame:
    """Read CSV or a relative, Parquet, Excel or JSON Lines; a glob joins its files in order.

    Titles, units and totals are dropped, and numbers, dates and categories get one spelling.
    Each such change is logged to the `lumpsplit` logger. A value that could be read in two
    ways is refused, because a wrong guess would go unseen. Parquet is taken as it is.
    """
    notes = Notes()
    with _naming(path):
        files = _find_files(Path(path).expanduser())
    parts = []
    for file in files:
        with _naming(file):
            parts.append(_read_cells(file, notes))
    with _naming(path):
        # Types are decided on all the files together, so that they can't disagree.
        table = _join([cells for cells, _ in parts], files)
        if any(_format(file) != "Parquet" for file in files):
            table = interpret(table, parts[0][1], notes)
    notes.tell(Path(path).name)
    return table


def inner_suffix(path: Path) -> str:
    """The suffix that names the format, under any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _format(file: Path) -> str:
    return _FORMATS.get(inner_suffix(file), "CSV")


@contextmanager
def _naming(path: str | PathLike[str]) -> Iterator[None]:
    """Turn each way in which a file can be bad into one message that names it."""
    try:
        yield
    except LumpsplitError as error:
        raise LumpsplitError(f"Can't read {path}. {error}") from error
    except UnicodeError as error:
        raise LumpsplitError(
            f"Can't read {path}. Its text is garbled. Save it as UTF-8."
        ) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise LumpsplitError(
            f"Can't read {path}. The gzip data is damaged or cut short. Copy the file again."
        ) from error
    except OSError as error:
        raise LumpsplitError(f"Can't read {path}. {error.strerror or error}.") from error


def _find_files(path: Path) -> list[Path]:
    if path.is_dir():
        raise LumpsplitError(f"It is a folder. Name a file, or a pattern like '{path / '*.csv'}'.")
    if path.exists():
        return [path]
    matches = glob.glob(str(path), recursive=True)  # noqa: PTH207
    # Excel keeps a lock file named `~$…` beside an open workbook.
    files = [file for file in map(Path, matches) if file.is_file() and file.name[:2] != "~$"]
    if not files:
        raise LumpsplitError("There is no such file. Check the name and the folder.")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda run: run[0].zfill(20), str(file)))


def _read_cells(file: Path, notes: Notes) -> tuple[pl.DataFrame, str | None]:
    """The columns of one file, and the separator between its fields if it has one."""
    raw = file.read_bytes()
    if raw.startswith(_GZIP_START):
        raw = gzip.decompress(raw)
    if not raw:
        raise LumpsplitError("It is empty. Save or export the table again.")
    kind = _format(file)
    if kind == "Excel":
        return read_workbook(raw, notes), None
    if kind == "CSV":
        spaces = inner_suffix(file) not in (".csv", ".tsv")
        return read_delimited(as_utf8(raw, notes), notes, spaces=spaces)
    try:
        table = pl.read_parquet(raw) if kind == "Parquet" else _read_json(as_utf8(raw, notes))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise LumpsplitError(f"It is not valid {kind} ({cause}). Export it again.") from error
    if table.is_empty():
        raise LumpsplitError("It has no rows. Save or export the table again.")
    return table, None


def _read_json(text: bytes) -> pl.DataFrame:
    if b"NaN" in text or b"Infinity" in text:
        text = _JSON_TEXT_OR_NAN.sub(lambda found: found[1] or b"null", text)
    read = pl.read_json if text[:100].lstrip().startswith(b"[") else pl.read_ndjson
    return read(text, infer_schema_length=None)


def _join(tables: list[pl.DataFrame], files: list[Path]) -> pl.DataFrame:
    names = tables[0].columns
    for table, file in zip(tables, files, strict=True):
        if unshared := sorted(set(names) ^ set(table.columns)):
            raise LumpsplitError(
                f"{files[0].name} and {file.name} don't both have {listed(map(repr, unshared))}. "
                "Match only files with the same columns."
            )
    try:
        return pl.concat([table[names] for table in tables], how="vertical_relaxed")
    except pl.exceptions.PolarsError as error:
        raise LumpsplitError(f"The files' columns differ in type: {error}") from error
