"""Decide each row's label. Rows hold small integers throughout, and become text once."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from lumpsplit.data.labels import as_labels
from lumpsplit.data.names import match_column, suggest
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.conditions import FALSE, TRUE, UNKNOWN, Conditions, truths
from lumpsplit.rules.parsing import Line
from lumpsplit.rules.spelling import spell_name
from lumpsplit.rules.tables import Table

UNCOVERED, UNDECIDABLE = "uncovered", "undecidable"

_ROWS_AT_ONCE = 1 << 17  # few enough to stay in the processor's cache


@dataclass
class Tally:
    """Rows counted by line number, and those on which several conditional rules hold."""

    holds: Counter[int] = field(default_factory=Counter)
    wins: Counter[int] = field(default_factory=Counter)
    overlapping: int = 0


class Outcomes:
    """Every way in which a row can end, numbered so that the greater number prevails.

    0 is uncovered. Then come the input column's values, or two numbers for each rule from the
    weakest up: it holds, and it can't be decided. Last come the amendments, in order.
    """

    def __init__(self, table: Table, input_labels: Sequence[str | None] = ()) -> None:
        ends: list[tuple[str | None, str]] = [(None, UNCOVERED)]
        as_given = f"input column {spell_name(table.target)}"
        ends += [(label, UNCOVERED if label is None else as_given) for label in input_labels]
        for rule in reversed(table.rules):
            ends += [(rule.statement.value, _cite(rule)), (None, UNDECIDABLE)]
        self.first_amendment = len(ends)
        ends += [(line.statement.value, _cite(line)) for line in table.amendments]
        self.labels = pl.Series([label for label, _ in ends], dtype=pl.String)
        self.reasons = pl.Series([reason for _, reason in ends])
        self.dtype = np.min_scalar_type(len(ends))
        self._numbers: dict[str | None, list[int]] = {}
        for number, (label, reason) in enumerate(ends):
            if reason != UNDECIDABLE:
                self._numbers.setdefault(label, []).append(number)

    def giving(self, labels: Iterable[str | None]) -> np.ndarray:
        """Which outcomes give one of the labels; None stands for uncovered."""
        found = np.zeros(self.labels.len(), bool)
        for label in labels:
            found[self._numbers.get(label, [])] = True
        return found


@dataclass(frozen=True, eq=False)
class Decision:
    """One target's outcome on every row."""

    target: str
    outcomes: Outcomes
    rows: np.ndarray

    def labels(self) -> pl.Series:
        return self.outcomes.labels.gather(self.rows).alias(self.target)

    def reasons(self) -> pl.Series:
        return self.outcomes.reasons.gather(self.rows).alias("why")

    def count(self, reason: str) -> int:
        return int((self.outcomes.reasons == reason).to_numpy()[self.rows].sum())

    def coded(self) -> pl.Series:
        """The labels as later tables read them."""
        labels = self.outcomes.labels
        return labels.cast(pl.Enum(labels.drop_nulls().unique().sort())).gather(self.rows)


class Labeller:
    """Runs one table, and keeps what can serve the next frame too."""

    def __init__(self, table: Table, targets: Sequence[str], file: str | None) -> None:
        self.table = table
        self._conditions = Conditions(table, targets, file)
        self._other_targets = [target for target in targets if target != table.target]
        self._outcomes = Outcomes(table)

    def decide(
        self, frame: pl.DataFrame, earlier: dict[str, pl.Series], tally: Tally | None
    ) -> Decision:
        outcomes, rows = self._start(frame)
        columns = self._conditions.columns(frame, earlier)
        compiled = self._conditions.compile(columns)
        for start in range(0, frame.height, _ROWS_AT_ONCE):
            part = rows[start : start + _ROWS_AT_ONCE]
            results = truths(compiled, columns.slice(start, _ROWS_AT_ONCE))
            self._apply_rules(part, results, tally)
            self._apply_amendments(part, results, outcomes, tally)
        return Decision(self.table.target, outcomes, rows)

    def _start(self, frame: pl.DataFrame) -> tuple[Outcomes, np.ndarray]:
        if self.table.rules:
            return self._outcomes, np.zeros(frame.height, self._outcomes.dtype)
        target = self.table.target
        column = match_column(target, frame.columns)
        if column is None:
            raise LumpsplitError(
                f"No rule gives {target!r} a value, and there is no column of that name to start "
                f"from. {suggest(target, [*self._other_targets, *frame.columns])}"
            )
        labels, numbers = _numbered(frame[column].alias("label"))
        outcomes = Outcomes(self.table, labels)
        return outcomes, numbers.astype(outcomes.dtype)

    def _apply_rules(
        self, rows: np.ndarray, results: Iterator[np.ndarray], tally: Tally | None
    ) -> None:
        rules = self.table.rules
        numbers = np.arange(2 * len(rules), 0, -2, dtype=rows.dtype) - 1
        n_holding = np.zeros(len(rows), rows.dtype)
        for rule, number, truth in zip(rules, numbers, results, strict=False):
            np.maximum(rows, (truth != FALSE) * number + (truth == UNKNOWN), out=rows)
            if tally is not None:
                holding = truth == TRUE
                tally.holds[rule.number] += int(np.count_nonzero(holding))
                if rule.statement.condition is not None:
                    n_holding += holding
        if tally is not None:
            tally.overlapping += int(np.count_nonzero(n_holding > 1))
            counts = np.bincount(rows, minlength=2 * len(rules))
            for rule, number in zip(rules, numbers, strict=True):
                tally.wins[rule.number] += int(counts[number])

    def _apply_amendments(
        self,
        rows: np.ndarray,
        results: Iterator[np.ndarray],
        outcomes: Outcomes,
        tally: Tally | None,
    ) -> None:
        numbers = np.arange(outcomes.first_amendment, outcomes.labels.len(), dtype=rows.dtype)
        for line, number, truth in zip(self.table.amendments, numbers, results, strict=True):
            sources, holding = set(line.statement.sources), truth == TRUE
            changed = outcomes.giving(sources - {line.statement.value}).take(rows) & holding
            if tally is not None:
                matched = outcomes.giving(sources).take(rows) & holding
                tally.holds[line.number] += int(np.count_nonzero(matched))
                tally.wins[line.number] += int(np.count_nonzero(changed))
            np.maximum(rows, changed * number, out=rows)


def decide(
    labellers: Sequence[Labeller], frame: pl.DataFrame, tallies: dict[str, Tally] | None = None
) -> dict[str, Decision]:
    """Every target's decision. Counts for an audit go into `tallies`, if given."""
    decisions: dict[str, Decision] = {}
    earlier: dict[str, pl.Series] = {}
    for labeller in labellers:
        target = labeller.table.target
        tally = None if tallies is None else tallies.setdefault(target, Tally())
        decisions[target] = labeller.decide(frame, earlier, tally)
        if labeller is not labellers[-1]:
            earlier[target] = decisions[target].coded()
    return decisions


def _cite(line: Line) -> str:
    return f"line {line.number}: {line.text}"


def _numbered(column: pl.Series) -> tuple[list[str | None], np.ndarray]:
    """The label of each distinct value, and each row's place among them from 1; 0 if null."""
    if column.dtype != pl.String and not column.dtype.is_numeric():
        column = as_labels(column)
    distinct = column.drop_nulls().unique()
    if distinct.dtype == pl.String:
        places = column.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32)
    else:
        places = column.replace_strict(distinct, pl.int_range(distinct.len(), eager=True))
    return as_labels(distinct).to_list(), places.fill_null(-1).to_numpy() + 1
