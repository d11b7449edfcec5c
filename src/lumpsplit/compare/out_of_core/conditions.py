"""Where conditions hold in a large table, when they are read as a rulebook would read them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl

from lumpsplit.compare.dataset import Dataset
from lumpsplit.explain.scoring import covered_by_each
from lumpsplit.features.arrays import Mask
from lumpsplit.rules.engine.streaming import columns_read
from lumpsplit.rules.functions import time_calls
from lumpsplit.rules.model import Expression
from lumpsplit.rules.printing import show
from lumpsplit.rules.tables import carried
from lumpsplit.rules.temporal.carry_state import map_with_state
from lumpsplit.rules.temporal.history import History
from lumpsplit.rules.temporal.past import Ordering, Past
from lumpsplit.rules.temporal.reordering import ROW, follows_time, in_table_order, in_time_order
from lumpsplit.rules.tree import columns_in

Holds = dict[Expression | None, Mask]  # no condition holds on every row
Fills = Mapping[str, float | None]


def evaluate_by_partition(
    conditions: Iterable[Expression | None], dataset: Dataset, ordering: Ordering
) -> Iterator[Holds]:
    """For each partition in turn."""
    assert dataset.whole is not None
    table, tests = dataset.whole.table, list(dict.fromkeys(filter(None, conditions)))
    names = [name for test in tests for name in columns_in(test)]
    fills = {name: length for name, length in dataset.fills.items() if name in names}
    if not fills and not any(list(time_calls(test)) for test in tests):
        ordering = Ordering()
    read = columns_read([], [*names, *ordering.columns], table.schema.names())
    work = partial(_results, tests, fills)
    if not tests:
        found: Iterator[pl.DataFrame] = (pl.DataFrame() for _ in table.sizes)
    elif follows_time(table, read, ordering):
        found = map_with_state(table, ordering, (work, read), (work, read))
    else:
        ordered = in_time_order(table, read, ordering)
        found = in_table_order(map_with_state(ordered, ordering, (work, None), (work, read)), table)
    for frame, size in zip(found, table.sizes, strict=True):
        results = (column.to_numpy() for column in frame)
        yield {None: np.ones(size, bool), **dict(zip(tests, results, strict=True))}


def as_read(frame: pl.DataFrame, fills: Fills, past: Past) -> pl.DataFrame:
    """The table as conditions read it under these `fill` lines."""
    calls = {name: carried(name, length) for name, length in fills.items()}
    history = History(frame[list(fills)], past, "fill")
    for call in calls.values():
        history.add(call)
    return frame.with_columns(history.columns[show(c)].alias(name) for name, c in calls.items())


def _results(
    tests: Sequence[Expression], fills: Fills, frame: pl.DataFrame, past: Past, start: int
) -> pl.DataFrame:
    history = History(as_read(frame, fills, past), past)
    for test in tests:
        history.add(test)
    results = {str(at): each for at, each in enumerate(covered_by_each(tests, history.columns))}
    return pl.DataFrame(results).hstack([frame[ROW]] if ROW in frame else [])
