import logging
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score as ari
from sklearn.utils.estimator_checks import parametrize_with_checks

import lumpsplit as ls
from benchmarks.regimes import regimes
from lumpsplit.cli import main
from lumpsplit.cluster.dtc.signals import clock_of
from tests.optional import optional

torch = optional("torch")

QUICK = {"window": 12, "epochs": 1}
SHORT, SHORT_TRUTH = regimes("level", 2, rows=1_200, visit=200)
IN_ORDER = "the order of the rows is the data"


@parametrize_with_checks(
    [ls.DTC(1, window=1, epochs=1, filters=2, units=(1, 1))],
    expected_failed_checks=lambda _: {"check_clustering": IN_ORDER},
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("kind", "count"), [("sawtooth", 3), ("cross-correlation", 2)])
def test_regimes_and_their_number_are_found_and_known_again(kind, count):
    frame, truth = regimes(kind, count, seed=7, rows=9_000)
    model = ls.DTC().fit(frame[:6_000])
    assert model.n_clusters_ == count == model.summary_.height
    assert ari(truth[:6_000], model.labels_) > 0.85
    assert ari(truth[6_000:], model.predict(frame[6_000:])) > 0.85
    assert np.array_equal(model.predict(frame[:6_000]), model.labels_)
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()


def test_a_phase_between_waves_is_no_state():
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(12) % 3, 500)
    phases = np.repeat(rng.uniform(0, 7, (12, 3)), 500, axis=0)
    waves = np.sin(2 * np.pi * (np.arange(6_000) / np.take([40, 10, 20], truth))[:, None] + phases)
    assert ari(truth, ls.DTC(window=48).fit_predict(waves + rng.normal(0, 0.1, waves.shape))) > 0.85


@pytest.mark.parametrize("rows", [40, 300])
def test_noise_is_one_state(rows):
    assert ls.DTC().fit(np.random.default_rng(0).normal(size=(rows, 4))).n_clusters_ == 1


def test_shuffled_rows_machines_holes_gaps_and_repeated_times():
    rng, rows = np.random.default_rng(0), np.arange(1_200)
    frame = SHORT.with_columns(
        time=rows % 600 // 2 + 10_000 * (rows % 600 > 400) + 20_000 * (rows % 600 > 596),
        machine=np.where(rows < 600, "a", "b"),
        signal_0=np.where(rng.random(1_200) < 0.3, np.nan, SHORT["signal_0"]),
    )
    order = rng.permutation(1_200)
    found = ls.DTC(2, time="time", group="machine", **QUICK).fit_predict(frame[order])
    assert ari(SHORT_TRUTH[order], found) > 0.85


def test_machines_with_no_time_keep_their_order():
    clock = clock_of(pl.DataFrame({"step": list("abbaa")}), None, "step")
    assert (clock.rows.tolist(), clock.segments.tolist()) == ([0, 3, 4, 1, 2], [0, 0, 0, 1, 1])


def test_it_repeats_shows_progress_and_leaves_pytorch_as_it_was(caplog):
    def state():
        cudnn, rng = torch.backends.cudnn, torch.get_rng_state().tolist()
        return rng, torch.get_num_threads(), cudnn.deterministic, torch.is_grad_enabled()

    def losses(seed):
        return ls.DTC.as_published(2, epochs=2, random_state=seed).fit(SHORT).loss_curve_

    with caplog.at_level(logging.DEBUG, "lumpsplit.progress"):
        first = losses(1)
    assert "epoch 2 of 2" in caplog.text
    torch.rand(3)
    with torch.inference_mode():
        before = state()
        assert losses(1) == first != losses(2)
        assert state() == before


def test_review_and_command(tmp_path):
    assert ari(SHORT_TRUTH, ls.review(SHORT, method="dtc").clusters) > 0.9
    SHORT.write_csv(log := tmp_path / "log.csv")
    with pytest.raises(SystemExit, match="0"):
        main(["cluster", str(log), "--method=dtc", "--states=3", f"--out={tmp_path / 'o.csv'}"])
    assert pl.read_csv(tmp_path / "o.csv")["cluster"].n_unique() == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters"),
        ({"window": 5_000}, "1,200 rows"),
        ({"window": 4, "stride": 5}, "at least as long"),
        ({"units": 5}, "two LSTMs"),
        ({"filters": None}, "can't be None"),
        ({"device": "abacus"}, "device 'abacus'"),
        ({"time": "tme"}, "time"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ls.LumpsplitError, match=message):
        ls.DTC(**options).fit(SHORT)


def test_without_pytorch_only_fitting_fails():
    script = """
import sys
class Absent:
    def find_spec(name, *rest):
        if name == "torch":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent)
import lumpsplit
lumpsplit.DTC().fit([[0.5], [1.5], [0.1]])
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[dtc]"' in ran.stderr.splitlines()[-1]
