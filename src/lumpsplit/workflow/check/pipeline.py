"""Run every check of new data: its columns, then its labels, then its rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.data.io.options import with_defaults
from lumpsplit.data.kinds import LATENT, Kind, clock_among, kind_of
from lumpsplit.data.names import match_column
from lumpsplit.data.partitions.table import partitioned
from lumpsplit.data.uses import Use
from lumpsplit.data.vectors import is_summary, summarised
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.search.describing import GroupDescriber
from lumpsplit.features.arrays import Mask
from lumpsplit.progress import stage
from lumpsplit.rules.engine.streaming import table_for
from lumpsplit.rules.printing import show
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.temporal.past import Ordering
from lumpsplit.views.wording import percent
from lumpsplit.workflow.check.novelty import new_groups
from lumpsplit.workflow.check.period import Period, evenly
from lumpsplit.workflow.check.result import Check, Finding
from lumpsplit.workflow.check.sensors import is_counter, sensor_fault
from lumpsplit.workflow.check.states import changed_states
from lumpsplit.workflow.source import Source

_MOST_GROUPS, _MOST_CONDITIONS = 3, 3
_ROWS_DESCRIBED = 3_000  # of each: the reviewed rows, the group, and the other new rows


def check(source: Source, book: Rulebook, data: Any, scheduler: Any) -> Check:
    stage("Reading the new data")
    kinds, ordering = _columns(source, book)
    uses = [
        (name, Use.TEXT if source.frame[name].dtype == pl.String else Use.ANY) for name in kinds
    ]
    data = with_defaults(data, source.options.reading)
    table = table_for([book], data, scheduler, also=[*uses, *ordering.uses]).settled()
    if not table.rows:
        raise LumpsplitError("The new data has no rows, so there is nothing to check.")
    names = table.schema.names()

    def present(name: str | None) -> str | None:
        return name if name and match_column(name, names) else None

    lacking = [name for name in book.inputs if not present(name)]
    given_labels = [name for name in lacking if match_column(name, book.targets)]
    markers = set(summarised(source.frame))  # each experiment filters out other genes
    absent = {
        name.casefold(): name
        for name in (*lacking, *(name for name in kinds if name not in markers))
        if not present(name) and name not in given_labels
    }
    findings = [
        Finding("absent", f"There is no column {name}.", column=name) for name in absent.values()
    ]
    notes = [
        f"The labels were not checked, since they need the column {name}." for name in lacking[:1]
    ]

    kinds = {name: kind for name, kind in kinds.items() if present(name)}
    ordering = replace(ordering, time=present(ordering.time), group=present(ordering.group))
    old = Period.of(partitioned(source.table), list(kinds), book, ordering)
    new = Period.of(table, list(kinds), None if lacking else book, ordering)

    stage("Comparing it with the reviewed data")
    sound: dict[str, Kind] = {}
    for name, kind in kinds.items():
        if fault := sensor_fault(name, kind, old, new):
            findings.append(fault)
        elif kind not in LATENT and not (kind is Kind.NUMERIC and is_counter(old, name)):
            sound[name] = kind
    if not lacking:
        findings += changed_states(old, new)
    findings += _described_groups(old, new, sound, source.options.random_state)
    return Check(table.rows, tuple(findings), tuple(notes))


def _columns(source: Source, book: Rulebook) -> tuple[dict[str, Kind], Ordering]:
    """The review's evidence and whatever else the rules read, and the order of the rows."""
    chosen, (time, group) = source.chosen(book), source.order_columns(book)
    ordering = Ordering(time or clock_among(chosen.left_out), group, book.hole)
    read = (match_column(name, source.frame.columns) for name in book.inputs)
    others = {
        name: kind_of(source.frame[name])
        for name in read
        if name and name not in ordering.columns and not match_column(name, book.targets)
    }
    used = source.options.judging(chosen.kinds) | source.options.explaining(chosen.kinds)
    return others | {name: used[name] for name in sorted(used) if not is_summary(name)}, ordering


def _described_groups(
    old: Period, new: Period, kinds: dict[str, Kind], seed: int
) -> Iterator[Finding]:
    groups: list[Mask] = []
    for rows in new_groups(old, new, kinds):
        same = [each for each in groups if 2 * (each & rows).sum() > min(each.sum(), rows.sum())]
        if not same:
            groups.append(rows)
    kinds = {name: kind for name, kind in kinds.items() if kind is not Kind.TIME}
    for rows in sorted(groups, key=new.share, reverse=True)[:_MOST_GROUPS]:
        share, rule = new.share(rows), _rule(old, new, rows, kinds, seed)
        message = f"{percent(share)} of {new.whole} is like nothing in the review"
        message += f": {rule}" if rule else ", and no short rule picks it."
        yield Finding("new group", message, rule=rule, before=0.0, now=share)


def _rule(old: Period, new: Period, group: Mask, kinds: dict[str, Kind], seed: int) -> str | None:
    """What sets the group apart, both from the reviewed rows and from the other new ones."""

    def some(period: Period, chosen: Mask) -> pl.DataFrame:
        rows = np.flatnonzero(chosen)
        frame = period.frame[rows[evenly(len(rows), _ROWS_DESCRIBED)]]
        types = {
            name: pl.Float64
            if old.frame[name].dtype.is_numeric()
            else pl.Boolean
            if kind is Kind.BOOLEAN
            else pl.String
            for name, kind in kinds.items()
        }
        return pl.DataFrame(
            {name: frame[name].cast(to, strict=False) for name, to in types.items()}
        )

    others, own = (
        pl.concat([some(old, np.ones(len(old), bool)), some(new, ~group)]),
        some(new, group),
    )
    codes = np.repeat([0, 1], [others.height, own.height])
    condition = GroupDescriber(pl.concat([others, own]), kinds, codes, seed).best(
        1, _MOST_CONDITIONS
    )
    return None if condition is None else show(condition)
