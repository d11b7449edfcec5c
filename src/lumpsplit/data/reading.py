"""Read a table from files as people save them."""

from os import PathLike
from pathlib import Path

import polars as pl

from lumpsplit.data.blocks import Bytes, Text
from lumpsplit.data.cells import interpret
from lumpsplit.data.delimited import read_delimited
from lumpsplit.data.excel import read_workbook
from lumpsplit.data.joining import NO_ROWS, joined
from lumpsplit.data.json_lines import read_json
from lumpsplit.data.notes import Notes
from lumpsplit.data.parquet import ParquetRows, open_parquet
from lumpsplit.data.paths import expanded, find_files, format_of, inner_suffix, naming, parsing
from lumpsplit.data.pieces import Pieces, columns_of, rows_of
from lumpsplit.data.shelf import KeptRows, Shelf
from lumpsplit.errors import LumpsplitError


def read_table(path: str | PathLike[str]) -> pl.DataFrame:
    """Read CSV or a relative, Parquet, Excel or JSON Lines; a glob joins its files in order.

    A folder stands for the Parquet files under it. Titles, units and totals are dropped, and
    numbers, dates and categories get one spelling. Each such change is logged to the `lumpsplit`
    logger. A value that could be read in two ways is refused, because a wrong guess would go
    unseen. Parquet is taken as it is.
    """
    return pl.concat(part.read() for part in open_table(path, Shelf(spills=False)))


def open_table(path: str | PathLike[str], shelf: Shelf) -> list[ParquetRows] | list[KeptRows]:
    """The table in parts. Parquet stays where it is; the others are cleaned onto the shelf."""
    with naming(path):
        files = find_files(expanded(path))
    is_parquet = [format_of(file) == "Parquet" for file in files]
    if all(is_parquet) and all(map(_can_be_scanned, files)):
        return open_parquet(expanded(path), files)
    notes = Notes()
    parts = []
    for file in files:
        with naming(file):
            parts.append(_read_cells(file, shelf, notes))
    with naming(path):
        # Types are decided on all the files together, so that they can't disagree.
        columns = joined([cells for cells, _ in parts], files)
        if not all(is_parquet):
            columns = interpret(columns, parts[0][1], notes)
    notes.tell(Path(path).name)
    return rows_of(columns)


def _can_be_scanned(file: Path) -> bool:
    with naming(file):
        return file.is_file() and not Bytes(file).zipped


def _read_cells(file: Path, shelf: Shelf, notes: Notes) -> tuple[list[Pieces], str | None]:
    """The columns of one file, and the separator between its fields if it has one."""
    content, kind = Bytes(file), format_of(file)
    if kind == "Excel":
        return read_workbook(b"".join(content), shelf, notes), None
    if kind == "CSV":
        spaces = inner_suffix(file) not in (".csv", ".tsv")
        return read_delimited(Text(content, notes), shelf, notes, spaces=spaces)
    if kind == "Parquet":
        with parsing(kind):
            columns = columns_of([pl.read_parquet(b"".join(content))], shelf)
    else:
        columns = read_json(Text(content, notes), shelf)
    if not columns or not len(columns[0]):
        raise LumpsplitError(NO_ROWS)
    return columns, None
