"""States in logs: their time scale, their number and their shortest stay."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from scipy.signal import butter, lfilter
from sklearn.metrics import adjusted_rand_score as ari

import lumpsplit as ls
from benchmarks.motions import as_log, steady_log, visits
from benchmarks.simulated import machine_log
from benchmarks.states import whole_logs
from lumpsplit.workflow.discovery.groups import find_clusters, unlabelled
from lumpsplit.workflow.source import Options


def found(frame, **options):
    return find_clusters(unlabelled(frame, Options(title="", time="time", **options)), "auto")


def swaying(period):
    """Three limbs, of which a different two swing widely in each regime."""
    rng = np.random.default_rng(period)
    truth = visits(rng, 3, 6 * period, 50 * period)
    phase = 2 * np.pi * np.cumsum(rng.normal(1, 0.3, len(truth))) / period
    limbs = (np.where(truth == limb, 0.2, 1) * np.sin(phase + limb) for limb in range(3))
    return as_log(*(limb + rng.normal(0, 0.03, len(truth)) for limb in limbs)), truth


def flickering():
    """Two states of five minutes at a time, and every two minutes a blip of the other."""
    rng, truth = np.random.default_rng(0), np.arange(3_000) // 300 % 2
    blips = np.arange(3_000) % 120 // 3 == 15
    time = np.datetime64("2024-03-04", "ms") + 1_000 * np.arange(3_000)
    return pl.DataFrame(
        {"time": time, "load": 20 * (truth ^ blips) + rng.normal(size=3_000)}
    ), truth


@pytest.mark.parametrize("period", [50, 400])
def test_slow_waves_set_their_own_time_scale(period):
    frame, truth = swaying(period)
    assert ari(truth, found(frame)) > 0.9
    assert found(frame, states=2).max() == 1


@pytest.mark.parametrize("width", [1, 3])
def test_waves_that_swell_and_fade_by_chance_are_one_state(width):
    noise = np.random.default_rng(width).normal(size=(width, 6_000))
    assert not found(as_log(*lfilter(*butter(2, [0.008, 0.02], "band"), noise))).any()


def test_pure_tones_are_one_state():
    assert not found(steady_log("hum", 60_018)).any()


@pytest.mark.parametrize("settings", [(-4.7, 0, 4.7), (0, 1.5, 3, 4.5), (0, 12.5)])
def test_exact_values_that_last_are_states(settings):
    rng = np.random.default_rng(0)
    truth = visits(rng, len(settings), 150, 4_000)
    assert ari(truth, found(as_log(np.take(settings, truth), rng.normal(size=4_000)))) == 1


def test_a_coarse_sensor_that_flickers_between_its_steps_has_no_states():
    rng = np.random.default_rng(0)
    creeping = np.rint(20 + 1.4 * np.sin(np.arange(4_000) / 500) + rng.normal(0, 0.4, 4_000))
    assert not found(as_log(creeping, rng.normal(size=4_000))).any()


def test_a_flicker_beside_a_large_load_is_no_state():
    rng = np.random.default_rng(0)
    phases = visits(rng, 3, 600, 9_000)
    watts = np.choose(phases, [0, rng.choice([0, 2, 4], 9_000), rng.normal(2_000, 5, 9_000)])
    assert ari(phases == 2, found(as_log(watts))) == 1


@pytest.mark.parametrize("count", [1, 2, 4, 6])
def test_so_many_states(count):
    frame, truth = machine_log(0, rows=1_500)
    review = ls.review(frame, time="time", states=count)
    assert review.clusters.n_unique() == review.labels.n_unique() == count
    assert len(set(zip(truth, review.clusters, strict=True))) == max(count, 4)


@pytest.mark.parametrize(("stay", "method"), [("30s", "auto"), (30, "kmeans")])
def test_clusters_and_rules_keep_the_shortest_stay(stay, method, tmp_path):
    frame, truth = flickering()
    assert ari(truth, found(frame)) < 0.95
    review = ls.review(frame, shortest_stay=stay, method=method)
    assert ari(truth, review.clusters) == 1
    assert review.rulebook.events(frame)["duration"].min() >= timedelta(seconds=30)
    assert ari(truth[:-3], review.labels[3:]) == 1  # each change is a blip late
    review.save(tmp_path)
    assert ls.load(tmp_path).labels.equals(review.labels)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shortest_stay": "soon"}, "positive length"),
        ({"shortest_stay": timedelta(seconds=5)}, "text such as"),
        ({"states": 2.5}, "whole number"),
        ({"states": 2, "method": "exclus"}, "own number"),
        ({"states": 2, "labels": np.arange(3_000) % 2}, "Leave them out"),
        ({"shortest_stay": -5}, "positive length"),
        ({"shortest_stay": "2h"}, "no room"),
        ({"shortest_stay": "20m", "states": 3}, "only 2 can last"),
    ],
)
def test_what_cannot_be_honoured_is_refused(options, cause):
    with pytest.raises(ls.LumpsplitError, match=cause):
        ls.review(flickering()[0], **options)


def test_without_dates_a_stay_is_a_number():
    frame, truth = flickering()
    assert ari(truth, ls.review(frame.drop("time"), shortest_stay=30).clusters) == 1
    with pytest.raises(ls.LumpsplitError, match="no dates"):
        ls.review(frame.drop("time"), shortest_stay="30s")


def test_the_estimator_finds_what_a_review_does():
    frame, truth = swaying(50)
    frame = frame.with_columns(frame["s0"].set(frame["time"] % 40 == 7, None), copy=frame["s1"])
    model = ls.SPRADA(time="time").fit(frame)
    assert ari(model.labels_, ls.review(frame, time="time", method="sprada").clusters) == 1
    assert ari(truth, model.labels_) > 0.9
    assert np.mean(model.predict(frame) == model.labels_) > 0.85


def test_real_signals(shared):
    least = {"battery": 0.85, "drilling": 0.75, "motion, take 1": 0.7}
    for name, frame, time, truth in whole_logs(shared / "logs"):
        if name in least:
            assert ari(truth, ls.review(frame, time=time).labels.fill_null("")) >= least[name]


@pytest.mark.parametrize("time", ["time", None])
def test_an_outage_is_no_state_and_gets_none(time):
    frame, truth = machine_log(1, 8, 0.5)
    read = np.arange(frame.height) % 1_000 > 400
    frame = frame.drop("f", "g").with_columns(pl.when(pl.Series(read)).then(pl.exclude("time")))
    order = np.random.default_rng(0).permutation(frame.height)
    frame, truth, read = frame[order], truth[order], read[order]
    review = ls.review(frame if time else frame.drop("time"), time=time)
    assert review.clusters.n_unique() == len(set(truth[read]))
    assert ari(truth[read], review.labels.filter(read)) > 0.95
    assert review.labels.filter(~read).null_count() > 0.95 * (~read).sum()
    assert "missing" not in str(review.rulebook)
    assert "Found 4 states." in str(review)
    assert not [each for each in review.recommendations if each.safe]


def test_with_fewer_states_two_quiet_ones_stay_apart_and_a_noisy_one_is_whole():
    rng, part = np.random.default_rng(0), np.arange(2_400) // 100 % 4
    load = rng.normal(np.array([0, 3, 20, 30])[part], np.array([0.05, 0.05, 1.2, 1.2])[part])
    assert ari(part, found(as_log(load))) > 0.95
    assert ari(np.minimum(part, 2), found(as_log(load), states=3)) > 0.95


def test_rows_that_wait_out_the_shortest_stay_are_not_to_be_moved():
    review = ls.review(flickering()[0], time="time", shortest_stay="30s")
    assert review.rulebook.looks_back
    assert not review.recommendations
