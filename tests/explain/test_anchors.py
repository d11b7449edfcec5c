import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from lumpsplit.data.frames import as_frame
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.anchors.estimator import AnchorExplainer
from lumpsplit.explain.anchors.search import lower_bound
from lumpsplit.explain.scoring import covered_rows, score
from lumpsplit.rules.model import Or
from lumpsplit.rules.tree import walk


@pytest.fixture(scope="module")
def task():
    X, y = make_blobs(60_000, 6, centers=4, cluster_std=4, random_state=2)
    model = LogisticRegression().fit(X[:2000], y[:2000])
    return X[:8000], model, as_frame(X[8000:]), model.predict(X[8000:])


def test_the_bound_is_clopper_and_pearsons():
    exact = binomtest(95, 100, alternative="greater").proportion_ci(0.99).low
    assert lower_bound(95, 100, 0.01) == pytest.approx(exact)


@pytest.mark.parametrize("target", [0.8, 0.95, 0.98])
def test_anchors_of_a_model_keep_their_precision_on_unseen_rows(task, target):
    X, model, unseen, answers = task
    anchors = AnchorExplainer(target, model=model).fit(X).explain(unseen[:30].to_numpy())
    proved = 0
    for row, anchor in enumerate(anchors):
        assert covered_rows(anchor.condition, unseen)[row]
        assert not any(isinstance(node, Or) for node in walk(anchor.condition))
        if anchor.lower_bound is not None:
            proved += 1
            precision = score(anchor.condition, unseen, answers == answers[row]).precision
            assert min(precision, anchor.lower_bound) >= target
    assert proved >= 10


def test_anchors_on_few_rows_of_many_columns_hold_up_but_claim_nothing():
    X, y = load_digits(return_X_y=True)
    X, y = X[y < 5], y[y < 5]
    seen = np.random.default_rng(0).random(len(y)) < 0.7
    model = RandomForestClassifier(30, random_state=0).fit(X[seen], y[seen])
    unseen, answers = as_frame(X[~seen]), model.predict(X[~seen])
    anchors = AnchorExplainer(model=model).fit(X[seen]).explain(X[~seen][:40])
    scores = [score(a.condition, unseen, answers == answers[row]) for row, a in enumerate(anchors)]
    assert np.mean([each.precision for each in scores]) >= 0.95
    assert not any(anchor.meets_target for anchor in anchors)


def test_an_anchor_does_not_depend_on_the_rows_explained_with_it(task):
    X, model, unseen, _ = task
    explainer, rows = AnchorExplainer(model=model).fit(X), unseen[:20].to_numpy()
    assert explainer.explain(rows) == [explainer.explain(row[None])[0] for row in rows]


def test_a_lower_target_covers_more(task):
    X, model, *_ = task
    loose, strict = (AnchorExplainer(target, model=model).fit(X) for target in (0.7, 0.99))
    assert all(loose.anchors_[c].coverage > strict.anchors_[c].coverage for c in loose.classes_)


@pytest.mark.parametrize("coverage", ["class", "all"])
def test_certainty_is_precision_times_coverage(task, coverage):
    X, model, *_ = task
    y = model.predict(X)
    explainer = AnchorExplainer(coverage=coverage).fit(X, y)
    assert explainer.covers(explainer.prototypes_.to_numpy()).diagonal().all()
    for label, covered in enumerate(explainer.covers(X).T):
        share = covered.mean() if coverage == "all" else covered[y == label].mean()
        (rule,) = explainer.rules_[label]
        assert explainer.anchors_[label].precision == (y[covered] == label).mean()
        assert rule.certainty == pytest.approx((y[covered] == label).mean() * share, abs=6e-4)


def test_a_prototype_is_the_middle_of_its_class():
    X = np.array([[0.0], [1], [2], [3], [40], [100], [101], [102]])
    explainer = AnchorExplainer().fit(X, [0] * 5 + [1] * 3)
    assert explainer.prototypes_["x0"].to_list() == [2, 101]


def test_few_rows_prove_nothing_and_say_so():
    anchors = AnchorExplainer().fit(*load_iris(return_X_y=True)).anchors_.values()
    assert all(not anchor.meets_target and anchor.precision >= 0.95 for anchor in anchors)


def test_rows_with_categories_words_and_gaps():
    rng = np.random.default_rng(0)
    words = [f"word{number}" for number in range(12)]
    frame = pl.DataFrame(
        {
            "site": rng.choice(list("pqrstu"), 3000),
            "load": np.where(rng.random(3000) < 0.2, np.nan, rng.random(3000)),
            "note": [" ".join(rng.choice(words, 5)) for _ in range(3000)],
        }
    )
    y = frame["site"].is_in(["p", "q"]) ^ frame["note"].str.contains("word7")
    y = y | frame["load"].is_nan()
    for row, anchor in enumerate(AnchorExplainer().fit(frame, y).explain(frame[:25], y[:25])):
        assert covered_rows(anchor.condition, frame)[row]
        assert anchor.precision >= 0.95


@pytest.mark.parametrize(
    "options", [{"precision": 1.5}, {"confidence": "high"}, {"model": 3}, {"coverage": "some"}]
)
def test_mistakes_name_the_parameter(options):
    with pytest.raises(LumpsplitError, match=next(iter(options))):
        AnchorExplainer(**options).fit([[1], [2]], [0, 1])
