"""Kernels that colour a graph, so that no edge has one colour at both ends."""

import numpy as np

from lumpsplit.cluster.cop_kmeans.graph import Graph
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.jit import njit

COLOURED, IMPOSSIBLE, UNDECIDED = range(3)
_PASSES_REMEMBERED = 30


@njit(cache=True)
def repair(graph: Graph, costs: Floats, colours: Ints, weights: Floats, budget: int) -> bool:
    """Breakout (Morris, 1993): nodes leave conflicts, and an edge gains weight while in one.

    `costs` (nodes, colours) break ties. True if no conflict is left in about `budget` operations.
    """
    starts, neighbours, edges, _ = graph
    n_nodes, n_colours = costs.shape
    queue, is_queued = np.arange(n_nodes), np.ones(n_nodes, np.bool_)
    load, head, waiting = np.empty(n_colours), 0, n_nodes
    memory = _PASSES_REMEMBERED * (len(edges) + costs.size)
    forget_at = budget - memory
    while waiting and budget > 0:
        if budget < forget_at:  # old weights would outweigh the present conflicts
            forget_at -= memory
            for edge in range(len(weights)):
                weights[edge] = np.ceil(weights[edge] / 2)
        node, head, waiting = queue[head], (head + 1) % n_nodes, waiting - 1
        is_queued[node] = False
        slots = range(starts[node], starts[node + 1])
        budget -= len(slots) + n_colours
        for colour in range(n_colours):
            load[colour] = 0.0
        for slot in slots:
            load[colours[neighbours[slot]]] += weights[edges[slot]]
        own = best = colours[node]
        if not load[own]:
            continue
        for colour in range(n_colours):
            is_cheaper = best == own or costs[node, colour] < costs[node, best]
            is_better = load[colour] < load[best] or (load[colour] == load[best] and is_cheaper)
            if colour != own and is_better:
                best = colour
        colours[node] = best
        for slot in slots:
            near = neighbours[slot]
            if colours[near] == best:
                weights[edges[slot]] += 1.0 if load[best] == load[own] else 0.0
                if not is_queued[near]:
                    queue[(head + waiting) % n_nodes], is_queued[near] = near, True
                    waiting += 1
    return waiting == 0


@njit(cache=True)
def peel(graph: Graph, n_colours: int) -> Ints:
    """Remove nodes with fewer neighbours than colours, which can always be coloured last."""
    starts, neighbours, _, _ = graph
    degrees, order = np.empty(len(starts) - 1, np.intp), np.empty(len(starts) - 1, np.intp)
    done = length = 0
    for node in range(len(degrees)):
        degrees[node] = starts[node + 1] - starts[node]
        if degrees[node] < n_colours:
            order[length], length = node, length + 1
    while done < length:
        node, done = order[done], done + 1
        for slot in range(starts[node], starts[node + 1]):
            degrees[neighbours[slot]] -= 1
            if degrees[neighbours[slot]] == n_colours - 1:
                order[length], length = neighbours[slot], length + 1
    return order[:length]


@njit(cache=True)
def _paint(graph: Graph, node: int, colour: int, change: int, bans: Ints, left: Ints) -> None:
    """Add or lift a node's ban on its colour for its neighbours."""
    for slot in range(graph.starts[node], graph.starts[node + 1]):
        near = graph.neighbours[slot]
        left[near] -= bans[near, colour] == 0
        bans[near, colour] += change
        left[near] += bans[near, colour] == 0


@njit(cache=True)
def _tightest(colours: Ints, left: Ints, trouble: Floats) -> int:
    """The uncoloured node with the fewest colours left, and of those the most troublesome."""
    best = -1
    for node in range(len(colours)):
        if colours[node] < 0 and (
            best < 0
            or left[node] < left[best]
            or (left[node] == left[best] and trouble[node] > trouble[best])
        ):
            best = node
    return best


@njit(cache=True)
def backtrack(
    graph: Graph, n_colours: int, colours: Ints, trouble: Floats, visited: Mask, budget: int
) -> int:
    """The complete search of Brélaz (1979), from `colours` that are all -1.

    If it is IMPOSSIBLE, so is colouring the `visited` nodes alone. Dead ends add to `trouble`,
    so that the next search starts where this one struggled.
    """
    n_nodes = len(colours)
    bans, left = np.zeros((n_nodes, n_colours), np.intp), np.full(n_nodes, n_colours)
    path, in_use = np.empty(n_nodes, np.intp), np.zeros(n_nodes + 1, np.intp)
    depth = 0
    path[0] = _tightest(colours, left, trouble)
    while budget > 0:
        node = path[depth]
        visited[node] = True
        if colours[node] >= 0:
            _paint(graph, node, colours[node], -1, bans, left)
        # Colours that are not yet in use are all alike, so only one of them is tried.
        colour, limit = colours[node] + 1, min(in_use[depth] + 1, n_colours)
        while colour < limit and bans[node, colour]:
            colour += 1
        if colour >= limit:
            trouble[node] += 1.0
            colours[node], depth = -1, depth - 1
            if depth < 0:
                return IMPOSSIBLE
            continue
        colours[node] = colour
        _paint(graph, node, colour, 1, bans, left)
        if depth + 1 == n_nodes:
            return COLOURED
        in_use[depth + 1], depth = max(in_use[depth], colour + 1), depth + 1
        path[depth] = _tightest(colours, left, trouble)
        budget -= n_nodes
    return UNDECIDED
