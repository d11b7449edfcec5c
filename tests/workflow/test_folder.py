import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import lumpsplit as ls
from lumpsplit.workflow import folder as folders

SAVED = Path(__file__).with_name("version_1")


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name != ".lock"}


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


def test_a_full_disk_leaves_what_was_there(review, tmp_path, monkeypatch):
    review.save(tmp_path / "old")
    before, write = contents(tmp_path / "old"), Path.write_bytes

    def until_the_rulebook(path, data):
        if path.suffix == ".rules":
            raise OSError(28, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", until_the_rulebook)
    for name in ("old", "new"):
        with pytest.raises(ls.LumpsplitError, match="No space"):
            review.auto().save(tmp_path / name)
    assert contents(tmp_path / "old") == before
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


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
