import math
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import lumpsplit as ls

CENTRES = [(-10, 0), (-10, -9), (0, 8), (9, -3)]


def faulty_blobs(rows=600, seed=0):
    """Blobs 0 and 1 share the label "a"; blob 2 is dealt between "b" and "c"."""
    X, truth = make_blobs(rows, centers=CENTRES, random_state=seed)
    labels = np.array(["a", "a", "b", "d"])[truth]
    labels[(truth == 2) & (np.arange(rows) % 2 == 0)] = "c"
    return X, labels, truth


def from_counts(counts):
    cells = [(i, j) for i, row in enumerate(counts) for j, n in enumerate(row) for _ in range(n)]
    labels, clusters = np.array(cells).T
    return np.random.default_rng(0).normal(size=(len(cells), 2)), labels, clusters


def equation_1(counts):
    scores = [[0.0] * len(counts[0]) for _ in counts]
    for j, column in enumerate(zip(*counts, strict=True)):
        entropy = -sum(n / sum(column) * math.log2(n / sum(column)) for n in column if n)
        for i, n in enumerate(column):
            scores[i][j] = n / (math.hypot(*column) * (entropy / math.log2(len(counts)) + 1))
    return [[(s - min(row)) / (max(row) - min(row)) for s in row] for row in scores]


@pytest.mark.parametrize("seed", range(10))
def test_matrices_agree_with_the_equations(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 30, rng.integers(2, 6, 2)).tolist()
    X, labels, clusters = from_counts(counts)
    knac = ls.KnAC().fit(X, labels, clusters=clusters)
    cosines = [[np.dot(a, b) / math.hypot(*a) / math.hypot(*b) for b in counts] for a in counts]
    assert knac.contingency_.tolist() == counts
    np.testing.assert_allclose(knac.split_scores_, equation_1(counts), atol=1e-12)
    np.testing.assert_allclose(knac.similarity_, cosines)


@pytest.mark.parametrize("linkage", ["single", "complete", "average", "centroid"])
def test_confidences_agree_with_the_equations(linkage):
    X, labels, truth = faulty_blobs()
    knac = ls.KnAC(linkage=linkage, silhouette_weight=0.3, linkage_weight=0.4, merge_threshold=0.6)
    knac.set_params(scale=False).fit(X, labels, clusters=truth)
    found = {proposal.kind: proposal for proposal in knac.recommendations_}

    after = np.where(labels == "a", truth.astype(str), labels)
    silhouette = (silhouette_score(X, after) - silhouette_score(X, labels) + 2) / 4
    assert found["split"].confidence == pytest.approx(0.7 * 1 + 0.3 * silhouette)
    b, c = X[labels == "b"], X[labels == "c"]
    distance = {
        "single": cdist(b, c).min(),
        "complete": cdist(b, c).max(),
        "average": cdist(b, c).mean(),
        "centroid": math.dist(b.mean(0), c.mean(0)),
    }[linkage]
    assert found["merge"].confidence == pytest.approx(0.6 + 0.4 * (1 - distance / pdist(X).max()))


@pytest.mark.parametrize("rows", [600, 30_000])
def test_finds_the_split_and_the_merge_on_blobs(rows):
    X, labels, _ = faulty_blobs(rows)
    found = {(p.kind, p.labels) for p in ls.KnAC().fit(X, labels).recommendations_}
    assert found == {("split", ("a",)), ("merge", ("b", "c"))}


def test_takes_any_clusterer_or_a_column():
    X, labels, truth = faulty_blobs()
    frame = pd.DataFrame(X, columns=["x", "y"])
    fitted = [
        ls.KnAC(clusterer=AgglomerativeClustering(4)).fit(frame, labels),
        ls.KnAC().fit(frame.assign(mine=truth), labels, clusters="mine"),
    ]
    for knac in fitted:
        assert sorted(p.labels for p in knac.recommendations_) == [("a",), ("b", "c")]


@pytest.mark.parametrize("name", ["state", "State"])
def test_columns_that_hold_the_labels_or_clusters_or_lists_are_no_features(name):
    X, labels, truth = faulty_blobs()
    plain = pd.DataFrame(X, columns=["x", "y"])
    frame = plain.assign(state=labels, mine=truth, tags=[["a"]] * len(X))
    knac = ls.KnAC().fit(frame, frame["state"].rename(name), clusters=frame["mine"])
    assert knac.recommendations_ == ls.KnAC().fit(plain, labels, clusters=truth).recommendations_


def test_a_measurement_from_which_the_labels_were_cut_is_a_feature():
    frame = pd.DataFrame(faulty_blobs()[0], columns=["x", "y"])
    labels = frame["x"] > 4
    named, bare = (ls.KnAC().fit(frame, y) for y in (labels, labels.to_numpy()))
    assert named.contingency_.tolist() == bare.contingency_.tolist()


def test_unscaled_columns_may_be_tiny():
    X, labels, _ = faulty_blobs()
    tiny, usual = (ls.KnAC(scale=False).fit(X * unit, labels) for unit in (1e-7, 1))
    assert tiny.contingency_.tolist() == usual.contingency_.tolist()


def test_too_few_clusters_are_named():
    with pytest.raises(ls.LumpsplitError, match="clusters needs"):
        ls.KnAC().fit(*faulty_blobs()[:2], clusters=[1, 2])


def test_a_stray_row_splits_only_as_published():
    X, labels, clusters = from_counts([[1000, 1, 0], [0, 0, 50]])
    assert not ls.KnAC().fit(X, labels, clusters=clusters).recommendations_
    published = ls.KnAC(min_share=0).fit(X, labels, clusters=clusters)
    assert [proposal.clusters for proposal in published.recommendations_] == [(0, 1)]


def test_one_label_can_be_split_and_two_can_be_merged():
    X, labels, clusters = from_counts([[40, 60]])
    knac = ls.KnAC().fit(X, labels, clusters=clusters)
    assert knac.split_scores_.tolist() == [[1, 1]]
    assert [proposal.kind for proposal in knac.recommendations_] == ["split"]
    X, labels, clusters = from_counts([[50], [50]])
    assert ls.KnAC().fit(X, labels, clusters=clusters).recommendations_[0].labels == (0, 1)


def test_the_merge_threshold_decides_which_pairs_are_offered():
    X, labels, clusters = from_counts([[30, 10, 0], [10, 30, 0], [0, 10, 30]])
    for threshold in (0.05, 0.2, 0.5, 0.7):
        knac = ls.KnAC(merge_threshold=threshold, linkage_weight=0).fit(
            X, labels, clusters=clusters
        )
        expected = {p for p in combinations(range(3), 2) if knac.similarity_[p] > threshold}
        assert {p.labels for p in knac.recommendations_ if p.kind == "merge"} == expected


@pytest.mark.parametrize("bad", [{"linkage": "ward"}, {"split_threshold": 2}, {"n_clusters": 0}])
def test_refuses_bad_parameters(bad):
    with pytest.raises(ls.LumpsplitError, match=next(iter(bad))):
        ls.KnAC(**bad).fit(*faulty_blobs()[:2])


@parametrize_with_checks([ls.KnAC()])
def test_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)
