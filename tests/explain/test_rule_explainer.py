import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_digits, load_iris, make_blobs
from sklearn.metrics import f1_score, precision_score, recall_score
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.anchors.estimator import AnchorExplainer
from lumpsplit.explain.rule_explainer import RuleExplainer
from lumpsplit.rules.printing import show
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.tree import columns_in


@parametrize_with_checks([RuleExplainer(), AnchorExplainer()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def used(explainer):
    return set(explainer.rulebook_.inputs)


@pytest.fixture(scope="module")
def twins():
    """`speed` decides the label, and `rpm` nearly copies it."""
    rng = np.random.default_rng(0)
    speed = rng.uniform(0, 10, 2000)
    frame = pl.DataFrame(
        {"speed": speed, "rpm": 60 * speed + rng.normal(0, 2, 2000), "noise": rng.random(2000)}
    )
    return frame, np.where(speed > 6, "fast", "slow")


@pytest.mark.parametrize("budget", [1, 2, 4, 7])
@pytest.mark.parametrize("rows", [300, 20_000])
def test_figures_equal_a_recount(budget, rows):
    X, y = make_blobs(rows, 5, centers=3, cluster_std=5, random_state=1)
    explainer = RuleExplainer(budget).fit(X, y)
    covers = explainer.covers(X)
    for label, rules in explainer.rules_.items():
        text = " or ".join(f"({show(rule.condition)})" for rule in rules)
        assert text.count("x") == explainer.n_conditions_[label] <= budget
        recount = pd.DataFrame(X).add_prefix("x").eval(text)
        assert (covers[:, label] == recount).all()
        assert explainer.scores_[label].precision == precision_score(y == label, recount)
        assert explainer.scores_[label].coverage == recall_score(y == label, recount)
    labels = Rulebook.parse(str(explainer.rulebook_)).label(X)
    covered = covers.any(axis=1)
    assert (labels.is_not_null().to_numpy() == covered).all()
    assert (labels.drop_nulls().cast(int).to_numpy() == explainer.predict(X)[covered]).all()


def test_beats_trees_of_the_same_length_on_unseen_rows():
    X, y = load_digits(return_X_y=True)
    covers = RuleExplainer().fit(X[::2], y[::2]).covers(X[1::2])
    tree = DecisionTreeClassifier(max_leaf_nodes=5, random_state=0)
    trees = np.transpose([tree.fit(X[::2], y[::2] == n).predict(X[1::2]) for n in range(10)])
    truth = y[1::2, None] == np.arange(10)
    assert f1_score(truth, covers, average="macro") > f1_score(truth, trees, average="macro")


@pytest.mark.parametrize("kind", [RuleExplainer, AnchorExplainer])
@pytest.mark.parametrize("rows", [200, 20_000])
def test_units_and_order_change_only_the_numbers(kind, rows):
    X, y = make_blobs(rows, 4, centers=3, cluster_std=4, random_state=3)
    X[:, :2] = X[:, :2].round(1)
    explainer = kind().fit(X, y)
    converted = X * [1.8, 0.0254, 1e6, 1e-7] + [32, 0, 5, 0]
    assert (kind().fit(converted, y).covers(converted) == explainer.covers(X)).all()
    order = np.random.default_rng(0).permutation(rows)
    shuffled = pd.DataFrame(X).add_prefix("x").iloc[order, ::-1]
    assert kind().fit(shuffled, y[order]).rulebook_ == explainer.rulebook_


@pytest.mark.parametrize("seed", range(4))
def test_an_exact_rule_survives_blending(seed):
    X = np.random.default_rng(seed).random((400, 6))
    y = (X[:, 0] > 0.6) & (X[:, 1] > 0.4) | (X[:, 2] > 0.8)
    explainer = RuleExplainer().fit(X, y)
    assert (explainer.covers(X)[:, 1] == y).all()
    assert list(explainer.n_conditions_) == [3, 3]


def test_a_rare_group_in_a_large_table():
    X = np.random.default_rng(0).random((120_000, 4))
    y = (X[:, 0] > 0.98) & (X[:, 1] > 0.95) & (X[:, 2] > 0.3)
    assert RuleExplainer().fit(X, y).scores_[True].f1 > 0.98


def test_labels_named_after_the_column_they_were_made_from(twins):
    frame, _ = twins
    explainer = RuleExplainer().fit(frame, frame["speed"] > 6)
    assert (explainer.rulebook_.target, used(explainer)) == ("label", {"speed"})


@pytest.mark.parametrize(
    "relabel",
    [
        lambda state: state,
        lambda state: state.clone().scatter([0, 1], None),
        lambda state: state.str.to_uppercase(),
    ],
    ids=["as they are", "in part", "renamed"],
)
def test_labels_never_explain_themselves(twins, relabel):
    frame = twins[0].with_columns(state=pl.Series(twins[1]))
    explainer = RuleExplainer().fit(frame, relabel(frame["state"]))
    assert (explainer.rulebook_.target, used(explainer)) == ("state", {"speed"})


def test_labels_named_after_a_column_of_durations():
    seconds = np.arange(40)
    frame = pl.DataFrame({"size": seconds, "wait": seconds.astype("m8[s]").astype("m8[ms]")})
    labels = frame["wait"].dt.total_seconds() > 19
    assert used(RuleExplainer().fit(frame, labels)) == {"size"}


@pytest.mark.parametrize("forbid", [(), "state"])
def test_held_out_scores_never_read_the_label_column(forbid):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame({"noise": rng.random(90), "state": rng.choice(["a", "a ", "b"], 90)})
    explainer = RuleExplainer(1, forbid=forbid).fit(frame, frame["state"])
    assert explainer.held_out_scores(frame, frame["state"], 2)["b"].f1 < 0.7


def test_growth_refuses_a_bad_budget(twins):
    with pytest.raises(LumpsplitError, match="max_conditions"):
        RuleExplainer(0).growth(*twins)


def test_prefer_and_forbid(twins):
    assert used(RuleExplainer().fit(*twins)) == {"speed"}
    assert used(RuleExplainer(prefer="rpm").fit(*twins)) == {"rpm"}
    assert used(RuleExplainer(prefer=["noise"]).fit(*twins)) == {"speed"}
    assert used(RuleExplainer(forbid=["speed"]).fit(*twins)) == {"rpm"}


def test_alternatives(twins):
    (other,) = RuleExplainer().fit(*twins).alternatives(*twins)["fast"]
    assert (other.without, other.instead) == ("speed", ("rpm",))
    assert columns_in(other.condition) == ("rpm",)
    assert RuleExplainer(forbid="rpm").fit(*twins).alternatives(*twins)["fast"] == []


def test_a_rule_of_ones_own(twins):
    frame, y = twins
    counted = RuleExplainer().fit(frame, y).score_rule("speed > 5", "fast", frame, y)
    assert counted.coverage == 1
    assert counted.precision == (frame["speed"] > 6).sum() / (frame["speed"] > 5).sum()


def test_held_out_scores_match_fresh_rows_and_grow_with_length():
    X, y = make_blobs(4500, 6, centers=4, cluster_std=5, random_state=0)
    seen = X[:1500], y[:1500]
    explainer = RuleExplainer(3).fit(*seen)
    expected, fresh = explainer.held_out_scores(*seen, 3), explainer.evaluate(X[1500:], y[1500:])
    assert all(expected[label].f1 == pytest.approx(fresh[label].f1, abs=0.05) for label in fresh)
    growth = explainer.growth(*seen, folds=3)
    assert (growth["conditions"] <= growth["max_conditions"]).all()
    by_length = growth.group_by("max_conditions").agg(pl.mean("precision")).sort("max_conditions")
    assert by_length["precision"].is_sorted()


@pytest.mark.parametrize("kind", [RuleExplainer, AnchorExplainer])
@pytest.mark.parametrize(
    "labels",
    [
        np.array([7, 9], np.int8),
        np.array([1.0, 2.0]),
        np.array([False, True]),
        np.array(["a", "b"]),
    ],
)
def test_the_type_of_y_is_kept_and_predict_never_abstains(kind, labels):
    X = np.array([[1.0], [2], [3], [7], [8], [9]])
    explainer = pickle.loads(pickle.dumps(kind().fit(X, labels.repeat(3))))
    predicted = explainer.predict([[0.0], [10], [np.nan]])
    assert predicted.dtype == labels.dtype
    assert list(predicted[:2]) == list(labels)
    assert not explainer.covers([[np.nan]]).any()


def test_an_uncovered_row_goes_to_the_nearest_rule():
    X, y = load_iris(return_X_y=True)
    explainer = AnchorExplainer().fit(X, y)
    uncovered = ~explainer.covers(X).any(axis=1)
    assert uncovered.any()
    # Setosa is far from the other two.
    assert ((explainer.predict(X[uncovered]) == 0) == (y[uncovered] == 0)).all()


@pytest.mark.parametrize("kind", [RuleExplainer, AnchorExplainer])
def test_a_mixed_frame_with_a_named_label_and_gaps(kind):
    frame = pd.DataFrame({"site": ["p", "q", None] * 40, "size": np.arange(120) % 7})
    frame["state"] = frame["site"].map({"p": "idle", "q": "busy"}).fillna("off")
    frame.loc[:5, "state"] = None
    explainer = kind().fit(frame, frame["state"])
    assert explainer.rulebook_.target == "state"
    assert used(explainer) == {"site"}
    assert list(explainer.predict(frame)[:3]) == ["idle", "busy", "off"]


@pytest.mark.parametrize("kind", [RuleExplainer, AnchorExplainer])
def test_degenerate_tables(kind):
    X = np.random.default_rng(0).normal(size=(300, 1))
    lone = np.arange(300) == np.argsort(X[:, 0])[100]
    assert (kind().fit(X, lone).covers(X)[:, 1] == lone).all()
    same = kind().fit(np.ones((9, 2)), list("aabaabaab"))
    assert str(same.rulebook_) == 'label = "a"\n'
    assert same.rules_["b"] == []
    assert list(kind().fit([[1.0]], ["only"]).predict([[5.0]])) == ["only"]


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"max_conditions": 0}, [0, 1], "max_conditions must be"),
        ({"forbid": ["sped"]}, [0, 1], "Did you mean 'speed'"),
        ({}, [0, 1, 1], "3 labels for 2 rows"),
        ({}, [None, None], "no labels"),
        ({}, [0.5, 1.7], "continuous"),
    ],
)
def test_mistakes_are_named(options, y, message):
    with pytest.raises(LumpsplitError, match=message):
        RuleExplainer(**options).fit(pl.DataFrame({"speed": [1, 2]}), y)
