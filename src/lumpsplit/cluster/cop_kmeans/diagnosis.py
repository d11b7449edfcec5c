"""Say why pairs can't be kept, and what would work."""

from bisect import bisect_left
from time import monotonic

import numpy as np

from lumpsplit.cluster.cop_kmeans.closure import Closure, list_pairs
from lumpsplit.cluster.cop_kmeans.colouring import Obstacle, OutOfTime, colour_afresh
from lumpsplit.cluster.cop_kmeans.graph import Graph, compact
from lumpsplit.cluster.cop_kmeans.model import ImpossiblePairs, UnsolvedPairs
from lumpsplit.features.arrays import Ints

_SECONDS_TO_SHRINK = 2.0
_SECONDS_FOR_A_COUNT = 0.25


def check_enough_groups(closure: Closure, n_clusters: int) -> None:
    n_groups = closure.apart.n_nodes
    if n_groups < n_clusters:
        raise ImpossiblePairs(
            f"It is impossible to fill {n_clusters} clusters: n_samples={len(closure.groups)}, "
            f"of which at most {n_groups} can be told apart under the must-links. "
            f"n_clusters={n_groups} would work.",
            n_clusters=n_groups,
        )


def impossible(closure: Closure, n_clusters: int, obstacle: Obstacle) -> ImpossiblePairs:
    conflict = closure.pairs_behind(_shrink(closure.apart, n_clusters, obstacle.edges))
    enough = fewest_clusters(closure.apart, n_clusters + 1)
    joined = f" with the must-links {list_pairs(conflict.must_link)}"
    return ImpossiblePairs(
        f"The pairs are impossible to keep with n_clusters={n_clusters}: the cannot-links "
        f"{list_pairs(conflict.cannot_link)}{joined if len(conflict.must_link) else ''} need "
        f"more clusters. Remove one of these pairs, or use n_clusters={enough}, which would work.",
        conflict,
        enough,
    )


def out_of_time(closure: Closure, n_clusters: int, seconds: float) -> UnsolvedPairs:
    enough = fewest_clusters(closure.apart, n_clusters + 1)
    return UnsolvedPairs(
        f"Time ran out after {seconds:g} s. A way to keep the pairs with n_clusters={n_clusters} "
        f"may still exist. Raise max_seconds, make some pairs soft, or use n_clusters={enough}, "
        "which would work."
    )


def fewest_clusters(graph: Graph, least: int) -> int:
    """The fewest, from `least` up, for which a short search finds a colouring."""

    def works(count: int) -> bool:
        try:
            colour_afresh(graph, count, monotonic() + _SECONDS_FOR_A_COUNT)
        except (Obstacle, OutOfTime):
            return False
        return True

    enough = least
    while not works(enough):
        least, enough = enough + 1, 2 * enough
    return least + bisect_left(range(least, enough), True, key=works)


def _shrink(graph: Graph, n_colours: int, edges: Ints) -> Ints:
    """Drop nodes, and then edges, for as long as the rest still can't be coloured."""
    deadline = monotonic() + _SECONDS_TO_SHRINK

    def obstacle_in(kept: Ints) -> Ints:
        if 0 < len(kept) < len(edges):
            try:
                colour_afresh(compact(graph.ends[kept])[1], n_colours, deadline)
            except Obstacle as smaller:
                return kept[smaller.edges]
            except OutOfTime:
                pass
        return edges

    nodes, degrees = np.unique(graph.ends[edges], return_counts=True)
    for node in nodes[np.argsort(degrees, kind="stable")]:
        if monotonic() < deadline:
            edges = obstacle_in(edges[(graph.ends[edges] != node).all(1)])
    for edge in edges.copy():
        if monotonic() < deadline:
            edges = obstacle_in(edges[edges != edge])
    return edges
