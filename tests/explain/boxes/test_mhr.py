from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.datasets import load_iris, make_blobs, make_moons
from sklearn.metrics import fowlkes_mallows_score, normalized_mutual_info_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.boxes.estimator import MHR
from lumpsplit.explain.scoring import covered_rows
from lumpsplit.rules.model import And
from lumpsplit.rules.printing import show
from lumpsplit.rules.rulebook import Rulebook

MOONS = make_moons(200, noise=0.08, random_state=0)
SETTINGS = [MHR(), MHR(prune=False), MHR(simplify=False), MHR(stop="capped")]


def shape(shared, name):
    table = pl.read_csv(shared / "shapes" / f"{name}.csv", infer_schema_length=None)
    return table.drop("label"), table["label"].to_numpy()


def counts(mhr):
    assert all(len(mhr.boxes_[label]) == len(rules) for label, rules in mhr.rules_.items())
    return [len(boxes) for boxes in mhr.boxes_.values()]


def least_recall(mhr):
    return min(score.coverage for score in mhr.scores_.values())


def printed(mhr, label):
    return [show(rule.condition) for rule in mhr.rules_[label]]


def bounding_box_fpr(X, y):
    X = np.asarray(X)
    inside = [((X[y == c].min(0) <= X) & (X[y == c].max(0) >= X)).all(1)[y != c] for c in set(y)]
    return np.mean([rows.mean() for rows in inside])


def mixed_frame(rows=600):
    rng = np.random.default_rng(0)
    X, y = make_blobs(rows, 3, centers=3, cluster_std=2.5, random_state=1)
    X[rng.random(X.shape) < 0.1] = np.nan
    X[:3, 0] = np.inf
    frame = pl.DataFrame(X, ["a b", "in", "c"]).with_columns(
        site=pl.Series(np.where(y == 0, "north", rng.choice(["north", "south", "west"], rows))),
        on=pl.Series(rng.random(rows) < 0.5),
        day=pl.Series([date(2024, 1, 1) + timedelta(int(n)) for n in rng.normal(40 * y, 20)]),
        serial=pl.Series([f"r{row}" for row in range(rows)]),
        blank=pl.lit(None, pl.Float64),
    )
    return frame, y


@parametrize_with_checks([MHR()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("mhr", [MHR(), MHR(prune=False), MHR.as_published()])
def test_the_papers_box_counts_on_moons(mhr):
    assert counts(mhr.fit(*MOONS)) == [3, 3]
    assert mhr.primary_ == {0: "x0", 1: "x0"}


@pytest.mark.parametrize("mhr", [MHR(), MHR.as_published()])
def test_the_papers_box_count_on_flame(shared, mhr):
    assert sum(counts(mhr.fit(*shape(shared, "flame")))) == 4


def test_pruning_keeps_nine_rows_in_ten_of_every_shape(shared):
    for path in sorted((shared / "shapes").glob("*.csv")):
        X, y = shape(shared, path.stem)
        assert least_recall(MHR().fit(X, y)) >= 0.9
        assert least_recall(MHR(simplify=False).fit(X, y)) >= 0.9
        assert least_recall(MHR(prune=False).fit(X, y)) == 1


def test_boxes_hold_fewer_strangers_than_one_bounding_box(shared):
    for X, y in (MOONS, shape(shared, "jain")):
        assert MHR().fit(X, y).measures(X, y).fpr < bounding_box_fpr(X, y) / 2


def test_a_capped_stop_never_falls_back_to_one_box(shared):
    X, y = shape(shared, "flame")
    assert MHR(stop="capped").fit(X, y).measures(X, y).fpr < bounding_box_fpr(X, y) / 10
    assert max(counts(MHR(stop="capped", max_boxes=2).fit(X, y))) == 2


def test_published_pruning_leaves_slivers():
    assert least_recall(MHR.as_published().fit(*MOONS)) < 0.9
    assert least_recall(MHR.as_published(prune=False).fit(*MOONS)) == 1


def test_full_rules_are_the_boxes_and_short_rules_hold_them():
    X, y = load_iris(return_X_y=True)
    full, short = MHR(simplify=False).fit(X, y), MHR().fit(X, y)
    for label in range(3):
        held = [
            np.any([((box.low <= X) & (box.high >= X)).all(1) for box in mhr.boxes_[label]], 0)
            for mhr in (full, short)
        ]
        assert (full.covers(X)[:, label] == held[0]).all()
        assert short.covers(X)[held[1], label].all()
    assert printed(short, 0) in (["x3 <= 0.8"], ["x2 <= 2.5"])


@pytest.mark.parametrize("seed", range(3))
def test_every_printed_bound_changes_its_rules_rows(seed):
    X, y = make_blobs(900, 8, centers=4, cluster_std=4, random_state=seed)
    frame = pl.DataFrame(X, [f"x{index}" for index in range(8)])
    for rules in MHR().fit(frame, y).rules_.values():
        for condition in (rule.condition for rule in rules if isinstance(rule.condition, And)):
            for bound in condition.operands:
                rest = And(tuple(other for other in condition.operands if other != bound) * 2)
                assert covered_rows(rest, frame).sum() > covered_rows(condition, frame).sum()


@pytest.mark.parametrize("mhr", SETTINGS)
@pytest.mark.parametrize("task", [MOONS, mixed_frame()])
def test_printed_rules_parse_back_and_cover_the_same_rows(mhr, task):
    X, y = task
    covers = mhr.fit(X, y).covers(X)
    assert least_recall(mhr) >= (0.9 if mhr.prune else 1)
    for label, rules in mhr.rules_.items():
        labelled = [Rulebook.parse(str(rule)).label(X).is_not_null() for rule in rules]
        assert (np.any(labelled, axis=0) == covers[:, label]).all()
    assert Rulebook.parse(str(mhr.rulebook_)) == mhr.rulebook_


@pytest.mark.parametrize("mhr", SETTINGS)
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_units_and_order_change_only_the_numbers(mhr, decimals):
    X, y = make_blobs(500, 4, centers=3, cluster_std=4, random_state=decimals)
    X = X.round(decimals)

    def outcome(table, labels):
        mhr.fit(table, labels)
        return counts(mhr), mhr.primary_, mhr.scores_, list(mhr.n_conditions_)

    converted = X * [1.8, 0.0254, 1e6, 1e-7] + [32, 0, 5, 0]
    expected, covers, predicted = outcome(X, y), mhr.covers(X), mhr.predict(X)
    assert outcome(converted, y) == expected
    assert (mhr.covers(converted) == covers).all()
    assert (mhr.predict(converted) == predicted)[covers.any(axis=1)].all()
    order = np.random.default_rng(0).permutation(500)
    assert outcome(pd.DataFrame(X).add_prefix("x").iloc[order, ::-1], y[order]) == expected


@pytest.mark.filterwarnings("error::UserWarning")
def test_measures_equal_a_recount():
    X, y = load_iris(return_X_y=True)
    mhr = MHR(prune=False).fit(X, y)
    found, predicted, covers = mhr.measures(X, y), mhr.predict(X), mhr.covers(X)
    assert found.accuracy == (predicted == y).mean()
    assert found.nmi == normalized_mutual_info_score(y, predicted)
    assert found.fm == fowlkes_mallows_score(y, predicted)
    assert found.tpr == 1
    assert found.fpr == pytest.approx(np.mean([covers[y != c, c].mean() for c in range(3)]))
    boxes = [box for own in mhr.boxes_.values() for box in own]
    held = np.array([((box.low <= X) & (box.high >= X)).all(1) for box in boxes])
    alone = (held & (held.sum(0) == 1)).sum(1)
    volumes = [(box.high - box.low).prod() for box in boxes]
    assert found.interpretability == pytest.approx(np.mean(alone / volumes))
    doubled = MHR(prune=False).fit(2 * X, y).measures(2 * X, y)
    assert doubled.interpretability == pytest.approx(found.interpretability / 16)
    assert 0 < found.tightness == pytest.approx(doubled.tightness)
    assert found.tightness < 1


def test_a_hundred_columns_give_short_rules():
    X, y = make_blobs(1200, 100, centers=4, cluster_std=2, random_state=0)
    mhr = MHR().fit(X[:600], y[:600])
    assert mhr.n_conditions_.max() <= 3
    assert mhr.score(X[600:], y[600:]) > 0.98
    assert 0 < mhr.measures(X, y).tightness < 1


def test_noise_is_not_learned_by_heart():
    mhr = MHR().fit(np.random.default_rng(0).normal(size=(200, 100)), np.arange(200) % 2)
    assert mhr.n_conditions_.max() <= 10


@pytest.mark.parametrize("hull", ["planes", "full"])
def test_flat_clusters(hull):
    X, y = MOONS
    flat = np.c_[X, np.full(200, 7.0)]
    mhr = MHR(hull=hull).fit(flat, y)
    assert least_recall(mhr) >= 0.9
    assert counts(mhr) == ([3, 3] if hull == "planes" else [1, 1])


def test_one_column_and_one_row():
    X = np.array([[1.0], [2], [3], [7], [8], [9], [4.96]])
    mhr = MHR().fit(X, list("aaabbbc"))
    assert [printed(mhr, label) for label in "abc"] == [
        ["x0 <= 4"],
        ["x0 > 6"],
        ["x0 > 4 and x0 <= 6"],
    ]
    assert list(MHR().fit([[1.0]], ["only"]).predict([[5.0]])) == ["only"]


def test_identical_rows_with_different_labels():
    X, y = np.ones((9, 2)), list("aabaabaab")
    mhr = MHR().fit(X, y)
    assert mhr.covers(X).all()
    assert set(mhr.predict(X)) == {"a"}
    assert mhr.measures(X, y).fpr == 1


def test_categories_and_gaps_become_conditions():
    frame = pd.DataFrame({"site": ["p", "q", None] * 40, "serial": [f"r{n}" for n in range(120)]})
    mhr = MHR().fit(frame, ["idle", "busy", "off"] * 40)
    assert [printed(mhr, label) for label in ("idle", "off")] == [
        ['site == "p"'],
        ["site is missing"],
    ]
    gappy = MHR().fit([[1.0], [2], [np.nan], [8], [9]], list("aaabb"))
    assert printed(gappy, "a") == ["x0 <= 5 or x0 is missing"]


def test_a_thousand_categories_are_listed_only_if_they_tell():
    rng = np.random.default_rng(0)
    shop, size = rng.integers(1000, size=6000), rng.random(6000)
    frame = pl.DataFrame({"shop": shop.astype(str), "size": size})
    assert set(MHR().fit(frame, size > 0.5).rulebook_.inputs) == {"size"}
    assert "shop" not in MHR().fit(frame, rng.random(6000) > 0.5).rulebook_.inputs
    assert MHR().fit(frame, shop < 300).score(frame, shop < 300) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": 90}, "keep must be a share"),
        ({"max_boxes": 0}, "max_boxes must be"),
        ({"stop": "cap"}, "stop must be 'reset' or 'capped'"),
        ({"prune": "no"}, "prune must be True or False"),
        ({"hull": "full"}, "Pass hull='planes'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(LumpsplitError, match=message):
        MHR(**options).fit(np.eye(20), np.arange(20) % 2)
