"""Write into a first rulebook which spellings of a label are one."""

from collections import Counter

import polars as pl

from lumpsplit.data.labels import as_labels
from lumpsplit.data.parsing.categories import rare_spellings
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.rules.model import Amendment
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.workflow.out_of_core.full_labels import MAX_LABELS

_SPELLINGS_A_LABEL = 10


def rulebook_of_labels(table: Partitioned, column: str) -> Rulebook:
    """It gives the column's labels, each in its commonest spelling."""
    book = Rulebook.of_column(column)
    if table.schema[column] != pl.String:
        return book
    counts: Counter[str] = Counter()
    for batch in table.batches([column]):
        found = as_labels(batch.to_series().alias("label")).drop_nulls().value_counts()
        if found.height > _SPELLINGS_A_LABEL * MAX_LABELS:
            return book  # which the review refuses
        counts.update(dict(found.rows()))
    others: dict[str, list[str]] = {}
    for rare, common in rare_spellings(counts).items():
        others.setdefault(common, []).append(rare)
    merges = [Amendment(column, tuple(rare), common) for common, rare in others.items()]
    return book.amended(merges, "Other spellings of a label. Delete a line to keep them apart.")
