"""Which step `auto` takes next."""

from collections.abc import Sequence

from lumpsplit.compare.findings import SURE
from lumpsplit.compare.recommendation import Label, Recommendation
from lumpsplit.workflow.decisions import Step
from lumpsplit.workflow.labelling import Labelling
from lumpsplit.workflow.mending import Mend, next_mend

FAITHFUL = 0.9
_EMPHATIC = 0.95
_SMALL_PART = 0.1  # of the recommendation's rows
_PRECISE = 0.7


class Autopilot:
    """Each step redraws the tests. A first verdict stands, unless a later one is emphatic."""

    def __init__(self) -> None:
        self._sure: dict[tuple[str, tuple[Label, ...]], bool] = {}

    def choose(
        self, now: Labelling, steps: Sequence[Step], offered: Sequence[Recommendation]
    ) -> Recommendation | Mend | None:
        for each in offered:
            key = each.kind, each.labels
            self._sure[key] = (
                self._sure.get(key, each.confidence >= SURE) or each.confidence > _EMPHATIC
            )
        safe = (r for r in offered if self._sure[r.kind, r.labels] and _is_safe(r, now, steps))
        chosen, mend = next(safe, None), next_mend(now)
        # Gaps are filled first. Lapses wait, so as to keep a state that is already split.
        if chosen is None or (mend and mend.after is now.filled):
            return mend
        touched = {*chosen.labels, *chosen.names}
        self._sure = {key: sure for key, sure in self._sure.items() if touched.isdisjoint(key[1])}
        return chosen


def _is_safe(recommendation: Recommendation, now: Labelling, steps: Sequence[Step]) -> bool:
    undoes = any(step.is_undone_by(recommendation) for step in steps)
    waits = None in recommendation.labels and now.lapses is not None
    return _rules_express(recommendation) and not (recommendation.breaks or undoes or waits)


def _rules_express(recommendation: Recommendation) -> bool:
    """Fidelity would not show a small part swamped by a sliver of a large one."""
    small = _SMALL_PART * sum(part.rows for part in recommendation.parts)
    swamped = recommendation.kind == "split" and any(
        part.condition and part.rows < small and part.precision < _PRECISE
        for part in recommendation.parts
    )
    return recommendation.fidelity >= FAITHFUL and not swamped
