"""Decide each row's label. Rows hold small integers throughout, and become text once."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from lumpsplit.data.labels import as_labels
from lumpsplit.data.names import match_column, suggest
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.audit.tally import Tally
from lumpsplit.rules.engine.conditions import FALSE, TRUE, UNKNOWN, CompiledConditions, truths
from lumpsplit.rules.engine.outcomes import Outcomes, TargetOutcome
from lumpsplit.rules.model import KEEP
from lumpsplit.rules.tables import Table
from lumpsplit.rules.temporal.keeping import keep_by_amendment, keep_by_rules
from lumpsplit.rules.temporal.past import Past

_ROWS_AT_ONCE = 1 << 18  # few enough to stay in the processor's cache


class Labeller:
    """Runs one table, and keeps what can serve the next frame too."""

    def __init__(self, table: Table, targets: Sequence[str], file: str | None) -> None:
        self.table = table
        self._conditions = CompiledConditions(table, targets, file)
        self._other_targets = [target for target in targets if target != table.target]
        self._outcomes = Outcomes(table)

    def decide(
        self, frame: pl.DataFrame, earlier: dict[str, pl.Series], past: Past, tally: Tally | None
    ) -> TargetOutcome:
        target, keeps = self.table.target, self.table.keeps
        outcomes, rows = self._start(frame, past.memory.labels.get(target, ()))
        causes = rows.copy() if keeps else rows
        columns = self._conditions.columns(frame, earlier, past)
        compiled = self._conditions.compile(columns)
        # A kept state comes from anywhere in the frame.
        step = max(frame.height, 1) if keeps else _ROWS_AT_ONCE
        for start in range(0, frame.height, step):
            span = slice(start, start + step)
            part = TargetOutcome(target, outcomes, rows[span], causes[span])
            read = columns.slice(start, step)
            results = truths(compiled, read)
            if tally is not None:
                tally.begin(start, read, part)
            self._apply_rules(part.rows, results, tally)
            if keeps and self.table.rules:
                part.causes[:] = part.rows
                keep_by_rules(part, outcomes.keeping[part.rows], past)
            self._apply_amendments(part, results, past, tally)
        return TargetOutcome(target, outcomes, rows, causes)

    def _start(self, frame: pl.DataFrame, remembered: Iterable[str]) -> tuple[Outcomes, np.ndarray]:
        if self.table.rules:
            return self._outcomes, np.zeros(frame.height, self._outcomes.dtype)
        target = self.table.target
        column = match_column(target, frame.columns)
        if column is None:
            remedy = suggest(target, [*self._other_targets, *frame.columns])
            if self.table.amendments:
                remedy += " For data with no labels, a review can export --standalone rules."
            raise LumpsplitError(
                f"No rule gives {target!r} a value, and there is no column of that name to start "
                f"from. {remedy}"
            )
        labels, numbers = _numbered(frame[column].alias("label"), self.table.is_verbatim)
        outcomes = Outcomes(self.table, [*labels, *remembered])
        return outcomes, numbers.astype(outcomes.dtype)

    def _apply_rules(
        self, rows: np.ndarray, results: Iterator[np.ndarray], tally: Tally | None
    ) -> None:
        rules = self.table.rules
        numbers = np.arange(2 * len(rules), 0, -2, dtype=rows.dtype) - 1
        for rule, number, truth in zip(rules, numbers, results, strict=False):
            if truth.max() == UNKNOWN:
                np.maximum(rows, (truth != FALSE) * number + (truth == UNKNOWN), out=rows)
            else:
                np.maximum(rows, truth * number, out=rows)
            if tally is not None:
                tally.rule(rule, number, truth == TRUE)
        if tally is not None:
            tally.rules(rules, numbers)

    def _apply_amendments(
        self, part: TargetOutcome, results: Iterator[np.ndarray], past: Past, tally: Tally | None
    ) -> None:
        outcomes, rows = part.outcomes, part.rows
        numbers = np.arange(outcomes.first_amendment, outcomes.labels.len(), dtype=rows.dtype)
        for line, number, truth in zip(self.table.amendments, numbers, results, strict=True):
            sources, value = set(line.statement.sources), line.statement.value
            holding = truth == TRUE
            if tally is not None:
                tally.amendment(line, holding)
            if value is KEEP:
                matched = outcomes.giving(sources).take(rows) & holding
                wins = keep_by_amendment(part, matched, int(number), past)
            else:
                changed = outcomes.giving(sources - {value}).take(rows) & holding
                wins = int(np.count_nonzero(changed))
                for numbered in (rows, part.causes) if self.table.keeps else (rows,):
                    np.maximum(numbered, changed * number, out=numbered)
            if tally is not None:
                tally.wins[line.number] += wins


def decide_in(
    labellers: Sequence[Labeller],
    frame: pl.DataFrame,
    past: Past,
    tallies: Mapping[str, Tally] | None = None,
) -> dict[str, TargetOutcome]:
    """Every target's decision. Counts for an audit go into each target's tally, if given."""
    decisions: dict[str, TargetOutcome] = {}
    earlier: dict[str, pl.Series] = {}
    for labeller in labellers:
        target = labeller.table.target
        tally = None if tallies is None else tallies[target]
        decisions[target] = labeller.decide(frame, earlier, past, tally)
        if labeller is not labellers[-1]:
            earlier[target] = decisions[target].coded()
    return decisions


def _numbered(column: pl.Series, is_verbatim: bool) -> tuple[list[str | None], np.ndarray]:
    """The label of each distinct value, and each row's code among them from 1; 0 if null."""
    if column.dtype != pl.String and not column.dtype.is_numeric():
        column = as_labels(column)
    distinct = column.drop_nulls().unique()
    if distinct.dtype == pl.String:
        codes = column.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32)
    else:
        codes = column.replace_strict(distinct, pl.int_range(distinct.len(), eager=True))
    if is_verbatim and distinct.dtype == pl.String:
        labels = distinct.str.strip_chars().replace("", None)
    else:
        labels = as_labels(distinct)
    return labels.to_list(), codes.fill_null(-1).to_numpy() + 1
