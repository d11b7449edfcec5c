"""Run each method on planted faults, and count what it gets right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import v_measure_score

import lumpsplit as ls
from benchmarks.faults.planting import Case, findings

METHODS = ("lumpsplit", "KnAC, true k", "KnAC, k = labels", "KnAC, twice true k")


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

    def first_is_right(self, method: str, kind: str) -> bool:
        first = next((r for r in self.recommendations[method] if r.kind == kind), None)
        return first is not None and self.is_right(first)


def run(case: Case, *, auto: bool = False, peers: bool = True) -> Outcome:
    frame, truth = case.table.frame, case.table.truth
    review = ls.review(frame, labels=case.labels)
    found: dict[str, Sequence[Any]] = {METHODS[0]: review.recommendations}
    classes = len(np.unique(truth))
    counts = classes, len(np.unique(case.labels)), 2 * classes
    for method, count in zip(METHODS[1:], counts, strict=True) if peers else ():
        found[method] = ls.KnAC(count, min_share=0).fit(frame, case.labels).recommendations_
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
