from itertools import product

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_wine, make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.utils.estimator_checks import check_estimator

from benchmarks.pairs import random_pairs
from lumpsplit import COPKMeans, LumpsplitError, broken_pairs, read_pairs


def inertia(X, labels):
    return sum(((X[labels == each] - X[labels == each].mean(0)) ** 2).sum() for each in set(labels))


def test_is_a_scikit_learn_estimator():
    check_estimator(COPKMeans(2, 1), on_skip=None)


@pytest.mark.parametrize("seed", range(8))
def test_reaches_the_optimum_with_hard_and_soft_pairs(seed):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(7, 2)) * 50, rng.uniform(0, 2, 2)
    variance = X.var(0).sum()

    def objective(labels):
        broken = [labels[2] != labels[3], labels[5] == labels[6]]
        return inertia(X, labels) + variance * weights @ broken

    every = map(np.array, product(range(3), repeat=7))
    best = min(objective(each) for each in every if each[0] == each[1] != each[2] != each[4])
    model = COPKMeans(3).fit(
        X,
        must_link=[(0, 1), (2, 3)],
        must_link_weight=[np.inf, weights[0]],
        cannot_link=[(1, 2), (2, 4), (5, 6)],
        cannot_link_weight=[np.inf, np.inf, weights[1]],
    )
    assert objective(model.labels_) == pytest.approx(best)
    assert model.inertia_ == pytest.approx(inertia(X, model.labels_))


def test_the_lightest_soft_pair_of_a_contradiction_gives_way():
    model = COPKMeans(2).fit(
        np.eye(4),
        must_link=[(0, 1), (1, 2)],
        must_link_weight=[50, 5],
        cannot_link=[(0, 2)],
        cannot_link_weight=50,
    )
    assert model.broken_.must_link.tolist() == [[1, 2]]
    assert not len(model.broken_.cannot_link)


@pytest.mark.parametrize("assignment", ["search", "greedy"])
def test_repeats_under_a_seed_and_predicts(assignment):
    X, truth = make_blobs(200, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    pairs = random_pairs(truth, np.arange(200), 30, np.random.default_rng(0))
    model, again = (COPKMeans(3, assignment=assignment).fit(X, **pairs) for _ in range(2))
    assert np.array_equal(model.labels_, again.labels_)
    assert adjusted_rand_score(truth, model.labels_) == 1
    assert np.array_equal(model.predict(X + 0.01), model.labels_)
    assert model.cluster_centers_[1] == pytest.approx(X[model.labels_ == 1].mean(0))


@pytest.mark.parametrize("assignment", ["search", "greedy"])
def test_no_cluster_is_empty_though_rows_are_equal(assignment):
    model = COPKMeans(4, assignment=assignment).fit(np.ones((6, 2)), must_link=[(0, 1)])
    assert set(model.labels_) == {0, 1, 2, 3}


def test_symbols_count_by_hamming_distance():
    rows = [["a", "x", "p"], ["b", "y", "p"], ["a", None, "q"]]
    mismatches = 2 + 2 + 3
    assert COPKMeans(1).fit(rows).inertia_ == pytest.approx(mismatches / len(rows))
    assert COPKMeans(1, metric="hamming").fit([[1], [900]]).inertia_ == pytest.approx(0.5)


def test_mixed_columns():
    frame = pl.DataFrame({"size": [0.0, 0.2, 0.1, 0.3], "colour": ["red", "red", "blue", "blue"]})
    model = COPKMeans(2).fit(frame)
    red, blue = model.labels_[[0, 2]]
    assert model.labels_.tolist() == [red, red, blue, blue]
    assert model.center_columns_ == ["size", "colour=blue", "colour=red"]
    assert model.cluster_centers_[red] == pytest.approx([0.1, 0, 1])
    unseen = pl.DataFrame({"size": [0.0, 0.0], "colour": ["blue", "green"]})
    assert model.predict(unseen).tolist() == [blue, red]


def test_a_learned_metric_sees_past_the_units():
    X, truth = load_wine(return_X_y=True)
    pairs = random_pairs(truth, np.arange(len(X)), 100, np.random.default_rng(0))
    plain, learned = (COPKMeans(3, metric=m).fit(X, **pairs) for m in ("euclidean", "learned"))
    assert adjusted_rand_score(truth, plain.labels_) < 0.7
    assert adjusted_rand_score(truth, learned.labels_) > 0.9
    assert adjusted_rand_score(truth, learned.predict(X)) > 0.9


def test_chooses_k_from_the_data_and_no_lower_than_the_pairs_allow():
    X, _ = make_blobs(150, 5, centers=4, random_state=1)
    assert COPKMeans("auto", 2).fit(X).n_clusters_ == 4
    apart = [(i, j) for i in range(6) for j in range(i)]
    assert COPKMeans("auto", 2).fit(X, cannot_link=apart).n_clusters_ >= 6


@pytest.mark.parametrize(
    ("settings", "X", "message"),
    [
        ({"n_clusters": 0}, [[1]], "n_clusters must be"),
        ({"n_clusters": "many"}, [[1]], "'auto'"),
        ({"max_seconds": np.nan}, [[1]], "max_seconds"),
        ({"n_init": 1.5}, [[1]], "n_init"),
        ({"metric": "cosine"}, [[1]], "'hamming'"),
        ({"n_clusters": 1}, {"a": [1.0, None]}, "'a' is missing.* row 1"),
        ({"n_clusters": 3}, [[1], [2]], "n_clusters=2 would work"),
    ],
)
def test_mistakes_are_named(settings, X, message):
    with pytest.raises(LumpsplitError, match=message):
        COPKMeans(**settings).fit(X)


def test_matches_the_published_results(shared):
    folder, ratios, scores = shared / "constraints", [], []
    for case in pl.read_csv(folder / "published.csv").iter_rows(named=True):
        table = pl.read_csv(folder / f"{case['dataset']}.csv")
        pairs = read_pairs(folder / f"{case['dataset']}_constraints_{case['level']}.csv", table)
        X = table.drop("class").to_numpy()
        labels = COPKMeans(case["k"]).fit_predict(X, **vars(pairs))
        assert not broken_pairs(pairs, labels)
        ratios.append(inertia(X, labels) / case["inertia_min_PCCC-R"])
        scores.append(adjusted_rand_score(table["class"], labels))
    assert sum(ratio <= 1.005 for ratio in ratios) >= 18
    assert np.mean(scores) >= 0.68
