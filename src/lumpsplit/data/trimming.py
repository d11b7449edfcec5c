"""Drop what is not data from the rows under a header."""

import re

import polars as pl

from lumpsplit.data.layout import Layout, Row, check_names, is_comment, is_word
from lumpsplit.data.notes import Notes, quoted
from lumpsplit.data.pieces import Pieces, columns_of, rows_of
from lumpsplit.errors import LumpsplitError

_FOOTER_ROWS = 10
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|totaal|totale|average|mean):?")


def trim(cells: list[Pieces], layout: Layout, notes: Notes) -> list[Pieces]:
    """Name the columns, and drop footers, empty rows and repeats of the header."""
    left = _rows_above_footer(cells, layout.figures, notes)
    parts, ends, dropped = rows_of(cells), [], []
    n_empty = n_repeated = 0
    for part in parts:
        ends.append(min(left, part.rows))
        left -= ends[-1]
        frame = part.read().head(ends[-1])
        empty = _where_all(frame, [""] * frame.width)
        repeated = _where_all(frame, layout.names) if any(layout.names) and layout.figures else []
        n_empty, n_repeated = n_empty + len(empty), n_repeated + len(repeated)
        dropped.append(pl.Series(empty + repeated, dtype=pl.Int64))
    if n_empty:
        notes.add("dropped empty rows", f"{n_empty:,}")
    if n_repeated:
        notes.add("dropped repeats of the header", f"{n_repeated:,}")
    if sum(ends) == n_empty + n_repeated:
        raise LumpsplitError("It has a header but no rows. Save or export the table again.")
    if sum(ends) - n_empty - n_repeated < len(cells[0]):
        frames = (
            part.read().head(end).filter(~pl.int_range(pl.len()).is_in(rows.implode()))
            for part, end, rows in zip(parts, ends, dropped, strict=True)
        )
        cells = columns_of(frames, cells[0].shelf)
    columns = [
        column.named(name or f"x{at}")
        for at, (name, column) in enumerate(zip(layout.names, cells, strict=True))
        if name or any(len(_where_all(piece.to_frame(), [""])) < piece.len() for piece in column)
    ]
    check_names(column.name for column in columns)
    return columns


def _rows_above_footer(cells: list[Pieces], figures: frozenset[int], notes: Notes) -> int:
    tail: list[tuple[str | None, ...]] = []
    for part in reversed(rows_of(cells)):
        tail = part.read().tail(_FOOTER_ROWS - len(tail)).cast(pl.String).rows() + tail
        if len(tail) == _FOOTER_ROWS:
            break
    rows = [[(cell or "").strip() for cell in row] for row in tail]
    end = height = len(cells[0])
    while len(rows) > 1 and len(cells) > 1:
        row = rows.pop()
        if not any(row):
            continue
        (field, first), *rest = [(at, cell) for at, cell in enumerate(row) if cell]
        if rest:
            is_footer = bool(_TOTAL.fullmatch(first)) and all(at in figures for at, _ in rest)
        else:
            is_remark = is_comment(row) or (" " in first and not any(rows[-1]))
            is_footer = field == 0 and (is_remark or field in figures) and is_word(first)
        if not is_footer or sum((each.cast(pl.String) == first).sum() for each in cells[field]) > 1:
            break
        notes.add("dropped totals or notes below the table", quoted(*row))
        end = height - len(tail) + len(rows)
    return end


def _where_all(cells: pl.DataFrame, row: Row) -> list[int]:
    """The positions of the rows that equal `row`. The first column or two rule out most."""
    positions = None
    pairs = zip(cells, row, strict=True)
    for whole, cell in sorted(pairs, key=lambda pair: pair[0].dtype == pl.String):
        column = whole if positions is None else whole[positions]
        if column.dtype == pl.String:
            found = (column.str.strip_chars().fill_null("") == cell).arg_true()
        elif cell:
            return []
        else:
            found = column.is_null().arg_true()
        positions = found if positions is None else positions[found]
        if positions.is_empty():
            break
    return [] if positions is None else positions.to_list()
