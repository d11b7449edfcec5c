"""Turn a searched formula into a condition with round thresholds.

A gap here is the interval between two neighbouring values of a column.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lumpsplit.explain.scoring import covered_rows
from lumpsplit.explain.search.bitsets import pack, unpack
from lumpsplit.explain.search.formulas import (
    Formula,
    Leaf,
    Path,
    Slot,
    join,
    leaves,
    replace,
    slot_at,
)
from lumpsplit.explain.search.group import Group
from lumpsplit.explain.search.numbers import Numbers
from lumpsplit.features.arrays import Floats
from lumpsplit.rules.model import And, Column, Compare, Constant, Expression, Or

# Not quite a half, because the exact middle of a gap is often the value of some other row,
# and rounding errors would then decide its side.
_INTO_GAP = 0.4999137
_SLACK = 0.003  # a wider gap, and so a rounder number, may add this share to a rule's errors
_FOR_A_LONG_NUMBER = 0.05  # the fit that a threshold with sixteen digits must gain


class Thresholds:
    """Places the thresholds of formulas among the rows of one frame."""

    def __init__(self, frame: pl.DataFrame, known: dict[str, Numbers] | None = None) -> None:
        self._frame, self._numbers = frame, known or {}

    def recount(self, formula: Formula) -> Formula:
        """A formula that was found on other rows, with the rows that it covers here."""
        if not isinstance(formula, Leaf):
            return join(formula.is_and, *map(self.recount, formula.parts))
        if isinstance(formula.test, float):
            return self._moved(formula, formula.test)
        return formula._replace(rows=pack(covered_rows(formula.test, self._frame)))

    def settle(self, formula: Formula, group: Group) -> tuple[Formula, float]:
        """The formula with each threshold amid its best gap, and its narrowest gap in spreads."""
        margin = np.inf
        for path, leaf, threshold in _thresholds(formula):
            slot = slot_at(formula, path, group.among)
            if gap := self._best_gap(leaf, slot, group):
                threshold = gap[0] * (1 - _INTO_GAP) + gap[1] * _INTO_GAP
                threshold = threshold if gap[0] <= threshold < gap[1] else gap[0]
                margin = min(margin, (gap[1] - gap[0]) / self._column(leaf).spread)
            formula = replace(formula, path, self._moved(leaf, threshold))
        return formula, round(margin, 9)

    def finish(self, formula: Formula, group: Group) -> Expression:
        """The condition with the roundest thresholds that cover the same rows of the group's."""
        for path, leaf, threshold in _thresholds(formula):
            column = self._column(leaf)
            rows = unpack(slot_at(formula, path, group.among).open, self._frame.height)
            low, high = _gap_around(threshold, column.values[rows], column.values)
            formula = replace(formula, path, self._moved(leaf, column.roundest(low, high)))
        return self._expression(formula)

    def _best_gap(self, leaf: Leaf, slot: Slot, group: Group) -> tuple[float, float] | None:
        """The gap between the slot's rows that is widest among those with about the best fit."""
        column = self._column(leaf)
        rows = np.flatnonzero(unpack(slot.open, self._frame.height) & ~column.missing)
        rows = rows[column.values[rows].argsort()]
        values = column.values[rows]
        cuts = np.flatnonzero(values[1:] != values[:-1])
        if group.around is not None:
            cuts = cuts[(values[cuts] < column.values[group.around]) == leaf.negated]
        if not len(cuts):
            return None
        running = np.cumsum(group.inside_mask[rows])
        hits, covered = running[cuts], cuts + 1
        if leaf.negated:
            hits, covered = running[-1] - hits, len(rows) - covered
        sure_hits, sure = group.count(slot.sure)
        fits = 2 * (sure_hits + hits) / (group.head_start + sure + covered)
        # Values that differ by a rounding error, as 4.086 and 4.086000000000003, stay together.
        noise = np.minimum(1e-12 * np.abs(values[cuts]), 1e-9 * column.spread)
        fits -= _FOR_A_LONG_NUMBER * (values[cuts + 1] - noise <= values[cuts])
        best = cuts[fits >= fits.max() - _SLACK * (group.perfect_fit - fits.max())]
        cut = best[np.round((values[best + 1] - values[best]) / column.spread, 9).argmax()]
        return float(values[cut]), float(values[cut + 1])

    def _moved(self, leaf: Leaf, threshold: float) -> Leaf:
        values = self._column(leaf).values
        mask = values > threshold if leaf.negated else values <= threshold
        return leaf._replace(rows=pack(mask), test=float(threshold))

    def _column(self, leaf: Leaf) -> Numbers:
        if leaf.column not in self._numbers:
            self._numbers[leaf.column] = Numbers(self._frame[leaf.column])
        return self._numbers[leaf.column]

    def _expression(self, formula: Formula) -> Expression:
        if not isinstance(formula, Leaf):
            parts = tuple(map(self._expression, _in_reading_order(formula.parts, formula.is_and)))
            return And(parts) if formula.is_and else Or(parts)
        if not isinstance(formula.test, float):
            return formula.test
        limit = Constant(self._column(formula).as_value(formula.test))
        return Compare(">" if formula.negated else "<=", Column(formula.column), limit)


def _thresholds(formula: Formula) -> Iterator[tuple[Path, Leaf, float]]:
    for path, leaf in leaves(formula):
        if isinstance(leaf.test, float):
            yield path, leaf, leaf.test


def _gap_around(threshold: float, deciding: Floats, others: Floats) -> tuple[float, float]:
    """The nearest deciding value on each side; failing that the nearest other, or the threshold."""
    below = (values[values <= threshold] for values in (deciding, others))
    above = (values[values > threshold] for values in (deciding, others))
    return (
        next((float(side.max()) for side in below if len(side)), threshold),
        next((float(side.min()) for side in above if len(side)), threshold),
    )


def _in_reading_order(parts: tuple[Formula, ...], is_and: bool) -> list[Formula]:
    """The two ends of an interval side by side, lower first, and brackets last."""
    if not is_and:
        return list(parts)
    single = [part for part in parts if isinstance(part, Leaf)]
    columns = [leaf.column for leaf in single]
    single.sort(key=lambda leaf: (columns.index(leaf.column), not leaf.negated))
    return [*single, *(part for part in parts if not isinstance(part, Leaf))]
