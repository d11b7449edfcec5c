import json
from itertools import groupby

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score as ari
from typer.testing import CliRunner

import lumpsplit as ls
from benchmarks import motions
from benchmarks.simulated import machine_log
from lumpsplit.cli import app
from lumpsplit.explain.partition import assign_parts
from lumpsplit.views.figures.case import Case
from lumpsplit.views.text.examples import examples_of
from lumpsplit.workflow.thresholds import thresholds_of, with_thresholds

LOG, TRUTH = motions.roughened(motions.regime_log("amplitude", seed=3), seed=3)
ORDER = {"time": "time", "group": "machine"}


def given_by(split, rows):
    return np.array(split.names)[assign_parts(split.frame, split.steps)[rows]].tolist()


def test_regimes_beside_a_level_get_names_and_rules_that_hold_on_new_rows():
    frame, truth = motions.within_levels(
        motions.regime_log("cross-correlation", 5, 2, rows=12_000), 5
    )
    review = ls.review(frame[:8_000], time="time")
    assert ari(truth[:8_000], review.clusters) > 0.95
    assert ari(truth[8_000:], review.rulebook.label(frame[8_000:])) > 0.85
    assert not review.labels.null_count()
    assert "high load" in review.labels
    assert any(" against " in name for name in review.labels.unique())
    assert not review.recommendations


def test_noisy_levels_get_rolling_means_and_no_merge():
    review = ls.review(machine_log(1, apart=3, memory=0)[0], time="time")
    agreement = review.labels.eq_missing(review.clusters).mean()
    assert agreement > 0.95
    assert f"They give {agreement:.0%} of rows" in str(review.rulebook)
    assert not review.recommendations


def test_clear_levels_keep_plain_rules():
    frame, truth = machine_log(1)
    assert not ls.review(frame, time="time").rulebook.looks_back
    assert not ls.review(frame, truth, time="time").standalone().looks_back


def test_a_label_with_two_regimes_is_split_as_counted(tmp_path):
    review = ls.review(LOG, TRUTH > 0, **ORDER)
    (split,) = review.recommendations
    assert split.evidence.basis == "dynamics"
    assert split.names == ("true (calm s0)", "true (restless s0)")
    after = review.auto()
    assert after.labels.filter(TRUTH > 0).to_list() == given_by(split, TRUTH > 0)
    assert ari(TRUTH, after.labels) > 0.85
    assert not after.recommendations

    threshold, *others = thresholds_of(split)
    values = [1.5 * threshold.value, *(other.value for other in others)]
    moved = with_thresholds(split, values)
    assert moved.fidelity < split.fidelity
    labels = review.accept(split, thresholds=values).labels
    assert labels.filter(TRUTH > 0).to_list() == given_by(moved, TRUTH > 0)

    assert threshold.subject in examples_of(Case(split)).columns
    after.undo().save(tmp_path)
    assert "move in 2 distinct ways" in (tmp_path / "report.html").read_text()
    assert ls.load(tmp_path).recommendations[0].id == split.id


def test_a_split_looks_back_in_the_order_of_the_rules_before_it():
    frame, truth = motions.regime_log("amplitude", seed=3, count=2)
    frame = frame.with_columns(time=pl.col("time") + 1_000 * (pl.col("time") // 500))
    rules = ls.Rulebook.parse('state = "all" if previous(s0) is missing\nstate = "all"')
    review = ls.review(frame, rules=rules, time="time")
    (split,) = review.recommendations
    assert review.accept(split).labels.to_list() == given_by(split, truth >= 0)


def test_only_labels_that_move_alike_are_merged():
    frame, truth = motions.regime_log("frequency", seed=6)
    assert not [
        r for r in ls.review(frame, truth, time="time").recommendations if r.kind == "merge"
    ]
    turns = np.cumsum((np.diff(truth, prepend=-1) != 0) & (truth == 0)) % 2
    review = ls.review(frame, np.where((truth == 0) & turns, 3, truth), time="time")
    assert [r.labels for r in review.recommendations if r.kind == "merge"] == [("0", "3")]


def test_a_regime_joins_the_label_that_moves_as_it_does():
    frame, truth = motions.regime_log("autocorrelation", seed=7, count=2, rows=12_000)
    labels = np.where((truth == 1) & (np.arange(len(truth)) < 6_000), "b", "a")
    review = ls.review(frame, labels, time="time")
    review = review.accept(next(r for r in review.recommendations if r.kind == "move"))
    assert set(review.labels) == {"a", "b"}
    assert ari(truth, review.labels) > 0.85


def test_a_standalone_rulebook_is_as_accurate_as_it_says():
    frame, truth = motions.regime_log("pitch", seed=8, rows=16_000)
    book = ls.review(frame[:8_000], truth[:8_000], time="time").standalone()
    right = (book.label(frame[8_000:]).cast(int) == truth[8_000:]).mean()
    assert right > 0.9
    assert book.accuracy == pytest.approx(right, abs=0.03)


def test_explain_says_how_long_a_condition_has_held(tmp_path):
    rng = np.random.default_rng(0)
    on = motions.visits(rng, 2, 120, 4_000)
    age = np.concatenate([np.arange(len(list(run))) for _, run in groupby(on)])
    phase = np.where(on == 0, "off", np.where(age < 37, "starting", "running"))
    frame = motions.as_log(10 * on + rng.normal(0, 0.3, len(on))).with_columns(phase=phase)
    frame.write_csv(data := tmp_path / "log.csv")
    rules = tmp_path / "out.rules"
    arguments = ["explain", data, "--labels", "phase", "--time", "time", "--out", rules, "--json"]
    result = CliRunner().invoke(app, list(map(str, arguments)))
    explained = {each["label"]: each for each in json.loads(result.stdout)["explanations"]}
    assert "held_for(s0 > 5" in explained["starting"]["conditions"][0]
    assert explained["starting"]["unseen"]["coverage"] > 0.98
    assert ls.Rulebook.load(rules).label(frame).eq_missing(frame["phase"]).mean() > 0.99


def test_times_that_rules_cannot_read_leave_the_rules_plain():
    frame, truth = motions.regime_log("amplitude", seed=3, count=2, rows=0)
    review = ls.review(
        frame.with_columns(time=pl.format("t{}", pl.col("time") + 10_000)), time="time"
    )
    assert ari(truth, review.clusters) > 0.9
    assert not review.rulebook.looks_back
