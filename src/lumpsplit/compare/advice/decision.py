"""A decision as `review.json` keeps it, with the advice and the evidence as they stood."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.explain.measures import tests_in
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.binning import round_edges
from lumpsplit.rules.engine.evaluation import values_of
from lumpsplit.rules.model import Compare, Constant

RowPairs = tuple[tuple[int, int], ...]
Action = Literal[
    "accept", "reject", "merge", "split", "pair", "mend", "edit", "lock", "unlock", "roles"
]

_BINS, _ROWS_DRAWN = 60, 50_000
_STEPS_DRAWN = 4  # on each side of a threshold's move, in lengths of that move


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
    joins: bool = False


class Histogram(_Record):
    """Each part's rows along what the rules cut, or else along the evidence's score."""

    subject: str | None  # None is the score
    cuts: tuple[float, ...]
    low: float
    high: float
    counts: tuple[tuple[int, ...], ...]  # (parts, bins)
    # Of a threshold's move, whose parts here are the rows with one label before and one after.
    old: float | None = None
    labels: tuple[tuple[Label, Label], ...] = ()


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
    def of(cls, advice: Recommendation, names: Sequence[str] | None = None) -> "AdviceRecord":
        """Parts have the `names` that the user gave them."""
        evidence = advice.evidence
        names = names if names and advice.kind != "merge" else [p.name for p in advice.parts]
        parts = (
            PartRecord(
                name=name,
                rows=part.rows,
                condition=None if part.condition is None else str(part.condition),
                precision=part.precision,
                coverage=part.coverage,
                joins=part.joins and name == part.name,
            )
            for part, name in zip(advice.parts, names, strict=True)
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
            histogram=histogram_of(advice),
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


def histogram_of(advice: Recommendation) -> Histogram | None:
    if shift := advice.shift:
        # A far tail would leave no room to see what lies between the two numbers.
        middle, step = (shift.old + shift.new) / 2, abs(shift.new - shift.old)
        near = np.abs(shift.readings - middle) <= _STEPS_DRAWN * step
        values, parts, marks = shift.readings[near], shift.groups[near], [shift.old, shift.new]
        counted = _counted(values, parts, len(shift.labels), marks, _BINS)
        counted |= {"old": shift.old, "labels": shift.labels}
        return Histogram(subject=shift.subject, cuts=(shift.new,), **counted)
    evidence = advice.evidence
    subject, cuts, values, parts = _along_cuts(advice) or (
        None,
        [0.0],
        evidence.scores,
        evidence.parts,
    )
    if not np.isfinite(values).any():
        return None
    bins = _BINS // len(advice.parts) if evidence.basis == "alike" else _BINS  # drawn side by side
    counted = _counted(values, parts, len(advice.parts), cuts, bins)
    return Histogram(subject=subject, cuts=tuple(cuts), **counted)


def _counted(
    values: Floats, parts: Ints, count: int, marks: list[float], bins: int
) -> dict[str, Any]:
    edges = round_edges(values, marks, bins)
    values = values.clip(edges[0], edges[-1])
    counts = [np.histogram(values[parts == part], edges)[0].tolist() for part in range(count)]
    return {"low": edges[0], "high": edges[-1], "counts": counts}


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
