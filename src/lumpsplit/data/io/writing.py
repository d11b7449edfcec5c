"""Write tables and other files so that a kill or a full disk leaves the old one or the new one."""

import gzip
import io
import json
import math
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

from lumpsplit.data.io.formulas import escape_formulas
from lumpsplit.data.io.h5ad import is_h5ad
from lumpsplit.data.io.parquet import CSV_CELLS
from lumpsplit.data.io.paths import expanded, inner_suffix
from lumpsplit.data.parsing.mixed import MIXED, is_literal, text_of
from lumpsplit.data.partitions.spill import frame_of
from lumpsplit.data.stored_types import as_written, plain, without_extension
from lumpsplit.errors import LumpsplitError

_EXCEL_ROWS = 1_048_575
_EXCEL_COLUMNS = 16_384
_EXCEL_CHARACTERS = 32_767
_EXCEL_DIGITS = 15
_EXCEL_FORMATS = {
    pl.Date: "yyyy-mm-dd",
    pl.Datetime: "yyyy-mm-dd hh:mm:ss",
    pl.Time: "hh:mm:ss",
    pl.Duration: "[h]:mm:ss",
}
_MICROSECONDS_A_DAY = 86_400e6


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


def write_batches(
    batches: Iterable[pl.DataFrame], path: str | os.PathLike[str], *, csv_cells: bool = False
) -> None:
    """Like `write_table`, for one or more frames of one schema, which are held one at a time.

    Parquet notes it if they are `csv_cells`, so that a review reads `1,5` there as it did in CSV.
    """
    writers: dict[str, Any] = {
        ".csv": partial(_write_delimited, separator=","),
        ".tsv": partial(_write_delimited, separator="\t"),
        ".parquet": partial(write_parquet, metadata={CSV_CELLS: ""} if csv_cells else None),
        ".xlsx": _write_workbook,
        ".jsonl": _write_json_lines,
    }
    write = writers.get(inner_suffix(Path(path)))
    if is_h5ad(path):
        raise LumpsplitError(f"Only `label` writes {path}, and only from cells. Name a .csv file.")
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


def write_parquet(
    batches: Iterator[pl.DataFrame], file: IO[bytes], metadata: dict[str, str] | None = None
) -> None:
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
            sink = register_io_source(source, schema=first.schema).sink_parquet
            pool.submit(partial(sink, file, metadata=metadata)).result()
        finally:
            stopped.set()
    if failures:
        raise failures[0]


def _write_json_lines(batches: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    for frame in batches:
        frame = frame_of(map(_for_json, frame), frame.height)
        if MIXED not in frame.dtypes:
            frame.write_ndjson(file)
            continue
        members = pl.DataFrame({str(at): _json_members(each) for at, each in enumerate(frame)})
        lines = members.select("{" + pl.concat_str(pl.all(), separator=",") + "}")
        lines.write_csv(file, include_header=False, quote_style="never")


def _json_members(column: pl.Series) -> pl.Series:
    """Each cell as `"name":value`."""
    text = text_of(column)
    values = text.to_frame("v").to_struct().struct.json_encode()
    values = values.str.strip_prefix('{"v":').str.strip_suffix("}")
    if column.dtype == MIXED:
        values = text.zip_with(is_literal(column), values)
    return json.dumps(column.name, ensure_ascii=False) + ":" + values


def _for_json(column: pl.Series) -> pl.Series:
    """JSON has no bytes and no infinity, so those become text."""
    column = without_extension(column)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype == pl.Object or (column.dtype.is_nested() and "Binary" in str(column.dtype)):
        return _flat(column)
    is_endless = column.dtype.is_float() and column.is_infinite().any()
    return column.cast(pl.String) if is_endless else column


def _flat(column: pl.Series) -> pl.Series:
    """The column, as text unless a cell can hold its type."""
    column = without_extension(column)
    if column.dtype == pl.Binary:
        return column.bin.encode("hex")
    if column.dtype.is_nested() or column.dtype == pl.Object:
        as_json = partial(json.dumps, default=_as_text, ensure_ascii=False)
        cells = [None if value is None else as_json(value) for value in column.to_list()]
        return pl.Series(column.name, cells, dtype=pl.String)
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column


def _as_text(value: Any) -> str:
    return value.hex() if isinstance(value, bytes) else str(value)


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
    columns = [*map(_for_excel, frame)]
    # Zipped in memory, so that a full disk fails in our own write and leaves no scratch files.
    zipped = io.BytesIO()
    with Workbook(zipped, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for at, column in enumerate(columns):
            sheet.write_string(0, at, column.name)
            style = None
            if shown := _EXCEL_FORMATS.get(column.dtype.base_type()):
                style = book.add_format({"num_format": shown})
                sheet.set_column(at, at, 19)
            for row, value in enumerate(_values(column), start=1):
                # Left to choose, the library takes some text for a formula or a link.
                write = sheet.write_string if isinstance(value, str) else sheet.write
                if value is not None:
                    write(row, at, value, style)
        sheet.freeze_panes(1, 0)
    file.write(zipped.getbuffer())


def _values(column: pl.Series) -> list[Any]:
    if column.dtype == MIXED:
        cells = zip(text_of(column), is_literal(column), strict=True)
        return [_literal_value(text) if literal else text for text, literal in cells]
    if column.dtype == pl.Duration:  # the library would count a leap day into long ones
        return (column.dt.total_microseconds() / _MICROSECONDS_A_DAY).to_list()
    if column.dtype.is_float():
        return [_ExactNumber.of(value) for value in column]
    return column.to_list()


def _literal_value(text: str) -> Any:
    """A number or truth value that a cell holds whole, or else the text."""
    if text in ("true", "false"):
        return text == "true"
    is_long = text.lstrip("-").isdigit() and int(text) != float(text)
    return text if text[0] in "[{" or is_long else _ExactNumber.of(float(text))


class _ExactNumber(float):
    """XlsxWriter formats a number to 16 digits, and a float may need 17."""

    @classmethod
    def of(cls, value: float | None) -> "_ExactNumber | str | None":
        if value is None or math.isnan(value):
            return None
        return cls(value) if math.isfinite(value) else str(value)

    def __format__(self, _: str) -> str:
        return repr(float(self))


def _for_excel(column: pl.Series) -> pl.Series:
    """The column in a type that Excel stores without loss."""
    column = without_extension(column)
    if column.dtype == MIXED:
        _for_excel(text_of(column))  # refuses text that is too long
        return column
    if column.dtype.is_temporal() and _is_excel_time(column):
        return column
    column = as_written(_flat(column))
    if column.dtype.is_temporal():
        return column.cast(pl.String)
    if column.dtype.is_integer() or column.dtype.is_decimal():
        digits = column.cast(pl.String).str.replace_all(r"^[-0.]+|\.0*$|(\.\d*?)0*$", "${1}")
        is_long = (digits.str.count_matches(r"\d") > _EXCEL_DIGITS).any()
        return column.cast(pl.String) if is_long else plain(column)
    if column.dtype == pl.String and (column.str.len_chars() > _EXCEL_CHARACTERS).any():
        raise _DoesNotFit(
            f"column {column.name!r} has text longer than the {_EXCEL_CHARACTERS:,} characters "
            "that a cell holds. Use .csv or .parquet."
        )
    return column


def _is_excel_time(column: pl.Series) -> bool:
    """Excel's times have no zone, count in milliseconds, and are right only after 1900."""
    if column.dtype == pl.Duration:
        return (column.dt.total_nanoseconds() % 1_000_000 == 0).all()
    if column.dtype != pl.Date and (column.dt.nanosecond() % 1_000_000 != 0).any():
        return False
    if column.dtype == pl.Time:
        return True
    return not getattr(column.dtype, "time_zone", None) and (column.dt.year() > 1900).all()
