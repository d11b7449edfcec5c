"""Run each method on planted faults, and count what it gets right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import v_measure_score

import lumpsplit as ls
from benchmarks.faults.planting import Case, findings
from lumpsplit.compare.knac.estimator import Proposal

METHODS = ("lumpsplit", "KnAC, told the true k")


@dataclass(frozen=True)
class Outcome:
    case: Case
    recommendations: dict[str, Sequence[Any]]  # by method, best first
    v_after_auto: float

    def tally(self, method: str) -> np.ndarray:
        """Right, false and missed findings."""
        found = set().union(*(findings(r.kind, r.labels) for r in self.recommendations[method]))
        faults = self.case.faults
        return np.array([len(found & faults), len(found - faults), len(faults - found)])

    def is_right(self, recommendation: Any) -> bool:
        return findings(recommendation.kind, recommendation.labels) <= self.case.faults


def run(case: Case, *, auto: bool = False, peers: bool = True) -> Outcome:
    frame, truth = case.table.frame, case.table.truth
    review = ls.review(frame, labels=case.labels)
    # Without their tables, which would be copied from one process to another.
    ours = [Proposal(r.kind, r.labels, (), r.confidence) for r in review.recommendations]
    found: dict[str, Sequence[Any]] = {METHODS[0]: ours}
    if peers:
        knac = ls.KnAC(len(np.unique(truth)), min_share=0).fit(frame, case.labels)
        found[METHODS[1]] = knac.recommendations_
    kept = ~case.mislabelled
    score = v_measure_score(truth[kept], review.auto().labels.filter(kept)) if auto else np.nan
    return Outcome(case, found, score)


def f1(outcomes: Iterable[Outcome], method: str) -> float:
    right, false, missed = sum(outcome.tally(method) for outcome in outcomes)
    return 2 * right / (2 * right + false + missed)


def calibration(outcomes: Iterable[Outcome]) -> tuple[float, float]:
    """The share right among the sure recommendations, and the share sure among the right."""
    sure, right = np.array(
        [
            (recommendation.confidence >= 0.9, outcome.is_right(recommendation))
            for outcome in outcomes
            for recommendation in outcome.recommendations[METHODS[0]]
        ]
    ).T
    return right[sure].mean(), sure[right].mean()
