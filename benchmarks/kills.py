"""Kill real processes while they take and save decisions: `python -m benchmarks.kills [KILLS]`.

A worker announces each review before it saves it, and again once the save has returned. After a
SIGKILL, the folder must open as the last review confirmed or as the one announced after it.
"""

import multiprocessing
import random
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import lumpsplit as ls
from benchmarks.measuring import print_table
from lumpsplit.workflow.storage import folder as folders

FILES = {"review.json", "rulebook.rules", "report.html", "data.parquet"}


def first_review() -> ls.Review:
    rng = np.random.default_rng(0)
    state = rng.integers(3, size=900)
    pumps = {
        "speed": np.array([0, 40, 80])[state] + rng.normal(0, 3, 900),
        "state": np.where(state > 0, "running", rng.choice(["off", "parked"], 900)),
    }
    return ls.review(pl.DataFrame(pumps), labels="state")


def decide(review: ls.Review, rng: random.Random) -> ls.Review:
    if review.decisions and rng.random() < len(review.decisions) / 8:
        return review.undo()
    if review.recommendations and rng.random() < 0.5:
        return rng.choice([review.accept, review.reject])(review.recommendations[0])
    return review.merge([review.labels[0]], f"name {rng.getrandbits(32)}")


def work(folder: Path, seed: int, pipe) -> None:
    rng = random.Random(seed)
    review = ls.load(folder) if (folder / "rulebook.rules").exists() else first_review()
    while True:
        review = decide(review, rng)
        overview = review.overview() if rng.random() < 0.3 else None
        pipe.send(("saving", review.decisions))
        folders.save(folder, review._now.source, review.decisions, overview)
        pipe.send(("saved", review.decisions))


def kill_at_random(folder: Path, rng: random.Random, early: bool) -> list:
    """The worker's announcements. An early kill comes about the time of its first save."""
    processes = multiprocessing.get_context("forkserver")
    ours, theirs = processes.Pipe(duplex=False)
    worker = processes.Process(target=work, args=(folder, rng.getrandbits(32), theirs))
    worker.start()
    theirs.close()
    said = [ours.recv() for _ in range(1 if early else 1 + 2 * rng.randrange(1, 4))]
    time.sleep(10 ** rng.uniform(-3.5, -1.5))
    worker.kill()
    worker.join()
    assert worker.exitcode == -9, "The worker failed by itself."
    with suppress(EOFError):
        while True:
            said.append(ours.recv())
    return said


def opened(folder: Path) -> list | None:
    """The decisions, or None if there is no review yet."""
    if not (folder / "rulebook.rules").exists():
        folders.check_vacant(folder)
        return None
    review = ls.load(folder)
    if ls.Rulebook.load(folder / "rulebook.rules") != review.rulebook:
        raise ls.LumpsplitError("`label` and `show` disagree.")
    return review.decisions


def leftovers(folder: Path) -> set[str]:
    return {path.name for path in folder.parent.rglob("*")} - FILES - {".lock", folder.name}


def main(kills: int = 100) -> None:
    multiprocessing.set_forkserver_preload(
        ["lumpsplit.workflow.start", "lumpsplit.views.report.html"]
    )
    rng, positions = random.Random(0), count()
    faults = ["lost a confirmed decision", "would not open", "left files after the next save"]
    tally = Counter(dict.fromkeys(["kills", "inside a save", "left hidden files", *faults], 0))
    with TemporaryDirectory() as scratch:
        for kill in range(kills):
            if kill % 5 == 0:  # start again, in a new folder or in an empty one
                folder, held = Path(scratch, str(next(positions)), "review"), None
                (folder if kill % 10 else folder.parent).mkdir(parents=True)
            said = kill_at_random(folder, rng, early=held is None)
            confirmed = [held, *(decisions for word, decisions in said if word == "saved")][-1]
            tally["kills"] += 1
            tally["inside a save"] += said[-1][0] == "saving"
            tally["left hidden files"] += bool(leftovers(folder))
            try:
                held = opened(folder)
            except ls.LumpsplitError:
                tally["would not open"] += 1
                break
            tally["lost a confirmed decision"] += held not in (confirmed, said[-1][1])
            if kill % 5 == 4:
                (first_review() if held is None else ls.load(folder)).save(folder)
                tally["left files after the next save"] += bool(leftovers(folder))
    print_table(list(tally), [tally.values()])
    sys.exit(any(tally[fault] for fault in faults))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
