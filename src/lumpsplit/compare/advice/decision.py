"""A decision as `review.json` keeps it, with the advice and the evidence as they stood."""

from datetime import datetime
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.explain.measures import tests_in
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.rules.engine.evaluation import values_of
from lumpsplit.rules.model import Compare, Constant

RowPairs = tuple[tuple[int, int], ...]
Action = Literal[
    "accept", "reject", "merge", "split", "pair", "mend", "edit", "lock", "unlock", "roles"
]

_BINS, _ROWS_DRAWN = 48, 50_000


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Roles(_Record):
    """What the columns are for. An empty `judge_by` or `explain_by` means all."""

    ignore: tuple[str, ...] = ()
    despite: tuple[str, ...] = ()
    judge_by: tuple[str, ...] = ()
    explain_by: tuple[str, ...] = ()


class PartRecord(_Record):
    name: str
    rows: int
    condition: str | None
    precision: float
    coverage: float


class Histogram(_Record):
    """Each part's rows along what the rules cut, or else along the evidence's score."""

    subject: str | None  # None is the score
    cuts: tuple[float, ...]
    low: float
    high: float
    counts: tuple[tuple[int, ...], ...]  # (parts, bins)


class AdviceRecord(_Record):
    title: str
    confidence: float
    safe: bool
    fidelity: float
    basis: str
    sentence: str
    figures: dict[str, float]
    parts: tuple[PartRecord, ...]
    kept: int
    histogram: Histogram | None

    @classmethod
    def of(cls, advice: Recommendation) -> "AdviceRecord":
        evidence = advice.evidence
        parts = (
            PartRecord(
                name=part.name,
                rows=part.rows,
                condition=None if part.condition is None else str(part.condition),
                precision=part.precision,
                coverage=part.coverage,
            )
            for part in advice.parts
        )
        return cls(
            title=advice.title,
            confidence=advice.confidence,
            safe=advice.safe,
            fidelity=advice.fidelity,
            basis=evidence.basis,
            sentence=evidence.sentence,
            figures={
                name: figure
                for name in ("density", "strength", "accuracy", "knac_score")
                if (figure := getattr(evidence, name)) is not None and np.isfinite(figure)
            },
            parts=tuple(parts),
            kept=advice.kept,
            histogram=_histogram(advice),
        )


class Decision(_Record):
    """One step of a review. Two are equal if they did the same, whenever that was."""

    action: Action
    summary: str
    kind: Literal["split", "merge", "move"] | None = None
    labels: tuple[Label, ...] = ()
    id: str | None = None  # of the recommendation
    automatic: bool = False
    time: datetime | None = None  # folders of formats 1 and 2 have none, and no `advice`
    note: str | None = None
    advice: AdviceRecord | None = None
    # Of a "pair": those of every such decision so far.
    must_link: RowPairs = ()
    cannot_link: RowPairs = ()
    roles: Roles | None = None
    rulebook: str  # the whole text, as the decision left it

    @property
    def changes_labels(self) -> bool:
        return self.action not in ("reject", "pair", "lock", "unlock", "roles")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Decision) and self._deed == other._deed

    def __hash__(self) -> int:
        return hash(self._deed)

    @property
    def _deed(self) -> tuple[object, ...]:
        return tuple(value for name, value in self if name not in ("time", "advice"))


def _histogram(advice: Recommendation) -> Histogram | None:
    subject, cuts, values, parts = _along_cuts(advice) or (
        None,
        [0.0],
        advice.evidence.scores,
        advice.evidence.parts,
    )
    known = np.isfinite(values)
    if not known.any():
        return None
    low, high = np.quantile(values[known], [0.002, 0.998])
    low, high = min(low, *cuts), max(high, *cuts)
    if not low < high:
        return None
    counts = (
        np.histogram(values[known & (parts == part)].clip(low, high), _BINS, (low, high))[
            0
        ].tolist()
        for part in range(len(advice.parts))
    )
    return Histogram(subject=subject, cuts=tuple(cuts), low=low, high=high, counts=tuple(counts))


def _along_cuts(advice: Recommendation) -> tuple[str, list[float], Floats, Ints] | None:
    """If all that the rules do is to cut one quantity."""
    tests = [test for part in advice.parts for test in tests_in(part.condition)]
    cuts = {
        (test.left, test.right.value)
        for test in tests
        if isinstance(test, Compare) and test.operator[0] in "<>"
        if isinstance(test.right, Constant) and isinstance(test.right.value, float)
    }
    subjects = {getattr(test, "left", None) for test in tests}
    if not cuts or len(subjects) > 1 or advice.evidence.basis == "alike":
        return None
    subject, rows = next(iter(cuts))[0], np.flatnonzero(advice.row_parts >= 0)
    rows = rows[:: -(-len(rows) // _ROWS_DRAWN)]
    values = values_of(subject, advice.frame).gather(rows).to_numpy().astype(float)
    return str(subject), sorted(value for _, value in cuts), values, advice.row_parts[rows]
