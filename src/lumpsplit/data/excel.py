"""Take the columns of cells from a workbook."""

import polars as pl

from lumpsplit.data.layout import HEAD_ROWS, find_layout
from lumpsplit.data.notes import Notes, listed
from lumpsplit.data.pieces import Pieces, columns_of
from lumpsplit.data.shelf import Shelf
from lumpsplit.data.trimming import trim
from lumpsplit.errors import LumpsplitError


def read_workbook(raw: bytes, shelf: Shelf, notes: Notes) -> list[Pieces]:
    """The named columns, as text, of the first visible sheet that has a table."""
    import fastexcel

    try:
        book = fastexcel.read_excel(raw)
        loaded = (
            book.load_sheet(name, header_row=None, dtypes="string") for name in book.sheet_names
        )
        sheets = [sheet for sheet in loaded if sheet.visible == "visible" and sheet.height > 1]
        if not sheets:
            raise LumpsplitError("No sheet has rows under a header. Save the table again.")
        # A sheet of one column beside a wider one is a cover or notes.
        chosen = next((sheet for sheet in sheets if sheet.width > 1), sheets[0])
        texts = chosen.to_polars()
        numbers = book.load_sheet(chosen.name, header_row=None, dtypes="float").to_polars()
    except fastexcel.FastExcelError as error:
        raise LumpsplitError(
            "It is not a workbook, or is damaged or locked by a password. Save it again."
        ) from error
    if len(sheets) > 1:
        others = listed(repr(sheet.name) for sheet in sheets if sheet is not chosen)
        notes.add("read only one sheet", f"{chosen.name!r}, not {others}")
    cells = pl.DataFrame([_in_full(*pair) for pair in zip(texts, numbers, strict=True)])
    layout = find_layout(cells.head(HEAD_ROWS).fill_null("").rows(), notes)
    columns = trim(columns_of([cells.slice(layout.start)], shelf), layout, notes)
    return [column.map(_as_days) for column in columns]


def _as_days(text: pl.Series) -> pl.Series:
    """A workbook stores a date as its midnight."""
    midnight = " 00:00:00"
    return text.str.strip_suffix(midnight) if text.str.ends_with(midnight).all() else text


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Restore the digits that a number loses when it is loaded as text."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text)
