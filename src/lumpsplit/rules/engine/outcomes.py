"""The ways in which a table can end for a row, as small integers that become text once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lumpsplit.rules.literals import accent_forms
from lumpsplit.rules.model import KEEP
from lumpsplit.rules.spelling import spell_name
from lumpsplit.rules.syntax.parsing import Line
from lumpsplit.rules.tables import Table

UNCOVERED, UNDECIDABLE = "uncovered", "undecidable"
_NO_LINE = (UNCOVERED, UNDECIDABLE)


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
            ends += [_end(rule), (None, UNDECIDABLE)]
        self.first_amendment = len(ends)
        ends += map(_end, table.amendments)
        self.labels = pl.Series([label for label, _ in ends], dtype=pl.String)
        self.reasons = pl.Series([reason for _, reason in ends])
        self.dtype = np.min_scalar_type(len(ends))
        self.keeping = np.array([label is None and why not in _NO_LINE for label, why in ends])
        self._numbers: dict[str | None, list[int]] = {}
        for number, (label, reason) in enumerate(ends):
            if label is not None or reason == UNCOVERED:
                self._numbers.setdefault(label, []).append(number)

    def giving(self, labels: Iterable[str | None]) -> np.ndarray:
        """Which outcomes give one of the labels; None stands for uncovered."""
        found = np.zeros(self.labels.len(), bool)
        for label in labels:
            for form in [None] if label is None else accent_forms(label):
                found[self._numbers.get(form, [])] = True
        return found


@dataclass(frozen=True, eq=False)
class TargetOutcome:
    """One target's outcome on every row."""

    target: str
    outcomes: Outcomes
    rows: np.ndarray
    causes: np.ndarray  # the same, except that a kept label is put down to the line that kept it

    def labels(self) -> pl.Series:
        # `gather` would copy the numbers as 64 bits first.
        return self.outcomes.labels[self.rows].alias(self.target)

    def reasons(self) -> pl.Series:
        return self.outcomes.reasons.gather(self.causes).alias("why")

    def count(self, reason: str) -> int:
        return int((self.outcomes.reasons == reason).to_numpy()[self.causes].sum())

    def coded(self) -> pl.Series:
        """The labels as later tables read them."""
        labels = self.outcomes.labels
        return labels.cast(pl.Enum(labels.drop_nulls().unique().sort()))[self.rows]


def _end(line: Line) -> tuple[str | None, str]:
    value = line.statement.value
    return None if value is KEEP else value, f"line {line.number}: {line.text}"
