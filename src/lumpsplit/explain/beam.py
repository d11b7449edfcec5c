"""Beam search over formulas, one condition longer at each step."""

from collections import defaultdict
from math import log

from lumpsplit.explain.formulas import (
    Formula,
    Slot,
    fill,
    join,
    leaves,
    new_slots,
    replace,
    slot_at,
    slot_beside,
)
from lumpsplit.explain.group import Group

_FULL_WIDTH_UP_TO = 4  # conditions; longer formulas have so many slots that a narrow beam does
_STEPS_WITHOUT_GAIN = 3
_LONGEST_NEW_TERM = 3
_LEAST_GAIN = 0.005  # a condition must put right this share of the smaller side


def grow(group: Group, max_conditions: int, width: int) -> list[list[Formula]]:
    """The best formulas found of each length from one up, best first.

    It stops early where longer ones can't be, or have ceased to be, worth their length.
    """
    everything = Slot(0, group.among, ())
    waiting: dict[int, list[Formula]] = defaultdict(list)
    beam: list[Formula] = list(group.best_leaves(everything, width))
    found: list[list[Formula]] = []
    chosen: Formula | None = None
    while beam:
        found.append(beam)
        size = len(found)
        if is_worth(group, beam[0], chosen):
            chosen = beam[0]
        stale = size - (chosen.size if chosen else 0) >= _STEPS_WITHOUT_GAIN
        if size == max_conditions or stale or 1 - group.f1(beam[0].rows) <= _least_gain(group):
            break
        for formula in _with_new_term(group, beam[0], max_conditions):
            waiting[formula.size].append(formula)
        kept = width if size < _FULL_WIDTH_UP_TO else max(1, width // 3)
        longer = [
            fill(formula, slot, leaf)
            for formula in beam
            for slot in new_slots(formula, group.among)
            if _misplaced(group, slot)
            for leaf in group.best_leaves(slot, (kept + 1) // 2)
        ]
        starts = _best(group, longer, kept) + _best(group, waiting[size + 1], 1)
        beam = _best(group, [polish(group, formula) for formula in starts], kept)
    return found


def polish(group: Group, formula: Formula) -> Formula:
    """Swap each condition for the best one in its place, until none improves."""
    paths = [path for path, _ in leaves(formula)]
    merit, unchanged, turn = group.merit(formula), 0, 0
    while unchanged < len(paths):
        path = paths[turn % len(paths)]
        turn, unchanged = turn + 1, unchanged + 1
        for leaf in group.best_leaves(slot_at(formula, path, group.among), 1):
            swapped = replace(formula, path, leaf)
            if group.merit(swapped) > merit + 1e-12:
                formula, merit, unchanged = swapped, group.merit(swapped), 1
    return formula


def is_worth(group: Group, longer: Formula, shorter: Formula | None) -> bool:
    """Whether the extra conditions gain more than a few rows, and more than chance would."""
    rows, size, nats = (
        (shorter.rows, shorter.size, shorter.nats) if shorter else (group.among, 0, 0.0)
    )
    extra = longer.size - size
    if group.f1(longer.rows) - group.f1(rows) <= extra * _least_gain(group):
        return False
    price = extra * log(2 * len(group.table.columns)) + longer.nats - nats
    # A handful of rows can prove nothing, so there a rule need only fit.
    price = min(price, -0.25 * extra * group.information(group.among))
    return group.information(longer.rows) - group.information(rows) > price


def _least_gain(group: Group) -> float:
    return _LEAST_GAIN * 2 * group.smaller_side * group.f1_per_row


def _misplaced(group: Group, slot: Slot) -> int:
    """The rows that a new condition in the slot could put right."""
    return slot.open & ~group.inside if slot.is_and else slot.open & group.inside


def _with_new_term(group: Group, formula: Formula, max_conditions: int) -> list[Formula]:
    """The formula or a conjunction for the rows it misses, which pays only once it is whole."""
    slot = slot_beside(formula, (), group.among, is_and=False)
    room = min(_LONGEST_NEW_TERM, max_conditions - formula.size)
    term: list[Formula] = []
    found = []
    while room > 1 and len(term) < room and slot.open & group.inside:
        best = group.best_leaves(slot, 1, alone=True)
        if not best:
            break
        term += best
        slot = slot._replace(open=slot.open & best[0].rows)
        if len(term) > 1:
            found.append(join(False, formula, join(True, *term)))
    return found


def _best(group: Group, formulas: list[Formula], count: int) -> list[Formula]:
    """The best formulas, and only one of those that differ just in order or in thresholds."""
    distinct: dict[tuple[object, ...], Formula] = {}
    for formula in sorted(formulas, key=group.merit, reverse=True):
        if len(distinct) == count:
            break
        outline = sorted((leaf.column, leaf.negated, len(path)) for path, leaf in leaves(formula))
        distinct.setdefault((getattr(formula, "is_and", None), *outline), formula)
    return list(distinct.values())
