"""What follows from a review's decisions: the labels to test, and the advice that is still open."""

from dataclasses import dataclass
from functools import cached_property

from lumpsplit.compare.advice.recommendation import Label, Recommendation
from lumpsplit.compare.findings import in_turn
from lumpsplit.workflow.decisions import Step, locked_labels
from lumpsplit.workflow.labelling import Labelling
from lumpsplit.workflow.moves import ThresholdMove
from lumpsplit.workflow.out_of_core.full_views import FullTableViews
from lumpsplit.workflow.reclustering import with_pairs
from lumpsplit.workflow.warnings import warnings_about


@dataclass(frozen=True, eq=False, repr=False)
class ReviewState:
    _now: Labelling
    _steps: tuple[Step, ...] = ()

    @property
    def _last_pair(self) -> Step | None:
        return next((s for s in reversed(self._steps) if s.decision.action == "pair"), None)

    @cached_property
    def _examined(self) -> Labelling:
        """The labels in force, seen with the roles, pairs and locks that decisions have added."""
        source = self._now.source
        for roles in [step.decision.roles for step in self._steps if step.decision.roles][-1:]:
            source = source.with_roles(roles)
        for step in (each for each in self._steps if each.decision.action == "pair"):
            pairs = step.decision.must_link, step.decision.cannot_link
            source = with_pairs(source, step.before, *pairs).source
        return self._now.seen_with(source, self._locked)

    @cached_property
    def _locked(self) -> frozenset[Label]:
        return locked_labels(self._steps, self._now)

    @cached_property
    def _extent(self) -> FullTableViews | None:
        now = self._examined
        return FullTableViews(now, now.source.whole, now.full_labels) if now.source.whole else None

    @cached_property
    def _warnings(self) -> tuple[str, ...]:
        return warnings_about(self._examined) + (self._extent.warnings if self._extent else ())

    @cached_property
    def _open(self) -> tuple[Recommendation, ...]:
        moves = [each for each in self._unsettled if isinstance(each, ThresholdMove)]
        # A threshold in the wrong place also shows as a split or a merge of the labels around it.
        moving = {label for each in moves for label in each.touched}
        rest = [each for each in self._unsettled if moving.isdisjoint(each.labels)]
        return (*moves, *in_turn(rest))

    @cached_property
    def _unsettled(self) -> list[Recommendation]:
        return [
            recommendation
            for recommendation in self._examined.findings.recommendations
            if self._locked.isdisjoint(recommendation.touched)
            and not any(step.settles(recommendation, self._now) for step in self._steps)
        ]
