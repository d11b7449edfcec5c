"""Undirected graphs as plain arrays."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import breadth_first_order, connected_components

from lumpsplit.features.arrays import Ints


class Graph(NamedTuple):
    """Node `v` has the slots `starts[v]:starts[v + 1]` of `neighbours` and of `edges`."""

    starts: Ints
    neighbours: Ints
    edges: Ints  # indices into `ends`
    ends: Ints  # (edges, 2): the two nodes of each edge

    @property
    def n_nodes(self) -> int:
        return len(self.starts) - 1


def graph_of(ends: Ints, n_nodes: int) -> Graph:
    ends = np.ascontiguousarray(ends, np.intp)
    slots = np.argsort(ends.ravel(), kind="stable")
    starts = np.append(0, np.cumsum(np.bincount(ends.ravel(), minlength=n_nodes)))
    return Graph(starts, ends.ravel()[slots ^ 1], slots // 2, ends)


def compact(ends: Ints) -> tuple[Ints, Graph]:
    """The nodes that these edges touch, and the graph on those alone."""
    nodes, renumbered = np.unique(ends, return_inverse=True)
    return nodes, graph_of(renumbered.reshape(-1, 2), len(nodes))


def distinct_edges(ends: Ints, n_nodes: int) -> Ints:
    """The index of one copy of each edge, whichever way round it is written."""
    return np.unique(_keys(ends, n_nodes), return_index=True)[1]


def components(ends: Ints, n_nodes: int) -> Ints:
    """Each node's connected component, numbered from 0."""
    return connected_components(_matrix(ends, n_nodes), directed=False)[1].astype(np.intp)


def paths(ends: Ints, n_nodes: int, source: int, targets: Ints) -> Ints:
    """The edges on shortest paths to the targets, each once; in order if there is one target."""
    before = breadth_first_order(_matrix(ends, n_nodes), source, directed=False)[1]
    parents: dict[int, int] = {}
    for node in targets.tolist():
        while node != source and node not in parents:
            parents[node] = int(before[node])
            node = parents[node]
    steps = np.array(list(parents.items()), np.intp).reshape(-1, 2)[::-1]
    keys, firsts = np.unique(_keys(ends, n_nodes), return_index=True)
    return firsts[np.searchsorted(keys, _keys(steps, n_nodes))]


def _keys(ends: Ints, n_nodes: int) -> Ints:
    return np.minimum(*ends.T) * n_nodes + np.maximum(*ends.T)


def _matrix(ends: Ints, n_nodes: int) -> csr_array:
    return coo_array((np.ones(len(ends)), tuple(ends.T)), shape=(n_nodes, n_nodes)).tocsr()
