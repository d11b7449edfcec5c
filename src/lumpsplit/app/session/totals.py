"""A table that was worked out, in the form that the grid takes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from lumpsplit.views.rows import ROWS_A_PAGE, RowPage


@dataclass(frozen=True, eq=False)
class Totals:
    """Like a `RowList`, but its rows are not those of the review's table."""

    name: str
    frame: pl.DataFrame
    as_text: Callable[[pl.DataFrame], pl.DataFrame]  # for the screen
    as_written: Callable[[pl.DataFrame], pl.DataFrame]  # for a file

    def sorted(self, column_index: int, *, descending: bool) -> "Totals":
        order = self.frame.to_series(column_index).arg_sort(descending=descending, nulls_last=True)
        return replace(self, frame=self.frame[order])

    def page(self, start: int = 0) -> RowPage:
        total = self.frame.height
        start = min(max(start, 0), max(total - 1, 0) // ROWS_A_PAGE * ROWS_A_PAGE)
        cells = self.as_text(self.frame.slice(start, ROWS_A_PAGE)).rows()
        heads = [name.capitalize() for name in self.frame.columns]
        return RowPage(heads, list(map(list, cells)), start, total, 0)
