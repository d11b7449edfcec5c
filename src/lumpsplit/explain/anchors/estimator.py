"""Anchors as an estimator: one high-precision rule around each class's prototype."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from sklearn.utils import Tags

from lumpsplit.cluster.parameters import require_choice, require_count
from lumpsplit.data.estimator_inputs import read_classes
from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import Codes, head_with_all_groups, random_order
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.anchors.prototypes import find_prototypes
from lumpsplit.explain.anchors.search import Anchor, AnchorSearch, PrecisionTarget
from lumpsplit.explain.estimator import Explainer
from lumpsplit.explain.scoring import covered_rows
from lumpsplit.rules.model import Expression

_ROWS_FOR_A_PROTOTYPE = 2_000
_LEAST_NEW_SHARE = 0.05  # of its class, that an anchor must newly cover to be kept ready
_MOST_KEPT_READY = 8
_ROWS_FOR_LIKELY_PROOFS = 500  # in a larger class, a search may prove what a ready anchor can't


class AnchorExplainer(Explainer):
    """The widest rule around a row that still gives the row's class with a high precision.

    Args:
        precision: the share of the covered rows that must be in the class.
        confidence: how sure it must be that unseen rows will meet that precision.
        max_conditions: the most conditions in an anchor.
        model: anything fitted that has `predict`. Its predictions are explained, and not `y`.
        coverage: what a rule's certainty, precision times coverage, takes coverage to be:
            the share of the `"class"` that it covers, or of `"all"` rows, as Anchor does.
        text: columns to read as words, even if their texts are short or often repeated.
        random_state: seeds the choice of rows to search and to check.

    Attributes:
        anchors_: for each class, the `Anchor` of its prototype.
        prototypes_: the prototypes, a row for each class.

    A fitted explainer keeps its training rows, from which `explain` makes further anchors for
    the rows that none of a few ready ones covers.
    """

    def __init__(
        self,
        precision: float = 0.95,
        *,
        confidence: float = 0.95,
        max_conditions: int = 6,
        model: Any = None,
        coverage: Literal["class", "all"] = "class",
        text: str | Collection[str] = (),
        random_state: int | None = 0,
    ) -> None:
        self.precision = precision
        self.confidence = confidence
        self.max_conditions = max_conditions
        self.model = model
        self.coverage = coverage
        self.text = text
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Anchor each class's prototype. With a `model`, `y` is not needed."""
        return super().fit(X, self._answers(X, y))

    def explain(self, X: Any, y: Any = None) -> list[Anchor]:
        """An anchor for each row of `X`, of the class that the model, or else `y`, gives it."""
        centres = self._read(X)
        classes, codes = read_classes(self, self._answers(X, y), centres.height)
        if (codes < 0).any():
            raise LumpsplitError(f"Row {np.argmin(codes)} has no label. Give every row one.")
        codes = np.array(list(map(self._code_of, classes.tolist())))[codes]
        found: dict[int, Anchor] = {}
        for code in np.unique(codes):
            rows = np.flatnonzero(codes == code)
            for anchor in self._ready[code]:
                if len(rows):
                    covered = covered_rows(anchor.condition, centres[rows])
                    found |= dict.fromkeys(rows[covered].tolist(), anchor)
                    rows = rows[~covered]
        return [
            found.get(row) or self._around(centres[row], code) for row, code in enumerate(codes)
        ]

    def __sklearn_clone__(self) -> Self:
        """A clone shares the model, which would otherwise lose its fit."""
        bare = copy(self).set_params(model=None)
        return super(AnchorExplainer, bare).__sklearn_clone__().set_params(model=self.model)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.model is None
        return tags

    def _learn(
        self, frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes
    ) -> Sequence[Sequence[tuple[Expression, float]]]:
        require_choice("coverage", self.coverage, ("class", "all"))
        for name, value in (("precision", self.precision), ("confidence", self.confidence)):
            if not isinstance(value, Real) or not 0 < value < 1:
                raise LumpsplitError(f"{name} must be above 0 and below 1, not {value!r}.")
        require_count("max_conditions", self.max_conditions)
        self._aim = PrecisionTarget(self.precision, self.confidence, self.max_conditions)
        order = random_order(frame, kinds, codes, self._seed)
        self._search = AnchorSearch(frame[order], kinds, codes[order], self._seed)
        rows = head_with_all_groups(order, codes, 0, _ROWS_FOR_A_PROTOTYPE)
        self.prototypes_ = frame[rows[find_prototypes(frame[rows], kinds, codes[rows])]]
        anchors = [self._around(self.prototypes_[code], code) for code in range(len(self._keys))]
        self._ready = [
            self._kept_ready(anchor, frame[rows[codes[rows] == code]], code)
            for code, anchor in enumerate(anchors)
        ]
        self.anchors_ = dict(zip(self._keys, anchors, strict=True))
        return [
            [] if anchor.condition is None else [(anchor.condition, self._certainty(anchor))]
            for anchor in anchors
        ]

    def _around(self, centre: pl.DataFrame, code: int) -> Anchor:
        return self._search.around(centre, code, self._aim)

    def _kept_ready(self, anchor: Anchor, members: pl.DataFrame, code: int) -> list[Anchor]:
        """A few anchors that cover most of a class, so that most rows need no search."""
        ready, least = [], _LEAST_NEW_SHARE * members.height
        is_small = members.height < _ROWS_FOR_LIKELY_PROOFS
        while anchor.condition is not None or anchor.meets_target:
            covered = covered_rows(anchor.condition, members)
            if np.count_nonzero(covered) < least:
                break
            ready.append(anchor)
            members = members.filter(~covered)
            if members.height < least or len(ready) == _MOST_KEPT_READY:
                break
            anchor = self._around(members[0], code)
        usable = (kept for kept in ready if kept.meets_target or is_small)
        return sorted(usable, key=lambda kept: (not kept.meets_target, -kept.coverage))

    def _certainty(self, anchor: Anchor) -> float:
        return anchor.precision * (anchor.share if self.coverage == "all" else anchor.coverage)

    def _answers(self, X: Any, y: Any) -> Any:
        if self.model is None:
            return y
        if not hasattr(self.model, "predict"):
            raise LumpsplitError(f"model needs a predict method; {self.model!r} has none.")
        return self.model.predict(X)

    def _twin(self) -> Self:
        return copy(self).set_params(model=None)  # `clone` refuses models from other libraries
