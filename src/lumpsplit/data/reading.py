"""Read a table from files as people save them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from os import PathLike
from pathlib import Path

import polars as pl

from lumpsplit.data.blocks import Bytes, Text
from lumpsplit.data.cells import Interpreter
from lumpsplit.data.delimited import read_delimited
from lumpsplit.data.excel import read_workbook
from lumpsplit.data.joining import NO_ROWS, joined
from lumpsplit.data.json_lines import read_json
from lumpsplit.data.layout import find_layout
from lumpsplit.data.notes import Notes
from lumpsplit.data.options import ReadOptions, TableFile, options_of
from lumpsplit.data.parquet import ParquetRows, open_parquet, read_parquet
from lumpsplit.data.paths import expanded, find_files, format_of, inner_suffix, naming, parsing
from lumpsplit.data.pieces import Pieces, columns_of, rows_of
from lumpsplit.data.shelf import KeptRows, Shelf
from lumpsplit.data.uses import EVERY_COLUMN, Uses
from lumpsplit.errors import LumpsplitError


@dataclass(frozen=True)
class Opened:
    """A table's values as rules and methods read them, and its cells as they came."""

    values: Sequence[ParquetRows] | Sequence[KeptRows]
    cells: Sequence[KeptRows] | None = None  # None if the values are the cells
    is_untyped: bool = False  # whether the cells are text only because the format has no types
    options: Callable[[], ReadOptions] = ReadOptions  # by which a later file is read alike


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    header: bool | int | None = None,
) -> pl.DataFrame:
    """Read CSV or a relative, Parquet, Excel or JSON Lines; a glob joins its files in order.

    A folder stands for the Parquet files under it. Titles, units and totals are dropped, and
    numbers and dates get their types. Each such change is logged to the `lumpsplit` logger.
    A value that could be read in two ways is refused, because a wrong guess would go unseen.
    Parquet is taken as it is.

    Args:
        path: a file, a glob or a folder.
        sheet: a workbook's sheet, by name or by its place from 1.
        encoding: of a text file, such as "cp1251".
        date_order: "dmy", "mdy" or "ymd", for dates that could be read in two ways.
        decimal: "." or ",", for numbers that could be read in two ways.
        header: whether the table has one, or the number of its line from 1.
    """
    file = TableFile(
        path, sheet=sheet, encoding=encoding, date_order=date_order, decimal=decimal, header=header
    )
    opened = open_table(file, Shelf(spills=False), keeps_cells=False)
    return pl.concat(part.read() for part in opened.values)


def open_table(
    path: str | PathLike[str], shelf: Shelf, uses: Uses = EVERY_COLUMN, *, keeps_cells: bool
) -> Opened:
    """The table in parts. Parquet stays where it is; the others are put on the shelf."""
    options = options_of(path)
    with naming(path):
        files = find_files(expanded(path))
    formats = set(map(format_of, files))
    if formats == {"Parquet"} and all(map(_can_be_scanned, files)):
        return Opened(open_parquet(expanded(path), files), options=lambda: options)
    notes = Notes()
    parts = []
    # Cells that are read as floats can't be told apart as codes, nor joined to another file's text.
    floats = not keeps_cells and not uses.has_text and len(files) == 1
    for file in files:
        with naming(file):
            parts.append(_read_cells(file, options, uses, floats, shelf, notes))
    with naming(path):
        # Types are decided on all the files together, so that they can't disagree.
        cells = joined([columns for columns, _ in parts], files)
        if formats == {"Parquet"}:
            return Opened(rows_of(cells), options=lambda: options)
        interpreter = Interpreter(cells, parts[0][1], uses, options, notes)
        values = [interpreter.read(column.name) for column in cells]
    notes.tell(Path(path).name)
    kept = rows_of(cells) if keeps_cells else None
    return Opened(rows_of(values), kept, "CSV" in formats, interpreter.settled)


def _can_be_scanned(file: Path) -> bool:
    with naming(file):
        return file.is_file() and not Bytes(file).zipped


def _read_cells(
    file: Path, options: ReadOptions, uses: Uses, floats: bool, shelf: Shelf, notes: Notes
) -> tuple[list[Pieces], str | None]:
    """The columns of one file, and the separator between its fields if it has one."""
    content, kind = Bytes(file), format_of(file)
    find = partial(find_layout, options.header, uses, notes)
    if kind == "Excel":
        return read_workbook(b"".join(content), options.sheet, find, shelf, notes), None
    if kind == "CSV":
        text = Text(content, options.encoding, notes)
        spaces = inner_suffix(file) not in (".csv", ".tsv")
        return read_delimited(text, find, shelf, notes, spaces=spaces, floats=floats)
    if kind == "Parquet":
        with parsing(kind):
            columns = columns_of([read_parquet(BytesIO(b"".join(content)))], shelf)
    else:
        columns = read_json(Text(content, options.encoding, notes), shelf)
    if not columns or not len(columns[0]):
        raise LumpsplitError(NO_ROWS)
    return columns, None
