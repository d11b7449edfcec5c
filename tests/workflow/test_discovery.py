import sys

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score as ari

import lumpsplit as ls
from benchmarks.simulated import machine_log, with_episode
from benchmarks.states import real_logs
from lumpsplit.demo.shearer import simulate_shift

POINTS, TRUTH = make_blobs(450, centers=[[0, 0, 0], [15, 0, 15], [0, 15, 15]], random_state=0)


def agreement(review):
    return review.labels.eq_missing(review.clusters).mean()


def test_a_log_gets_named_states_a_rulebook_and_a_report(tmp_path):
    shift, next_shift = simulate_shift(2), simulate_shift(3)
    log, planted = with_episode(shift.readings, "vibration", seed=0)
    review = ls.review(log)
    assert ari(shift.truth, review.clusters) > 0.97
    assert review.labels.filter(planted).unique().to_list() == ["rare: high vibration"]
    assert agreement(review) > 0.99
    assert ari(next_shift.truth, review.rulebook.label(next_shift.readings)) > 0.97
    assert "4 states and 1 rare episode" in repr(review)
    review.save(tmp_path)
    assert "The states over time" in (tmp_path / "report.html").read_text()
    assert ls.load(tmp_path).clusters.equals(review.clusters)


def test_the_loop_goes_on():
    review = ls.review(POINTS)
    merged = review.merge(review.labels.unique().sort()[:2], "both")
    assert merged.labels.n_unique() == 2
    assert merged.undo().labels.equals(review.labels)
    lumped = review.edit('state = "all"')
    assert ari(TRUTH, lumped.accept(lumped.recommendations[0]).labels) == 1


def test_gaps_categories_and_a_column_named_state():
    rng = np.random.default_rng(0)
    gappy = np.where(rng.random(POINTS.shape) < 0.03, np.nan, POINTS)
    review = ls.review(pl.DataFrame(gappy).with_columns(State=rng.choice(["OH", "TX"], 450), k=1))
    assert review.rulebook.target == "found_state"
    assert ari(TRUTH, review.clusters) > 0.9
    assert not review.labels.null_count()
    assert agreement(review) > 0.93


def test_states_that_lie_aslant_get_weighted_sums():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=2_000)
    review = ls.review(rng.normal(size=(2_000, 40)) + 1.3 * truth[:, None])
    assert ari(truth, review.labels) > 0.85


@pytest.mark.parametrize("method", ["sprada", "kmeans", "exclus"])
def test_each_method_discovers_and_proposes(method, monkeypatch):
    monkeypatch.setitem(sys.modules, "pacmap", None)  # it takes long to compile
    review = ls.review(POINTS, method=method)
    assert ari(TRUTH, review.clusters) > 0.95
    assert ari(review.labels, review.clusters) > 0.95
    (split,) = ls.review(POINTS, TRUTH == 0, method=method).recommendations
    assert split.labels == ("false",)


def test_given_clusters_get_rules_and_are_kept():
    review = ls.review(POINTS, clusters=TRUTH)
    assert review.clusters.to_list() == [str(cluster) for cluster in TRUTH]
    assert ari(TRUTH, review.labels) == 1
    with pytest.raises(ls.LumpsplitError, match="coarser"):
        ls.review(POINTS, clusters=range(450))


def test_a_sure_split_of_the_only_state_gives_the_states():
    points, truth = make_moons(600, noise=0.06, random_state=0)
    assert ari(truth, ls.review(points).clusters) > 0.95
    assert ari(truth, ls.SPRADA().fit_predict(points)) > 0.95
    assert "stand apart" not in str(ls.review(points, states=1).rulebook)


def test_three_rows_are_one_state():
    assert ls.review(POINTS[:3]).labels.to_list() == ["all"] * 3


def test_real_logs(shared):
    scores = []
    for _, frame, truth in real_logs(shared / "logs"):
        review = ls.review(frame, time="time")
        scores.append(ari(truth, review.clusters))
        assert agreement(review) >= 0.95
    assert np.mean(scores) >= 0.53


def test_a_silent_logger_is_no_state():
    log, _ = machine_log(1)
    blank = np.arange(log.height) // 100 % 10 == 3
    lost = pl.Series(blank | (np.random.default_rng(0).random(log.height) < 0.02))
    log = log.with_columns(pl.when(~lost).then(pl.exclude("time")).name.keep())
    assert ls.review(log, time="time").auto().labels.filter(blank).is_null().all()


def test_a_row_with_no_readings_gets_no_state():
    values = np.where(np.random.default_rng(0).random(POINTS.shape) < 0.05, np.nan, POINTS)
    values[:30] = np.nan
    review = ls.review(values)
    for labels in (review.labels, review.auto().labels):
        assert labels[:30].null_count() == 30
        assert labels[30:].null_count() < 5
