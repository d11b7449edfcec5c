"""Turn the rows that an audit counted into its details, with each example's values."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import polars as pl

from lumpsplit.rules.audit.counter import ExampleCounter
from lumpsplit.rules.audit.inspection import NO_LINE
from lumpsplit.rules.audit.results import (
    Change,
    Details,
    Example,
    Flicker,
    MissingInput,
    Overlap,
    Shadow,
)
from lumpsplit.rules.engine.outcomes import UNCOVERED, UNDECIDABLE
from lumpsplit.rules.temporal.past import Ordering

_MOST_RIVALS = 50  # of one line; thousands of nested rules would make millions of pairs


def details_of(
    seen: Mapping[str, ExampleCounter],
    winners: Collection[int],
    ordering: Ordering | None,
    take: Callable[[Iterable[int]], pl.DataFrame],
) -> Details:
    """`winners` are the lines that win a row, and `take` fetches rows by their numbers."""
    unlabelled, runs = seen["unlabelled"].by("why", "input"), seen["runs"]
    largest = pl.int_range(pl.len()).over("line") < _MOST_RIVALS
    all_runs = runs.by("label").select("label", stays="rows")
    short = runs.by("label", "short").filter("short")
    tables = {
        Example: unlabelled.filter(why=UNCOVERED),
        MissingInput: unlabelled.filter(why=UNDECIDABLE).drop("why"),
        Overlap: seen["losses"].by("line", "holder").filter(pl.col("holder") != NO_LINE),
        Shadow: seen["losses"].by("line", "taker").filter(~pl.col("line").is_in(list(winners))),
        Flicker: short.join(all_runs, on="label", maintain_order="left").select(
            "label", "stays", "rows", "examples"
        ),
    }
    for kind in (Overlap, Shadow):
        tables[kind] = tables[kind].filter(largest)
    if "changes" in seen:
        tables[Change] = seen["changes"].by("old", "new")

    numbers = sorted({row for each in tables.values() for rows in each["examples"] for row in rows})
    values = take(numbers).rows(named=True) or [{}] * len(numbers)
    examples = {row: Example(row, each) for row, each in zip(numbers, values, strict=True)}

    def listed(kind: type) -> tuple[Any, ...]:
        return tuple(
            kind(*fields, tuple(examples[row] for row in rows))
            for *fields, rows in tables[kind].iter_rows()
        )

    return Details(
        uncovered=tuple(examples[row] for rows in tables[Example]["examples"] for row in rows),
        gaps=listed(MissingInput),
        overlaps=listed(Overlap),
        shadows=listed(Shadow),
        flicker=None if ordering is None else listed(Flicker),
        time=None if ordering is None else ordering.time,
        group=None if ordering is None else ordering.group,
        changes=listed(Change) if Change in tables else None,
    )
