from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.utils.estimator_checks import parametrize_with_checks

import lumpsplit as ls
from benchmarks.simulated import blobs, machine_log, with_episode
from lumpsplit.demo.shearer import simulate_shift

DIAGONAL, TRUTH = make_blobs(600, centers=[[0, 0, 0], [15, 15, 15], [40, 40, 40]], random_state=0)


@parametrize_with_checks([ls.SPRADA()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_blobs_of_unequal_size_and_spread():
    assert np.mean([ari(y, ls.SPRADA().fit_predict(X)) for X, y in map(blobs, range(12))]) > 0.95


@pytest.mark.parametrize("shape", ["normal", "uniform", "lognormal"])
@pytest.mark.parametrize("size", [(3, 2), (2_000, 1), (2_000, 5), (150, 50), (200, 500)])
def test_one_group_is_one_state(shape, size):
    assert ls.SPRADA().fit(getattr(np.random.default_rng(0), shape)(size=size)).n_clusters_ == 1


def test_rows_alike_and_a_few_distinct_rows():
    assert not ls.SPRADA().fit_predict(np.ones((50, 3))).any()
    points = np.repeat([[0, 0, 1], [5, 5, 1], [9, 0, 1]], 100, axis=0)
    assert ari(np.arange(300) // 100, ls.SPRADA().fit_predict(points)) == 1


def test_wide_tables_and_columns_of_noise():
    wide, truth = make_blobs(400, 500, centers=4, random_state=0)
    assert ari(truth, ls.SPRADA().fit_predict(wide)) == 1
    noisy = np.hstack([DIAGONAL[:, :1], np.random.default_rng(0).normal(size=(600, 15))])
    assert ari(TRUTH, ls.SPRADA().fit_predict(noisy)) > 0.98


@pytest.mark.parametrize("clusterer", ["kmeans", "som", "bsom", KMeans(3, random_state=0)])
@pytest.mark.parametrize("integrity", ["hyper-density", "avstd", "silhouette"])
def test_the_published_variants(clusterer, integrity):
    model = ls.SPRADA(clusterer, integrity, split_ratio=0.5, epsilon=0.08).fit(DIAGONAL)
    # Silhouettes and k = 2 leave the two nearer blobs together, since they are far from the third.
    expected = TRUTH == 2 if (clusterer, integrity) == ("kmeans", "silhouette") else TRUTH
    assert ari(expected, model.labels_) > 0.95


def test_sensors_are_compared_one_by_one_but_averaged_as_published():
    mirrored, truth = make_blobs(400, centers=[[0, 30], [30, 0]], random_state=0)
    points, truth = (
        np.vstack([mirrored, mirrored[truth == 0] + np.array([30, 0])]),
        [*truth, *[2] * 200],
    )
    assert ari(truth, ls.SPRADA().fit_predict(points)) == 1
    published = ls.SPRADA("bsom", "hyper-density", split_ratio=0.1, epsilon=0.66)
    assert len(set(published.fit_predict(points)[:400])) == 1


def test_order_keeps_overlapping_states_from_flickering():
    log, truth = machine_log(0, apart=3, memory=0)
    labels = ls.SPRADA(time="time").fit_predict(log)
    assert ari(truth, labels) > 0.95
    assert np.count_nonzero(np.diff(labels)) <= np.count_nonzero(np.diff(truth)) + 2
    shuffle = np.random.default_rng(0).permutation(log.height)
    assert (ls.SPRADA(time="time").fit_predict(log[shuffle]) == labels[shuffle]).all()


def test_leaps_between_machines_and_shifts_are_no_states():
    shifts = [simulate_shift(seed) for seed in range(4)]
    log = pl.concat(
        shift.readings.with_columns(pl.col("oil_temperature") + 25 * (day % 2), machine=day // 2)
        for day, shift in enumerate(shifts)
    )
    truth = pl.concat(shift.truth for shift in shifts)
    assert ari(truth, ls.SPRADA(group="machine").fit_predict(log)) > 0.99


def test_drift_is_no_state():
    log = machine_log(0, apart=0, memory=0.9)[0]
    assert ls.SPRADA(time="time").fit(log).n_clusters_ == 1


@pytest.mark.parametrize("time", ["time", None])
def test_a_planted_episode_is_rare_and_nothing_else_is(time):
    log, truth = machine_log(2)
    log, planted = with_episode(log.drop("f", "g"), "a", seed=0)
    model = ls.SPRADA(time=time).fit(log)
    assert (model.rare_[model.labels_] == planted).all()
    assert ari(truth[~planted], model.labels_[~planted]) > 0.98


def test_an_episode_in_a_drifting_sensor_leaves_the_states_alone():
    shift = simulate_shift(0)
    log, planted = with_episode(shift.readings, "position", seed=0)
    model = ls.SPRADA().fit(log)
    assert ari(shift.truth.filter(~planted), model.labels_[~planted]) > 0.99
    assert (model.rare_[model.labels_] == planted).all()
    assert (model.rare_[model.predict(log)] == planted).all()


def test_an_episode_within_every_sensors_range():
    rng = np.random.default_rng(0)
    points = rng.normal(size=(4_000, 1)) + 0.1 * rng.normal(size=(4_000, 3))
    points[:20] = [0.8, -0.8, 0] + 0.1 * rng.normal(size=(20, 3))
    model = ls.SPRADA().fit(points)
    assert np.flatnonzero(model.rare_[model.labels_]).tolist() == list(range(20))


def test_new_rows_are_placed_or_flagged():
    model, shift = ls.SPRADA().fit(simulate_shift(0).readings), simulate_shift(1)
    assert ari(shift.truth, model.predict(shift.readings)) > 0.98
    assert model.is_novel(shift.readings).mean() < 0.02
    assert model.is_novel(shift.readings.with_columns(pl.col("vibration") + 15)).all()
    one = shift.readings[100].with_columns(vibration=pl.lit(None, pl.Float64))
    assert model.predict(one)[0] == model.predict(shift.readings)[100]


def test_summary_counts_visits_for_each_machine():
    states = np.tile(np.repeat([0, 1, 0], [30, 20, 30]), 10)
    log = pl.DataFrame(
        {
            "load": 20 * states + np.random.default_rng(0).normal(size=800),
            "when": (np.arange(800) % 80 * 60_000).astype("datetime64[ms]"),
            "machine": np.arange(800) // 80,
        }
    )
    summary = ls.SPRADA(group="machine").fit(log).summary_
    assert summary["share", "visits", "typical_duration"].rows() == [
        (0.75, 20, timedelta(minutes=30)),
        (0.25, 10, timedelta(minutes=20)),
    ]


def test_coarser_and_finer_states_nest():
    model = ls.SPRADA().fit(DIAGONAL)
    assert ari(TRUTH == 2, model.labels_at(2)) == 1
    assert (model.labels_at(3) == model.labels_).all()
    finer = model.labels_at(7)
    assert set(finer) == set(range(7))
    assert len(set(zip(finer, TRUTH, strict=True))) == 7
    with pytest.raises(ls.LumpsplitError, match="Ask for fewer"):
        model.labels_at(500)


def test_views():
    model = ls.SPRADA().fit(simulate_shift(0).readings)
    assert ls.plot(model).layout.xaxis.type == "date"
    assert {trace.mode for trace in ls.plot(model, "ecd").data} == {"lines"}
    roots = [
        x for bar in ls.plot(model, "tree").data for x, y in zip(bar.x, bar.y, strict=True) if not y
    ]
    assert roots == [len(model.tree_rows_)]
    with pytest.raises(ls.LumpsplitError, match="no view"):
        ls.plot(model, "pie")


@pytest.mark.parametrize(
    "wrong", [{"clusterer": "x"}, {"integrity": "x"}, {"epsilon": 2}, {"time": "x"}]
)
def test_mistakes_are_refused(wrong):
    with pytest.raises(ls.LumpsplitError):
        ls.SPRADA(**wrong).fit(DIAGONAL)
