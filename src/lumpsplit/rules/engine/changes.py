"""The rows to which two rulebooks give different labels."""

from collections.abc import Iterator

import polars as pl

from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.rules.audit.counter import ExampleCounter
from lumpsplit.rules.engine.streaming import labels, results
from lumpsplit.rules.parsed import ParsedRules


def count_changes(book: ParsedRules, earlier: ParsedRules, table: Partitioned) -> ExampleCounter:
    changes = ExampleCounter(old=pl.String, new=pl.String)
    for rows in changed_rows(book, earlier, table):
        changes.add(rows["row"], old=rows["old_label"], new=rows["new_label"])
    return changes


def changed_rows(
    book: ParsedRules, earlier: ParsedRules, table: Partitioned
) -> Iterator[pl.DataFrame]:
    """For each partition, `row`, `old_label` and `new_label`.

    The table must be settled, since each rulebook goes through it on its own.
    """
    olds, news = results(earlier, table, labels), results(book, table, labels)
    for old_frame, new_frame, start in zip(olds, news, table.starts, strict=True):
        old, new = old_frame.to_series().alias("old"), new_frame.to_series().alias("new")
        changed = old.ne_missing(new).arg_true()
        row = changed.cast(pl.Int64) + start
        yield pl.DataFrame({"row": row, "old_label": old[changed], "new_label": new[changed]})
