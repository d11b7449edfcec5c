"""Which step `auto` takes next."""

from collections.abc import Sequence

import numpy as np

from lumpsplit.compare.advice.recommendation import Recommendation
from lumpsplit.workflow.decisions import Step
from lumpsplit.workflow.labelling import Labelling
from lumpsplit.workflow.logs.mending import Mend, next_mend


def next_step(
    now: Labelling, steps: Sequence[Step], offered: Sequence[Recommendation]
) -> Recommendation | Mend | None:
    chosen = next((each for each in offered if _may_accept(each, now, steps)), None)
    mend = next_mend(now)
    # Gaps are filled first. Lapses wait, so as to keep a state that is already split.
    return mend if chosen is None or (mend and mend.after is now.filled) else chosen


def _may_accept(recommendation: Recommendation, now: Labelling, steps: Sequence[Step]) -> bool:
    return (
        recommendation.safe
        and not any(step.is_undone_by(recommendation) for step in steps)
        and not (None in recommendation.labels and now.dropouts is not None)
        and not _amounts_to_a_move(recommendation, steps)
    )


def _amounts_to_a_move(merge: Recommendation, steps: Sequence[Step]) -> bool:
    """Whether it is a merge of a part that `auto` split off a label, with rows of another."""
    if merge.kind != "merge":
        return False
    rows = merge.row_parts >= 0
    return any(
        np.any(rows & step.before.filled.rows_of(step.decision.labels[0]))
        for step in steps
        if step.decision.automatic and step.decision.kind == "split" and step.decision.labels[0]
    )
