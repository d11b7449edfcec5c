"""Stop a save at every file operation in turn, and look at what it left."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest

import lumpsplit as ls
from lumpsplit.workflow.storage import folder as folders

OPERATIONS = [(os, name) for name in ("fsync", "replace", "rename", "unlink", "mkdir", "chmod")]
FILES = {"review.json", "rulebook.rules", "report.html", "data.parquet"}
STARTS = ["absent", "empty", "accept", "reject", "undo", "edited"]


def told(decisions):
    return repr([(each.summary, each.rulebook) for each in decisions])


@pytest.fixture(autouse=True)
def short_reports(monkeypatch):
    monkeypatch.setattr(folders, "_report", lambda decisions, path: told(decisions).encode())


def save(review, folder):
    folders.save(folder, review._now.source, review.decisions, review.decisions)


@contextmanager
def before_each_operation(hook):
    busy = []

    def hooked(name, operation):
        def call(*arguments, **options):
            if not busy:
                busy.append(True)
                try:
                    hook(name, arguments[0])
                finally:
                    busy.clear()
            return operation(*arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in [*OPERATIONS, (Path, "open")]:
            patch.setattr(owner, name, hooked(name, getattr(owner, name)))
        yield


def prepare(start, review, folder):
    """The review to save there."""
    folder.parent.mkdir()
    merged = review.merge(["off", "parked"], "idle")
    if start == "empty":
        folder.mkdir()
    elif start != "absent":
        save(merged if start == "undo" else review, folder)
    if start == "edited":
        (folder / "rulebook.rules").write_text('state: "off" -> "dark"\n')
        return ls.load(folder).merge(["dark", "parked"], "idle")
    return {"reject": review.reject(review.recommendations[0]), "undo": review}.get(start, merged)


def seen_in(folder):
    """The decisions, after checking that the rulebook file and the report agree with them."""
    if not (folder / "rulebook.rules").exists():
        folders.check_vacant(folder)
        with pytest.raises(ls.LumpsplitError, match="not a review"):
            ls.load(folder)
        return None
    opened = ls.load(folder)
    assert ls.Rulebook.load(folder / "rulebook.rules") == opened.rulebook
    if (folder / "report.html").exists():
        assert (folder / "report.html").read_text() == told(folders.read(folder)[1])
    return opened.decisions


def names(folder):
    return {file.name for file in folder.iterdir()} - {".lock"}


def kills(review, folder):
    """A copy of what a kill would leave before each operation."""
    copies = []

    def copy(*_):
        position = folder.parent.with_name(f"{folder.parent.name}-{len(copies)}")
        copies.append(shutil.copytree(folder.parent, position) / folder.name)

    with before_each_operation(copy):
        save(review, folder)
    distinct = {
        frozenset(
            (path.name, path.is_file() and path.read_bytes()) for path in each.parent.rglob("*")
        ): each
        for each in copies
    }
    return list(distinct.values())


@pytest.mark.parametrize("start", STARTS)
def test_a_kill_leaves_the_old_review_or_the_new(review, tmp_path, start):
    folder = tmp_path / "live" / "review"
    after = prepare(start, review, folder)
    old = seen_in(folder)
    left = kills(after, folder)
    states = [seen_in(each) for each in left]
    change = states.index(after.decisions)
    assert change > 2
    assert states == [old] * change + [after.decisions] * (len(states) - change)
    for each, state in zip(left, states, strict=True):
        going_on = (review if state is None else ls.load(each)).merge(["running"], "on")
        save(going_on, each)
        assert seen_in(each) == going_on.decisions
        assert (names(each), names(each.parent)) == (FILES, {"review"})


def test_a_second_kill_or_an_edit_after_a_kill_loses_nothing(review, tmp_path):
    folder = tmp_path / "live" / "review"
    for each in kills(prepare("accept", review, folder), folder)[2::2]:
        opened = ls.load(each)
        edited = shutil.copytree(each, tmp_path / f"edited-{each.parent.name}")
        (edited / "rulebook.rules").write_text('state: "off" -> "dark"\n')
        *earlier, last = ls.load(edited).decisions
        assert (earlier, last.action) == (opened.decisions, "edit")
        going_on = opened.merge(["running"], "on")
        for again in kills(going_on, each):
            assert seen_in(again) in (opened.decisions, going_on.decisions)


@pytest.mark.parametrize("start", ["absent", "empty", "accept"])
@pytest.mark.parametrize("lasting", [False, True])
def test_a_full_disk_leaves_the_old_review_or_the_new(review, tmp_path, start, lasting):
    for failing in count():
        folder, calls = tmp_path / str(failing) / "review", count()
        after = prepare(start, review, folder)
        old = seen_in(folder)

        def fail(*_, failing=failing, calls=calls):
            if (call := next(calls)) == failing or (lasting and call > failing):
                raise OSError(errno.ENOSPC, "No space left on device")

        try:
            with before_each_operation(fail):
                save(after, folder)
        except ls.LumpsplitError as error:
            assert "No space" in str(error)
            assert seen_in(folder) in (old, after.decisions)
        else:
            assert seen_in(folder) == after.decisions
        if next(calls) <= failing:
            break
        save(after, folder)
        assert (names(folder), names(folder.parent)) == (FILES, {"review"})
    assert failing > 10


@pytest.mark.parametrize("start", ["absent", "empty", "accept"])
def test_files_are_synced_before_they_count_and_the_folder_after(review, tmp_path, start):
    folder, log = tmp_path / "live" / "review", []
    after = prepare(start, review, folder)

    def note(name, target):
        log.append(os.fstat(target).st_ino if name == "fsync" else name)

    with before_each_operation(note):
        save(after, folder)
    moves = [at for at, each in enumerate(log) if each in ("rename", "replace")]
    written = FILES - {"data.parquet"} if start == "accept" else FILES
    assert {(folder / name).stat().st_ino for name in written} <= set(log[: moves[0]])
    assert (folder.parent if start == "absent" else folder).stat().st_ino in log[moves[-1] :]


def test_a_reader_that_races_a_writer_sees_whole_states(review, tmp_path):
    merged = review.merge(["off", "parked"], "idle")
    save(review, tmp_path)
    with ThreadPoolExecutor() as pool:
        writer = pool.submit(lambda: [save(each, tmp_path) for each in [merged, review] * 25])
        while not writer.done():
            _, decisions, edit = folders.read(tmp_path)
            assert edit is None
            assert list(decisions) in ([], merged.decisions)
    writer.result()
