"""The closure of section 3.1, kept as groups of rows: as pairs it would be quadratic."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lumpsplit.cluster.cop_kmeans.graph import Graph, components, distinct_edges, graph_of, paths
from lumpsplit.cluster.cop_kmeans.model import ImpossiblePairs, Pairs, no_pairs
from lumpsplit.features.arrays import Ints

_PAIRS_LISTED = 12


@dataclass(frozen=True)
class Closure:
    """Must-links join rows into groups, and cannot-links are edges between the groups."""

    pairs: Pairs
    groups: Ints  # of each row
    apart: Graph
    reasons: Ints  # for each edge of `apart`, an index into `pairs.cannot_link`

    def pairs_behind(self, edges: Ints) -> Pairs:
        """The cannot-links that gave these edges, with the must-links that connect them."""
        cannot_link = self.pairs.cannot_link[np.sort(self.reasons[edges])]
        rows, n_rows = np.unique(cannot_link), len(self.groups)
        # A root tied to one row of each group lets a single search serve all the groups.
        firsts = rows[np.unique(self.groups[rows], return_index=True)[1]]
        ties = np.column_stack([firsts, np.full(len(firsts), n_rows)])
        used = paths(np.vstack([self.pairs.must_link, ties]), n_rows + 1, n_rows, rows)
        must_link = self.pairs.must_link[np.sort(used[used < len(self.pairs.must_link)])]
        return Pairs(must_link, cannot_link)


def close(pairs: Pairs, n_rows: int, name: Callable[[int], str] = str) -> Closure:
    """Refuses pairs that no number of clusters could keep, calling each row by `name`."""
    groups = components(pairs.must_link, n_rows)
    ends, n_groups = groups[pairs.cannot_link], int(groups.max(initial=-1)) + 1
    for i, j in pairs.cannot_link[ends[:, 0] == ends[:, 1]][:1]:
        cannot_link = np.array([[i, j]])
        if i == j:
            raise ImpossiblePairs(
                f"The cannot-link {list_pairs(cannot_link, name)} keeps a row from itself. "
                "Remove it.",
                Pairs(no_pairs(), cannot_link),
            )
        chain = pairs.must_link[paths(pairs.must_link, n_rows, i, np.array([j]))]
        raise ImpossiblePairs(
            f"The pairs are impossible to keep: the cannot-link {list_pairs(cannot_link, name)} "
            f"parts rows that are joined by the must-link{'s' * (len(chain) > 1)} "
            f"{list_pairs(chain, name)}. Remove one of these pairs.",
            Pairs(chain, cannot_link),
        )
    reasons = distinct_edges(ends, n_groups)
    return Closure(pairs, groups, graph_of(ends[reasons], n_groups), reasons)


def list_pairs(rows: Ints, name: Callable[[int], str] = str) -> str:
    text = ", ".join(f"({name(i)}, {name(j)})" for i, j in rows[:_PAIRS_LISTED].tolist())
    more = len(rows) - _PAIRS_LISTED
    return f"{text} and {more:,} more" if more > 0 else text
