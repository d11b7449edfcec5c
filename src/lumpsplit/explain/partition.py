"""Conditions that assign the rows of one label to its parts, each of which can be read alone."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.scoring import covered_rows
from lumpsplit.explain.search.marker import GOOD_ENOUGH, Mark, Marker, Preferences, missing_in
from lumpsplit.features.arrays import Ints
from lumpsplit.rules.logic import all_of, opposite
from lumpsplit.rules.model import Column, Compare, Expression, Has, IsMissing, Not, Or
from lumpsplit.rules.tree import columns_in, walk

_MISSING_PATTERNS = 8
_USEFUL = 0.25


class PartStep(NamedTuple):
    """Rows that no earlier step took go to `part` if `condition` holds."""

    part: int
    condition: Expression | None


Forms = list[list[PartStep]]  # plain steps, and then more exact ones if there are any


def assign_parts(frame: pl.DataFrame, steps: Sequence[PartStep]) -> Ints:
    """The part to which the steps send each row, or -1."""
    parts = np.full(frame.height, -1)
    for part, condition in reversed(steps):
        parts[covered_rows(condition, frame)] = part
    return parts


def learn_forms(
    frame: pl.DataFrame, kinds: Mapping[str, Kind], parts: Ints, preferences: Preferences
) -> Forms:
    """Each has a step for each part, then stand-ins for rows that lack a column that those read.

    A part that no rule can mark gets no step, and if that is every part, there are none.
    """
    everything, count = np.ones(len(parts), bool), int(parts.max()) + 1

    @cache
    def marks_without(absent: tuple[str, ...]) -> tuple[list[Mark], list[Mark]]:
        others = {name: kind for name, kind in kinds.items() if name not in absent}
        marker = Marker(frame, others, parts, preferences, stand_ins=True)
        plain = [marker.plain(part, everything) for part in range(count)]
        # Of two parts, one is the opposite of the other, so one good mark is enough.
        if count == 2 and min(mark.error for mark in plain) <= GOOD_ENOUGH:
            return plain, plain
        return plain, [marker.exact(part, everything, mark) for part, mark in enumerate(plain)]

    def form(which: int) -> list[PartStep]:
        steps = _steps(marks_without(())[which], kinds)[0]
        tried: set[tuple[str, ...]] = set()
        while len(tried) < _MISSING_PATTERNS and (absent := _often_missing(frame, steps, tried)):
            tried.add(absent)
            stand_ins, error = _steps(marks_without(absent)[which], kinds)
            if error < _USEFUL:
                guards = [IsMissing(Column(name)) for name in absent]
                steps += [PartStep(p, all_of([*guards, test])) for p, test in stand_ins if test]
        return steps

    plain, exact = form(0), form(1)
    return [plain, exact] if plain and exact != plain else [exact]


def _steps(marks: list[Mark], kinds: Mapping[str, Kind]) -> tuple[list[PartStep], float]:
    """A step for each part, the surest first, and the worst error among those that decide."""
    *first, last = sorted(
        range(len(marks)), key=lambda n: (marks[n].error, len(columns_in(marks[n].condition)))
    )
    steps = [PartStep(part, marks[part].condition) for part in first if marks[part].condition]
    conditions = [step.condition for step in steps if step.condition]
    if not conditions:
        return [], np.inf
    own, own_error = marks[last]
    is_other = own and _is_other_setting(own, conditions[0], kinds)
    if own_error > _USEFUL if len(marks) > 2 else not is_other:
        own = _all_but(conditions)
    return [*steps, PartStep(last, own)], marks[first[-1]].error


def _all_but(conditions: list[Expression]) -> Expression:
    """Words are negated once for all, since a string of negations is hard to read."""
    either = [each for c in conditions for each in (c.operands if isinstance(c, Or) else (c,))]
    if sum(isinstance(node, Has) for each in either for node in walk(each)) > 1:
        return Not(Or(tuple(either)) if len(either) > 1 else either[0])
    return all_of(map(opposite, conditions)) if len(conditions) > 1 else opposite(conditions[0])


def _is_other_setting(own: Expression, other: Expression, kinds: Mapping[str, Kind]) -> bool:
    """Whether both set one switch, so that `== 1` can stand for `!= 0`."""
    match own, other:
        case Compare("==", Column(name)), Compare("==", Column(same)) if name == same:
            return kinds[name] is Kind.BOOLEAN and own != other
    return False


def _often_missing(
    frame: pl.DataFrame, steps: list[PartStep], tried: set[tuple[str, ...]]
) -> tuple[str, ...]:
    """The commonest set of missing columns among the rows that the steps leave undecided."""
    left = frame.filter(assign_parts(frame, steps) < 0)
    if not steps or left.height <= 0.005 * frame.height:
        return ()
    names = sorted({name for step in steps for name in columns_in(step.condition)})
    missing = missing_in(left, names)
    patterns, counts = np.unique(missing[missing.any(1)], axis=0, return_counts=True)
    for pattern in patterns[np.argsort(-counts, kind="stable")]:
        absent = tuple(name for name, lacks in zip(names, pattern, strict=True) if lacks)
        if absent not in tried:
            return absent
    return ()
