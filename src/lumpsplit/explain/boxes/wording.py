"""Write boxes as rules that hold only the bounds that matter."""

from collections.abc import Iterable, Sequence
from functools import reduce
from math import lgamma, log
from operator import and_, or_
from typing import cast

import numpy as np
import polars as pl

from lumpsplit.explain.boxes.box import PLACES
from lumpsplit.explain.boxes.cover import Cover
from lumpsplit.explain.boxes.faces import Face, Faces, bound, conjunction
from lumpsplit.explain.scoring import score_rows
from lumpsplit.explain.search.bitsets import pack, unpack
from lumpsplit.explain.search.group import Group
from lumpsplit.explain.search.thresholds import Thresholds
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.rules.model import Constant, Expression

_LEAST_GAIN = 0.01  # a bound must keep out more rows of other clusters than this share of its own
# A small cluster can't prove a bound, so it is enough to keep out this share of the intruders.
_CLEAR_SHARE = 1 / 3


class Writer:
    """Writes the boxes of one table. Unless it may `shorten` them, every bound is written as is."""

    def __init__(self, frame: pl.DataFrame, faces: Faces, shorten: bool) -> None:
        self._faces, self._shorten, self._n_rows = faces, shorten, frame.height
        self._thresholds = Thresholds(frame, faces.numbers)

    def rules(self, cover: Cover, inside: Mask) -> list[tuple[Expression, float]]:
        """The condition and certainty for each box of the cluster `inside`."""
        group, boxes = Group(inside), cover.members
        drafts = [
            self._faces.of(box, members, ~inside, exact=not self._shorten)
            for box, members in zip(cover.boxes, boxes, strict=True)
        ]
        if self._shorten:
            short = self._shortened(drafts, boxes, group, None)
            # Where rules would grow to say all that another does, the boxes keep their borders.
            if cover.primary is not None and _has_idle_rule(short, group):
                primary = list(self._faces.numbers)[cover.primary]
                short = self._shortened(drafts, boxes, group, primary)
            drafts = short
        return [
            (
                self._thresholds.finish(conjunction(faces), group) if faces else Constant(True),
                score_rows(self._mask(_let_in(faces, group.among)), inside).cautious_precision,
            )
            for faces in drafts
        ]

    def _shortened(
        self, drafts: list[list[Face]], boxes: Sequence[Ints], group: Group, bordered: str | None
    ) -> list[list[Face]]:
        """The faces that matter, and those on the column `bordered` that part box from box."""
        others, boxed = group.among & ~group.inside, np.zeros(self._n_rows, np.bool_)
        boxed[np.concatenate(boxes)] = True
        kept = pack(boxed)
        shortened = []
        for faces, members in zip(drafts, boxes, strict=True):
            borders = [face for face in faces if face.test.column == bordered and kept & ~face.rows]
            intruders, pruned = _let_in(borders, others), _let_in(borders, group.inside & ~kept)
            taken = self._that_matter(faces, intruders, len(members))
            for position in range(len(taken)):
                taken[position] = self._eased(taken, position, intruders, pruned)
            shortened.append(borders + taken)
        return shortened

    def _that_matter(self, faces: list[Face], others: int, n_members: int) -> list[Face]:
        """Take the face that keeps out most, while that matters; then drop the superseded."""
        taken: list[Face] = []
        while faces and (intruders := _let_in(taken, others)):
            left = [(intruders & face.rows).bit_count() for face in faces]
            fewest = min(left)
            if not _matters(intruders.bit_count(), fewest, n_members, len(faces)):
                break
            tied = [face for face, count in zip(faces, left, strict=True) if count == fewest]
            if len(tied) > 1:
                tied.sort(key=lambda face: -self._margin(face, intruders))
            taken.append(tied[0])
        for face in taken[::-1]:
            rest = [other for other in taken if other is not face]
            intruders = _let_in(rest, others)
            remaining = (intruders & face.rows).bit_count()
            if not _matters(intruders.bit_count(), remaining, n_members, len(faces)):
                taken = rest
        return taken

    def _eased(self, faces: list[Face], position: int, others: int, pruned: int) -> Face:
        """A bound that takes back the pruned rows which come before any row of another cluster."""
        face, rest = faces[position], faces[:position] + faces[position + 1 :]
        if not isinstance(face.test.test, float):
            return face
        values, distances = self._kept_out(face, _let_in(rest, pruned))
        free = distances < self._margin(face, _let_in(rest, others))
        if not free.any():
            return face
        column, limit = (
            self._faces.numbers[face.test.column],
            values[free][distances[free].argmax()],
        )
        return face._replace(test=bound(column, limit, lower=face.test.negated, exact=False))

    def _margin(self, face: Face, intruders: int) -> float:
        """How far from a bound the nearest row is that it keeps out."""
        if not isinstance(face.test.test, float):
            return np.inf
        return float(np.fmin.reduce(self._kept_out(face, intruders)[1], initial=np.inf))

    def _kept_out(self, face: Face, rows: int) -> tuple[Floats, Floats]:
        """The values of those of the rows that a bound refuses, and their distances in spreads."""
        column = self._faces.numbers[face.test.column]
        values = column.values[self._mask(rows & ~face.rows)]
        return values, (np.abs(values - cast(float, face.test.test)) / column.spread).round(PLACES)

    def _mask(self, rows: int) -> Mask:
        return unpack(rows, self._n_rows)


def _has_idle_rule(drafts: list[list[Face]], group: Group) -> bool:
    """Whether some rule covers no row of the cluster that the other rules don't."""
    covered = [_let_in(faces, group.inside) for faces in drafts]
    return any(
        not rows & ~reduce(or_, covered[:position] + covered[position + 1 :], 0)
        for position, rows in enumerate(covered)
    )


def _matters(intruders: int, remaining: int, n_members: int, n_faces: int) -> bool:
    """Whether a bound keeps out more than a few rows, and more than the luckiest face would."""
    kept_out = intruders - remaining
    if kept_out <= _LEAST_GAIN * n_members:
        return False
    # The chance that the outermost rows are all intruders, if the column says nothing.
    log_chance = lgamma(intruders + 1) - lgamma(remaining + 1)
    log_chance -= lgamma(intruders + n_members + 1) - lgamma(remaining + n_members + 1)
    return kept_out >= _CLEAR_SHARE * intruders or log_chance < -log(n_faces)


def _let_in(faces: Iterable[Face], rows: int) -> int:
    return reduce(and_, (face.rows for face in faces), rows)
