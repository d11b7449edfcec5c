from itertools import combinations, permutations, product

import numpy as np
import pytest

from lumpsplit import COPKMeans, ImpossiblePairs, LumpsplitError, UnsolvedPairs
from lumpsplit.cluster.cop_kmeans.graph import graph_of
from lumpsplit.cluster.cop_kmeans.searches import COLOURED, IMPOSSIBLE, backtrack


def keeps(labels, must_link, cannot_link):
    """For one labelling, or for each row of many."""
    must, cannot = (np.array(each, int).reshape(-1, 2).T for each in (must_link, cannot_link))
    together = (labels[..., must[0]] == labels[..., must[1]]).all(-1)
    return together & (labels[..., cannot[0]] != labels[..., cannot[1]]).all(-1)


def all_labellings(n_rows, k):
    return np.array(list(product(range(k), repeat=n_rows)))


def some_pairs(n_rows, share, rng):
    return [pair for pair in combinations(range(n_rows), 2) if rng.random() < share]


def planted(n_rows, k, n_pairs, rng):
    truth, pairs = rng.integers(k, size=n_rows), rng.integers(n_rows, size=(n_pairs, 2))
    return pairs[truth[pairs[:, 0]] != truth[pairs[:, 1]]]


def test_agrees_with_brute_force_on_what_can_be_solved():
    rng, outcomes = np.random.default_rng(0), []
    for _ in range(400):
        n_rows, k = int(rng.integers(2, 8)), int(rng.integers(1, 5))
        X, must = rng.integers(3, size=(n_rows, 2)), some_pairs(n_rows, 0.06, rng)
        cannot = [pair for pair in some_pairs(n_rows, rng.random(), rng) if pair not in must]
        every = all_labellings(n_rows, k)
        is_full = np.all([(every == cluster).any(1) for cluster in range(k)], axis=0)
        outcomes.append((keeps(every, must, cannot) & is_full).any())
        if outcomes[-1]:
            labels = COPKMeans(k, 1).fit(X, must_link=must, cannot_link=cannot).labels_
            assert keeps(labels, must, cannot)
            assert set(labels) == set(range(k))
            continue
        with pytest.raises(ImpossiblePairs) as refused:
            COPKMeans(k, 1).fit(X, must_link=must, cannot_link=cannot)
        conflict, enough = refused.value.conflict, refused.value.n_clusters
        if conflict:
            assert not keeps(every, conflict.must_link, conflict.cannot_link).any()
            assert set(map(tuple, conflict.must_link)) <= set(must)
            assert set(map(tuple, conflict.cannot_link)) <= set(cannot)
            for spared in range(len(conflict.cannot_link)):
                rest = np.delete(conflict.cannot_link, spared, axis=0)
                assert keeps(every, conflict.must_link, rest).any()
        if enough:
            COPKMeans(enough, 1).fit(X, must_link=must, cannot_link=cannot)
    assert 100 < sum(outcomes) < 300


def test_backtracking_alone_agrees_with_brute_force():
    rng, every = np.random.default_rng(1), all_labellings(8, 3)
    for _ in range(150):
        edges = np.array(some_pairs(8, 0.5, rng))
        colours, visited = np.full(8, -1), np.zeros(8, bool)
        outcome = backtrack(graph_of(edges, 8), 3, colours, rng.random(8), visited, 10**9)
        if outcome == COLOURED:
            assert keeps(colours, [], edges)
            assert set(colours) <= {0, 1, 2}
        else:
            assert outcome == IMPOSSIBLE
            assert not keeps(every, [], edges[visited[edges].all(1)]).any()


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_point_kept_from_both_others(order):
    X = np.empty((3, 1))
    X[list(order), 0] = [0, 10, 4]
    first, second, third = order
    labels = COPKMeans(2, 1).fit(X, cannot_link=[(third, first), (third, second)]).labels_
    assert labels[first] == labels[second] != labels[third]


def test_a_contradiction_is_named_by_its_chain():
    must = [(2, 3), (4, 5), (0, 1), (1, 2), (1, 4)]
    with pytest.raises(ImpossiblePairs, match=r"\(0, 3\).* \(0, 1\), \(1, 2\), \(2, 3\)\. "):
        COPKMeans(2).fit(np.eye(7), must_link=must, cannot_link=[(0, 6), (0, 3)])


@pytest.mark.parametrize(
    ("must", "cannot"),
    [
        ([(0, 1), (1, 2), (2, 0)], [(2, 3)]),
        ([(0, 1), (1, 0), (0, 1), (4, 4)], [(2, 3), (3, 2), (2, 3)]),
        ([], []),
    ],
)
def test_cycles_repeats_and_no_pairs(must, cannot):
    labels = COPKMeans(2).fit(np.eye(5), must_link=must, cannot_link=cannot).labels_
    assert keeps(labels, must, cannot)


@pytest.mark.parametrize("kind", ["must_link", "cannot_link"])
def test_a_chain_of_a_hundred_thousand(kind):
    X = np.random.default_rng(0).normal(size=(100_010, 1))
    pairs = {"must_link": [], "cannot_link": [], kind: np.c_[:100_000, 1:100_001]}
    assert keeps(COPKMeans(2, 1).fit(X, **pairs).labels_, **pairs)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ({"cannot_link": [(1, 1)]}, r"\(1, 1\) keeps a row from itself"),
        ({"must_link": [(0, 4)]}, r"\(0, 4\) in must_link is out of range"),
        ({"cannot_link": [(-1, 2)]}, "from 0 to 3"),
        ({"must_link": [0, 1]}, "shape"),
        ({"must_link": [(0, 1), (2,)]}, "not a list of pairs"),
        ({"must_link": [(0.5, 1)]}, "not row numbers"),
        ({"must_link": [("a", "b")]}, "not row numbers"),
        ({"must_link": [(0, 1)], "must_link_weight": [1, 2]}, "must_link_weight"),
        ({"cannot_link": [(0, 1)], "cannot_link_weight": -1}, "cannot_link_weight"),
    ],
)
def test_bad_pairs_are_refused(pairs, message):
    with pytest.raises(LumpsplitError, match=message):
        COPKMeans(2).fit(np.eye(4), **pairs)


@pytest.mark.parametrize(("k", "n_pairs"), [(2, 600), (3, 950), (5, 2_000)])
def test_pairs_that_the_data_says_nothing_about(k, n_pairs):
    rng = np.random.default_rng(k)
    X, cannot = rng.normal(size=(300, 2)), planted(300, k, n_pairs, rng)
    assert keeps(COPKMeans(k, 2).fit(X, cannot_link=cannot).labels_, [], cannot)
    with pytest.raises(UnsolvedPairs, match="dead end"):
        COPKMeans(k, 2, assignment="greedy").fit(X, cannot_link=cannot)


def test_a_small_conflict_is_found_among_many_pairs():
    rng, clique = np.random.default_rng(0), list(combinations(range(5), 2))
    cannot = np.vstack([planted(2_000, 4, 7_000, rng), clique])
    with pytest.raises(ImpossiblePairs, match="n_clusters=5, which would work") as refused:
        COPKMeans(4).fit(rng.normal(size=(2_000, 2)), cannot_link=cannot)
    assert sorted(map(sorted, refused.value.conflict.cannot_link.tolist())) == list(
        map(list, clique)
    )


def test_running_out_of_time_is_not_called_impossible():
    rng = np.random.default_rng(0)
    X, cannot = rng.normal(size=(500, 2)), planted(500, 5, 4_400, rng)
    with pytest.raises(UnsolvedPairs, match="Time ran out") as stopped:
        COPKMeans(5, max_seconds=0).fit(X, cannot_link=cannot)
    assert "impossible" not in str(stopped.value)
