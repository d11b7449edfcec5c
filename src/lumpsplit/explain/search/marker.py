"""The condition to show for one group of rows: a plain one, or an exact one that is longer."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind, present
from lumpsplit.explain.scoring import covered_rows
from lumpsplit.explain.search.beam import prune
from lumpsplit.explain.search.blending import shaken_copies
from lumpsplit.explain.search.group import Group
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.search.weighted import weighted_rule
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.rules.engine.evaluation import holds
from lumpsplit.rules.logic import all_of
from lumpsplit.rules.model import And, Column, Compare, Constant, Expression, IsMissing, Or
from lumpsplit.rules.tree import columns_in

PLAIN = 3  # the most conditions in a rule that is read at a glance
_LONG, _WORDS = 8, 10
_WIDTH = 6
GOOD_ENOUGH = 0.02  # an error, as `Mark` has it
_FOR_A_MARGIN = 0.01  # the error that a wider margin may add
_WORTH_THE_LENGTH = 0.6  # the share of the error that a less plain rule may leave
_MOST_LEVELS = 12


class Preferences(NamedTuple):
    prefer: Collection[str] = ()  # columns that win where they do nearly as well as others
    despite: Collection[str] = ()  # columns that may only shift another's threshold
    times: Ints | None = None  # of a log: each row's position in time

    def of_rows(self, rows: Ints | Mask) -> "Preferences":
        return self if self.times is None else self._replace(times=self.times[rows])


class Mark(NamedTuple):
    condition: Expression | None
    error: float  # the wrong rows over the rows of the smaller side


class Marker:
    """Marks the `groups` of a frame of up to some thousands of rows.

    With `stand_ins`, other rules will see to the rows that lack a value that a condition reads.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        kinds: Mapping[str, Kind],
        groups: Ints,
        preferences: Preferences,
        *,
        stand_ins: bool = False,
    ) -> None:
        self._frame, self._kinds, self._groups = frame, kinds, groups
        self._preferences, self._stand_ins = preferences, stand_ins
        self._despite = [name for name in preferences.despite if name in kinds]
        self.search = RuleSearch(
            frame, kinds, width=_WIDTH, prefer=preferences.prefer, lacking_words=False
        )

    def plain(self, group: int, among: Mask, most: int = PLAIN) -> Mark:
        """Of the short conditions that mark it about equally well, that with the widest margin."""
        inside, known = self._groups == group, among
        for _ in range(3):
            wanted = Group(inside, known)
            formula = self.search.best_formula(wanted, most, self._despite)
            found = formula and self.search.thresholds.finish(formula, wanted)
            decided = self._decided(found, inside, among)
            if np.array_equal(decided, known):
                break
            known = decided
        best = self._scored(found, inside, among)
        if formula and self._shaken:
            search, rows = self._shaken
            copies = Group(inside[rows], known[rows], copies=len(rows) / len(inside))
            if steady := search.best_formula(copies, formula.size, self._despite):
                thresholds = self.search.thresholds
                steady = thresholds.settle(thresholds.recount(steady), wanted)[0]
                steady = thresholds.settle(prune(wanted, steady), wanted)[0]
                rival = self._scored(thresholds.finish(steady, wanted), inside, among)
                best = (
                    rival if rival.error <= max(best.error + _FOR_A_MARGIN, GOOD_ENOUGH) else best
                )
        if self._despite:
            shifted = self.search.best(inside, among=known, max_conditions=most)
            best = self._improved(best, iter([self._allowed(shifted)]), inside, among)
        return best

    def exact(self, group: int, among: Mask, plain: Mark) -> Mark:
        """A longer condition or a weighted sum if that is clearly better, or else `plain`."""
        inside = self._groups == group
        known = self._decided(plain.condition, inside, among)
        return self._improved(plain, self._less_plain(inside, among, known), inside, among)

    def _improved(
        self, best: Mark, rivals: Iterator[Expression | None], inside: Mask, among: Mask
    ) -> Mark:
        if best.error <= GOOD_ENOUGH:
            return best
        for condition in filter(None, rivals):
            rival = self._scored(condition, inside, among)
            if rival.error < _WORTH_THE_LENGTH * min(best.error, 1):
                best = rival
            if best.error <= GOOD_ENOUGH:
                break
        return best

    def _less_plain(self, inside: Mask, among: Mask, known: Mask) -> Iterator[Expression | None]:
        longer = partial(self.search.best, inside, among=known, forbid=self._despite)
        yield longer(max_conditions=_WORDS if Kind.TEXT in self._kinds.values() else PLAIN + 1)
        yield from (self._by_level(name, inside, known) for name in self._despite)
        if 0 < inside[among].sum() < among.sum():
            yield self._allowed(
                weighted_rule(self._frame.filter(among), self._kinds, inside[among])
            )
        yield longer(max_conditions=_LONG)

    def _by_level(self, name: str, inside: Mask, known: Mask) -> Expression | None:
        """A condition of its own for each batch, site or sex."""
        levels = present(self._frame[name]).unique().sort()
        if len(levels) > _MOST_LEVELS or levels.dtype.is_temporal():
            return None
        overall = self.search.best(inside, among=known, max_conditions=1, forbid=self._despite)
        terms = []
        for level in levels.cast(pl.Float64) if levels.dtype.is_numeric() else levels:
            test = Compare("==", Column(name), Constant(level))
            rows = known & covered_rows(test, self._frame)
            own = self.search.best(inside, among=rows, max_conditions=2, forbid=self._despite)
            terms += [all_of([test, condition]) for condition in [own or overall] if condition]
        return Or(tuple(terms)) if len(terms) > 1 else None

    def _allowed(self, condition: Expression | None) -> Expression | None:
        """It, if the other columns decide, whichever tests of `despite` columns hold."""

        def holds_if(node: Expression, others: bool) -> bool:
            if isinstance(node, And | Or):
                join = all if isinstance(node, And) else any
                return join(holds_if(each, others) for each in node.operands)
            return others == bool(set(columns_in(node)).difference(self._despite))

        is_shift = condition and holds_if(condition, True) and not holds_if(condition, False)
        return condition if is_shift else None

    def _decided(self, condition: Expression | None, inside: Mask, among: Mask) -> Mask:
        """The rows to fit. A rule need not bend to cover those that stand-ins will see to."""
        if not self._stand_ins:
            return among
        known = among & ~missing_in(self._frame, columns_in(condition)).any(1)
        return known if 0 < inside[known].sum() < known.sum() else among

    def _scored(self, condition: Expression | None, inside: Mask, among: Mask) -> Mark:
        """A row that is left to stand-ins is a tenth of an error."""
        if condition is None:
            return Mark(None, np.inf)
        verdicts = holds(condition, self._frame)
        wrong = verdicts.fill_null(False).to_numpy() != inside
        costs = np.where(verdicts.is_null().to_numpy() & self._stand_ins, 0.1, wrong)
        smaller = min(inside[among].sum(), (~inside[among]).sum())
        return Mark(condition, float(costs[among].sum() / max(smaller, 1)))

    @cached_property
    def _shaken(self) -> tuple[RuleSearch, Ints] | None:
        """A search among noisy copies of the rows, on which only wide margins hold."""
        kinds = {name: kind for name, kind in self._kinds.items() if kind is not Kind.TEXT}
        if Kind.NUMERIC not in kinds.values():
            return None
        frame, rows = shaken_copies(self._frame, kinds, self._groups, self._preferences.times)
        return RuleSearch(frame, kinds, prefer=self._preferences.prefer), rows


def missing_in(frame: pl.DataFrame, names: Collection[str]) -> Mask:
    """Rows by names: whether the value is missing."""
    missing = [covered_rows(IsMissing(Column(name)), frame) for name in names]
    return np.array(missing, bool).reshape(len(names), frame.height).T
