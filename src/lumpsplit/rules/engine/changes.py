"""The rows to which two rulebooks give different labels."""

from collections.abc import Iterator
from os import PathLike

import polars as pl

from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.rules.audit.counter import ExampleCounter
from lumpsplit.rules.engine.output import write_rows
from lumpsplit.rules.engine.streaming import labels, results
from lumpsplit.rules.parsed import ParsedRules


def count_changes(book: ParsedRules, earlier: ParsedRules, table: Partitioned) -> ExampleCounter:
    changes = ExampleCounter(old=pl.String, new=pl.String)
    for rows in _changed(book, earlier, table):
        changes.add(rows["row"], old=rows["old_label"], new=rows["new_label"])
    return changes


def write_changes(
    book: ParsedRules, earlier: ParsedRules, table: Partitioned, path: str | PathLike[str]
) -> int:
    """Write the input's columns, `row`, `old_label` and `new_label`; how many rows that is."""
    return write_rows(table, _changed(book, earlier, table), path)


def _changed(book: ParsedRules, earlier: ParsedRules, table: Partitioned) -> Iterator[pl.DataFrame]:
    """The table must be settled, since each rulebook goes through it on its own."""
    olds, news = results(earlier, table, labels), results(book, table, labels)
    for old_frame, new_frame, start in zip(olds, news, table.starts, strict=True):
        old, new = old_frame.to_series().alias("old"), new_frame.to_series().alias("new")
        positions = old.ne_missing(new).arg_true()
        row = positions.cast(pl.Int64) + start
        yield pl.DataFrame({"row": row, "old_label": old[positions], "new_label": new[positions]})
