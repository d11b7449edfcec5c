"""Colour a graph, or prove that it can't be done. Colours are clusters, edges cannot-links."""

from dataclasses import dataclass
from time import monotonic

import numpy as np

from lumpsplit.cluster.cop_kmeans.graph import Graph, compact, components, paths
from lumpsplit.cluster.cop_kmeans.moves import assign_greedily
from lumpsplit.cluster.cop_kmeans.searches import COLOURED, IMPOSSIBLE, backtrack, peel, repair
from lumpsplit.features.arrays import Ints, members

_FIRST_BUDGET = 20_000


class OutOfTime(Exception):
    """The search was cut short."""


@dataclass
class Obstacle(Exception):
    """These edges alone can't be coloured."""

    edges: Ints


def colour(graph: Graph, n_colours: int, wanted: Ints, deadline: float) -> Ints:
    """A colouring that stays near the `wanted` one. Raises `Obstacle` or `OutOfTime`."""
    if n_colours == 2:
        return _two_colours(graph)
    easy, colours = peel(graph, n_colours), wanted.copy()
    colours[easy] = -1
    core = np.flatnonzero((colours[graph.ends] >= 0).all(1))
    parts = components(graph.ends[core], graph.n_nodes)[graph.ends[core, 0]]
    is_conflict = np.equal(*colours[graph.ends[core]].T)
    edges_of = members(parts, graph.n_nodes) if is_conflict.any() else []
    # Small parts first: one that is impossible spares the search of a large one.
    for edges in sorted((core[edges_of[part]] for part in np.unique(parts[is_conflict])), key=len):
        nodes, part = compact(graph.ends[edges])
        try:
            colours[nodes] = _search(part, n_colours, colours[nodes], deadline)
        except Obstacle as obstacle:
            raise Obstacle(edges[obstacle.edges]) from None
    is_unwanted = (wanted[:, None] != np.arange(n_colours)).astype(np.float32)
    assign_greedily(graph, easy[::-1].copy(), is_unwanted, colours)
    return colours


def colour_afresh(graph: Graph, n_colours: int, deadline: float) -> Ints:
    return colour(graph, n_colours, np.zeros(graph.n_nodes, np.intp), deadline)


def _two_colours(graph: Graph) -> Ints:
    """Give each node a copy for each colour; an odd cycle leads from one copy to the other."""
    n_nodes = graph.n_nodes
    doubled = np.vstack([graph.ends + np.array(shift) for shift in ([0, n_nodes], [n_nodes, 0])])
    first, second = components(doubled, 2 * n_nodes).reshape(2, -1)
    for node in np.flatnonzero(first == second)[:1]:
        walk = paths(doubled, 2 * n_nodes, node, np.array([node + n_nodes]))
        edges, times = np.unique(walk % len(graph.ends), return_counts=True)
        raise Obstacle(edges[times == 1])  # the way to the cycle is walked there and back
    return (first < second).astype(np.intp)


def _search(graph: Graph, n_colours: int, colours: Ints, deadline: float) -> Ints:
    """Repair is the quicker to find a colouring, and only backtracking can rule one out.

    They take turns on a budget that doubles, so that given time the search is complete.
    """
    weights, trouble = np.ones(len(graph.ends)), np.diff(graph.starts).astype(float)
    rng, budget = np.random.default_rng(0), _FIRST_BUDGET
    while True:
        began = monotonic()
        ties = rng.random((graph.n_nodes, n_colours), np.float32)
        if repair(graph, ties, colours, weights, budget):
            return colours
        found, visited = np.full(graph.n_nodes, -1), np.zeros(graph.n_nodes, bool)
        outcome = backtrack(graph, n_colours, found, trouble, visited, 4 * budget)
        if outcome == COLOURED:
            return found
        if outcome == IMPOSSIBLE:
            raise Obstacle(np.flatnonzero(visited[graph.ends].all(1)))
        now = monotonic()
        if now >= deadline:
            raise OutOfTime
        if 2 * (now - began) < deadline - now:
            budget *= 2
