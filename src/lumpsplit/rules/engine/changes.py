"""The rows to which two rulebooks give different labels."""

from __future__ import annotations

from collections.abc import Iterator
from os import PathLike
from typing import TYPE_CHECKING

import polars as pl

from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.rules.audit.counter import ExampleCounter
from lumpsplit.rules.engine.output import write_rows
from lumpsplit.rules.engine.streaming import labels, results

if TYPE_CHECKING:
    from lumpsplit.rules.rulebook import Rulebook


def count_changes(book: Rulebook, earlier: Rulebook, table: Partitioned) -> ExampleCounter:
    changes = ExampleCounter(old=pl.String, new=pl.String)
    for rows in _changed(book, earlier, table):
        changes.add(rows["row"], old=rows["old_label"], new=rows["new_label"])
    return changes


def write_changes(
    book: Rulebook, earlier: Rulebook, table: Partitioned, path: str | PathLike[str]
) -> int:
    """Write the input's columns, `row`, `old_label` and `new_label`; how many rows that is."""
    return write_rows(table, _changed(book, earlier, table), path)


def _changed(book: Rulebook, earlier: Rulebook, table: Partitioned) -> Iterator[pl.DataFrame]:
    """The table must be settled, since each rulebook goes through it on its own."""
    olds, news = results(earlier, table, labels), results(book, table, labels)
    for old_frame, new_frame, start in zip(olds, news, table.starts, strict=True):
        old, new = old_frame.to_series().alias("old"), new_frame.to_series().alias("new")
        positions = old.ne_missing(new).arg_true()
        row = positions.cast(pl.Int64) + start
        yield pl.DataFrame({"row": row, "old_label": old[positions], "new_label": new[positions]})
