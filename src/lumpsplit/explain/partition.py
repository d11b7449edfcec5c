"""Conditions that deal the rows of one label out among its parts."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.scoring import covered_rows
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.search.weighted import weighted_rule
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.rules.engine.evaluation import holds
from lumpsplit.rules.logic import all_of, opposite
from lumpsplit.rules.model import Column, Compare, Expression, IsMissing
from lumpsplit.rules.tree import columns_in

_CONDITIONS = 4
_WORDS = 10
_PATTERNS_OF_GAPS = 8
_GOOD_ENOUGH = 0.02  # the share of a part that a plain rule may get wrong
_USEFUL = 0.25


class PartStep(NamedTuple):
    """Rows that no earlier step took go to `part` if `condition` holds."""

    part: int
    condition: Expression | None


def learn_steps(frame: pl.DataFrame, kinds: Mapping[str, Kind], parts: Ints) -> list[PartStep]:
    """One step for each part, then stand-ins for rows that lack a column that those read.

    A part that no rule can mark gets no step, and if that is every part, there are none.
    """
    steps = _round(frame, kinds, parts)[0]
    tried: set[tuple[str, ...]] = set()
    while len(tried) < _PATTERNS_OF_GAPS and (absent := _common_gap(frame, steps, tried)):
        tried.add(absent)
        others = {name: kind for name, kind in kinds.items() if name not in absent}
        stand_ins, error = _round(frame, others, parts)
        if error < _USEFUL:
            guards = [IsMissing(Column(name)) for name in absent]
            steps += [PartStep(part, all_of([*guards, test])) for part, test in stand_ins if test]
    return steps


def assign_parts(frame: pl.DataFrame, steps: Sequence[PartStep]) -> Ints:
    """The part to which the steps send each row, or -1."""
    parts = np.full(frame.height, -1)
    for part, condition in reversed(steps):
        parts[covered_rows(condition, frame)] = part
    return parts


def _round(
    frame: pl.DataFrame, kinds: Mapping[str, Kind], parts: Ints
) -> tuple[list[PartStep], float]:
    """A step for each part, the surest first, and the worst error among those that decide."""
    if not kinds:
        return [], np.inf
    search = RuleSearch(frame, kinds)
    count = int(parts.max()) + 1
    marks = {part: _mark(search, frame, kinds, parts == part) for part in range(count)}
    *first, last = sorted(marks, key=lambda part: marks[part][1:])
    steps = [PartStep(part, marks[part][0]) for part in first if marks[part][0] is not None]
    conditions = [step.condition for step in steps if step.condition]
    if not conditions:
        return [], np.inf
    own, own_error, _ = marks[last]
    if count == 2 and not (own and _is_other_setting(own, conditions[0], kinds)):
        own = opposite(conditions[0])
    elif count > 2 and own_error > _USEFUL:
        own = all_of(map(opposite, conditions))
    return [*steps, PartStep(last, own)], marks[first[-1]][1]


def _is_other_setting(own: Expression, other: Expression, kinds: Mapping[str, Kind]) -> bool:
    """Whether both set one switch, so that `== 1` can stand for `!= 0`."""
    match own, other:
        case Compare("==", Column(name)), Compare("==", Column(same)) if name == same:
            return kinds[name] is Kind.BOOLEAN and own != other
    return False


def _mark(
    search: RuleSearch, frame: pl.DataFrame, kinds: Mapping[str, Kind], inside: Mask
) -> tuple[Expression | None, float, int]:
    """The best condition for one part, its error and the number of columns that it reads."""
    budget = _WORDS if Kind.TEXT in kinds.values() else _CONDITIONS
    condition = search.best(inside, max_conditions=budget)
    for _ in range(2):
        # Stand-ins will see to the rows with gaps, so the rule need not bend to cover them.
        known = _gaps(frame, columns_in(condition)).sum(1) == 0
        if not known.all() and 0 < inside[known].sum() < known.sum():
            condition = search.best(inside, among=known, max_conditions=budget)
    error = _error(condition, frame, inside)
    if error > _GOOD_ENOUGH:
        weighted = weighted_rule(frame, kinds, inside)
        weighted_error = _error(weighted, frame, inside)
        if weighted_error < 0.6 * error:
            condition, error = weighted, weighted_error
    if error > _GOOD_ENOUGH and budget == _CONDITIONS:
        longer = search.best(inside, among=known, max_conditions=2 * budget)
        if (longer_error := _error(longer, frame, inside)) < 0.6 * error:
            condition, error = longer, longer_error
    return condition, error, len(columns_in(condition))


def _error(condition: Expression | None, frame: pl.DataFrame, inside: Mask) -> float:
    """Wrong rows over the rows of the smaller side; an undecided row is a tenth of an error."""
    if condition is None:
        return np.inf
    verdicts = holds(condition, frame)
    wrong = int((verdicts != pl.Series(inside)).sum()) + 0.1 * verdicts.null_count()
    return float(wrong / min(inside.sum(), (~inside).sum()))


def _common_gap(
    frame: pl.DataFrame, steps: list[PartStep], tried: set[tuple[str, ...]]
) -> tuple[str, ...]:
    """The commonest set of missing columns among the rows that the steps leave undecided."""
    left = frame.filter(assign_parts(frame, steps) < 0)
    if not steps or left.height <= 0.005 * frame.height:
        return ()
    names = sorted({name for step in steps for name in columns_in(step.condition)})
    gaps = _gaps(left, names)
    patterns, counts = np.unique(gaps[gaps.any(1)], axis=0, return_counts=True)
    for pattern in patterns[np.argsort(-counts, kind="stable")]:
        absent = tuple(name for name, missing in zip(names, pattern, strict=True) if missing)
        if absent not in tried:
            return absent
    return ()


def _gaps(frame: pl.DataFrame, names: Sequence[str]) -> Mask:
    missing = [covered_rows(IsMissing(Column(name)), frame) for name in names]
    return np.array(missing, bool).reshape(len(names), frame.height).T
