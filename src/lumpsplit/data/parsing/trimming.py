"""Drop what is not data from the rows under a header."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import polars as pl

from lumpsplit.data.notes import Notes, quoted
from lumpsplit.data.parsing.layout import Layout, Row, are_moments, distinct_names, is_word
from lumpsplit.data.parsing.numbers import respell
from lumpsplit.data.partitions.chunked import ChunkedColumn, columns_of, rows_of
from lumpsplit.data.partitions.spill import Kept
from lumpsplit.data.stored_types import printed
from lumpsplit.errors import LumpsplitError

ONLY_A_HEADER = "It has a header but no rows. Save or export the table again."

_FOOTER_ROWS = 10
_FEWEST_ROWS_SUMMED, _FEWEST_ROWS_AVERAGED = 3, 10
_COMMENT = re.compile(r"#+ |```")
_CAPTION = re.compile(r"[^\W\d][^:]*:( |$)")
_MEAN = re.compile(r"(?i)(average|mean):?")
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt|totaal|totale|average|mean):?")


def trim(cells: list[ChunkedColumn], layout: Layout, notes: Notes) -> list[ChunkedColumn]:
    """Name the columns, and keep only the records."""
    if (kept := find_records(cells, layout, notes)) is not None:
        frames = (part.read().filter(rows) for part, rows in zip(rows_of(cells), kept, strict=True))
        cells = columns_of(frames, cells[0].store)
    return named(cells, layout, notes)


def find_records(
    cells: list[ChunkedColumn], layout: Layout, notes: Notes
) -> Iterator[pl.Series] | None:
    """Which rows of each piece are no footer, empty row or repeat of the header; None if all."""
    left = _rows_above_footer(cells, layout.figures, notes)
    parts, ends, dropped = rows_of(cells), [], []
    n_empty = n_repeated = 0
    order = sorted(range(len(cells)), key=lambda at: cells[at].dtype == pl.String)  # numbers first
    header = [layout.names[at] for at in order]
    for part in parts:
        ends.append(min(left, part.rows))
        left -= ends[-1]
        columns = [cache(part.columns[cells[at].name]) for at in order]
        empty = _where_all(columns, [""] * len(cells), ends[-1])
        repeated = _where_all(columns, header, ends[-1]) if any(header) and layout.figures else []
        n_empty, n_repeated = n_empty + len(empty), n_repeated + len(repeated)
        dropped.append(pl.Series(empty + repeated, dtype=pl.Int64))
    if n_empty:
        notes.add("dropped empty rows", f"{n_empty:,}")
    if n_repeated:
        notes.add("dropped repeats of the header", f"{n_repeated:,}")
    if sum(ends) == n_empty + n_repeated:
        raise LumpsplitError(ONLY_A_HEADER)
    if sum(ends) - n_empty - n_repeated == len(cells[0]):
        return None
    numbers = (pl.int_range(part.rows, eager=True) for part in parts)
    return (
        (rows < end) & ~rows.is_in(others.implode())
        for rows, end, others in zip(numbers, ends, dropped, strict=True)
    )


def named(cells: list[ChunkedColumn], layout: Layout, notes: Notes) -> list[ChunkedColumn]:
    """Without the columns that have neither a name nor a value."""
    columns = [
        column.named(name or f"x{at}")
        for at, (name, column) in enumerate(zip(layout.names, cells, strict=True))
        if name or column.any(lambda piece: ~_is_cell(piece, ""))
    ]
    names = distinct_names([column.name for column in columns], notes)
    return [column.named(name) for column, name in zip(columns, names, strict=True)]


def _rows_above_footer(cells: list[ChunkedColumn], figures: frozenset[int], notes: Notes) -> int:
    tail: list[tuple[str | None, ...]] = []
    for part in reversed(rows_of(cells)):
        last = part.read().tail(_FOOTER_ROWS - len(tail))
        tail = [*zip(*map(printed, last), strict=True), *tail]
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
            is_footer = (
                bool(_TOTAL.fullmatch(first))
                and all(at in figures for at, _ in rest)
                and (field in figures or _is_summary(cells, row, height - len(tail) + len(rows)))
            )
        else:
            is_footer = field == 0 and is_word(first) and _is_remark(first, rows, 0 in figures)
        if not is_footer or sum((printed(each) == first).sum() for each in cells[field]) > 1:
            break
        notes.add("dropped totals or notes below the table", quoted(*row))
        end = height - len(tail) + len(rows)
    return end


def _is_remark(text: str, above: list[list[str]], is_among_figures: bool) -> bool:
    """Whether a last row with only a first cell can't be a record like those above."""
    while above and above[-1][0] and not any(above[-1][1:]):
        above = above[:-1]  # perhaps more remarks
    is_apart = bool(above) and (not any(above[-1]) or bool(_TOTAL.fullmatch(above[-1][0])))
    values = [row[0] for row in above if any(row[1:]) and not _TOTAL.fullmatch(row[0])]
    if _COMMENT.match(text):
        return not any(value.startswith(text[0]) for value in values)
    if is_among_figures:
        is_titled = bool(_CAPTION.match(text) or _TOTAL.fullmatch(text))
        return is_apart or is_titled or (are_moments(values) and not are_moments([text]))
    return is_apart and len(text.split()) > max((len(v.split()) for v in values), default=1)


def _is_summary(cells: list[ChunkedColumn], row: Row, n_above: int) -> bool:
    """Whether a row called `Total` has the sums or means of those above. A firm is so called."""
    figures = [(column, cell) for column, cell in zip(cells, row, strict=True) if cell][1:]
    is_blank_beside = len(figures) + 1 < len(row)
    if n_above < _FEWEST_ROWS_SUMMED and len(figures) < 2 and not is_blank_beside:
        return False  # small numbers often add up by chance
    may_be_mean = n_above >= _FEWEST_ROWS_AVERAGED or any(map(_MEAN.fullmatch, row))
    return any(_sums_up(column, cell, n_above, may_be_mean) for column, cell in figures)


def _sums_up(column: ChunkedColumn, cell: str, n_above: int, may_be_mean: bool) -> bool:
    """Allowing for rounding."""
    for reading in respell(column.map(lambda piece: printed(piece).str.strip_chars())).values():
        numbers = reading.map(lambda digits: digits.cast(pl.Float64)).whole()
        above, stated = numbers.head(n_above).drop_nulls(), numbers[n_above]
        if stated is not None and above.len():
            total = float(above.sum())
            margin = 1e-3 * abs(stated) + 0.005 * (not cell.isdigit())
            is_mean = may_be_mean and abs(total / above.len() - stated) <= margin
            if is_mean or abs(total - stated) <= margin:
                return True
    return False


def _where_all(columns: Sequence[Kept], row: Row, end: int) -> list[int]:
    """Where rows before `end` equal `row`. A column or two rule most out, and spare the rest."""
    matching = _is_cell(columns[0]().head(end), row[0]).arg_true()
    for fetch, cell in zip(columns[1:], row[1:], strict=True):
        if matching.is_empty():
            break
        matching = matching.filter(_is_cell(fetch()[matching], cell))
    return matching.to_list()


def _is_cell(column: pl.Series, cell: str) -> pl.Series:
    if column.dtype == pl.String:
        return column.str.strip_chars().fill_null("") == cell
    return column.is_null() & (not cell)
