"""Step 1: the primary dimension, and the first boxes along it."""

from itertools import pairwise

import numpy as np

from lumpsplit.explain.boxes.box import PLACES, Box
from lumpsplit.features.arrays import Floats, Ints


def interquartile_ranges(table: Floats) -> Floats:
    """Each column's own unit; where its middle half is one value, its range."""
    units = Box.around(table).widths
    for column in np.flatnonzero(units):
        lower, upper = np.nanpercentile(table[:, column], [25, 75])
        units[column] = upper - lower or units[column]
    return units


def dimensions_by_extent(points: Floats, units: Floats) -> list[int]:
    """Equation 4: the columns on which the points vary, the widest in these `units` first."""
    ranges = Box.around(points).widths
    varying = np.flatnonzero(ranges)
    # Rows that lack the primary dimension shape no slab, so missing values count against it.
    extents = ranges[varying] / units[varying] * (~np.isnan(points)).mean(axis=0)[varying]
    return varying[np.argsort(-extents.round(PLACES), kind="stable")].tolist()


def slab_edges(along: Floats, vertices: Ints) -> Floats:
    """Equation 5: where the hull's vertices lie on the primary dimension, from end to end."""
    inner = np.unique(along[vertices])
    return np.r_[along[0], inner[(inner > along[0]) & (inner < along[-1])], along[-1]]


def rows_between(along: Floats, low: float, high: float) -> slice:
    """The closed slab of points that are sorted `along` the primary dimension."""
    return slice(int(np.searchsorted(along, low)), int(np.searchsorted(along, high, "right")))


def slab_boxes(points: Floats, along: Floats, edges: Floats) -> list[Box]:
    """Equation 6, widened to the points between two vertices, most of which it would miss."""
    return [Box.around(points[rows_between(along, *ends)]) for ends in pairwise(edges)]
