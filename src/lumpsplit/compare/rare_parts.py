"""Rare states that hide in a label, as parts of its split."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from lumpsplit.data.time_index import Clock
from lumpsplit.evidence.rare_groups.detect import LARGEST_SHARE, RareGroup
from lumpsplit.features.arrays import Ints

_FEWEST_ROWS, _MOST_ROWS = 15, 150
_MOSTLY, _A_PIECE = 0.8, 0.2
_NO_STRAYS = 0.1  # the share of a rare group that is too much to be wrongly labelled


class RarePart(NamedTuple):
    """The rows of a rare group that have one label, and are only a small share of it."""

    label: int
    rows: Ints  # in random order
    rare_group: RareGroup


def hidden_parts(
    rare_groups: Iterable[RareGroup], order: Ints, labels: Ints, sizes: Ints
) -> list[RarePart]:
    """`order` has the rows that take part, and `sizes` counts each label in the whole table."""
    found, left = [], np.bincount(labels[order])
    for rare_group in rare_groups:
        rows = order[np.isin(order, rare_group.rows, kind="table")]
        counts = np.bincount(labels[rows], minlength=len(sizes))
        shares = counts / max(counts.sum(), 1)
        is_part = (counts >= _FEWEST_ROWS) & (shares >= _NO_STRAYS)
        # A sample may hold no other row of a label that an edit has made since it was drawn.
        is_part &= left > counts
        for label in np.flatnonzero(is_part & (shares * rare_group.size < LARGEST_SHARE * sizes)):
            found.append(RarePart(int(label), rows[labels[rows] == label], rare_group))
            left[label] -= counts[label]
    return found


def with_rare_groups(states: Ints, rare_groups: Sequence[RareGroup], clock: Clock | None) -> Ints:
    """The states that were found, with each rare group as one state, unless it already is."""
    states, stray = states.copy(), np.zeros(len(states), bool)
    for rare_group in rare_groups:
        sizes = np.bincount(states)
        own = np.bincount(states[rare_group.rows], minlength=len(sizes))
        pieces = np.flatnonzero(own > _A_PIECE * sizes)
        if len(pieces) == 1 and own[pieces[0]] >= _MOSTLY * len(rare_group.rows):
            continue
        # In a log, a piece also has the rows that were next to the rare group's.
        rest = np.isin(states, pieces)
        states[rest], stray[rest] = len(sizes), clock is not None
        states[rare_group.rows], stray[rare_group.rows] = len(sizes), False
    if clock is not None and stray.any():
        usual = ~stray & ~np.isin(
            np.arange(len(states)), np.concatenate([i.rows for i in rare_groups])
        )
        positions = np.flatnonzero(usual[clock.rows])
        before = np.maximum(np.searchsorted(positions, clock.positions[stray]) - 1, 0)
        states[stray] = states[clock.rows[positions[before]]]
    return states


def mixed_in(rows: Ints, labels: Ints, hidden: list[RarePart]) -> tuple[Ints, Ints]:
    """The rows with some of each part spread among its label's, and each one's part or -1."""
    parts = np.full(len(rows), -1)
    for number, part in enumerate(hidden):
        chosen = part.rows[:_MOST_ROWS]
        own = np.flatnonzero(labels[rows] == part.label)
        positions = own[np.arange(len(chosen)) * len(own) // len(chosen)]
        rows, parts = np.insert(rows, positions, chosen), np.insert(parts, positions, number)
    return rows, parts
