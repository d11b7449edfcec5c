"""Algorithm 2: the boxes of one cluster."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import floor
from typing import Literal, NamedTuple

import numpy as np

from lumpsplit.explain.boxes.box import PLACES, Box
from lumpsplit.explain.boxes.hull import full_hull, plane_hulls
from lumpsplit.explain.boxes.merging import (
    SlabDendrogram,
    boxes_before_largest_jump,
    merge_neighbours,
)
from lumpsplit.explain.boxes.pruning import prune
from lumpsplit.explain.boxes.slabs import dimensions_by_extent, rows_between, slab_boxes, slab_edges
from lumpsplit.features.arrays import Floats, Ints, Mask

Hull = Literal["planes", "full"]
Stop = Literal["reset", "capped"]

# One more box must keep out more rows of other clusters than this share of the cluster's own.
_PRICE_OF_A_BOX = 0.005


@dataclass(frozen=True)
class Cover:
    primary: int | None  # None where no column varies
    dendrogram: SlabDendrogram
    boxes: list[Box]
    members: Sequence[Ints]  # the cluster's rows in each box


class _Level(NamedTuple):
    """One layer of one dendrogram, before pruning."""

    primary: int
    dendrogram: SlabDendrogram
    members: Sequence[Ints]


@dataclass(frozen=True)
class Coverer:
    """The settings of `MHR`, as the geometry needs them."""

    units: Floats  # in which the columns' ranges are compared
    candidates: int  # how many of the widest columns are tried as the primary dimension
    hull: Hull
    max_boxes: int
    stop: Stop
    try_fewer: bool
    keep: float  # 1 turns pruning off

    def cover(self, table: Floats, inside: Mask) -> Cover:
        """The boxes around the rows `inside` a cluster, chosen to hold few of the others."""
        own = np.flatnonzero(inside)
        points = _take(table, own)
        whole = Box.around(points)
        intruders = _take(table, np.flatnonzero(whole.holds(table) & ~inside))
        primaries = dimensions_by_extent(points, self.units)
        if not primaries:
            return Cover(None, SlabDendrogram.of_one_box(), [whole], [own])
        tried = primaries[: self.candidates if len(intruders) else 1]
        levels = [level for primary in tried for level in self._levels(points, primary)]
        level = min(levels, key=lambda level: _cost(level.members, points, intruders))
        boxes, members = [], []
        for previous, rows in pairwise([np.empty(0, np.intp), *level.members]):
            # Neighbours share the rows on their border, which must not pay for two cuts.
            spare = (1 - self.keep) * np.count_nonzero(~np.isin(rows, previous))
            held = _take(points, rows)
            boxes.append(prune(held, level.primary, floor(round(spare, PLACES))))
            members.append(own[rows[boxes[-1].holds(held)]])
        return Cover(level.primary, level.dendrogram, boxes, members)

    def _levels(self, points: Floats, primary: int) -> list[_Level]:
        """The layer at which the stop rule ends, and with `try_fewer` those above it."""
        placed = np.count_nonzero(~np.isnan(points[:, primary]))
        order, unplaced = np.split(points[:, primary].argsort(kind="stable"), [placed])
        ascending, along = _take(points, order), points[order, primary]
        vertices = full_hull(ascending) if self.hull == "full" else plane_hulls(ascending, primary)
        edges = slab_edges(along, vertices)
        tree = merge_neighbours(slab_boxes(ascending, along, edges), edges, along)
        count = self._stop_at(tree)
        levels = []
        for n_boxes in range(1 if self.try_fewer else count, count + 1):
            members = [order[rows_between(along, *ends)] for ends in pairwise(tree.cut(n_boxes))]
            levels.append(_Level(primary, tree, _adopt(unplaced, members, points)))
        return levels

    def _stop_at(self, tree: SlabDendrogram) -> int:
        if self.stop == "capped":
            return boxes_before_largest_jump(tree, self.max_boxes)
        count = boxes_before_largest_jump(tree)
        return count if count <= self.max_boxes else 1


def _take(points: Floats, rows: Ints) -> Floats:
    """These rows, stored column by column, which is how boxes read them."""
    return points.T.take(rows, axis=1).T


def _cost(members: Sequence[Ints], points: Floats, intruders: Floats) -> float:
    """The rows of other clusters in these boxes, and a price for each box."""
    held = np.any([Box.around(_take(points, rows)).holds(intruders) for rows in members], axis=0)
    return np.count_nonzero(held) + _PRICE_OF_A_BOX * len(points) * len(members)


def _adopt(unplaced: Ints, members: Sequence[Ints], points: Floats) -> Sequence[Ints]:
    """Each row that lacks the primary dimension joins the box that it stretches least."""
    if not len(unplaced):
        return members
    whole, strays = Box.around(points), points[unplaced]
    boxes = [Box.around(_take(points, rows)) for rows in members]
    beyond = [np.fmax(np.fmax(box.low - strays, strays - box.high), 0) for box in boxes]
    nearest = whole.shares(np.array(beyond)).sum(axis=2).round(PLACES).argmin(axis=0)
    return [np.r_[rows, unplaced[nearest == position]] for position, rows in enumerate(members)]
