"""The best rule for each group of a whole table, of any size, with a thorough search."""

from collections.abc import Collection, Mapping
from functools import cached_property
from math import sqrt

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import Codes, head_with_all_groups, random_order
from lumpsplit.explain.search.blending import blend
from lumpsplit.explain.search.formulas import Formula
from lumpsplit.explain.search.group import Group
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.search.thresholds import Thresholds
from lumpsplit.rules.model import Expression

_SAMPLE = 15_000
_SAMPLED_OF_EACH = 300
_SHAKE = 0.3
_CELLS_TIMES_WIDTH = 5e7
_ROWS_WORTH_A_CALL = 4_000  # a step on fewer rows takes about as long
_WIDEST = 100
_CELLS_IN_A_TEXT = 50
_NATS_OF_CHANCE = 10.0


class GroupDescriber:
    """Searches a sample of a large table, or a small one with blended rows; settles on all rows."""

    def __init__(
        self,
        frame: pl.DataFrame,
        kinds: Mapping[str, Kind],
        codes: Codes,
        seed: int,
        prefer: Collection[str] = (),
    ) -> None:
        order = random_order(frame, kinds, codes, seed)
        sample = head_with_all_groups(order, codes, _SAMPLE, _SAMPLED_OF_EACH)
        self._kinds, self._seed, self._prefer = kinds, seed, prefer
        self._sample, self._sample_codes = frame[sample], codes[sample]
        self._search = self._search_of(self._sample)
        self._is_whole = len(sample) == frame.height
        self._codes = self._sample_codes if self._is_whole else codes
        self._thresholds = self._search.thresholds if self._is_whole else Thresholds(frame)

    def best(
        self, code: int, max_conditions: int, forbid: Collection[str] = ()
    ) -> Expression | None:
        """The best condition for a group, or None where nothing is better than no condition."""
        found = self._search.best_formula(Group(self._sample_codes == code), max_conditions, forbid)
        if found is None:
            return None
        group = Group(self._codes == code)
        found = found if self._is_whole else self._thresholds.recount(found)
        formula, _ = self._thresholds.settle(found, group)
        if self._blended is not None:
            search, codes = self._blended
            # Blends are less than new rows, but more than copies.
            blends = Group(codes == code, copies=sqrt(len(codes) / len(self._codes)))
            steadier = search.best_formula(blends, max_conditions, forbid)
            if steadier and not _is_clearly_better(
                formula, self._thresholds.recount(steadier), group
            ):
                return search.thresholds.finish(steadier, blends)
        return self._thresholds.finish(formula, group)

    @cached_property
    def _blended(self) -> tuple[RuleSearch, Codes] | None:
        blended = blend(self._sample, self._kinds, self._sample_codes, self._seed, _SHAKE)
        return None if blended is None else (self._search_of(blended[0]), blended[1])

    def _search_of(self, frame: pl.DataFrame) -> RuleSearch:
        """A search whose beam is as wide as a fixed amount of work allows."""
        cells = sum(_CELLS_IN_A_TEXT if kind is Kind.TEXT else 1 for kind in self._kinds.values())
        work = (
            max(cells, 1)
            * max(len(self._sample), _ROWS_WORTH_A_CALL)
            * (self._sample_codes.max() + 1)
        )
        width = int(np.clip(_CELLS_TIMES_WIDTH / work, 3, _WIDEST))
        return RuleSearch(frame, self._kinds, width=width, prefer=self._prefer)


def _is_clearly_better(formula: Formula, rival: Formula, group: Group) -> bool:
    """Whether it is exact where the rival errs and is no shorter, or ahead by more than chance."""
    if formula.rows == group.inside != rival.rows and formula.size <= rival.size:
        return True
    gain = group.information(formula.rows) - group.information(rival.rows)
    return gain - (formula.nats - rival.nats) > _NATS_OF_CHANCE
