"""Take the columns of cells from a workbook, each in the type that it was stored in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime, time, timedelta
from functools import partial
from io import BytesIO
from itertools import compress
from typing import Any

import polars as pl

from lumpsplit.data.names import find_name
from lumpsplit.data.notes import Notes, listed
from lumpsplit.data.parsing.layout import HEAD_ROWS, FindLayout
from lumpsplit.data.parsing.mixed import as_text, mixed_column
from lumpsplit.data.parsing.trimming import ONLY_A_HEADER, find_records, named
from lumpsplit.data.partitions.chunked import ChunkedColumn
from lumpsplit.data.partitions.spill import SpillStore
from lumpsplit.errors import LumpsplitError

Rows = list[list[Any]]

_LARGEST_WHOLE = 2.0**63


def read_workbook(
    raw: bytes, sheet: str | int | None, find: FindLayout, store: SpillStore, notes: Notes
) -> list[ChunkedColumn]:
    """The named columns of a sheet, by default the first visible one that has a table."""
    rows = _rows(raw, sheet, notes)
    layout = find([list(map(_as_text, row)) for row in rows[:HEAD_ROWS]])
    rows = rows[layout.start :]
    if not rows:
        raise LumpsplitError(ONLY_A_HEADER)
    columns = _columns(rows, store)
    if (kept := find_records([*map(as_text, columns)], layout, notes)) is not None:
        # Typed again, since a word in a row of totals says nothing of its column.
        columns = _columns([*compress(rows, next(kept))], store)
    return named(columns, layout, notes)


def visible_sheets(raw: bytes) -> list[str]:
    with _opened(raw) as book:
        return _visible(book)


def _visible(book: Any) -> list[str]:
    from python_calamine import SheetVisibleEnum

    return [each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible]


def _rows(raw: bytes, sheet: str | int | None, notes: Notes) -> Rows:
    with _opened(raw) as book:
        load = partial(book.get_sheet_by_name, load_merged_cells=False)
        if sheet is not None:
            chosen = load(_sheet_name(sheet, book.sheet_names))
        else:
            chosen = _first_table([*map(load, _visible(book))], notes)
        return chosen.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)


@contextmanager
def _opened(raw: bytes) -> Iterator[Any]:
    import python_calamine as calamine

    try:
        yield calamine.CalamineWorkbook.from_filelike(BytesIO(raw))
    except calamine.CalamineError as error:
        raise LumpsplitError(
            "It is not a workbook, or is damaged or locked by a password. Save it again."
        ) from error


def _sheet_name(sheet: str | int, names: Sequence[str]) -> str:
    """A sheet is given by its name, or else by its number from 1."""
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    known = numbered | {name: name for name in names}
    return known.get(str(sheet)) or find_name(str(sheet), names, "sheet")


def _first_table(sheets: Sequence[Any], notes: Notes) -> Any:
    sheets = [sheet for sheet in sheets if sheet.height > 1]
    if not sheets:
        raise LumpsplitError("No sheet has rows under a header. Save the table again.")
    # A sheet of one column beside a wider one is a cover or notes.
    chosen = next((sheet for sheet in sheets if sheet.width > 1), sheets[0])
    if len(sheets) > 1:
        others = listed(repr(sheet.name) for sheet in sheets if sheet is not chosen)
        notes.add("read only one sheet", f"{chosen.name!r}, not {others}")
    return chosen


def _columns(rows: Rows, store: SpillStore) -> list[ChunkedColumn]:
    columns = enumerate(zip(*rows, strict=True))
    return [ChunkedColumn(store, [_column(cells).alias(f"x{at}")]) for at, cells in columns]


def _column(cells: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and kinds <= {int, float}:
        numbers = pl.Series(cells, dtype=pl.Float64, strict=False)
        is_whole = ((numbers % 1 == 0) & (numbers.abs() < _LARGEST_WHOLE)).all()
        return numbers.cast(pl.Int64) if is_whole else numbers
    if kinds == {date, datetime}:  # a moment at midnight comes as a date
        return pl.Series([datetime.combine(c, time()) if type(c) is date else c for c in cells])
    if len(kinds) == 1 and kinds <= {bool, date, datetime, time, timedelta}:
        return pl.Series(cells)
    text = pl.Series(cells if kinds == {str} else [*map(_as_text, cells)], dtype=pl.String)
    text = text.replace("", None)
    if not kinds & {int, float, bool}:
        return text
    return mixed_column(text, pl.Series([type(cell) in (int, float, bool) for cell in cells]))


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < _LARGEST_WHOLE else repr(cell)
    if isinstance(cell, bool):
        return str(cell).lower()
    return "" if cell is None else str(getattr(cell, "value", cell))  # an error has a value
