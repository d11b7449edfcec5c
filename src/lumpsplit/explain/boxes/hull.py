"""The vertices of a cluster's convex hull (definitions 1 to 3)."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from lumpsplit.explain.boxes.box import PLACES, Box
from lumpsplit.features.arrays import Floats, Ints

# A point nearer to an edge than this share of the cluster's range lies on it.
_ON_EDGE = 1e-6


def full_hull(points: Floats) -> Ints:
    """The hull in all dimensions at once. A flat cluster has no vertices, and so gets one box."""
    complete = np.flatnonzero(~np.isnan(points).any(axis=1))
    if points.shape[1] < 2 or len(complete) <= points.shape[1]:
        return complete[:0]
    try:
        return complete[ConvexHull(_in_unit_cube(points)[complete]).vertices]
    except QhullError:
        return complete[:0]


def plane_hulls(points: Floats, primary: int) -> Ints:
    """The vertices of the flat hulls of the primary dimension with each other one.

    The points must be sorted along the primary dimension.
    """
    columns = _in_unit_cube(points).T
    vertices: list[int] = []
    for column in np.delete(columns, primary, axis=0):
        for height in (column, -column):
            rows = _skyline(height)
            vertices.extend(rows[quick_hull(columns[primary, rows], height[rows])])
    return np.unique(np.array(vertices, np.intp))


def quick_hull(x: Floats, y: Floats) -> list[int]:
    """Algorithm 1, for the upper hull of points that are sorted by `x`."""
    vertices = [0, len(x) - 1] if len(x) else []
    edges = [(0, len(x) - 1)]
    while edges:
        west, east = edges.pop()
        if east - west > 1 and x[east] > x[west]:
            between = slice(west + 1, east)
            slope = (y[east] - y[west]) / (x[east] - x[west])
            above = (y[between] - y[west] - slope * (x[between] - x[west])).round(PLACES)
            if above.max() > _ON_EDGE:
                peak = west + 1 + int(above.argmax())
                vertices.append(peak)
                edges += [(west, peak), (peak, east)]
    return vertices


def _skyline(heights: Floats) -> Ints:
    """The points that are the highest yet, from the left or the right. No other is a vertex."""
    from_left, from_right = np.fmax.accumulate(heights), np.fmax.accumulate(heights[::-1])[::-1]
    return np.flatnonzero((heights == from_left) | (heights == from_right))


def _in_unit_cube(points: Floats) -> Floats:
    whole = Box.around(points)
    return whole.shares(points - whole.low)
