"""Audit a rulebook on each partition of a table, and add the results up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.data.names import find_column, match_column
from lumpsplit.data.time_index import measures_time
from lumpsplit.errors import LumpsplitError
from lumpsplit.progress import stage
from lumpsplit.rules.audit.counter import ExampleCounter
from lumpsplit.rules.audit.details import details_of
from lumpsplit.rules.audit.flicker import ended_runs
from lumpsplit.rules.audit.inspection import Inspection
from lumpsplit.rules.audit.results import Audit, Details, LineCount
from lumpsplit.rules.audit.tally import Tally
from lumpsplit.rules.engine.changes import count_changes
from lumpsplit.rules.engine.labelling import decide_in
from lumpsplit.rules.engine.outcomes import UNCOVERED, UNDECIDABLE, TargetOutcome
from lumpsplit.rules.engine.streaming import columns_read, table_for
from lumpsplit.rules.parsed import ParsedRules
from lumpsplit.rules.temporal.carry_state import map_with_state
from lumpsplit.rules.temporal.past import Ordering, Past
from lumpsplit.rules.temporal.reordering import follows_time, in_time_order, row_numbers


@dataclass
class _Totals:
    """What some partitions came to."""

    rows: Counter[str] = field(default_factory=Counter)
    holds: Counter[int] = field(default_factory=Counter)
    wins: Counter[int] = field(default_factory=Counter)
    seen: dict[str, ExampleCounter] = field(default_factory=dict)

    @classmethod
    def of(cls, decision: TargetOutcome, tallies: Mapping[str, Tally]) -> _Totals:
        totals = cls(Counter({why: decision.count(why) for why in (UNCOVERED, UNDECIDABLE)}))
        totals.rows.update(all=len(decision.rows), overlapping=tallies[decision.target].overlapping)
        for tally in tallies.values():
            totals.holds.update(tally.holds)
            totals.wins.update(tally.wins)
        return totals

    def absorb(self, other: _Totals) -> None:
        self.rows.update(other.rows)
        self.holds.update(other.holds)
        self.wins.update(other.wins)
        for kind, counter in other.seen.items():
            if self.seen.setdefault(kind, counter) is not counter:
                self.seen[kind].absorb(counter)

    def audit(self, book: ParsedRules, details: Details | Callable[[], Details]) -> Audit:
        lines = sorted((line.number, line.text) for table in book.tables for line in table.lines)
        counts = (LineCount(at, text, self.holds[at], self.wins[at]) for at, text in lines)
        return Audit(
            rows=self.rows["all"],
            uncovered=self.rows[UNCOVERED],
            undecidable=self.rows[UNDECIDABLE],
            overlapping=self.rows["overlapping"],
            statements=tuple(counts),
            _details=details,
        )


def count(book: ParsedRules, frame: pl.DataFrame) -> Audit:
    """An audit that leaves the details until they are asked for."""
    tallies = {target: Tally() for target in book.targets}
    decisions = decide_in(book.labellers, frame, Past(frame, book.ordering), tallies)
    totals = _Totals.of(decisions[book.target], tallies)
    return totals.audit(book, partial(_details_of, book, frame.clone()))


def audit(
    book: ParsedRules, data: Any, earlier: ParsedRules | None, given: Ordering, scheduler: Any
) -> Audit:
    books = [book] if earlier is None else [book, earlier]
    wanted = Ordering(given.time or book.time, given.group or book.group, book.hole)
    table = table_for(books, data, scheduler, also=wanted.uses)
    columns = columns_read(books, [*given.columns, *book.ordering.columns], table.schema.names())
    ordering = _ordering(book, given, wanted, table.schema)
    is_in_order = ordering is None or follows_time(table, columns, ordering)
    if earlier is not None or not is_in_order:
        table = table.settled()
    ordered, read, has_order = table, columns, ordering is not None
    if ordering is not None and not is_in_order:
        ordered = in_time_order(table, columns, ordering)
        read = ordered.schema.names()
    work, rehearsal = partial(_inspect, book, has_order), partial(_rehearse, book, has_order)
    totals = _Totals()
    for part in map_with_state(ordered, ordering or Ordering(), (work, read), (rehearsal, read)):
        totals.absorb(part)
        stage(f"Audited {totals.rows['all']:,} rows")
    if earlier is not None:
        stage("Comparing the rulebooks")
        totals.seen["changes"] = count_changes(book, earlier, table)
    take = partial(table.take, columns=columns)
    return totals.audit(book, details_of(totals.seen, +totals.wins, ordering, take))


def _details_of(book: ParsedRules, frame: pl.DataFrame) -> Details:
    return audit(book, frame, None, Ordering(), None).details


def _ordering(
    book: ParsedRules, given: Ordering, ordering: Ordering, schema: pl.Schema
) -> Ordering | None:
    """The order in which runs are measured; None if the data lacks the rulebook's."""
    names = schema.names()

    def is_time(name: str) -> bool:
        return measures_time(pl.Series(dtype=schema[find_column(name, names)]))

    for name in given.columns:
        find_column(name, names)
    if given.time is not None and not is_time(given.time):
        raise LumpsplitError(f"{given.time!r} holds neither dates nor numbers. Name another time.")
    if book.looks_back:
        if ordering != book.ordering:
            raise LumpsplitError(
                "This rulebook has rules about time, so its own `time` and `group` lines order "
                "the rows. Change those, or give neither here."
            )
        return ordering
    is_there = all(match_column(name, names) is not None for name in ordering.columns)
    return ordering if is_there and (ordering.time is None or is_time(ordering.time)) else None


def _rehearse(
    book: ParsedRules, has_order: bool, frame: pl.DataFrame, past: Past, start: int
) -> None:
    if has_order:
        labels = decide_in(book.labellers, frame, past)[book.target].labels()
        ended_runs(labels, row_numbers(frame, start), past)


def _inspect(
    book: ParsedRules, has_order: bool, frame: pl.DataFrame, past: Past, start: int
) -> _Totals:
    numbers = row_numbers(frame, start)
    losses = ExampleCounter(line=pl.Int64, taker=pl.Int64, holder=pl.Int64)
    inspections = {table.target: Inspection(table, numbers, losses) for table in book.tables}
    decision = decide_in(book.labellers, frame, past, inspections)[book.target]
    totals = _Totals.of(decision, inspections)

    missing: dict[str, dict[str, np.ndarray]] = {}
    for target, inspection in inspections.items():
        missing[target] = inspection.missing_inputs(missing)
    unlabelled = ExampleCounter(why=pl.String, input=pl.String)
    reasons = decision.outcomes.reasons
    uncovered, unexplained = (
        (reasons == why).to_numpy()[decision.causes] for why in (UNCOVERED, UNDECIDABLE)
    )
    for name, rows in missing[book.target].items():
        unlabelled.add(numbers[rows], why=UNDECIDABLE, input=name)
        unexplained[rows] = False
    unlabelled.add(numbers[unexplained], why=UNDECIDABLE, input=None)
    unlabelled.add(numbers[uncovered], why=UNCOVERED, input=None)

    runs = ExampleCounter(label=pl.String, short=pl.Boolean)
    if has_order:
        ended = ended_runs(decision.labels(), numbers, past)
        runs.add(ended["row"], label=ended["label"], short=ended["short"])
    totals.seen = {"losses": losses, "unlabelled": unlabelled, "runs": runs}
    return totals
