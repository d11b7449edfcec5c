"""A page of a table's rows, as the cells to show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from lumpsplit.features.arrays import Ints
from lumpsplit.views.wording import clipped, printable

ROWS_A_PAGE = 8
_MOST_COLUMNS = 10
_LONGEST_CELL, _LETTERS_IN_A_ROW = 40, 300


@dataclass(frozen=True)
class RowPage:
    columns: list[str]
    numbers: list[int]  # of the rows, from 0
    cells: list[list[str]]
    start: int  # the place of the first among `total`
    total: int
    hidden_columns: int


def page_of(frame: pl.DataFrame, rows: Ints, first: Sequence[str] = (), start: int = 0) -> RowPage:
    """Some of `rows` from the place `start`, with the columns `first` leading."""
    names = list(dict.fromkeys([*(name for name in first if name in frame), *frame.columns]))
    names = names[:_MOST_COLUMNS]
    start = min(max(start, 0), max(len(rows) - 1, 0) // ROWS_A_PAGE * ROWS_A_PAGE)
    shown = rows[start : start + ROWS_A_PAGE].tolist()
    longest = max(_LONGEST_CELL, _LETTERS_IN_A_ROW // len(names))
    columns = [frame.get_column(name) for name in names]
    cells = [[printable(cell(column[row], longest)) for column in columns] for row in shown]
    return RowPage(names, shown, cells, start, len(rows), frame.width - len(names))


def cell(value: Any, longest: int = _LONGEST_CELL) -> str:
    if isinstance(value, pl.Series):
        value = value.to_list()
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.{14 if abs(value) >= 1e6 else 7}g}"  # such as a clock's seconds
    return clipped(str(value), longest)
