import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.workflow.storage import folder as folders

SAVED = Path(__file__).with_name("version_1")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name != ".lock"}


def quick_save(review, folder):
    folders.save(folder, review._now.source, review.decisions, None)


def test_a_moved_folder_opens_with_every_decision(review, tmp_path):
    done = review.reject(review.recommendations[0])
    done = done.accept(done.recommendations[0], ["slow", "fast"])
    done.save(tmp_path / "first")
    opened = ls.load((tmp_path / "first").rename(tmp_path / "moved"))
    assert opened.labels.equals(done.labels)
    assert (opened.decisions, opened.recommendations) == (done.decisions, [])
    assert [r.id for r in opened.undo().undo().recommendations] == [
        r.id for r in review.recommendations
    ]


def test_labels_and_clusters_passed_beside_the_data_are_kept(pumps, tmp_path):
    clusters = np.digitize(pumps["speed"], [20, 60])
    ls.review(pumps.drop("state").to_numpy(), pumps["state"], clusters=clusters).save(tmp_path)
    opened = ls.load(tmp_path)
    assert opened.clusters.to_list() == clusters.astype(str).tolist()
    assert opened.labels.to_list() == pumps["state"].to_list()


def test_a_rulebook_edited_by_hand_is_a_decision(review, tmp_path):
    review.save(tmp_path)
    with (tmp_path / "rulebook.rules").open("a") as rules:
        rules.write('state: "parked" -> "off"  # mine\n')
    with pytest.raises(ls.LumpsplitError, match="would lose them"):
        review.save(tmp_path)
    opened = ls.load(tmp_path)
    assert [decision.action for decision in opened.decisions] == ["edit"]
    opened.auto().save(tmp_path)
    assert "# mine" in (tmp_path / "rulebook.rules").read_text()
    assert ls.load(tmp_path).undo().undo().labels.equals(review.labels)


def test_a_stale_review_cannot_overwrite_newer_decisions(review, tmp_path):
    review.save(tmp_path)
    first, second = ls.load(tmp_path), ls.load(tmp_path)
    first.accept(first.recommendations[0]).save(tmp_path)
    before = contents(tmp_path)
    with pytest.raises(ls.LumpsplitError, match="would lose them"):
        second.reject(second.recommendations[1]).save(tmp_path)
    assert contents(tmp_path) == before


def test_a_folder_that_holds_anything_else_is_refused(review, pumps, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ls.LumpsplitError, match="not a review"):
        review.save(tmp_path)
    ls.review(pumps[:500], "state").save(tmp_path / "other")
    with pytest.raises(ls.LumpsplitError, match="another review"):
        review.save(tmp_path / "other")


def test_a_stale_review_cannot_bring_back_what_was_undone(review, tmp_path):
    review.save(tmp_path)
    done = review.merge(["off", "parked"], "idle")
    done.save(tmp_path)
    ls.load(tmp_path).undo().save(tmp_path)
    with pytest.raises(ls.LumpsplitError, match="would lose them"):
        done.merge(["idle"], "still").save(tmp_path)


def test_a_review_can_undo_in_its_folder_after_a_move(review, tmp_path):
    review.merge(["off", "parked"], "idle").save(tmp_path / "first")
    opened = ls.load(tmp_path / "first")
    opened.undo().save((tmp_path / "first").rename(tmp_path / "moved"))
    assert ls.load(tmp_path / "moved").decisions == []


@pytest.mark.parametrize("name", ["data.parquet", "clusters.parquet"])
def test_a_changed_table_is_named_on_loading_and_on_saving(pumps, tmp_path, name):
    started = ls.review(pumps, "state", clusters=np.digitize(pumps["speed"], [20, 60]))
    quick_save(started, tmp_path)
    pl.read_parquet(tmp_path / name).reverse().write_parquet(tmp_path / name)
    assert folders.has_moved_on(tmp_path, started._now.source)
    for attempt in (lambda: quick_save(started, tmp_path), lambda: ls.load(tmp_path)):
        with pytest.raises(ls.LumpsplitError, match=f"{name} has changed"):
            attempt()


def test_a_quick_save_reads_no_table_and_leaves_no_stale_report(review, tmp_path, monkeypatch):
    review.save(tmp_path)
    monkeypatch.delattr(folders, "read_upgraded")
    monkeypatch.delattr(folders, "encode_tables")
    done, report = review.merge(["off", "parked"], "at rest"), tmp_path / "report.html"
    quick_save(done, tmp_path)
    assert "not been written yet" in report.read_text()
    assert not folders.write_report(tmp_path, review._now.source, [], review.overview())
    assert folders.write_report(tmp_path, done._now.source, done.decisions, done.overview())
    assert "at rest" in report.read_text()


def test_a_review_knows_when_its_folder_has_moved_on(review, tmp_path):
    def moved_on():
        return folders.has_moved_on(tmp_path, opened._now.source)

    quick_save(review, tmp_path)
    opened = ls.load(tmp_path)
    assert not moved_on()
    quick_save(opened.merge(["off"], "dark"), tmp_path)
    assert not moved_on()
    quick_save(ls.load(tmp_path).undo(), tmp_path)
    assert moved_on()
    opened = ls.load(tmp_path)
    (tmp_path / "rulebook.rules").write_text('state: "off" -> "on"')
    assert moved_on()
    opened = ls.load(tmp_path)
    assert not moved_on()


def test_a_linked_rulebook_stays_linked_and_keeps_its_mode(review, tmp_path):
    quick_save(review, tmp_path / "review")
    link, kept = tmp_path / "review" / "rulebook.rules", tmp_path / "kept.rules"
    link.rename(kept).chmod(0o600)
    link.symlink_to(kept)
    quick_save(review.merge(["off"], "dark"), tmp_path / "review")
    assert "dark" in kept.read_text()
    assert kept.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("review.json", "{", "damaged"),
        ("review.json", json.dumps({"version": folders.VERSION + 1}), "newer lumpsplit"),
        ("data.parquet", "other", "has changed"),
        ("rulebook.rules", "state = = 1", "line 1"),
    ],
)
def test_a_damaged_folder_says_what_is_wrong(review, tmp_path, name, text, message):
    review.save(tmp_path)
    (tmp_path / name).write_text(text)
    with pytest.raises(ls.LumpsplitError, match=message):
        ls.load(tmp_path)


def test_a_folder_of_format_version_1_opens_whole(tmp_path):
    opened = ls.load(shutil.copytree(SAVED, tmp_path / "review"))
    assert [d.action for d in opened.decisions] == ["reject", "accept", "merge", "edit"]
    assert set(opened.labels) == {"idle", "slow", "fast"}
    assert opened.clusters.n_unique() == 3
    assert set(opened.undo().undo().undo().labels) == {"off", "parked", "running"}
    opened.undo().save(tmp_path / "review")
    assert len(ls.load(tmp_path / "review").decisions) == 3


def test_a_folder_of_format_version_2_opens_whole(tmp_path):
    opened = ls.load(shutil.copytree(SAVED.with_name("version_2"), tmp_path / "review"))
    assert [d.action for d in opened.decisions] == ["mend", "mend", "accept", "pair", "split"]
    assert opened.decisions[3].must_link == ((0, 1),)
    assert dict(opened.labels.value_counts().rows()) == {
        "fast": 171,
        "hot": 11,
        "off": 358,
        "slow": 180,
    }
    opened.undo().save(tmp_path / "review")
    assert set(ls.load(tmp_path / "review").labels) == {"off", "slow", "fast"}
