"""Exact single linkage, from the minimum spanning tree that Borůvka's rounds find in a k-d tree.

Unlike a triangulation, this needs no care for collinear points and works in any dimension.
SciPy's and scikit-learn's single linkage take quadratic time.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.jit import njit

_LEAF_POINTS = 16
_MIXED = -1


def single_linkage(points: Floats) -> Ints:
    """The pairs that merge (points - 1, 2), in order. Merge i makes the node `len(points) + i`."""
    order = KDTree(points, _LEAF_POINTS, compact_nodes=False).indices
    starts, ends, lengths = _spanning_edges(points[order])
    shortest = np.argsort(lengths, kind="stable")
    merges = np.empty((len(points) - 1, 2), np.intp)
    _join(order[starts[shortest]], order[ends[shortest]], np.arange(2 * len(points) - 1), merges)
    return merges


def _spanning_edges(points: Floats) -> tuple[Ints, Ints, Floats]:
    """Edges among which is a minimum spanning tree; ties can add a few more."""
    bounds = np.array([0, len(points)])
    while bounds[-1] > _LEAF_POINTS * (len(bounds) - 1):
        bounds = np.sort(np.append(bounds, (bounds[:-1] + bounds[1:]) // 2))
    lows, highs = _heap(np.minimum, points, bounds), _heap(np.maximum, points, bounds)
    count, parts = len(points), np.arange(len(points))
    edges, lengths = [], []
    while count > 1:
        least, most = _heap(np.minimum, parts, bounds), _heap(np.maximum, parts, bounds)
        owners = np.where(least == most, least, _MIXED)
        shortest, squares = np.empty((count, 2), np.intp), np.full(count, np.inf)
        stack = np.empty(128, np.intp)
        _leave_parts(points, parts, bounds, lows, highs, owners, stack, shortest, squares)
        edges.append(shortest)
        lengths.append(squares)
        links = coo_array((np.ones(count, bool), tuple(parts[shortest].T)), shape=(count, count))
        count, joined = connected_components(links, directed=False)
        parts = joined.astype(np.intp)[parts]
    starts, ends = np.concatenate(edges).T
    return starts, ends, np.concatenate(lengths)


def _heap(extreme: np.ufunc, values: np.ndarray, bounds: Ints) -> np.ndarray:
    """The extreme in each box. Box 0 is everything, and box i holds 2i + 1 and 2i + 2."""
    levels = [extreme.reduceat(values, bounds[:-1])]
    while len(levels[0]) > 1:
        levels.insert(0, extreme(levels[0][::2], levels[0][1::2]))
    return np.concatenate(levels)


@njit(cache=True, inline="always")
def _square_to_box(points: Floats, point: int, lows: Floats, highs: Floats, box: int) -> float:
    square = 0.0
    for axis in range(points.shape[1]):
        at = points[point, axis]
        square += max(lows[box, axis] - at, at - highs[box, axis], 0.0) ** 2
    return square


@njit(cache=True)
def _leave_parts(
    points: Floats,
    parts: Ints,
    bounds: Ints,
    lows: Floats,
    highs: Floats,
    owners: Ints,
    stack: Ints,
    shortest: Ints,
    squares: Floats,
) -> None:
    """Find the shortest edge out of each part, and its squared length."""
    first_leaf = len(bounds) - 2
    for point in range(len(points)):
        part, depth, stack[0] = parts[point], 1, 0
        while depth:
            depth -= 1
            box = stack[depth]
            if owners[box] == part:
                continue
            if _square_to_box(points, point, lows, highs, box) >= squares[part]:
                continue
            if box < first_leaf:
                left = _square_to_box(points, point, lows, highs, 2 * box + 1)
                right_first = _square_to_box(points, point, lows, highs, 2 * box + 2) < left
                stack[depth] = 2 * box + 2 - right_first
                stack[depth + 1] = 2 * box + 1 + right_first
                depth += 2
                continue
            for other in range(bounds[box - first_leaf], bounds[box - first_leaf + 1]):
                if parts[other] != part:
                    square = _square_to_box(points, point, points, points, other)
                    if square < squares[part]:
                        squares[part], shortest[part, 0], shortest[part, 1] = square, point, other


@njit(cache=True)
def _top(above: Ints, node: int) -> int:
    while above[node] != node:
        above[node] = above[above[node]]
        node = above[node]
    return node


@njit(cache=True)
def _join(starts: Ints, ends: Ints, above: Ints, merges: Ints) -> None:
    """Kruskal's pass over edges sorted by length."""
    done = 0
    for edge in range(len(starts)):
        one, other = _top(above, starts[edge]), _top(above, ends[edge])
        if one != other:
            merges[done, 0], merges[done, 1] = one, other
            above[one] = above[other] = len(merges) + 1 + done
            done += 1
