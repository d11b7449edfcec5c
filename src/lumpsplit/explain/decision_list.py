"""An ordered list of rules for all labels, each learned on the rows that earlier ones leave."""

from collections.abc import Collection, Mapping

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind, present
from lumpsplit.explain.measures import alternatives_in
from lumpsplit.explain.sampling import Codes, head_with_all_groups
from lumpsplit.explain.scoring import covered_rows, score_rows
from lumpsplit.explain.search.bitsets import unpack
from lumpsplit.explain.search.formulas import Formula
from lumpsplit.explain.search.group import Group
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.search.thresholds import Thresholds
from lumpsplit.features.arrays import Mask
from lumpsplit.rules.logic import all_of
from lumpsplit.rules.model import And, Column, Expression, IsMissing, Or
from lumpsplit.rules.tree import columns_in

_SAMPLE = 15_000
_SAMPLED_OF_EACH = 100
_CONDITIONS = 8
_BETA = 0.7  # a wrongly taken row is lost for good, while a missed one gets another chance


class DecisionList:
    """A list learned from the `rows` of a frame whose rows are in random order."""

    def __init__(
        self, frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes, rows: Mask
    ) -> None:
        self._everything, self._frame, self._codes = frame, frame.filter(rows), codes[rows]
        order = np.arange(self._frame.height)
        self._sample = head_with_all_groups(order, self._codes, _SAMPLE, _SAMPLED_OF_EACH)
        self._search = RuleSearch(self._frame[self._sample], kinds)
        self._thresholds = Thresholds(self._frame)
        self._gappy = {name for name in kinds if present(frame[name]).len() < frame.height}
        self._conditions = self._learn()

    def conditions(self) -> list[tuple[int, Expression | None]]:
        """Labels and their conditions, of which the first that holds wins."""
        return self._conditions

    def label(self) -> Codes:
        """What the conditions give on every row of the frame."""
        codes = np.zeros(self._everything.height, np.intp)
        for code, condition in reversed(self._conditions):
            codes[covered_rows(condition, self._everything)] = code
        return codes

    def _learn(self) -> list[tuple[int, Expression | None]]:
        """Take the most precise rule again and again. Only the likeliest label is searched anew."""
        left = np.ones(len(self._codes), np.bool_)
        promise = dict.fromkeys(np.unique(self._codes).tolist(), 1.0)
        fresh: dict[int, Formula | None] = {}
        found: list[tuple[int, Expression | None]] = []
        while len(fresh) < len(promise) or any(promise.values()):
            code = max(promise, key=lambda code: (promise[code], code not in fresh))
            if code not in fresh:
                fresh[code], promise[code] = self._candidate(code, left)
            elif (formula := fresh[code]) is not None:
                condition = self._thresholds.finish(formula, Group(self._codes == code, left))
                found += [(code, decidable(c, self._gappy)) for c in alternatives_in(condition)]
                left &= ~unpack(formula.rows, len(left))
                fresh.clear()
        fallback = int(np.bincount(self._codes[left] if left.any() else self._codes).argmax())
        while found and found[-1][0] == fallback:
            found.pop()
        return [*found, (fallback, None)]

    def _candidate(self, code: int, left: Mask) -> tuple[Formula | None, float]:
        """The label's best rule among the rows left, and its precision; 0 if it has none."""
        inside = self._codes == code
        sampled = Group(inside[self._sample], left[self._sample], beta=_BETA)
        formula = self._search.best_formula(sampled, _CONDITIONS)
        if formula is not None:
            formula = self._thresholds.recount(formula)
            covered = unpack(formula.rows, len(left)) & left
            if np.bincount(self._codes[covered], minlength=1).argmax() == code and covered.any():
                return formula, score_rows(covered, inside).cautious_precision
        return None, 0.0


def decidable(condition: Expression, gappy: Collection[str]) -> Expression:
    """The condition, made false where a missing value would leave the row undecidable."""
    if isinstance(condition, Or):
        return Or(tuple(decidable(part, gappy) for part in condition.operands))
    parts: list[Expression] = []
    for part in condition.operands if isinstance(condition, And) else [condition]:
        if isinstance(part, Or):
            part = decidable(part, gappy)
        elif not isinstance(part, IsMissing) and (name := columns_in(part)[0]) in gappy:
            parts.append(IsMissing(Column(name), negated=True))
        parts.append(part)
    return all_of(parts)
