"""The shortest condition that tells a group of rows from the others."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.beam import grow, is_worth
from lumpsplit.explain.bins import BinnedTable, NumberBins
from lumpsplit.explain.bitsets import Mask
from lumpsplit.explain.formulas import Formula, Leaf
from lumpsplit.explain.group import Group
from lumpsplit.explain.thresholds import as_value, round_off, settle
from lumpsplit.rules.model import And, Column, Compare, Constant, Expression, IsMissing, Or


class RuleSearch:
    """Rule search on the `kinds` columns of a frame of up to some thousands of rows."""

    def __init__(self, frame: pl.DataFrame, kinds: Mapping[str, Kind], *, width: int = 3) -> None:
        self._table = BinnedTable(frame, kinds)
        self._width = width

    def best(
        self,
        inside: Mask,
        *,
        among: Mask | None = None,
        max_conditions: int = 4,
        without: Collection[str] = (),
    ) -> Expression | None:
        """The condition that best marks the `inside` rows against the other rows of `among`.

        It is None where nothing is better than no condition.
        """
        among = np.ones(self._table.n_rows, np.bool_) if among is None else among
        group = Group(self._table, np.asarray(inside, bool), np.asarray(among, bool), without)
        if group.smaller_side == 0 or max_conditions < 1:
            return None
        chosen: list[Formula] = []
        for beam in grow(group, max_conditions, self._width):
            if is_worth(group, beam[0], chosen[0] if chosen else None):
                chosen = beam
        if not chosen:
            return None
        settled = [settle(group, formula) for formula in chosen]
        formula, _ = max(settled, key=lambda pair: (group.merit(pair[0]), pair[1]))
        return self._expression(round_off(group, formula))

    def _expression(self, formula: Formula) -> Expression:
        if not isinstance(formula, Leaf):
            parts = tuple(map(self._expression, formula.parts))
            return And(parts) if formula.is_and else Or(parts)
        column = self._table.columns[formula.column]
        if formula.chosen == (0,):
            return IsMissing(Column(column.name), formula.negated)
        if not isinstance(column, NumberBins):
            return column.expression(formula.chosen, formula.negated)
        assert formula.threshold is not None
        limit = Constant(as_value(formula.threshold, column.dtype))
        return Compare(">" if formula.negated else "<=", Column(column.name), limit)
