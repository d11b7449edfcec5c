"""Ordered lists of rules, each learned on the rows that earlier ones leave.

The method is sequential covering (Fürnkranz, "Separate-and-conquer rule learning", 1999).
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind, present
from lumpsplit.data.sampling import head_with_all_groups
from lumpsplit.explain.measures import alternatives_in, tests_in
from lumpsplit.explain.partition import PartStep
from lumpsplit.explain.scoring import covered_by_each, covered_rows, score_rows
from lumpsplit.explain.search.bitsets import unpack
from lumpsplit.explain.search.group import Group
from lumpsplit.explain.search.marker import Marker, Preferences
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.search.thresholds import Thresholds
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.rules.logic import all_of
from lumpsplit.rules.model import And, Column, Expression, IsMissing, Or
from lumpsplit.rules.tree import columns_in

_SAMPLE, _SAMPLED_OF_EACH = 15_000, 100
_CONDITIONS = 8
_BETA = 0.7  # a wrongly taken row is lost for good, while a missed one gets another chance

Candidate = tuple[Expression | None, float]  # a group's best condition, and its merit


class ListLearner:
    """Learns lists that give the `groups` of a frame whose rows are in random order.

    Each ends in a default. A test of an `incomplete` column is false where that is missing.
    """

    def __init__(
        self,
        frame: pl.DataFrame,
        kinds: Mapping[str, Kind],
        groups: Ints,
        incomplete: Collection[str],
        preferences: Preferences = Preferences(),  # noqa: B008
    ) -> None:
        self._frame, self._kinds, self._groups = frame, kinds, groups
        self._incomplete, self._preferences = incomplete, preferences

    def one_each(self, most: int, early: Mask, *, exact: bool) -> list[PartStep]:
        """One rule a group, the surest first, and before those the groups that are `early`."""

        def candidate(group: int, left: Mask) -> Candidate:
            mark = self._marker.plain(group, left, most)
            condition, error = self._marker.exact(group, left, mark) if exact else mark
            return condition, (early[group] and error < 0.5) - error

        return self._covering(candidate, once=True)

    def several(self) -> list[PartStep]:
        """The most precise rule of any group, again and again."""
        order = np.arange(self._frame.height)
        sample = head_with_all_groups(order, self._groups, _SAMPLE, _SAMPLED_OF_EACH)
        search, thresholds = RuleSearch(self._frame[sample], self._kinds), Thresholds(self._frame)

        def candidate(group: int, left: Mask) -> Candidate:
            inside = self._groups == group
            sampled = Group(inside[sample], left[sample], beta=_BETA)
            if formula := search.best_formula(sampled, _CONDITIONS, self._preferences.despite):
                formula = thresholds.recount(formula)
                covered = unpack(formula.rows, len(left)) & left
                if covered.any() and np.bincount(self._groups[covered]).argmax() == group:
                    condition = thresholds.finish(formula, Group(inside, left))
                    return condition, score_rows(covered, inside).cautious_precision
            return None, -np.inf

        return self._covering(candidate, once=False)

    def shortened(self, steps: Sequence[PartStep], most: int) -> list[PartStep] | None:
        """Less the steps that do least, if every group then has one within `most` conditions."""
        holds = np.array(covered_by_each([condition for _, condition in steps], self._frame))
        gives = np.array([group for group, _ in steps])
        lengths = np.array([len(tests_in(condition)) for _, condition in steps])
        kept = list(range(len(steps)))

        def right(without: int | None) -> int:
            others = [step for step in kept if step != without]
            return int((gives[others][holds[others].argmax(0)] == self._groups).sum())

        while lengths[kept].sum() > most:
            spare = [step for step in kept[:-1] if (gives[kept] == gives[step]).sum() > 1]
            if not spare:
                return None
            now = right(None)
            kept.remove(min(spare, key=lambda step: (now - right(step)) / lengths[step]))
        return [steps[step] for step in kept] if set(gives) == set(self._groups) else None

    def _covering(
        self, candidate: Callable[[int, Mask], Candidate], *, once: bool
    ) -> list[PartStep]:
        """Only the group whose last candidate was the best is searched anew."""
        left = np.ones(len(self._groups), bool)
        merits = dict.fromkeys(np.unique(self._groups).tolist(), np.inf)
        fresh: dict[int, Expression | None] = {}
        steps: list[PartStep] = []
        while len(merits) > once:
            group = max(merits, key=lambda g: (merits[g], (g in fresh) == (merits[g] > -np.inf)))
            if group not in fresh:
                fresh[group], merits[group] = candidate(group, left)
            elif condition := fresh[group]:
                terms = [condition] if once else alternatives_in(condition)
                steps += [PartStep(group, decidable(term, self._incomplete)) for term in terms]
                left &= ~covered_rows(condition, self._frame)
                fresh.clear()
                if once:
                    del merits[group]
            else:
                break
        sizes = np.bincount(self._groups, left if left.any() else None)
        default = max(merits, key=lambda group: sizes[group])
        while steps and steps[-1].part == default:
            steps.pop()
        return [*steps, PartStep(default, None)]

    @cached_property
    def _marker(self) -> Marker:
        return Marker(self._frame, self._kinds, self._groups, self._preferences)


def incomplete_columns(frame: pl.DataFrame, names: Collection[str]) -> set[str]:
    return {name for name in names if present(frame[name]).len() < frame.height}


def decidable(condition: Expression, incomplete: Collection[str]) -> Expression:
    """The condition, made false where a missing value would leave the row undecidable."""
    if isinstance(condition, Or):
        return Or(tuple(decidable(part, incomplete) for part in condition.operands))
    parts: list[Expression] = []
    for part in condition.operands if isinstance(condition, And) else [condition]:
        if isinstance(part, Or):
            part = decidable(part, incomplete)
        elif not isinstance(part, IsMissing):
            parts += [
                IsMissing(Column(n), negated=True) for n in columns_in(part) if n in incomplete
            ]
        parts.append(part)
    return all_of(parts)
