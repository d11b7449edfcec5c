"""What the expert tells a review, and what it tells them about overlaps and wrong labels."""

import json
from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import lumpsplit as ls
from lumpsplit.cli import main


def blobs(centres, rows=200, seed=0):
    rng, truth = np.random.default_rng(seed), np.repeat(np.arange(len(centres)), rows)
    values = np.array(centres, float)[truth] + rng.normal(size=(len(truth), len(centres[0])))
    return pl.DataFrame(values, list("xyz")[: values.shape[1]]), truth


def sure(review):
    return [each for each in review.recommendations if each.confidence >= 0.9]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([*map(str, arguments)])
    assert stop.value.code == 0


@pytest.fixture(scope="module")
def folded():
    frame, truth = blobs([[0, 0, 0], [9, 0, 0], [0, 9, 0], [0, 0, 9]])
    return ls.review(frame, np.array(["a", "a", "b", "c"])[truth])


@pytest.mark.parametrize("nuisance", ["levels", "line", "own to each label"])
def test_a_fold_shows_despite_a_larger_effect(nuisance):
    frame, truth = blobs([[0, 0, 0], [8, 0, 0], [0, 8, 0], [0, 0, 8]])
    rng, labels = np.random.default_rng(1), np.maximum(truth, 1)
    site = rng.normal(size=800) if nuisance == "line" else rng.integers(3, size=800)
    shifts = rng.normal(0, 15, (4, 3))[labels * (nuisance == "own to each label")]
    switch = rng.integers(2, size=800) + 0.37 * site * (nuisance != "line")
    frame = pl.DataFrame(frame.to_numpy() + site[:, None] * shifts, frame.columns)
    review = ls.review(frame.with_columns(site=site, switch=switch), labels, despite="site")
    split = review.recommendations[0]
    assert split.labels == ("1",) and sure(review) in ([], [split])
    assert adjusted_rand_score(truth[:400], split.row_parts[:400]) > 0.95


def test_discovery_looks_beyond_a_site():
    frame, truth = blobs([[0, 0], [9, 9]])
    site = np.arange(400) % 2
    frame = frame.with_columns(pl.col("x") + 30 * site, site=site)
    assert adjusted_rand_score(truth, ls.review(frame, despite="site").clusters) > 0.95


def test_one_set_of_columns_decides_and_another_explains():
    frame, truth = blobs([[0, 0, 0], [12, 7, 0], [0, 0, 9], [0, 0, -9]])
    labels = np.maximum(truth, 1)
    (split,) = sure(ls.review(frame, labels, explain_by="y"))
    assert {str(part.condition).split()[0] for part in split.parts} == {"y"}
    assert not sure(ls.review(frame, labels, judge_by="z"))


def test_roles_change_later_and_are_saved_and_undone(folded, tmp_path):
    blind = folded.with_roles(ignore="x")
    assert not sure(blind)
    blind.save(tmp_path / "r", report=False)
    opened = ls.load(tmp_path / "r")
    assert opened.roles.ignore == ("x",) and not sure(opened)
    assert sure(opened.undo()) and sure(opened.with_roles(ignore=[]))
    with pytest.raises(ls.LumpsplitError, match="No column is left"):
        folded.with_roles(ignore=["x", "y", "z"])


def test_a_lock_holds_through_auto_and_a_new_name_until_it_is_lifted(folded):
    locked = folded.lock("a")
    assert locked.auto().labels.equals(folded.labels)
    renamed = locked.merge(["a"], "first")
    assert renamed.locked == ["first"] and not sure(renamed)
    assert sure(renamed.unlock("first")) and sure(locked.undo())
    with pytest.raises(ls.LumpsplitError, match="No row has the label 'd'"):
        folded.lock("d")


def test_the_labels_like_a_locked_one_still_merge():
    frame, truth = blobs([[0, 0], [0, 0], [0, 0], [9, 0], [0, 9]])
    review = ls.review(frame, truth).lock(0)
    assert [each.labels for each in review.recommendations if each.kind == "merge"] == [("1", "2")]


def test_a_decision_keeps_its_time_note_and_evidence(folded, tmp_path):
    split, start = folded.recommendations[0], datetime.now(UTC).replace(microsecond=0)
    folded.accept(split, note=" two sizes ").save(tmp_path / "r", report=False)
    (decision,) = ls.load(tmp_path / "r").decisions
    assert start <= decision.time <= datetime.now(UTC)
    assert (decision.note, decision.automatic) == ("two sizes", False)
    assert decision.advice.sentence == split.evidence.sentence
    assert [part.rows for part in decision.advice.parts] == [200, 200]
    assert [sum(each) for each in decision.advice.histogram.counts] == [200, 200]
    assert folded.auto().decisions[0].automatic


def test_overlaps_have_the_accuracy_that_theory_gives():
    frame, truth = blobs([[0, 0], [2, 0], [20, 0], [20, 1], [0, 20]], rows=600)
    found = ls.review(frame, truth).overlaps
    assert found["first", "second"].rows() == [("2", "3"), ("0", "1")]
    # Unit Gaussians that lie d apart are told apart with a chance of at most Phi(d / 2).
    assert found["accuracy"].to_list() == pytest.approx([0.691, 0.841], abs=0.05)
    assert found["confused"].to_numpy() / 1200 == pytest.approx(1 - found["accuracy"], abs=0.02)
    assert found["rule"][1].startswith("x <")


@pytest.mark.parametrize("rows", [300, 5_000])
def test_suspects_are_the_rows_that_were_relabelled(rows):
    frame, truth = blobs([[0, 0], [10, 0], [0, 10]], rows)
    wrong = np.random.default_rng(0).choice(len(truth), len(truth) // 60, replace=False)
    labels = truth.copy()
    labels[wrong] = (truth[wrong] + 1) % 3
    found = ls.review(frame, labels).suspects
    first = found.head(len(wrong))
    assert np.isin(first["row"], wrong).mean() > 0.97
    assert first["likely"].to_list() == [str(each) for each in truth[first["row"]]]
    assert found["score"].is_sorted(descending=True)


def test_strays_that_share_a_rule_are_offered_as_a_move():
    frame, truth = blobs([[0, 0], [10, 0], [0, 10]], rows=400)
    labels = np.where(np.arange(1200) < 14, 1, truth)
    review = ls.review(frame, labels)
    move = review.recommendations[0]
    assert (move.kind, move.labels, move.safe) == ("move", ("1",), False)
    assert review.accept(move).labels.to_list() == [str(each) for each in truth]


def test_the_commands(tmp_path, capsys):
    frame, truth = blobs([[0, 0], [2, 0], [20, 20]])
    truth[0] = 2
    frame.with_columns(kind=truth).write_csv(data := tmp_path / "t.csv")
    run("review", data, "--labels", "kind", "--out", folder := tmp_path / "r")
    run("suspects", folder, "--out", tmp_path / "s.csv")
    written = pl.read_csv(tmp_path / "s.csv")
    assert written.filter(row=0).row(0)[2:6] == (2, 0, 2, 0)
    assert written["x"].to_list() == frame["x"].gather(written["row"]).to_list()
    capsys.readouterr()
    run("overlaps", folder)
    assert capsys.readouterr().out.splitlines()[1].split()[:2] == ["0", "1"]
    run("roles", folder, "--judge-by", "x")
    capsys.readouterr()
    run("lock", folder, "0", "1", "--note", "by law", "--json")
    record = json.loads(capsys.readouterr().out)
    assert record["locked"] == ["0", "1"] and record["history"][1]["note"] == "by law"
    assert record["history"][0]["roles"]["judge_by"] == ["x"]


def test_a_renamed_lock_outlasts_new_rows(folded):
    assert folded.lock("a").merge(["a"], "first").split_off("x > 10", "far").locked == ["first"]


def test_labels_with_too_few_rows_have_no_suspects_or_overlaps():
    frame, truth = blobs([[0, 0], [10, 0]], rows=50)
    frame[0, "y"], truth[0] = 30.0, 2
    assert ls.review(frame, truth).suspects.is_empty()
    uncovered = ls.review(frame, rules=ls.Rulebook.parse('state = "on" if x > 100'))
    assert uncovered.suspects.is_empty() and uncovered.overlaps.is_empty()


@pytest.mark.parametrize(("column", "cause"), [("kind", "holds labels"), ("part", "is an id")])
def test_despite_refuses_labels_and_ids(column, cause):
    frame, truth = blobs([[0, 0], [10, 0]], rows=50)
    frame = frame.with_columns(kind=truth, part=pl.format("p{}", pl.int_range(100)))
    with pytest.raises(ls.LumpsplitError, match=cause):
        ls.review(frame, "kind", despite=column)


def test_flicker_that_the_user_labels_is_neither_merged_nor_suspect():
    rng, is_on = np.random.default_rng(0), np.arange(6_000) // 300 % 3 == 0
    watts = np.where(is_on, rng.normal(2_000, 30, 6_000), 4.0 * (rng.random(6_000) < 0.2))
    labels = np.where(is_on, "on", np.where(watts > 0, "standby", "off"))
    times = pl.datetime_range(datetime(2024, 1, 1), datetime(2024, 1, 2), "10s", eager=True)
    review = ls.review(pl.DataFrame({"time": times[:6_000], "watts": watts}), labels)
    assert review.auto().labels.equals(review.labels)
    assert review.overlaps.is_empty() and review.suspects.is_empty()


def test_auto_leaves_grades_that_are_too_small_to_tell_apart():
    frame, truth = blobs([[0, 0, 0], [0.3, 0, 0], [1.1, 0, 0], [9, 0, 0]], rows=30, seed=12)
    review = ls.review(frame, truth)
    assert review.recommendations[0].evidence.basis == "alike"
    assert review.auto().labels.equals(review.labels)


def test_the_warning_of_a_factor_names_the_column_to_pass():
    frame, truth = blobs([[0, 0], [0, 9], [0, 18]])
    batch = np.arange(600) % 2
    frame = frame.with_columns(pl.col("x") + 9 * batch, batch=np.array(["old", "new"])[batch])
    (warning,) = ls.review(frame, truth, judge_by=["x", "y"]).warnings
    assert "'batch'" in warning and "despite" in warning
