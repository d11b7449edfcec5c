"""Some of a table's rows: in any order, a page at a time, or whole."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Ints
from lumpsplit.rules.engine.output import with_targets
from lumpsplit.views.wording import clipped, digits_for, printable, shortened

ROWS_A_PAGE = 10
_MOST_COLUMNS = 40
_LONGEST_NAME, _LONGEST_CELL, _LETTERS_IN_A_ROW = 40, 40, 300


@dataclass(frozen=True)
class RowPage:
    columns: list[str]
    cells: list[list[str]]
    start: int  # the index of the first among `total`
    total: int
    hidden_columns: int


@dataclass(frozen=True, eq=False)
class RowList:
    frame: pl.DataFrame
    own: pl.DataFrame  # the number of each `row`, from 0, and any columns that are said of it
    first: Sequence[str] = ()  # the columns of `frame` that lead

    @classmethod
    def of(
        cls, frame: pl.DataFrame, rows: Ints, first: Sequence[str] = (), **said: pl.Series
    ) -> RowList:
        """Each column that is `said` has a value for every row of the table."""
        columns = {name: column.gather(rows) for name, column in said.items()}
        return cls(frame, pl.DataFrame({"row": np.asarray(rows), **columns}), first)

    def sorted(self, column_index: int, *, descending: bool) -> RowList:
        """By the column at this index of a page."""
        column = self._columns([column_index])[0]
        if column.dtype.is_nested() or column.dtype == pl.Object:
            raise LumpsplitError(f"The values of {column.name!r} have no order. Sort by another.")
        order = column.fill_nan(None) if column.dtype.is_float() else column
        return replace(self, own=self.own[order.arg_sort(descending=descending, nulls_last=True)])

    def page(self, start: int = 0) -> RowPage:
        total, names = self.own.height, self._names
        start = min(max(start, 0), max(total - 1, 0) // ROWS_A_PAGE * ROWS_A_PAGE)
        shown = replace(self, own=self.own.slice(start, ROWS_A_PAGE))
        columns = shown._columns(range(self.own.width + len(names)))
        longest = max(_LONGEST_CELL, _LETTERS_IN_A_ROW // len(names))
        cells = [[printable(cell(v, longest)) for v in row] for row in zip(*columns, strict=True)]
        heads = [name.replace("_", " ").capitalize() for name in self.own.columns]
        heads += [shortened(printable(name), _LONGEST_NAME) for name in names]
        return RowPage(heads, cells, start, total, self.frame.width - len(names))

    def table(self) -> pl.DataFrame:
        """Every column, and then our own."""
        return with_targets(self.frame[self.own["row"]], self.own.get_columns())

    @property
    def _names(self) -> list[str]:
        leading = (name for name in self.first if name in self.frame)
        return list(dict.fromkeys([*leading, *self.frame.columns]))[:_MOST_COLUMNS]

    def _columns(self, indices: Sequence[int]) -> list[pl.Series]:
        own, names = self.own, self._names
        return [
            own.to_series(at) if at < own.width else self.frame[names[at - own.width]][own["row"]]
            for at in indices
        ]


def cell(value: Any, longest: int = _LONGEST_CELL) -> str:
    if isinstance(value, pl.Series):
        value = value.to_list()
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.{digits_for(value)}g}"
    return clipped(str(value), longest)
