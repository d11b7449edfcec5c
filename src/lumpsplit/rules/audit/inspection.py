"""Note which rows overlap, are taken by another line or lack an input, while a table runs."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np
import polars as pl

from lumpsplit.data.names import match_column
from lumpsplit.rules import model
from lumpsplit.rules.audit.counter import ExampleCounter
from lumpsplit.rules.audit.tally import Tally
from lumpsplit.rules.engine.evaluation import readings_in
from lumpsplit.rules.engine.outcomes import TargetOutcome
from lumpsplit.rules.functions import is_time_call
from lumpsplit.rules.syntax.parsing import Line
from lumpsplit.rules.tables import Table
from lumpsplit.rules.tree import children

NO_LINE = 0


class Inspection(Tally):
    """`losses` gets the rows that a `line` would have had: `taker` is the line that has them,
    and `holder` the strongest other rule that holds there, where the two overlap."""

    def __init__(self, table: Table, numbers: np.ndarray, losses: ExampleCounter) -> None:
        super().__init__()
        self._table, self._numbers, self._losses = table, numbers, losses
        self._missing: dict[str, list[np.ndarray]] = defaultdict(list)
        weakest_first = [rule.number for rule in reversed(table.rules)]
        self._rule_of = np.array([NO_LINE, *np.repeat(weakest_first, 2)])

    def begin(self, start: int, columns: pl.DataFrame, part: TargetOutcome) -> None:
        super().begin(start, columns, part)
        self._start, self._columns = start, columns
        self._holders = np.zeros_like(part.rows)
        self._unamended: np.ndarray | None = None

    def rule(self, line: Line, number: int, holding: np.ndarray) -> None:
        super().rule(line, number, holding)
        lost = np.flatnonzero(holding & (self._part.rows != number))
        can_overlap = line.statement.condition is not None
        self._lose(line, lost, self._rule_of[self._part.rows[lost]], can_overlap)
        np.maximum(self._holders, holding * number, out=self._holders)

    def rules(self, lines: tuple[Line, ...], numbers: np.ndarray) -> None:
        super().rules(lines, numbers)
        rows = self._part.rows
        counts = np.bincount(rows, minlength=2 * len(lines) + 1)
        for line, number in zip(lines, numbers, strict=True):
            if counts[number + 1]:
                stuck = np.flatnonzero(rows == number + 1)
                for name in _needs(line.statement.condition):
                    missing = _is_missing(self._columns[name].alias("input").gather(stuck))
                    self._missing[name].append(self._start + stuck[missing])

    def amendment(self, line: Line, holding: np.ndarray) -> None:
        super().amendment(line, holding)
        part = self._part
        if self._unamended is None:
            self._unamended = part.rows.copy()
        listed = part.outcomes.giving(line.statement.sources)
        lost = np.flatnonzero(holding & listed.take(self._unamended) & ~listed.take(part.rows))
        amendments = part.causes[lost].astype(np.intp) - part.outcomes.first_amendment
        if len(amendments := amendments[named := amendments >= 0]):
            takers = np.array([each.number for each in self._table.amendments])[amendments]
            self._lose(line, lost[named], takers, can_overlap=False)

    def missing_inputs(
        self, earlier: Mapping[str, Mapping[str, np.ndarray]]
    ) -> dict[str, np.ndarray]:
        """For each missing input, the rows that it leaves undecidable.

        An earlier target that is itself undecidable is traced to its own inputs.
        """
        found: dict[str, list[np.ndarray]] = defaultdict(list)
        for name, pieces in self._missing.items():
            rows = untraced = np.concatenate(pieces)
            target = match_column(name, list(earlier))
            for cause, stuck in () if target is None else earlier[target].items():
                found[cause].append(rows[np.isin(rows, stuck, kind="table")])
                untraced = untraced[~np.isin(untraced, stuck, kind="table")]
            found[name].append(untraced)
        return {
            name: pl.Series(np.concatenate(pieces)).unique().to_numpy()
            for name, pieces in found.items()
        }

    def _lose(self, line: Line, lost: np.ndarray, takers: np.ndarray, can_overlap: bool) -> None:
        if len(lost):
            holders = self._rule_of[self._holders[lost]] if can_overlap else NO_LINE
            rows = self._numbers[self._start + lost]
            self._losses.add(rows, line=line.number, taker=takers, holder=holders)


def _needs(condition: model.Expression) -> set[str]:
    """The columns and functions of time without which the condition may not be decided."""

    def parts(node: model.Expression) -> tuple[model.Expression, ...]:
        return () if isinstance(node, model.IsMissing) or is_time_call(node) else children(node)

    return set(readings_in(condition, parts))


def _is_missing(values: pl.Series) -> np.ndarray:
    known = values.is_finite().fill_null(False) if values.dtype.is_float() else values.is_not_null()
    return ~known.to_numpy()
