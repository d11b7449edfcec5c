"""Run a rulebook over a table in partitions, and give its results in the table's order."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import Any

import polars as pl

from lumpsplit.data.io.options import with_defaults
from lumpsplit.data.io.writing import write_batches
from lumpsplit.data.matrices import with_columns_named
from lumpsplit.data.names import match_column
from lumpsplit.data.partitions.spill import frame_of
from lumpsplit.data.partitions.table import Partitioned, partitioned
from lumpsplit.data.uses import Use, Uses
from lumpsplit.progress import stage
from lumpsplit.rules.engine.labelling import decide_in
from lumpsplit.rules.engine.outcomes import TargetOutcome
from lumpsplit.rules.engine.output import with_targets
from lumpsplit.rules.parsed import ParsedRules
from lumpsplit.rules.temporal.carry_state import map_with_state
from lumpsplit.rules.temporal.past import Memory, Past
from lumpsplit.rules.temporal.reordering import ROW, follows_time, in_table_order, in_time_order

Outputs = Callable[[ParsedRules, dict[str, TargetOutcome]], list[pl.Series]]


@dataclass(frozen=True)
class Written:
    rows: int
    unlabelled: int


def labels(book: ParsedRules, decisions: dict[str, TargetOutcome]) -> list[pl.Series]:
    return [decisions[book.target].labels()]


def reasons(book: ParsedRules, decisions: dict[str, TargetOutcome]) -> list[pl.Series]:
    return [decisions[book.target].reasons()]


def targets(book: ParsedRules, decisions: dict[str, TargetOutcome]) -> list[pl.Series]:
    return [decision.labels() for decision in decisions.values()]


def columns_read(books: Iterable[ParsedRules], also: Iterable[str], names: list[str]) -> list[str]:
    """The names that the books, or `also`, could mean.

    All stay if an input is absent, so that the message about it can offer the others.
    """
    wanted = {name.casefold() for name in also}
    for book in books:
        if any(match_column(name, names) is None for name in book.inputs):
            return names
        read = (name for table in book.tables for name in table.reads)
        wanted.update(name.casefold() for name in (*book.inputs, *read))
    return [name for name in names if name.casefold() in wanted]


def table_for(
    books: Sequence[ParsedRules],
    data: Any,
    scheduler: Any = None,
    *,
    also: Iterable[tuple[str | None, Use]] = (),
    others: Use = Use.UNREAD,
    whole: bool = False,
) -> Partitioned:
    """The data as the books read it, with the columns that are `also` used, and the `others`.

    Only a `whole` table is sure to keep every column's cells.
    """
    uses = Uses(others=others).plus(also)
    for book in books:
        uses = uses.plus(book.uses)
    needed = list if whole or others else partial(columns_read, books, uses.named)
    data = with_columns_named(with_defaults(data, books[0].reading), uses.named)
    return partitioned(data, scheduler, needed=needed, uses=uses, keeps_cells=whole)


def one_column(
    book: ParsedRules, data: Any, scheduler: Any, outputs: Outputs, memory: Memory | None = None
) -> pl.Series:
    table = table_for([book], data, scheduler)
    return pl.concat(frame.to_series() for frame in results(book, table, outputs, memory=memory))


def labelled(
    book: ParsedRules,
    table: Partitioned,
    path: str | PathLike[str] | None = None,
    memory: Memory | None = None,
) -> Iterator[pl.DataFrame]:
    """Each partition's cells as they came, for a file of this name if any, and then the targets."""
    if table.cells is None:
        return results(book, table, targets, with_input=True, memory=memory)
    found = results(book, table, targets, memory=memory)
    # Strict, so that the results are run to their end, where they bring the memory up to date.
    return (
        with_targets(*pair) for pair in zip(table.as_it_came(path), map(list, found), strict=True)
    )


def results(
    book: ParsedRules,
    table: Partitioned,
    outputs: Outputs,
    *,
    with_input: bool = False,
    memory: Memory | None = None,
) -> Iterator[pl.DataFrame]:
    """A frame of the outputs for each partition, perhaps after the partition's own columns."""
    read = columns_read([book], (), table.schema.names())
    columns = None if with_input else read
    work = partial(_run, book, outputs, with_input)
    if not book.looks_back:
        return table.map(work, columns)
    rehearsal = partial(rehearse, book)
    if follows_time(table, read, book.ordering):
        return map_with_state(table, book.ordering, (work, columns), (rehearsal, read), memory)
    table = table.settled()
    ordered, work = in_time_order(table, read, book.ordering), partial(_run, book, outputs, False)
    found = in_table_order(
        map_with_state(ordered, book.ordering, (work, None), (rehearsal, read), memory), table
    )
    return map(with_targets, table.batches(), map(list, found)) if with_input else found


def write(
    book: ParsedRules, table: Partitioned, path: str | PathLike[str], memory: Memory | None = None
) -> Written:
    rows = unlabelled = 0

    def counted() -> Iterator[pl.DataFrame]:
        nonlocal rows, unlabelled
        for frame in labelled(book, table, path, memory):
            rows, unlabelled = rows + frame.height, unlabelled + frame[book.target].null_count()
            stage(f"Labelled {rows:,} rows")
            yield frame

    write_batches(counted(), path, csv_cells=table.has_csv_cells)
    return Written(rows, unlabelled)


def rehearse(book: ParsedRules, frame: pl.DataFrame, past: Past, start: int) -> None:
    decide_in(book.labellers, frame, past)


def _run(
    book: ParsedRules,
    outputs: Outputs,
    with_input: bool,
    frame: pl.DataFrame,
    past: Past | None = None,
    start: int = 0,
) -> pl.DataFrame:
    found = outputs(book, decide_in(book.labellers, frame, past or Past(frame, book.ordering)))
    if with_input:
        return with_targets(frame, found)
    return frame_of([*found, frame[ROW]] if ROW in frame else found, frame.height)
