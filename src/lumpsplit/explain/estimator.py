"""What all explainers share: rules for each class, and what follows from having them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lumpsplit.cluster.parameters import require_count, seed_of
from lumpsplit.data.estimator_inputs import read_classes, read_features
from lumpsplit.data.frames import as_series
from lumpsplit.data.kinds import Kind, kind_of
from lumpsplit.data.labels import as_labels
from lumpsplit.data.names import as_names, find_columns, suggest
from lumpsplit.data.sampling import Codes, assign_folds
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.inputs import target_name
from lumpsplit.explain.measures import count_conditions, distance_to
from lumpsplit.explain.scoring import RuleScore, covered_by_each, score, score_rows
from lumpsplit.explain.search.bins import is_readable
from lumpsplit.explain.search.numbers import Numbers, is_ordered
from lumpsplit.features.arrays import Mask
from lumpsplit.features.narrowing import to_markers
from lumpsplit.rules.model import Expression, Rule
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.syntax.parsing import parse_condition
from lumpsplit.rules.tree import columns_in

_ROWS_TO_SCORE = 500  # of each class


class Explainer(ClassifierMixin, BaseEstimator, ABC):
    """A classifier made of rules. A subclass learns them in `_learn`.

    Attributes:
        classes_: the classes, sorted, in the type of `y`.
        rules_: for each class its rules, of which any may hold. It has none if none was found.
        n_conditions_: the conditions in each class's rules, in the order of `classes_`.
        scores_: for each class the `RuleScore` of its rules on all training rows.
        rulebook_: all the rules, the most certain first.
    """

    random_state: int | None
    text: str | Collection[str] = ()

    @abstractmethod
    def _learn(
        self, frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes
    ) -> Sequence[Sequence[tuple[Expression, float]]]:
        """For each class, the condition and the certainty of each of its rules."""

    def fit(self, X: Any, y: Any) -> Self:
        """Learn rules for each class of `y`. Rows without a label are ignored."""
        named = [n for option in ("prefer", "forbid") for n in as_names(getattr(self, option, ()))]
        frame = read_features(self, X, reset=True, narrow=partial(to_markers, y, named))
        self.classes_, codes = read_classes(self, y, frame.height)
        self._columns, self._target = frame.columns, target_name(y, frame)
        frame, codes = frame.filter(codes >= 0), codes[codes >= 0]
        self._labels = as_labels(as_series(self.classes_, self._target)).to_list()
        kinds = self._kinds(frame)
        learned = self._learn(frame, kinds, codes)
        self.rules_ = {
            key: [self._rule(code, condition, certainty) for condition, certainty in learned[code]]
            for code, key in enumerate(self._keys)
        }
        self._add_fallback(frame, codes)
        self.n_conditions_ = np.array([count_conditions(rules) for rules in self.rules_.values()])
        self.scores_ = self._scores(self._covers(frame), codes)
        self.rulebook_ = Rulebook.from_statements(rule for _, rule in self._ranked())
        used = {name for _, rule in self._ranked() for name in columns_in(rule.condition)}
        self._spreads = {
            name: Numbers(frame[name]).spread for name in used if is_ordered(frame[name].dtype)
        }
        return self

    def covers(self, X: Any) -> Mask:
        """Rows by classes: whether one of the class's rules holds."""
        return self._covers(self._read(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of the most certain rule that holds, or else of the nearest rule."""
        codes = self._predicted_codes(self._read(X))  # first, since it checks for a fit
        return self.classes_[codes]

    def _predicted_codes(self, frame: pl.DataFrame) -> Codes:
        ranked, codes = self._ranked(), np.full(frame.height, -1)
        for code, covered in reversed(self._covered_by_rule(frame)):
            codes[covered] = code
        if (uncovered := codes < 0).any():
            rest = frame.filter(uncovered)
            conditions = [rule.condition for _, rule in ranked if rule.condition is not None]
            distances = [distance_to(condition, rest, self._spreads) for condition in conditions]
            nearest = np.round(distances, 9).argmin(axis=0)
            codes[uncovered] = np.array([code for code, _ in ranked])[nearest]
        return codes

    def evaluate(self, X: Any, y: Any) -> dict[Any, RuleScore]:
        """Each class's rules, counted on other labelled rows."""
        frame, codes = self._read_labelled(X, y)
        return self._scores(self._covers(frame), codes)

    def held_out_scores(self, X: Any, y: Any, folds: int = 5) -> dict[Any, RuleScore]:
        """What to expect on unseen rows: each row meets rules learned without it or its twins.

        In a large table, one fold's rows are enough.
        """
        require_count("folds", folds, least=2)
        frame, codes = self._read_labelled(X, y)
        fold_of = assign_folds(frame, self._kinds(frame), codes, folds, self._seed)
        plenty = np.bincount(codes).min() >= folds * _ROWS_TO_SCORE
        return self.scores_across(
            X, y, np.where(fold_of == fold_of[0], 0, -1) if plenty else fold_of
        )

    def scores_across(self, X: Any, y: Any, fold_of: Codes) -> dict[Any, RuleScore]:
        """Held-out scores, given each labelled row's fold; one in fold -1 is only learned from."""
        frame, codes = self._read_labelled(X, y)
        covers, scored = np.zeros((len(codes), len(self.classes_)), np.bool_), fold_of >= 0
        for fold in np.unique(fold_of[scored]) if self._kinds(frame) else ():
            if not (held := fold_of == fold).all():
                twin = self._twin().fit(frame.filter(~held), pl.Series(self._target, codes[~held]))
                covers[np.ix_(held, twin.classes_)] = twin.covers(frame.filter(held))
        return self._scores(covers[scored], codes[scored])

    def score_rule(self, condition: str | Expression, label: Any, X: Any, y: Any) -> RuleScore:
        """How well a condition of one's own, such as `"speed > 5"`, marks a class."""
        frame, codes = self._read_labelled(X, y)
        parsed = parse_condition(condition) if isinstance(condition, str) else condition
        return score(parsed, frame, codes == self._code_of(label))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    @property
    def _keys(self) -> list[Any]:
        return self.classes_.tolist()

    @property
    def _seed(self) -> int:
        return seed_of(self.random_state)

    def _twin(self) -> Self:
        """An unfitted copy, to be fitted on given classes."""
        return clone(self)

    def _kinds(self, frame: pl.DataFrame) -> dict[str, Kind]:
        """Every readable column but one named like the target, which holds the answer."""
        texts = find_columns(self.text, frame.columns)
        return {
            column.name: Kind.TEXT if column.name in texts else kind_of(column)
            for column in frame
            if column.name.casefold() != self._target.casefold() and is_readable(column.dtype)
        }

    def _read(self, X: Any) -> pl.DataFrame:
        check_is_fitted(self)
        frame = read_features(self, X, reset=False)
        return frame.rename(dict(zip(frame.columns, self._columns, strict=True)))

    def _read_labelled(self, X: Any, y: Any) -> tuple[pl.DataFrame, Codes]:
        frame = self._read(X)
        classes, codes = read_classes(self, y, frame.height)
        known = np.array([self._code_of(key) for key in classes.tolist()])
        return frame.filter(codes >= 0), known[codes[codes >= 0]]

    def _code_of(self, label: Any) -> int:
        if label not in self._keys:
            hint = suggest(str(label), list(map(str, self._keys)))
            raise LumpsplitError(f"The explainer was not fitted on the class {label!r}. {hint}")
        return self._keys.index(label)

    def _rule(self, code: int, condition: Expression | None, certainty: float = 1.0) -> Rule:
        return Rule(self._target, self._labels[code], condition, max(round(certainty, 3), 0.001))

    def _add_fallback(self, frame: pl.DataFrame, codes: Codes) -> None:
        """A class that no condition describes gets the uncovered rows, if most of them are its."""
        uncovered = codes[~self._covers(frame).any(axis=1)]
        if len(uncovered):
            code = int(np.bincount(uncovered).argmax())
            self.rules_[self._keys[code]] = self.rules_[self._keys[code]] or [
                self._rule(code, None)
            ]

    def _ranked(self) -> list[tuple[int, Rule]]:
        """Each rule with its class, in the order in which they win."""
        rules = [(code, rule) for code, own in enumerate(self.rules_.values()) for rule in own]
        return sorted(rules, key=lambda pair: (pair[1].condition is None, -pair[1].certainty))

    def _covered_by_rule(self, frame: pl.DataFrame) -> list[tuple[int, Mask]]:
        """Each rule's class and rows, in the order in which they win."""
        ranked = self._ranked()
        covered = covered_by_each([rule.condition for _, rule in ranked], frame)
        return [(code, rows) for (code, _), rows in zip(ranked, covered, strict=True)]

    def _covers(self, frame: pl.DataFrame) -> Mask:
        covers = np.zeros((len(self.classes_), frame.height), np.bool_)
        for code, covered in self._covered_by_rule(frame):
            covers[code] |= covered
        return covers.T

    def _scores(self, covers: Mask, codes: Codes) -> dict[Any, RuleScore]:
        return {
            key: score_rows(covers[:, code], codes == code) for code, key in enumerate(self._keys)
        }
