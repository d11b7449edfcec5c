"""Valleys that no straight line shows, found on the minimum spanning tree of the rows."""

import numpy as np

from lumpsplit.data.sampling import first_of_each
from lumpsplit.evidence.valley import fewest_rows
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.neighbours import distances, nearest
from lumpsplit.jit import njit

ROWS_AT_MOST = 600
TOUCHING = 1.3


def side_scores(points: Floats, known: Floats, upper: Mask) -> Floats:
    """How much nearer each point is to the `upper` ones of the `known` points than to the rest."""
    reach = [nearest(points, known[side], 3)[1].mean(1) for side in (~upper, upper)]
    return reach[0] - reach[1]


def propose_curve(points: Floats) -> Mask | None:
    """Cut at the longest edge needed to join dense rows, if it is a long one."""
    edges, cores = _mutual_reachability(points, 5)
    order, lengths = np.zeros(len(points), np.intp), np.zeros(len(points))
    _prim(edges, order, lengths)
    # In that order, a group is a run that no edge as long as its first interrupts.
    fewest = 2 * fewest_rows(len(points))
    for start in np.argsort(-lengths)[: len(points) // 5]:
        breaks = np.concatenate([[0], np.flatnonzero(lengths >= lengths[start]), [len(points)]])
        runs = np.argsort(-np.diff(breaks))[:2]
        groups = [order[breaks[run] : breaks[run + 1]] for run in runs]
        if len(groups[1]) >= fewest:
            if lengths[start] < 1.5 * max(np.median(cores[group]) for group in groups):
                return None
            return edges[groups[0]].min(0) > edges[groups[1]].min(0)
    return None


def crossing(points: Floats, upper: Mask, *, coarse: bool = False) -> float:
    """The shortest edge from one side to the other, over the usual edge within a side.

    It is about one or less where the sides touch. `coarse` edges bridge narrow valleys.
    """
    kept = first_of_each(upper * 1, ROWS_AT_MOST // 2)
    kept = np.arange(min(len(upper), ROWS_AT_MOST)) if coarse else kept
    points, upper = points[kept], upper[kept]
    # A wrongly labelled row takes its neighbours' side, or it would be a crossing by itself.
    given, upper = upper, upper[nearest(points, points, 5)[0]].mean(1) > 0.5
    smaller = min(upper.sum(), (~upper).sum())
    # Sides that are mixed up in this view are parted in another, and it says nothing of them.
    if smaller < 4 or (coarse and (given != upper).sum() > 1 + 0.12 * smaller):
        return np.inf if coarse else 0.0
    edges, cores = _mutual_reachability(points, int(np.clip(smaller // 8, 4, 20)) if coarse else 3)
    usual = max(np.median(cores[upper]), np.median(cores[~upper]))
    return float(edges[upper][:, ~upper].min() / max(usual, 1e-12))


def _mutual_reachability(points: Floats, neighbours: int) -> tuple[Floats, Floats]:
    """As in HDBSCAN (Campello et al., 2013): edges (rows, rows), and core distances (rows,)."""
    between = distances(points, points)
    cores = np.partition(between, neighbours, axis=1)[:, neighbours]
    np.maximum(between, cores, out=between)
    return np.maximum(between, cores[:, None], out=between), cores


@njit(cache=True, nogil=True)
def _prim(edges: Floats, order: Ints, lengths: Floats) -> None:
    """Prim's algorithm: the order in which rows join, and the edge that each one takes."""
    count = len(order)
    best = np.empty(count)
    for row in range(count):
        best[row] = np.inf
    latest = 0
    for step in range(1, count):
        best[latest] = -1.0
        following, shortest = 0, np.inf
        for row in range(count):
            if best[row] >= 0:
                best[row] = min(best[row], edges[latest, row])
                if best[row] < shortest:
                    following, shortest = row, best[row]
        latest = order[step] = following
        lengths[step] = shortest
