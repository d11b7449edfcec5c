"""Split CSV and its relatives into columns of cells."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import polars as pl

from lumpsplit.data.io import blocks
from lumpsplit.data.io.formulas import unescape_formulas
from lumpsplit.data.notes import Notes, quoted
from lumpsplit.data.parsing.layout import HEAD_ROWS, FindLayout, Layout
from lumpsplit.data.parsing.numbers import SURE_DECIMAL
from lumpsplit.data.parsing.trimming import trim
from lumpsplit.data.partitions.chunked import ChunkedColumn, columns_of
from lumpsplit.data.partitions.spill import SpillStore
from lumpsplit.errors import LumpsplitError

_SEPARATORS = [",", ";", "\t", "|"]
_SNIFFED_BYTES = 50_000
_SNIFFED_LINES = 100
_LONGEST_CELL = 2**30
_BYTES_OF_A_CELL = 64  # as a Python object
_TEXT_AFTER_QUOTES = re.compile(rb'(?<![^\t\n])"(?:[^"]|"")*+"[^\t\r\n]')
_BLANK_LINE = re.compile(rb"\n[ \r]*(?=\n)")

Schema = dict[str, type[pl.DataType]]


class _Irregular(Exception):
    """Rows differ in length, or quoting is odd."""


def read_delimited(
    text: blocks.Text,
    find: FindLayout,
    store: SpillStore,
    notes: Notes,
    *,
    spaces: bool,
    floats: bool,
) -> tuple[list[ChunkedColumn], str]:
    """The named columns of `text`, and its separator, which may be `spaces`.

    Columns are text. If their cells are not needed, plain decimals are quicker to read as `floats`.
    """
    candidates = [*_SEPARATORS, " "] if spaces else _SEPARATORS
    separator = _find_separator(b"".join(_first(text, _SNIFFED_BYTES)), candidates)

    may_be_guarded = False

    def content() -> Iterable[bytes]:
        nonlocal may_be_guarded
        for block in text:
            may_be_guarded |= b"'" in block
            yield _single_spaced(block) if separator == " " else block

    head = list(islice(_rows(content(), separator), HEAD_ROWS))
    layout = find([row for _, row in head])
    skipped = head[layout.start - 1][0] if layout.start else 0
    schema = _schema([row for _, row in head[layout.start :]] if floats else [], layout)
    cells = _regular_columns(content, separator, skipped, schema, store)
    if cells is None:
        cells = columns_of(_split_irregular(content(), separator, layout, notes), store)
    columns = trim(cells, layout, notes)
    if not may_be_guarded:
        return columns, separator
    names = unescape_formulas(pl.Series([column.name for column in columns]))
    return [
        (column.map(unescape_formulas) if column.dtype == pl.String else column).named(name)
        for name, column in zip(names, columns, strict=True)
    ], separator


def _first(text: Iterable[bytes], size: int) -> Iterator[bytes]:
    for block in text:
        yield block[:size]
        if (size := size - len(block)) <= 0:
            return


def _single_spaced(block: bytes) -> bytes:
    return b"".join(b" ".join(line.split()) + b"\n" for line in block.splitlines())


def _find_separator(text: bytes, candidates: list[str]) -> str:
    from clevercsv import Detector

    sample = b"\n".join(text.splitlines()[:_SNIFFED_LINES]).decode(errors="ignore")
    if len(re.findall(r"[\x01-\x08\x0e-\x1a]", sample)) > len(sample) / 50:
        raise LumpsplitError(blocks.NOT_TEXT)
    dialect = Detector().detect(sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or ","


def _rows(text: Iterable[bytes], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of the line on which it ends."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = (
        line
        for block in text
        for line in io.TextIOWrapper(io.BytesIO(block), encoding="utf-8", newline="")
    )
    row_lines: list[str] = []
    # Spaces before an opening quotation mark are no part of the value. All others are.
    field_start = f"(?:^|(?<={re.escape(separator)}))"
    padding = re.compile(f'{field_start} *("(?:[^"]|"")*+)("?)')

    def noted() -> Iterator[str]:
        for line in lines:
            is_in_quotes = bool(row_lines)
            row_lines.append(line)
            yield line if is_in_quotes or ' "' not in line else padding.sub(r"\1\2", line)

    reader = csv.reader(noted(), delimiter=separator, strict=True)
    while True:
        row_lines.clear()
        try:
            row = next(reader, None)
        except csv.Error as error:
            # Tab-separated files often have no quoting, so a mark may start a value.
            if separator != "\t" or len(row_lines) > 1:
                raise LumpsplitError(
                    f"The quotation marks from line {reader.line_num - len(row_lines) + 1:,} on "
                    'don\'t pair up. Close the quoted value, and write a mark inside one as "".'
                ) from error
            row = row_lines[0].rstrip("\r\n").split(separator)
        if row is None:
            return
        yield reader.line_num, row


def _schema(sample: list[list[str]], layout: Layout) -> Schema:
    decimals = {
        at
        for at in layout.figures
        if any(at < len(row) and re.fullmatch(SURE_DECIMAL, row[at]) for row in sample)
    }
    return {
        f"x{at}": pl.Float64 if at in decimals else pl.String for at in range(len(layout.names))
    }


def _regular_columns(
    content: Callable[[], Iterable[bytes]],
    separator: str,
    skipped: int,
    schema: Schema,
    store: SpillStore,
) -> list[ChunkedColumn] | None:
    """The fast way, for rows of equal length with regular quoting; None for any others."""
    as_text: Schema = dict.fromkeys(schema, pl.String)
    for dtypes in [schema] if schema == as_text else [schema, as_text]:
        try:
            rows = _whole_rows(content(), skipped)
            return columns_of((_split_regular(r, separator, dtypes) for r in rows), store) or None
        except _Irregular:
            break
        except pl.exceptions.PolarsError:
            continue
    return None


def _whole_rows(text: Iterable[bytes], skipped: int) -> Iterator[bytes]:
    """The blocks after the skipped lines, cut anew so that none ends inside a quoted value."""
    rest = b""
    for block in text:
        if skipped:
            above = list(islice(io.BytesIO(block), skipped))
            block, skipped = block[sum(map(len, above)) :], skipped - len(above)
        block = rest + block
        end, marks = len(block), block.count(b'"') if b'"' in block else 0
        while marks % 2:
            start = block.rfind(b"\n", 0, block.rfind(b'"', 0, end)) + 1
            end, marks = start, marks - block.count(b'"', start, end)
        rest = block[end:]
        if len(rest) > blocks.BLOCK_BYTES:
            raise _Irregular
        if end:
            yield block[:end]
    if rest:
        raise _Irregular


def _split_regular(text: bytes, separator: str, schema: Schema) -> pl.DataFrame:
    cells = pl.read_csv(text, has_header=False, separator=separator, schema=schema)
    texts = [column for column in cells if column.dtype == pl.String]
    if b'"' in text and any(column.str.starts_with(' "').any() for column in texts):
        raise _Irregular
    # Polars drops the marks of `"Best" nail` in silence.
    if separator == "\t" and b'"' in text and _TEXT_AFTER_QUOTES.search(text):
        raise _Irregular
    # Polars fills short rows in silence, so count the separators where one may have been short.
    if cells.to_series(-1).has_nulls():
        quoted_ones = sum(each.str.count_matches(separator, literal=True).sum() for each in texts)
        rows = cells.height - len(_BLANK_LINE.findall(b"\n" + text))
        if text.count(separator.encode()) - quoted_ones != rows * (cells.width - 1):
            raise _Irregular
    return cells


def _split_irregular(
    text: Iterable[bytes], separator: str, layout: Layout, notes: Notes
) -> Iterator[pl.DataFrame]:
    width = len(layout.names)
    schema = {f"x{at}": pl.String for at in range(width)}

    def evened() -> Iterator[list[str | None]]:
        for line, row in islice(_rows(text, separator), layout.start, None):
            if "".join(row[width:]).strip():
                raise LumpsplitError(
                    f"Line {line:,} has {len(row)} fields where {width} are expected: "
                    f"{quoted(*row)}. Put quotation marks around values that hold {separator!r}."
                )
            if len(row) < width and "".join(row).strip():
                notes.add("filled the end of short rows with missing values", f"line {line}")
            yield [cell or None for cell in row[:width]] + [None] * (width - len(row))

    rows, at_once = evened(), 1 + blocks.BLOCK_BYTES // (_BYTES_OF_A_CELL * width)
    yield pl.DataFrame(schema=schema)
    while some := list(islice(rows, at_once)):
        yield pl.DataFrame(some, schema=schema, orient="row")
