"""Beam search over formulas, one condition longer at each step."""

from collections import defaultdict

from lumpsplit.explain.search.conditions import CandidateConditions
from lumpsplit.explain.search.formulas import (
    Formula,
    Leaf,
    Slot,
    fill,
    join,
    leaves,
    new_slots,
    replace,
    slot_at,
    slot_beside,
)
from lumpsplit.explain.search.group import Group

# Longer formulas have so many slots that a narrow beam does.
_FULL_WIDTH_UP_TO = 4
_WIDEST_AFTER = 4
_STEPS_WITHOUT_GAIN = 3
_LONGEST_NEW_TERM = 3


def grow(conditions: CandidateConditions, max_conditions: int) -> list[Formula]:
    """The best formulas, best first, of the greatest length that is worth its conditions.

    Around a row, the formulas are plain conjunctions.
    """
    group, width = conditions.group, conditions.width
    if group.smaller_side == 0 or max_conditions < 1:
        return []
    waiting: dict[int, list[Formula]] = defaultdict(list)
    pure = _pure_words(conditions, max_conditions)
    for formula in pure:
        waiting[formula.size].append(formula)
    beam: list[Formula] = list(conditions.best(Slot(0, group.among, ()), width))
    found: list[Formula] = []
    while beam:
        size = beam[0].size
        if group.is_worth(beam[0], found[0] if found else None):
            found = beam
        stale = size - (found[0].size if found else 0) >= _STEPS_WITHOUT_GAIN + (not found)
        exhausted = group.perfect_fit - group.fit(beam[0].rows) <= group.least_gain
        if size == max_conditions or exhausted or (stale and size >= len(pure)):
            break
        if group.around is None:
            for formula in _with_new_term(conditions, beam[0], max_conditions):
                waiting[formula.size].append(formula)
        kept = width if size < _FULL_WIDTH_UP_TO else min(width // 3 or 1, _WIDEST_AFTER)
        longer = [
            fill(formula, slot, leaf)
            for formula in beam[:kept]
            for slot in new_slots(formula, group.among)
            if _can_help(group, slot)
            for leaf in conditions.best(slot, (kept + 1) // 2)
        ]
        starts = _best(group, longer, kept) + _best(group, waiting[size + 1], 1)
        beam = _best(group, [_polish(conditions, formula) for formula in starts], kept)
    return found


def prune(group: Group, formula: Formula) -> Formula:
    """Drop conditions that later ones have made needless."""
    while formula.size > 1:
        shorter = max((replace(formula, path) for path, _ in leaves(formula)), key=group.merit)
        if group.is_worth(formula, shorter):
            break
        formula = shorter
    return formula


def _polish(conditions: CandidateConditions, formula: Formula) -> Formula:
    """Swap each condition for the best one in its place, until none improves."""
    group, paths = conditions.group, [path for path, _ in leaves(formula)]
    merit, unchanged, turn = group.merit(formula), 0, 0
    while unchanged < len(paths):
        path = paths[turn % len(paths)]
        turn, unchanged = turn + 1, unchanged + 1
        slot = slot_at(formula, path, group.among)
        for leaf in conditions.best(slot, 1):
            swapped = replace(formula, path, leaf)
            if (better := group.merit(swapped)) > merit + 1e-12:
                formula, merit, unchanged = swapped, better, 1
    return formula


def _can_help(group: Group, slot: Slot) -> bool:
    """Whether a new condition in the slot could put a row right."""
    if slot.is_and:
        return bool(slot.open & ~group.inside)
    return group.around is None and bool(slot.open & group.inside)


def _with_new_term(
    conditions: CandidateConditions, formula: Formula, max_conditions: int
) -> list[Formula]:
    """The formula or a conjunction for the rows it misses, which pays only once it is whole."""
    slot = slot_beside(formula, (), conditions.group.among, is_and=False)
    room = min(_LONGEST_NEW_TERM, max_conditions - formula.size)
    term: list[Formula] = []
    found = []
    while room > 1 and len(term) < room and slot.open & conditions.group.inside:
        best = conditions.best(slot, 1, alone=True)
        if not best:
            break
        term += best
        slot = slot._replace(open=slot.open & best[0].rows)
        if len(term) > 1:
            found.append(join(False, formula, join(True, *term)))
    return found


def _pure_words(conditions: CandidateConditions, max_conditions: int) -> list[Formula]:
    """Ever longer alternatives of informative words, whose first few gain too little alone."""
    group = conditions.group
    if group.around is not None or not conditions.table.has_words:
        return []
    found: list[Formula] = []
    covered = 0
    while len(found) < max_conditions and (best := conditions.purest(group.among & ~covered)):
        longer = join(False, *found[-1:], *best)
        if group.information(longer.rows) - group.information(covered) <= best[0].nats / 2:
            break
        found.append(longer)
        covered = longer.rows
    return found


def _best(group: Group, formulas: list[Formula], count: int) -> list[Formula]:
    """The best formulas, and only one of those that differ just in order or in thresholds."""
    distinct: dict[object, Formula] = {}
    for formula in sorted(formulas, key=group.merit, reverse=True):
        if len(distinct) == count:
            break
        distinct.setdefault(_outline(formula), formula)
    return list(distinct.values())


def _outline(formula: Formula) -> object:
    if isinstance(formula, Leaf):
        is_threshold = isinstance(formula.test, float)
        return formula.column, formula.negated, is_threshold or formula.rows
    return formula.is_and, frozenset(map(_outline, formula.parts))
