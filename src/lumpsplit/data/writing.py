"""Write tables and other files so that a kill or a full disk leaves the old one or the new one."""

import gzip
import io
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from secrets import token_hex
from threading import Event
from typing import IO, Any

import polars as pl
from polars.io.plugins import register_io_source

from lumpsplit.data.formulas import escape_formulas
from lumpsplit.data.paths import expanded, inner_suffix
from lumpsplit.errors import LumpsplitError

_EXCEL_ROWS = 1_048_575
_EXCEL_COLUMNS = 16_384
_EXCEL_CHARACTERS = 32_767
_EXCEL_DIGITS = 15


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which replaces it if the block succeeds."""
    # Through a link, the file that it points to is replaced and the link stays.
    target = Path(os.path.realpath(expanded(path)))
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


class _DoesNotFit(Exception):
    """The table can't be stored in the chosen format."""


def write_table(frame: pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a table in the format that the suffix names. Text never becomes a formula."""
    write_batches([frame], path)


def write_batches(batches: Iterable[pl.DataFrame], path: str | os.PathLike[str]) -> None:
    """Like `write_table`, for one or more frames of one schema, which are held one at a time."""
    writers: dict[str, Any] = {
        ".csv": partial(_write_delimited, separator=","),
        ".tsv": partial(_write_delimited, separator="\t"),
        ".parquet": _write_parquet,
        ".xlsx": _write_workbook,
        ".jsonl": _write_json_lines,
    }
    write = writers.get(inner_suffix(Path(path)))
    if write is None:
        raise LumpsplitError(
            f"Can't tell the format of {path}. End its name in {', '.join(writers)} or .csv.gz."
        )
    zipped = Path(path).suffix.lower() == ".gz"
    with replacing(path) as temporary, temporary.open("wb") as file:
        try:
            with _Zipping(file) if zipped else nullcontext(file) as sink:
                write(iter(batches), sink)
        except (_DoesNotFit, pl.exceptions.PolarsError) as error:
            raise LumpsplitError(f"Can't write {path}: {error}") from error


class _Zipping(gzip.GzipFile):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__("", "wb", compresslevel=3, fileobj=file, mtime=0)


def _write_parquet(batches: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    first = next(batches)
    failures: list[Exception] = []
    stopped = Event()

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        try:
            yield from takewhile(lambda _: not stopped.is_set(), chain([first], batches))
        except Exception as error:  # Polars would raise it as an error of its own
            failures.append(error)

    # Python handles a signal only in the main thread, and not while that is inside Polars.
    with ThreadPoolExecutor(1) as pool:
        try:
            pool.submit(register_io_source(source, schema=first.schema).sink_parquet, file).result()
        finally:
            stopped.set()
    if failures:
        raise failures[0]


def _write_json_lines(batches: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    for frame in batches:
        frame.write_ndjson(file)


def _flat(column: pl.Series) -> pl.Series:
    """The column, as text unless a cell can hold its type."""
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary):
        as_json = partial(json.dumps, default=str, ensure_ascii=False)
        cells = [None if value is None else as_json(value) for value in column.to_list()]
        return pl.Series(column.name, cells, dtype=pl.String)
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def _write_delimited(batches: Iterator[pl.DataFrame], file: IO[bytes], separator: str) -> None:
    for at, frame in enumerate(batches):
        columns = [
            escape_formulas(each) if each.dtype == pl.String else each for each in map(_flat, frame)
        ]
        names = escape_formulas(pl.Series(frame.columns, dtype=pl.String))
        safe = pl.DataFrame(dict(zip(names, columns, strict=True)))
        safe.write_csv(file, separator=separator, include_header=at == 0)


def _write_workbook(batches: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    from xlsxwriter import Workbook

    frame = next(batches)
    while frame.height <= _EXCEL_ROWS and (more := next(batches, None)) is not None:
        frame = frame.vstack(more)
    if frame.height > _EXCEL_ROWS or frame.width > _EXCEL_COLUMNS:
        raise _DoesNotFit(
            f"a sheet holds {_EXCEL_ROWS:,} rows of {_EXCEL_COLUMNS:,} columns. "
            "Use .csv or .parquet."
        )
    columns = [_for_excel(_flat(column)) for column in frame]
    # Zipped in memory, so that a full disk fails in our own write and leaves no scratch files.
    zipped = io.BytesIO()
    with Workbook(zipped, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        shown = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss"}
        for at, column in enumerate(columns):
            sheet.write_string(0, at, column.name)
            # Left to choose, the library takes some text for a formula or a link.
            write = sheet.write_string if column.dtype == pl.String else sheet.write
            style = None
            if column.dtype.base_type() in shown:
                style = book.add_format({"num_format": shown[column.dtype.base_type()]})
                sheet.set_column(at, at, 19)
            for row, value in enumerate(column.to_list(), start=1):
                if value is not None:
                    write(row, at, value, style)
        sheet.freeze_panes(1, 0)
    file.write(zipped.getbuffer())


def _for_excel(column: pl.Series) -> pl.Series:
    """The column in a type that Excel stores without loss."""
    if column.dtype.is_float():
        return column.set(~column.is_finite().fill_null(True), None)
    is_long = (
        column.dtype.is_integer() and (column.cast(pl.Float64).abs() >= 10.0**_EXCEL_DIGITS).any()
    )
    if is_long or column.dtype == pl.Time or getattr(column.dtype, "time_zone", None):
        return column.cast(pl.String)
    if column.dtype == pl.String and (column.str.len_chars() > _EXCEL_CHARACTERS).any():
        raise _DoesNotFit(
            f"column {column.name!r} has text longer than the {_EXCEL_CHARACTERS:,} characters "
            "that a cell holds. Use .csv or .parquet."
        )
    return column
