"""Split CSV and its relatives into columns of cells."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import polars as pl

from lumpsplit.data.formulas import unescape_formulas
from lumpsplit.data.layout import HEAD_ROWS, Layout, find_layout, trim
from lumpsplit.data.notes import Notes, quoted
from lumpsplit.errors import LumpsplitError

_SEPARATORS = [",", ";", "\t", "|"]
_SNIFFED_BYTES = 50_000
_SNIFFED_LINES = 100
_LONGEST_CELL = 2**30
_NOT_TEXT = "It is not text. Save the table as CSV, Excel or Parquet."
# Among all code pages, a few accents in a table of numbers are often taken for Chinese.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_BLANK_LINE = re.compile(rb"\n[ \r]*(?=\n)")
# A point that can't be separating thousands.
_SURE_DECIMAL = re.compile(r"-?(0\.\d+|\d{4,}\.\d+|\d+\.(\d{1,2}|\d{4,}))")


def as_utf8(raw: bytes, notes: Notes) -> bytes:
    if raw.isascii():
        return raw
    import chardet

    encoding = chardet.detect(raw, max_bytes=len(raw), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise LumpsplitError(_NOT_TEXT)
    if not encoding.lower().startswith("utf"):
        notes.add("is not UTF-8; if letters look wrong, save it as UTF-8. Read as", encoding)
    return raw if encoding == "utf-8" else raw.decode(encoding).encode()


def read_delimited(text: bytes, notes: Notes, *, spaces: bool) -> tuple[pl.DataFrame, str]:
    """The named columns of UTF-8 `text`, and its separator, which may be `spaces`.

    Columns of plain decimals come as floats, and all others as text.
    """
    text = text.replace(b"\0", b"")  # padding of fixed-width exports
    if b"\n" not in text:
        text = text.replace(b"\r", b"\n")
    separator = _find_separator(text, [*_SEPARATORS, " "] if spaces else _SEPARATORS)
    if separator == " ":
        text = b"\n".join(b" ".join(line.split()) for line in text.splitlines())
    head = list(islice(_rows(text, separator), HEAD_ROWS))
    layout = find_layout([row for _, row in head], notes)
    skipped = head[layout.start - 1][0] if layout.start else 0
    sample = [row for _, row in head[layout.start :]]
    cells = _split_regular(text, separator, skipped, _schema(sample, layout))
    if cells is None:
        cells = _split_irregular(text, separator, layout, notes)
    cells = trim(cells, layout, notes)
    columns = [unescape_formulas(each) if each.dtype == pl.String else each for each in cells]
    names = unescape_formulas(pl.Series(cells.columns))
    return pl.DataFrame(dict(zip(names, columns, strict=True))), separator


def _find_separator(text: bytes, candidates: list[str]) -> str:
    from clevercsv import Detector

    sample = b"\n".join(text[:_SNIFFED_BYTES].splitlines()[:_SNIFFED_LINES]).decode(errors="ignore")
    if len(re.findall(r"[\x01-\x08\x0e-\x1a]", sample)) > len(sample) / 50:
        raise LumpsplitError(_NOT_TEXT)
    dialect = Detector().detect(sample, delimiters=candidates)
    return (dialect and dialect.delimiter) or ","


def _rows(text: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row, after the number of the line on which it ends."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    lines = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            yield line, row
    except csv.Error as error:
        raise LumpsplitError(
            f"The quotation marks from line {line + 1:,} on don't pair up. "
            'Close the quoted value, and write a mark inside one as "".'
        ) from error


def _schema(sample: list[list[str]], layout: Layout) -> dict[str, type[pl.DataType]]:
    decimals = {
        at
        for at in layout.figures
        if any(at < len(row) and _SURE_DECIMAL.fullmatch(row[at]) for row in sample)
    }
    return {
        f"x{at}": pl.Float64 if at in decimals else pl.String for at in range(len(layout.names))
    }


def _split_regular(
    text: bytes, separator: str, skipped: int, schema: dict[str, type[pl.DataType]]
) -> pl.DataFrame | None:
    """The fast way, for rows of equal length with regular quoting; None for any others."""
    for dtypes in (schema, dict.fromkeys(schema, pl.String)):
        with suppress(pl.exceptions.PolarsError):
            cells = pl.read_csv(
                text, has_header=False, separator=separator, skip_lines=skipped, schema=dtypes
            )
            break
    else:
        return None
    texts = [column for column in cells if column.dtype == pl.String]
    if b'"' in text and any(column.str.starts_with(' "').any() for column in texts):
        return None
    # Polars fills short rows in silence, so count the separators where one may have been short.
    if cells.to_series(-1).has_nulls():
        start = sum(map(len, islice(io.BytesIO(text), skipped)))
        found = text.count(separator.encode(), start)
        quoted_ones = sum(each.str.count_matches(separator, literal=True).sum() for each in texts)
        rows = cells.height - len(_BLANK_LINE.findall(text, max(start - 1, 0)))
        if found - quoted_ones != rows * (cells.width - 1):
            return None
    return cells


def _split_irregular(text: bytes, separator: str, layout: Layout, notes: Notes) -> pl.DataFrame:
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

    return pl.DataFrame(evened(), schema=schema, orient="row")
