from itertools import product

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from lumpsplit import ExClus
from lumpsplit.cluster.exclus import estimator, linkage
from lumpsplit.cluster.exclus.choice import Chooser
from lumpsplit.cluster.exclus.linkage import LINKAGES, Linker
from tests.cluster.exclus import paper

SEEDS = st.integers(0, 2**32 - 1)
ALPHAS, BETAS = st.sampled_from([0, 1, 20, 250, 1e4]), st.sampled_from([0.7, 1, 1.2, 1.6, 2.5])


def best_choice(information, costs, alpha, beta, most=None):
    sets = np.array([s for s in product([0, 1], repeat=len(costs)) if 0 < sum(s) <= (most or 99)])
    gains, spent = np.zeros(1), np.zeros(1)
    for own in information:
        gains, spent = np.add.outer(gains, sets @ own), np.add.outer(spent, sets @ costs)
    return (gains / (alpha + spent**beta)).max()


def rows_under_nodes(tree):
    nodes = [frozenset(np.flatnonzero(tree.leaves == leaf)) for leaf in range(len(tree.merges) + 1)]
    for one, other in tree.merges:
        nodes.append(nodes[one] | nodes[other])
    return nodes


@settings(max_examples=120, deadline=None, derandomize=True, database=None)
@given(SEEDS, st.integers(4, 19), ALPHAS, BETAS, st.sampled_from(LINKAGES), st.integers(1, 3))
def test_two_clusters_equal_brute_force(seed, rows, alpha, beta, method, least):
    rng = np.random.default_rng(seed)
    table, points = rng.normal(size=(rows, 5)).round(1), rng.normal(size=(rows, 2))
    table = np.where(rng.random(5) < 0.5, table, table > 0)
    assume(np.ptp(table, axis=0).all())
    costs = np.array([1 if paper.is_boolean(column) else 2 for column in table.T])
    scores = []
    for node in paper.branches(points, method):
        if least <= len(node) <= rows - least:
            inside = np.isin(np.arange(rows), list(node))
            sides = [[paper.information(c, s, 1e-3) for c in table.T] for s in (inside, ~inside)]
            scores.append(best_choice(sides, costs, alpha, beta))
    assume(scores)
    found = ExClus(alpha, beta, method, 1e-3, least, n_clusters=2).fit(table, embedding=points)
    again = paper.interestingness(table, found.labels_, found.attributes_, alpha, beta, 1e-3)
    assert found.interestingness_ == pytest.approx(max(scores)) == again


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(SEEDS, st.integers(1, 3), ALPHAS, BETAS, st.sampled_from([None, 1, 2]))
def test_attribute_choice_is_exact_and_its_bound_holds(seed, clusters, alpha, beta, most):
    rng = np.random.default_rng(seed)
    information, costs = rng.exponential(size=(clusters, 5)) ** 2, rng.integers(1, 3, 5)
    chooser, best = (
        Chooser(costs, alpha, beta, most),
        best_choice(information, costs, alpha, beta, most),
    )
    chosen = chooser.attributes(information)
    gained = sum(own[picks].sum() for own, picks in zip(information, chosen, strict=True))
    assert gained / (alpha + costs[np.concatenate(chosen)].sum() ** beta) == pytest.approx(best)
    price = rng.exponential()
    surplus = chooser.surplus(information, price).sum()
    assert surplus > chooser.surplus_to_beat(0.999 * best, price, clusters)


@pytest.mark.parametrize("method", LINKAGES)
@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_dendrogram_equals_scipys_with_duplicates_as_weights(method, dimensions):
    rng = np.random.default_rng(dimensions)
    points = rng.normal(size=(150, dimensions))[rng.integers(150, size=250)]
    apart = {n for n in paper.branches(points, method) if np.ptp(points[list(n)], axis=0).any()}
    tree = Linker(points).dendrogram(method)
    assert set(rows_under_nodes(tree)[len(tree.merges) + 1 :]) == apart


def test_single_linkage_is_minimal_among_ties():
    points = np.unique(np.random.default_rng(0).integers(25, size=(300, 2)), axis=0).astype(float)
    distances, tree = cdist(points, points), Linker(points).dendrogram("single")
    nodes = [list(node) for node in rows_under_nodes(tree)]
    heights = [distances[np.ix_(nodes[one], nodes[other])].min() for one, other in tree.merges]
    assert heights == pytest.approx(np.sort(minimum_spanning_tree(distances).data))


@pytest.mark.parametrize("method", LINKAGES)
def test_many_clusters_are_branches_less_branches(method):
    table, points, _ = paper.blobs(150, count=6)
    found = ExClus(5_000, 1.6, method, 1e-5, 1).fit(table, embedding=points / 3 + table[:, :2])
    assert found.n_clusters_ > 3
    assert all(found.attributes_)
    assert paper.are_branches_less_branches(found.labels_, paper.branches(found.embedding_, method))


@pytest.mark.parametrize("method", LINKAGES)
def test_cells_and_thinned_branches_keep_blobs(method, monkeypatch):
    monkeypatch.setattr(linkage, "_MOST_EXACT_POINTS", 100)
    monkeypatch.setattr(linkage, "_CELLS", 80)
    monkeypatch.setattr(estimator, "_BRANCHES_BY_DEFAULT", 40)
    table, points, groups = paper.blobs(1_000)
    labels = ExClus(linkage=method).fit_predict(table, embedding=points)
    assert adjusted_rand_score(groups, labels) > 0.98


@pytest.mark.parametrize("method", LINKAGES)
def test_duplicate_and_collinear_points(method):
    table, _, groups = paper.blobs(count=3)
    along = 10 * groups + np.arange(len(groups)) % 3
    for points in (np.column_stack([along, 2 * along]), np.eye(3)[groups, :2], along * 1e200):
        labels = ExClus(linkage=method).fit_predict(table, embedding=points)
        assert adjusted_rand_score(groups, labels) == 1
    one = ExClus(linkage=method).fit(table, embedding=np.zeros((len(table), 2)))
    assert (one.n_clusters_, len(one.attributes_[0])) == (1, 1)
    assert one.interestingness_ == pytest.approx(0)
