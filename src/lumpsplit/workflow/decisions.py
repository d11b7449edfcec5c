"""Which recommendations the decisions so far have settled."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lumpsplit.compare.advice.decision import Decision
from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.compare.knac import equations
from lumpsplit.workflow.labelling import Labelling
from lumpsplit.workflow.moves import ThresholdMove

_MOSTLY = 0.8


@dataclass(frozen=True)
class Step:
    """A decision with the labels that were in force when it was made."""

    decision: Decision
    before: Labelling

    def settles(self, recommendation: Recommendation, now: Labelling) -> bool:
        """Whether the recommendation was rejected here, or would undo this split or merge."""
        if isinstance(recommendation, ThresholdMove):  # a label may have several thresholds
            return self.decision.action == "reject" and self.decision.id == recommendation.id
        if self.decision.action == "reject":
            return recommendation.kind == self.decision.kind and self._rejects(recommendation, now)
        return self.decision.action != "edit" and self.is_undone_by(recommendation)

    def _rejects(self, recommendation: Recommendation, now: Labelling) -> bool:
        """Labels are known by their rows, so a rejection outlasts a new name but not new rows."""
        rejected = [self.before.filled.rows_of(label) for label in self.decision.labels]
        unchanged = sum(
            any(np.array_equal(now.filled.rows_of(label), rows) for rows in rejected)
            for label in recommendation.labels
        )
        return unchanged >= (2 if recommendation.kind == "merge" else 1)

    def is_undone_by(self, recommendation: Recommendation) -> bool:
        """Whether it would join rows that were parted here, or part rows that were joined."""
        joins, joined = recommendation.kind == "merge", self.decision.kind == "merge"
        is_alike = self.decision.kind is not None and joins == joined
        if is_alike or not self.decision.changes_labels or self.decision.action == "mend":
            return False
        rows = recommendation.row_parts >= 0
        counts = equations.contingency(
            recommendation.row_parts[rows], self.before.filled.codes[rows] + 1
        )
        # The label that most of each part had before the decision, if one did.
        origins = [
            self.before.filled.names[origin - 1]
            for origin in counts.argmax(1)[counts.max(1) >= _MOSTLY * counts.sum(1)]
            if origin
        ]
        if self.decision.action != "edit":
            origins = [origin for origin in origins if origin in self.decision.labels]
        if recommendation.kind == "merge":
            return len(set(origins)) < len(origins)
        return len(set(origins)) >= 2


def locked_labels(steps: Sequence[Step], now: Labelling) -> frozenset[Label]:
    """A lock follows its label to a new name."""
    locked: set[Label] = set()
    for step, after in zip(steps, [*(step.before for step in steps[1:]), now], strict=False):
        if step.decision.action == "lock":
            locked.update(step.decision.labels)
        elif step.decision.action == "unlock":
            locked.difference_update(step.decision.labels)
        for label in [label for label in locked if label not in after.sizes]:
            rows = step.before.rows_of(label)
            locked.remove(label)
            locked.update(n for n in after.names if np.array_equal(after.rows_of(n), rows))
    return frozenset(locked)
