"""The default explainer: for each class, the best rules within a budget of conditions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl
from sklearn.utils import Tags

from lumpsplit.cluster.parameters import require_count
from lumpsplit.data.kinds import Kind
from lumpsplit.data.names import find_columns
from lumpsplit.data.sampling import Codes
from lumpsplit.explain.estimator import Explainer
from lumpsplit.explain.measures import alternatives_in
from lumpsplit.explain.scoring import RuleScore, covered_by_each, score, score_rows
from lumpsplit.explain.search.describing import GroupDescriber
from lumpsplit.rules.model import Expression
from lumpsplit.rules.tree import columns_in


@dataclass(frozen=True)
class Alternative:
    """The best condition for a class that does without one column."""

    without: str
    instead: tuple[str, ...]  # the columns that it brings in
    condition: Expression
    score: RuleScore


class RuleExplainer(Explainer):
    """For each class, the shortest rules that mark it about as well as any within the budget.

    Args:
        max_conditions: the most conditions in all the rules of one class.
        prefer: columns to use where they do nearly as well as others.
        forbid: columns never to use.
        text: columns to read as words, even if their texts are short or often repeated.
        random_state: seeds the sample of a large table and the blended rows of a small one.

    A rule's certainty is its precision, shrunk towards a half where it covers few rows.
    """

    def __init__(
        self,
        max_conditions: int = 4,
        *,
        prefer: str | Collection[str] = (),
        forbid: str | Collection[str] = (),
        text: str | Collection[str] = (),
        random_state: int | None = 0,
    ) -> None:
        self.max_conditions = max_conditions
        self.prefer = prefer
        self.forbid = forbid
        self.text = text
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def growth(self, X: Any, y: Any, folds: int = 5) -> pl.DataFrame:
        """Held-out precision and coverage of each class, at each budget up to `max_conditions`."""
        require_count("max_conditions", self.max_conditions)
        rows = []
        for budget in range(1, self.max_conditions + 1):
            shorter = self._twin().set_params(max_conditions=budget).fit(X, y)
            scores = shorter.held_out_scores(X, y, folds).items()
            for (label, found), used in zip(scores, shorter.n_conditions_.tolist(), strict=True):
                rows.append((label, budget, used, found.precision, found.coverage))
        names = ["label", "max_conditions", "conditions", "precision", "coverage"]
        return pl.DataFrame(rows, names, orient="row").sort("label", "max_conditions")

    def alternatives(self, X: Any, y: Any, tolerance: float = 0.02) -> dict[Any, list[Alternative]]:
        """For each class, the rules that replace one column and lose at most `tolerance` of F1."""
        frame, codes = self._read_labelled(X, y)
        describer = self._describer(frame, self._kinds(frame), codes)
        scores = self._scores(self._covers(frame), codes)
        found: dict[Any, list[Alternative]] = {key: [] for key in self.rules_}
        for code, (key, rules) in enumerate(self.rules_.items()):
            used = dict.fromkeys(name for rule in rules for name in columns_in(rule.condition))
            for name in used:
                condition = describer.best(code, int(self.n_conditions_[code]), forbid=[name])
                counted = score(condition, frame, codes == code)
                if condition is not None and counted.f1 >= scores[key].f1 - tolerance:
                    instead = tuple(new for new in columns_in(condition) if new not in used)
                    found[key].append(Alternative(name, instead, condition, counted))
        return found

    def _learn(
        self, frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes
    ) -> Sequence[Sequence[tuple[Expression, float]]]:
        require_count("max_conditions", self.max_conditions)
        describer = self._describer(frame, kinds, codes)
        classes = range(len(self.classes_))
        found = [alternatives_in(describer.best(code, self.max_conditions)) for code in classes]
        covered = iter(covered_by_each([term for terms in found for term in terms], frame))
        return [
            [(term, score_rows(next(covered), codes == code).cautious_precision) for term in terms]
            for code, terms in enumerate(found)
        ]

    def _describer(
        self, frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes
    ) -> GroupDescriber:
        forbidden = find_columns(self.forbid, frame.columns)
        allowed = {name: kind for name, kind in kinds.items() if name not in forbidden}
        return GroupDescriber(
            frame, allowed, codes, self._seed, find_columns(self.prefer, frame.columns)
        )
