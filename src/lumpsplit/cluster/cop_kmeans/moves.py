"""Kernels that move groups between clusters to lower the inertia.

A group is a must-link group: a point (its mean) with a size. An edge costs its price while
its two groups share a cluster. `points` are (groups, columns), `centres` (clusters, columns) and
`costs` (groups, clusters); `sizes` and `labels` are (groups,), and `masses` (clusters,).
"""

import numpy as np

from lumpsplit.cluster.cop_kmeans.graph import Graph
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.jit import njit

# Sums may be reordered for speed, but infinities must keep their meaning.
_REORDER = {"reassoc", "contract"}
_NOISE = 1e-12
_NEGLIGIBLE_ODDS = 12.0


@njit(cache=True, fastmath=_REORDER)
def _squared_distance(points: Floats, point: int, centres: Floats, centre: int) -> float:
    total = 0.0
    for column in range(points.shape[1]):
        total += (points[point, column] - centres[centre, column]) ** 2
    return total


@njit(cache=True, fastmath=_REORDER)
def fill_costs(points: Floats, sizes: Floats, centres: Floats, costs: Floats) -> None:
    """What each group would add to the inertia at each centre."""
    for group in range(len(points)):
        for cluster in range(len(centres)):
            distance = _squared_distance(points, group, centres, cluster)
            costs[group, cluster] = sizes[group] * distance


@njit(cache=True, fastmath=_REORDER)
def scatter(points: Floats, sizes: Floats, centres: Floats, labels: Ints) -> float:
    total = 0.0
    for group in range(len(points)):
        total += sizes[group] * _squared_distance(points, group, centres, labels[group])
    return total


@njit(cache=True)
def add_up(points: Floats, sizes: Floats, labels: Ints, sums: Floats) -> None:
    for group in range(len(points)):
        for column in range(points.shape[1]):
            sums[labels[group], column] += sizes[group] * points[group, column]


@njit(cache=True)
def _draw(costs: Floats, least: float, temperature: float, chance: float) -> int:
    """A cluster with Boltzmann's odds. It overwrites the costs."""
    total = 0.0
    for cluster in range(len(costs)):
        excess = costs[cluster] - least
        if excess < _NEGLIGIBLE_ODDS * temperature:
            total += np.exp(-excess / temperature)
        costs[cluster] = total
    cluster = 0
    while costs[cluster] <= chance * total:
        cluster += 1
    return cluster


@njit(cache=True, fastmath=_REORDER)
def sweep(
    points: Floats,
    sizes: Floats,
    graph: Graph,
    prices: Floats,
    labels: Ints,
    centres: Floats,
    masses: Floats,
    temperature: float,
    chances: Floats,
) -> float:
    """Hartigan's rule: move each group where it adds least, given that the centres follow it.

    It fills empty clusters and empties none. The gain it returns holds at temperature zero.
    See Hartigan and Wong (1979).
    """
    starts, neighbours, edges, _ = graph
    costs, gain = np.empty(len(centres)), 0.0
    for group in range(len(points)):
        own, size = labels[group], sizes[group]
        if masses[own] == size:
            continue
        for cluster in range(len(centres)):
            mass = masses[cluster]
            pull = size * mass / (mass - size if cluster == own else mass + size)
            distance = _squared_distance(points, group, centres, cluster)
            costs[cluster] = pull * distance if mass else -np.inf
        for slot in range(starts[group], starts[group + 1]):
            costs[labels[neighbours[slot]]] += prices[edges[slot]]
        best, least = own, costs[own] - _NOISE
        for cluster in range(len(centres)):
            if costs[cluster] < least:
                best, least = cluster, costs[cluster]
        gain += costs[own] - costs[best]
        if temperature and masses[best]:
            best = _draw(costs, costs[best], temperature, chances[group])
        if best != own:
            labels[group] = best
            for cluster, change in ((own, -size), (best, size)):
                masses[cluster] += change
                for column in range(points.shape[1]):
                    away = points[group, column] - centres[cluster, column]
                    centres[cluster, column] += away * change / masses[cluster]
    return gain


@njit(cache=True)
def swap_chains(graph: Graph, costs: Floats, labels: Ints, masses: Floats, sizes: Floats) -> float:
    """Kempe's move: linked groups in two clusters change sides at once, so no pair changes.

    It frees groups that block each other. Returns the gain.
    """
    starts, neighbours, _, _ = graph
    tried = np.zeros(costs.shape, np.bool_)
    chain, chain_of = np.empty(len(labels), np.intp), np.zeros(len(labels), np.intp)
    gain, chains = 0.0, 0
    for first in range(len(labels)):
        for other in range(costs.shape[1]):
            own = labels[first]
            if costs[first, other] >= costs[first, own] or tried[first, other]:
                continue
            chains += 1
            chain[0], chain_of[first] = first, chains
            done, length, saved, flow = 0, 1, 0.0, 0.0
            while done < length:
                group, done = chain[done], done + 1
                target = own + other - labels[group]
                tried[group, own] = tried[group, other] = True
                saved += costs[group, labels[group]] - costs[group, target]
                flow += sizes[group] if target == other else -sizes[group]
                for slot in range(starts[group], starts[group + 1]):
                    near = neighbours[slot]
                    if chain_of[near] != chains and (labels[near] == own or labels[near] == other):
                        chain[length], chain_of[near] = near, chains
                        length += 1
            if saved > _NOISE and flow < masses[own]:
                for group in chain[:length]:
                    labels[group] = own + other - labels[group]
                masses[own] -= flow
                masses[other] += flow
                gain += saved
    return gain


@njit(cache=True)
def assign_greedily(graph: Graph, order: Ints, costs: Floats, labels: Ints) -> bool:
    """Table 1: each group in turn takes its nearest legal cluster. False at a dead end."""
    starts, neighbours, _, _ = graph
    taken_for = np.full(costs.shape[1], -1)
    for group in order:
        for slot in range(starts[group], starts[group + 1]):
            if labels[neighbours[slot]] >= 0:
                taken_for[labels[neighbours[slot]]] = group
        best = -1
        for cluster in range(costs.shape[1]):
            is_legal = taken_for[cluster] != group
            if is_legal and (best < 0 or costs[group, cluster] < costs[group, best]):
                best = cluster
        if best < 0:
            return False
        labels[group] = best
    return True
