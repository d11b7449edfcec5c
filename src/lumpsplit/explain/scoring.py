"""How well a condition marks a group of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lumpsplit.features.arrays import Mask
from lumpsplit.rules.engine.evaluation import each_holds
from lumpsplit.rules.model import Constant, Expression


@dataclass(frozen=True)
class RuleScore:
    precision: float  # the share of the covered rows that are in the group
    coverage: float  # the share of the group's rows that are covered
    rows: int  # the rows covered

    @property
    def cautious_precision(self) -> float:
        """The precision after one more right and one more wrong row, which few rows can't fool."""
        return (self.precision * self.rows + 1) / (self.rows + 2)

    @property
    def f1(self) -> float:
        total = self.precision + self.coverage
        return 2 * self.precision * self.coverage / total if total else 0.0


def score(condition: Expression | None, frame: pl.DataFrame, inside: Mask) -> RuleScore:
    """Count a condition on a frame. No condition covers every row."""
    return score_rows(covered_rows(condition, frame), inside)


def covered_rows(condition: Expression | None, frame: pl.DataFrame) -> Mask:
    """Where a condition holds; a row on which it can't be decided is not covered."""
    return covered_by_each([condition], frame)[0]


def covered_by_each(conditions: Sequence[Expression | None], frame: pl.DataFrame) -> list[Mask]:
    """`covered_rows` for several conditions, in one pass."""
    results = each_holds([condition or Constant(True) for condition in conditions], frame)
    return [result.fill_null(False).to_numpy() for result in results]


def score_rows(covered: Mask, inside: Mask) -> RuleScore:
    hits, rows = int(np.count_nonzero(covered & inside)), int(np.count_nonzero(covered))
    return RuleScore(hits / max(rows, 1), hits / max(int(np.count_nonzero(inside)), 1), rows)
