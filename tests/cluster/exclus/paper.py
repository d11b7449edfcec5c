"""The paper's equations written plainly, and made-up tables, to check the product against."""

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import linkage, to_tree
from scipy.special import rel_entr

PUBLISHED = {"alpha": 250, "beta": 1.6, "epsilon": 1e-5, "min_cluster_size": 1}


def is_boolean(column):
    return len(np.unique(column)) == 2


def information(column, rows, epsilon):
    own = column[rows]
    if is_boolean(column):
        p, q = (own == column.max()).mean(), (column == column.max()).mean()
        return len(own) * (rel_entr(p, q) + rel_entr(1 - p, 1 - q))
    inside, overall = own.var() + epsilon, column.var() + epsilon
    shift = (own.mean() - column.mean()) ** 2
    return len(own) * (np.log(overall / inside) + (inside + shift) / overall - 1) / 2


def interestingness(table, labels, attributes, alpha, beta, epsilon):
    stated = [(table[:, j], labels == c) for c, own in enumerate(attributes) for j in own]
    statistics = sum(1 if is_boolean(column) else 2 for column, _ in stated)
    return sum(information(*each, epsilon) for each in stated) / (alpha + statistics**beta)


def branches(points, method):
    """The rows under each node of SciPy's dendrogram; the root is last."""
    return [frozenset(node.pre_order()) for node in to_tree(linkage(points, method), rd=True)[1]]


def are_branches_less_branches(labels, nodes):
    """Whether the clusters can be peeled off one by one, each as what is left of a branch."""
    clusters = {frozenset(np.flatnonzero(labels == c).tolist()) for c in np.unique(labels)}
    peeled = frozenset()
    while found := clusters & {node - peeled for node in nodes}:
        clusters -= found
        peeled = peeled.union(*found)
    return not clusters


def blobs(rows=400, columns=6, count=4, seed=0):
    """A table, a map on which its groups lie well apart, and each row's group."""
    rng = np.random.default_rng(seed)
    groups = rng.integers(count, size=rows)
    table = rng.uniform(-10, 10, (count, columns))[groups] + rng.normal(size=(rows, columns))
    positions = 15 * np.column_stack(np.divmod(np.arange(count), 3))
    return table, positions[groups] + rng.normal(size=(rows, 2)), groups


def mixed_table(rows=300):
    """Three groups that show in a number, a category, gaps and words, beside useless columns."""
    rng = np.random.default_rng(0)
    groups = rng.integers(3, size=rows)
    faults = np.array(["leaking", "noisy", "fine"])[groups]
    frame = {
        "id": [f"pump-{row}" for row in range(rows)],
        "flow": 8.0 * groups + rng.normal(size=rows),
        "site": np.array(["north", "south", "east"])[groups],
        "probe": np.where(groups == 1, np.nan, rng.normal(size=rows)),
        "note": [f"found it {fault} on visit {row}" for row, fault in enumerate(faults)],
        "fixed": np.ones(rows),
    }
    return pl.DataFrame(frame), groups
