"""The shortest condition that tells a group of rows from the others."""

from collections.abc import Collection, Mapping

import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.search.beam import grow, prune
from lumpsplit.explain.search.bins import BinnedTable
from lumpsplit.explain.search.conditions import CandidateConditions
from lumpsplit.explain.search.formulas import Formula
from lumpsplit.explain.search.group import Group
from lumpsplit.explain.search.numbers import Numbers
from lumpsplit.explain.search.thresholds import Thresholds
from lumpsplit.features.arrays import Mask
from lumpsplit.rules.model import Expression

_FINALISTS = 20


class RuleSearch:
    """Rule search on the `kinds` columns of a frame of up to some thousands of rows.

    `width` is that of the beam. Columns in `prefer` win where they do nearly as well as others.
    Without `lacking_words`, no condition asks that a text lack a word.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        kinds: Mapping[str, Kind],
        *,
        width: int = 3,
        prefer: Collection[str] = (),
        lacking_words: bool = True,
    ) -> None:
        self._table = BinnedTable(frame, kinds)
        self._width, self._prefer, self._lacking_words = width, prefer, lacking_words
        numbers = [column for column in self._table.columns if isinstance(column, Numbers)]
        self.thresholds = Thresholds(frame, {column.name: column for column in numbers})

    def best(
        self,
        inside: Mask,
        *,
        among: Mask | None = None,
        max_conditions: int = 4,
        forbid: Collection[str] = (),
    ) -> Expression | None:
        """The condition that best marks the `inside` rows against the other rows of `among`.

        It is None where nothing is better than no condition.
        """
        group = Group(inside, among)
        formula = self.best_formula(group, max_conditions, forbid)
        return None if formula is None else self.thresholds.finish(formula, group)

    def best_formula(
        self, group: Group, max_conditions: int, forbid: Collection[str] = (), width: int = 0
    ) -> Formula | None:
        """Like `best`, but with thresholds that are not yet rounded, and maybe a wider beam."""
        conditions = CandidateConditions(
            self._table, group, max(width, self._width), forbid, self._prefer, self._lacking_words
        )
        found = grow(conditions, max_conditions)
        if not found:
            return None
        settled = [self.thresholds.settle(formula, group) for formula in found[:_FINALISTS]]
        best, _ = max(settled, key=lambda pair: (round(group.merit(pair[0]), 12), pair[1]))
        pruned = prune(group, best)
        return best if pruned is best else self.thresholds.settle(pruned, group)[0]
