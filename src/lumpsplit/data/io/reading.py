"""Read a table from files as people save them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Literal

import polars as pl

from lumpsplit.data.io.blocks import Bytes, Text
from lumpsplit.data.io.delimited import read_delimited
from lumpsplit.data.io.excel import read_workbook
from lumpsplit.data.io.h5ad import is_h5ad
from lumpsplit.data.io.joining import NO_ROWS, joined
from lumpsplit.data.io.json_lines import read_json
from lumpsplit.data.io.long_form import long_columns, pivoted
from lumpsplit.data.io.options import ReadOptions, options_of, with_defaults
from lumpsplit.data.io.parquet import CSV_CELLS, ParquetRows, open_parquet, read_parquet
from lumpsplit.data.io.paths import (
    FILE,
    expanded,
    find_files,
    format_of,
    inner_suffix,
    naming,
    parsing,
    short_names,
)
from lumpsplit.data.names import match_column
from lumpsplit.data.notes import Notes
from lumpsplit.data.parsing.cells import Interpreter
from lumpsplit.data.parsing.layout import find_layout
from lumpsplit.data.parsing.mixed import as_text
from lumpsplit.data.partitions.chunked import ChunkedColumn, columns_of, rows_of
from lumpsplit.data.partitions.spill import KeptRows, SpillStore
from lumpsplit.data.uses import EVERY_COLUMN, Uses
from lumpsplit.errors import LumpsplitError


@dataclass(frozen=True)
class Opened:
    """A table's values as rules and methods read them, and its cells as they came."""

    values: Sequence[ParquetRows] | Sequence[KeptRows]
    cells: Sequence[KeptRows] | None = None  # None if the values are the cells
    is_untyped: bool = False  # whether the cells are text only because the format has no types
    options: Callable[[], ReadOptions] = ReadOptions  # by which a later file is read alike

    @property
    def has_csv_cells(self) -> bool:
        """Whether it is Parquet that was written from CSV here, whose text may spell numbers."""
        first = self.values[0]
        return isinstance(first, ParquetRows) and CSV_CELLS in pl.read_parquet_metadata(first.file)

    @property
    def is_stored(self) -> bool:
        """Whether the values are in their stored types, and nothing has been interpreted."""
        return isinstance(self.values[0], ParquetRows)


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    decimal: str | None = None,
    header: bool | int | None = None,
    long: tuple[str, str] | Literal[False] | None = None,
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
        long: the columns of tags and of values, in a table that has a row for each reading and is
            to be pivoted; or False. By default their names tell.
    """
    file = with_defaults(path, ReadOptions(sheet, encoding, date_order, decimal, header, long))
    opened = open_table(file, SpillStore(spills=False), keeps_cells=False)
    return pl.concat(part.read() for part in opened.values)


def open_table(
    path: str | PathLike[str], store: SpillStore, uses: Uses = EVERY_COLUMN, *, keeps_cells: bool
) -> Opened:
    """The table in parts. Parquet stays where it is; the others go to a scratch file."""
    options = options_of(path)
    with naming(path):
        if is_h5ad(path):
            raise LumpsplitError("It holds cells, which only review, label, audit and check take.")
        files = find_files(expanded(path))
    formats, notes = set(map(format_of, files)), Notes()
    if formats == {"Parquet"} and all(map(_can_be_scanned, files)):
        stored = open_parquet(expanded(path), files, _names_files(uses))
        with naming(path):
            if not long_columns(stored[0].schema.names(), options, uses):
                return Opened(
                    stored, options=partial(_unpivoted, options, stored[0].schema.names())
                )
        cells, separator = columns_of((part.read() for part in stored), store), None
    else:
        cells, separator = _read_files(path, files, uses, keeps_cells, store, notes)
    with naming(path):
        names = [column.name for column in cells]
        long, wide = long_columns(names, options, uses), None
        if long:
            read = Interpreter(cells, separator, Uses(), options, Notes()).read
            wide = pivoted(cells, long, read, bool(options.long), uses, notes)
        options = options if wide else _unpivoted(options, names)
        if wide is None and formats == {"Parquet"}:
            return Opened(rows_of([*map(as_text, cells)]), options=lambda: options)
        cells = wide.columns if wide else cells
        reader = Interpreter(cells, separator, uses, options, notes)
        values = [reader.read(column.name) for column in cells]
    notes.tell(Path(path).name)
    if wide:
        values, cells = [*map(wide.held, values)], [*cells, *wide.details]

    return Opened(
        rows_of(values), rows_of(cells) if keeps_cells else None, "CSV" in formats, reader.settled
    )


def _read_files(
    path: str | PathLike[str],
    files: Sequence[Path],
    uses: Uses,
    keeps_cells: bool,
    store: SpillStore,
    notes: Notes,
) -> tuple[list[ChunkedColumn], str | None]:
    """The cells of all the files together, so that their types can't disagree; and a separator."""
    # Cells that are read as floats can't be told apart as codes, nor joined to other text.
    floats = not keeps_cells and not uses.has_text and len(files) == 1
    tables = []
    for file, name in zip(files, short_names(files), strict=True):
        with naming(file):
            columns, separator = _read_cells(file, options_of(path), uses, floats, store, notes)
        tables.append(_with_file(columns, name) if _names_files(uses) else columns)
    with naming(path):
        return joined(tables, files), separator


def _unpivoted(options: ReadOptions, names: Sequence[str]) -> ReadOptions:
    """So that a later file is not pivoted either, though its rules may name other columns."""
    return replace(options, long=False) if long_columns(names, options, Uses()) else options


def _names_files(uses: Uses) -> bool:
    return uses.names_one_of([FILE])


def _with_file(columns: list[ChunkedColumn], name: str) -> list[ChunkedColumn]:
    """With the file's name as a column, unless it has one that is so called."""
    if match_column(FILE, [column.name for column in columns]):
        return columns
    names = columns[0].map(lambda piece: pl.repeat(name, piece.len(), eager=True))
    return [*columns, names.named(FILE)]


def _can_be_scanned(file: Path) -> bool:
    with naming(file):
        return file.is_file() and not Bytes(file).zipped


def _read_cells(
    file: Path, options: ReadOptions, uses: Uses, floats: bool, store: SpillStore, notes: Notes
) -> tuple[list[ChunkedColumn], str | None]:
    """The columns of one file, and the separator between its fields if it has one."""
    content, kind = Bytes(file), format_of(file)
    find = partial(find_layout, options.header, uses, notes)
    if kind == "Excel":
        return read_workbook(b"".join(content), options.sheet, find, store, notes), None
    if kind == "CSV":
        text = Text(content, options.encoding, notes)
        spaces = inner_suffix(file) not in (".csv", ".tsv")
        return read_delimited(text, find, store, notes, spaces=spaces, floats=floats)
    if kind == "Parquet":
        with parsing(kind):
            columns = columns_of([read_parquet(BytesIO(b"".join(content)))], store)
    else:
        columns = read_json(Text(content, options.encoding, notes), store)
    if not columns or not len(columns[0]):
        raise LumpsplitError(NO_ROWS)
    return columns, None
