"""The faces of a box: each bound, or each list of categories, as a condition."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.explain.boxes.box import Box
from lumpsplit.explain.search.bins import CategoryBins
from lumpsplit.explain.search.bitsets import pack
from lumpsplit.explain.search.formulas import Formula, Leaf, join
from lumpsplit.explain.search.numbers import Numbers, is_ordered
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.rules.model import Column, Compare, Constant, Expression, IsMissing


class Face(NamedTuple):
    test: Leaf
    missing: Leaf | None = None  # `is missing`, where rows of the box have no value in the column

    @property
    def rows(self) -> int:
        """The rows that it lets in."""
        return self.test.rows | (self.missing.rows if self.missing else 0)


class Faces:
    """The columns of a table, from which the faces of any box in it are made."""

    def __init__(self, frame: pl.DataFrame, names: list[str]) -> None:
        ordered = [name for name in names if is_ordered(frame[name].dtype)]
        self.numbers = {name: Numbers(frame[name]) for name in ordered}
        categories = [CategoryBins(frame[name]) for name in names if name not in ordered]
        self._columns: list[CategoryBins | Numbers] = [*categories, *self.numbers.values()]

    def of(self, box: Box, members: Ints, others: Mask, *, exact: bool) -> list[Face]:
        """The faces of a box with these rows. Unless `exact`, thresholds are left to be rounded."""
        ends = dict(zip(self.numbers, zip(box.low, box.high, strict=True), strict=True))
        faces = []
        for column in self._columns:
            absent = column.missing[members]
            missing = _leaf(column.name, column.missing, IsMissing(Column(column.name)))
            if absent.all():
                faces.append(Face(missing))
                continue
            if not exact and not absent.any() and missing.rows:
                present = IsMissing(Column(column.name), negated=True)
                faces.append(Face(_leaf(column.name, ~column.missing, present)))
            if isinstance(column, Numbers):
                low, high = ends[column.name]
                tests = [bound(column, low, True, exact), bound(column, high, False, exact)]
            else:
                tests = _listed(column, members[~absent], others)
            faces += [Face(test, missing if absent.any() else None) for test in tests]
        return faces


def conjunction(faces: list[Face]) -> Formula:
    """All the faces at once, with one `or ... is missing` for both ends of an interval."""
    parts = []
    for column, missing in dict.fromkeys((face.test.column, face.missing) for face in faces):
        tests = join(True, *(face.test for face in faces if face.test.column == column))
        parts.append(join(False, tests, missing) if missing else tests)
    return join(True, *parts)


def bound(column: Numbers, limit: float, lower: bool, exact: bool) -> Leaf:
    """The rows from a `lower` limit up, or up to an upper one, the limit included."""
    rows = column.values >= limit if lower else column.values <= limit
    if exact:
        value = Constant(column.as_value(float(limit)))
        return _leaf(
            column.name, rows, Compare(">=" if lower else "<=", Column(column.name), value)
        )
    return _leaf(column.name, rows, float(np.nextafter(limit, -np.inf) if lower else limit), lower)


def _listed(column: CategoryBins, members: Ints, others: Mask) -> list[Leaf]:
    """The members' categories, unless the list would refuse new members nearly as often as others.

    Good and Turing: new members have an unseen value about as often as these have a unique one.
    """
    seen, counts = np.unique(column.codes[members], return_counts=True)
    unseen = np.setdiff1d(np.arange(1, column.n_bins), seen)
    negated = 0 < len(unseen) < len(seen)
    chosen = tuple((unseen if negated else seen).tolist())
    listed = column.mask(chosen, negated)
    refused = (~listed[others]).mean() if others.any() else 1.0
    if len(seen) == 1 or refused > 2 * np.count_nonzero(counts == 1) / len(members):
        return [_leaf(column.name, listed, column.test(chosen, negated))]
    return []


def _leaf(column: str, rows: Mask, test: Expression | float, negated: bool = False) -> Leaf:
    return Leaf(pack(rows), 1, 0.0, 0.0, column, negated, test)
