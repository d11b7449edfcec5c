"""The hand-written classifiers and indices, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from lumpsplit.evidence import classifiers
from lumpsplit.evidence.bisections import agreement, spectral_cut
from lumpsplit.evidence.trees import forest_scores


@pytest.fixture(params=range(3))
def table(request):
    rng = np.random.default_rng(request.param)
    values = rng.normal(size=(500, 6))
    return values, values[:, 0] ** 2 + values[:, 1] + rng.normal(0, 0.5, 500) > 1.3, rng


def test_logistic_regression(table):
    values, upper, _ = table
    peer = LogisticRegression(class_weight="balanced", tol=1e-8).fit(values, upper)
    fit = classifiers.logistic_fit(values, upper, ridge=1, steps=8)
    assert fit == pytest.approx([*peer.coef_[0], *peer.intercept_], abs=1e-4)
    scores = (values @ fit[:-1]).round(1)
    assert classifiers.area_under_roc(scores, upper) == pytest.approx(roc_auc_score(upper, scores))


def test_trees_tell_sides_apart_as_well_as_extra_trees_and_learn_no_noise(table):
    values, upper, rng = table
    folds, peer = np.arange(500) % 4, ExtraTreesClassifier(30, random_state=0)
    theirs = cross_val_predict(
        peer, values, upper, cv=PredefinedSplit(folds), method="predict_proba"
    )
    ours = roc_auc_score(upper, forest_scores(values, upper, folds, rng))
    assert ours > roc_auc_score(upper, theirs[:, 1]) - 0.03
    coins = rng.permutation(upper)
    assert abs(roc_auc_score(coins, forest_scores(values, coins, folds, rng)) - 0.5) < 0.1


def test_no_stump_beats_the_best_threshold(table):
    values, upper, _ = table
    stump = DecisionTreeClassifier(max_depth=1, class_weight="balanced").fit(values, upper)
    errors = [classifiers.error_rate(c - cut, upper) for c in values.T for cut in c]
    best = classifiers.stump_errors(values, upper).min()
    assert best == pytest.approx(min(min(errors), 1 - max(errors)))
    assert best <= classifiers.error_rate(stump.predict(values) - 0.5, upper) + 1e-9


def test_agreement_is_the_adjusted_rand_index(table):
    values, upper, _ = table
    expected = [adjusted_rand_score(cut, upper) for cut in values.T > 0.5]
    assert agreement(values.T > 0.5, upper[None])[:, 0] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_spectral_cut_parts_two_moons(seed):
    points, truth = make_moons(200, noise=0.05, random_state=seed)
    assert adjusted_rand_score(truth, spectral_cut(points)) > 0.9
