"""The folder was saved by release 0.1.0, and these are the labels that it gave."""

import shutil
from pathlib import Path

import polars as pl
import pytest

import lumpsplit as ls

# The modes are "run", " run", "", "stop", null, "stop" and "run"; the first six loads are 2.2.
LABELS = [
    ["on", "off", "off", "off", None, "off", "on"],
    ["on", "off", "blank", "off", None, "off", "on"],
    ["running", "off", "blank", "off", None, "off", "running"],
    ["high"] * 6 + ["low"],
    ["slow"] * 7,
]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("version_2_untidy"), tmp_path / "review")


def history(review):
    earlier = history(review.undo()) if review.decisions else []
    return [*earlier, review.labels[:7].to_list()]


def test_every_decision_keeps_its_labels_when_opened_and_saved_again(folder, tmp_path):
    opened = ls.load(folder)
    assert history(opened) == LABELS
    for position in (folder, tmp_path / "copy"):
        opened.save(position, report=False)
        assert history(ls.load(position)) == LABELS


def test_only_a_rulebook_that_needs_the_line_gets_it(folder):
    decisions = ls.load(folder).decisions
    assert ["compare verbatim" in d.rulebook for d in decisions] == [True, True, True, False]


def test_the_saved_rules_give_the_same_labels_alone(folder):
    opened = ls.load(folder).undo().undo()
    opened.save(folder, report=False)
    assert ls.Rulebook.load(folder / "rulebook.rules").label(opened.data).equals(opened.labels)


def test_an_edit_by_hand_keeps_its_labels(folder):
    (folder / "rulebook.rules").write_text('state = "other" if mode != "run"')
    ls.load(folder).save(folder, report=False)
    assert history(ls.load(folder)) == [*LABELS, [None, *["other"] * 3, None, "other", None]]


def test_an_upgrade_is_no_unseen_decision(folder):
    first, second = ls.load(folder), ls.load(folder)
    first.save_report(folder)
    assert (folder / "report.html").exists()
    assert not first.is_behind(folder)
    first.save(folder, report=False)
    second.merge(["slow"], "calm").save(folder, report=False)
    assert history(ls.load(folder)) == [*LABELS, ["calm"] * 7]


def test_a_new_decision_reads_tidy_text(folder):
    opened = ls.load(folder).undo().undo().split_off('mode == "run"', "new")
    assert opened.labels[:3].to_list() == ["new", "new", "blank"]
    assert opened.data["mode"].head(3).equals(pl.Series(["run", " run", ""]))
