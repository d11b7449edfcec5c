"""Regimes that differ only in dynamics, and logs that have none: `python -m benchmarks.dynamics`.

Name parts (regimes, steady, labels, speed) to run only those, and a number for other seeds.
"""

import sys
from collections.abc import Callable
from functools import partial
from unittest.mock import patch

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score

import lumpsplit as ls
from benchmarks.measuring import print_table, timed
from benchmarks.motions import (
    KINDS,
    STEADY,
    Log,
    regime_log,
    roughened,
    settling_log,
    steady_log,
    within_levels,
)
from benchmarks.simulated import machine_log
from lumpsplit.demo.shearer import simulate_shift
from lumpsplit.workflow.discovery.groups import find_clusters, unlabelled
from lumpsplit.workflow.source import Options

RUNS = 4
VARIANTS: dict[str, Callable[[str, int, int], Log]] = {
    "Visits of 400 rows": regime_log,
    "Of 100": partial(regime_log, visit=100),
    "Of 2,000": partial(regime_log, visit=2_000),
    "No other signal": partial(regime_log, others=0),
    "18 others": partial(regime_log, others=18),
    "Beside a level": lambda *settings: within_levels(regime_log(*settings), settings[1]),
    "Gaps, holes, machines": lambda *settings: roughened(regime_log(*settings), settings[1]),
}


def _review(frame: pl.DataFrame, labels: np.ndarray | None = None) -> ls.Review:
    return ls.review(frame, labels, time="time", group="machine" if "machine" in frame else None)


def _clusters(frame: pl.DataFrame) -> np.ndarray:
    """What a review's `clusters` would be, without the wait for its rules."""
    options = Options(title="", time="time", group="machine" if "machine" in frame else None)
    return find_clusters(unlabelled(frame, options), "auto")


def regimes(first: int) -> None:
    """Half of the runs have two regimes, and half three."""
    rows, seed = [], first
    for kind in KINDS:
        scores, agreement = [], []
        for make in VARIANTS.values():
            scores.append([])
            for run in range(RUNS):
                frame, truth = make(kind, seed := seed + 1, 2 + run % 2)
                scores[-1].append(adjusted_rand_score(truth, _clusters(frame)))
                if make is regime_log:
                    review = _review(frame)
                    agreement.append(review.labels.eq_missing(review.clusters).mean())
        reached = f"{(np.array(scores) >= 0.8).sum()} of {np.size(scores)}"
        means = (f"{score:.2f}" for score in np.mean(scores, axis=1))
        rows.append([kind, *means, reached, f"{np.mean(agreement):.0%}"])
    print_table(["ARI", *VARIANTS, "Runs at 0.8", "Rules agree"], rows)


def steady(first: int) -> None:
    makers = {kind: partial(steady_log, kind) for kind in STEADY}
    makers["settling after steps"] = lambda seed: settling_log(seed)[0]
    rows = []
    for kind, make in makers.items():
        invented = 0
        for frame in map(make, range(first, first + 5 * RUNS)):
            with patch("lumpsplit.workflow.discovery.states.signals_of", return_value=None):
                by_level = _clusters(frame)
            invented += adjusted_rand_score(by_level, _clusters(frame)) < 1
        rows.append([kind, f"{invented} of {5 * RUNS}"])
    print_table(["Log", "Regimes invented"], rows)


def labels(first: int) -> None:
    """Three regimes: labelled rightly, with two under one label, and with one under two."""
    rows = []
    for position, kind in enumerate(KINDS):
        counts, fidelities = np.zeros(4, int), []
        for seed in range(first + position * RUNS, first + (position + 1) * RUNS):
            frame, truth = regime_log(kind, seed)
            right = _review(frame, truth).recommendations
            folded = _review(frame, np.maximum(truth, 1)).recommendations
            splits = [r for r in folded if r.evidence.basis == "dynamics" and r.labels == ("1",)]
            fidelities += [split.fidelity for split in splits]
            visits = np.cumsum((np.diff(truth, prepend=-1) != 0) & (truth == 0))
            halved = _review(frame, np.where((truth == 0) & (visits % 2), 3, truth))
            counts += [
                len(splits),
                any(r.labels == ("0", "3") for r in halved.recommendations),
                any(r.kind == "merge" for r in right),
                any(r.evidence.basis == "dynamics" for r in right),
            ]
        rows.append([kind, *counts.tolist(), f"{np.mean(fidelities):.0%}"])
    header = ["Split found", "Merge found", "False merge", "False split", "Fidelity of the split"]
    print_table([f"Of {RUNS} runs", *header], rows)


def speed(first: int) -> None:
    """A review's CPU seconds, beside those of one that is blind to dynamics."""
    shift = simulate_shift(first)
    logs = {
        "Demo shearer": (shift.readings.drop(pl.selectors.temporal()), shift.truth.to_numpy()),
        "Four levels, 100,000 rows": machine_log(first, rows=100_000),
        "Three levels, long stays": settling_log(first, 100_000),
        "Three regimes, 8,000 rows": regime_log("frequency", first),
        "Three regimes, 1,000,000 rows": regime_log("frequency", first, rows=1_000_000),
    }
    rows = []
    for name, (frame, truth) in logs.items():
        frame = frame if "time" in frame else frame.with_row_index("time")
        row: list[object] = [name]
        for given in (None, truth):
            _review(frame[:8_000], None if given is None else given[:8_000])  # compiles
            seconds = min(timed(_review, frame, given)[1] for _ in range(2))
            with patch("lumpsplit.cluster.regimes.signals.LazySignals.of", return_value=None):
                blind = min(timed(_review, frame, given)[1] for _ in range(2))
            row += [f"{seconds:.2f} s", f"{seconds / blind:.2f}"]
        rows.append(row)
    print_table(["Log", "No labels", "Ratio", "With labels", "Ratio"], rows)


if __name__ == "__main__":
    PARTS = {"regimes": regimes, "steady": steady, "labels": labels, "speed": speed}
    SEED = next((int(word) for word in sys.argv[1:] if word.isdigit()), 60_000)
    for part in [word for word in sys.argv[1:] if not word.isdigit()] or PARTS:
        PARTS[part](SEED)
