"""Anchors as an estimator: one high-precision rule around each class's prototype."""

from collections.abc import Mapping, Sequence
from copy import copy
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import polars as pl
from sklearn.utils import Tags

from lumpsplit.data.estimator_inputs import read_classes
from lumpsplit.data.kinds import Kind
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.anchors import Anchor, AnchorSearch, Target
from lumpsplit.explain.estimator import Explainer, require_count
from lumpsplit.explain.prototypes import find_prototypes
from lumpsplit.explain.sampling import Codes, head_with_all_groups, random_order
from lumpsplit.rules.model import Expression

_ROWS_FOR_A_PROTOTYPE = 2_000


class AnchorExplainer(Explainer):
    """The widest rule around a row that still gives the row's class with a high precision.

    Args:
        precision: the share of the covered rows that must be in the class.
        confidence: how sure it must be that unseen rows will meet that precision.
        max_conditions: the most conditions in an anchor.
        model: anything fitted that has `predict`. Its predictions are explained, and not `y`.
        coverage: what a rule's certainty, precision times coverage, takes coverage to be:
            the share of the `"class"` that it covers, or of `"all"` rows, as Anchor does.
        random_state: seeds the choice of rows to search and to check.

    Attributes:
        anchors_: for each class, the `Anchor` of its prototype.
        prototypes_: the prototypes, a row for each class.

    A fitted explainer keeps its training rows, from which `explain` makes further anchors.
    """

    def __init__(
        self,
        precision: float = 0.95,
        *,
        confidence: float = 0.95,
        max_conditions: int = 6,
        model: Any = None,
        coverage: Literal["class", "all"] = "class",
        random_state: int | None = 0,
    ) -> None:
        self.precision = precision
        self.confidence = confidence
        self.max_conditions = max_conditions
        self.model = model
        self.coverage = coverage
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
        return self._anchors(centres, np.array(list(map(self._code_of, classes.tolist())))[codes])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.model is None
        return tags

    def _learn(
        self, frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes
    ) -> Sequence[Sequence[tuple[Expression, float]]]:
        if self.coverage not in ("class", "all"):
            raise LumpsplitError(f'coverage must be "class" or "all", not {self.coverage!r}.')
        order = random_order(frame, kinds, codes, self._seed)
        self._search = AnchorSearch(frame[order], kinds, codes[order], self._seed)
        rows = head_with_all_groups(order, codes, 0, _ROWS_FOR_A_PROTOTYPE)
        self.prototypes_ = frame[rows[find_prototypes(frame[rows], kinds, codes[rows])]]
        anchors = self._anchors(self.prototypes_, np.arange(len(self.classes_)))
        self.anchors_ = dict(zip(self._keys, anchors, strict=True))
        return [
            [] if anchor.condition is None else [(anchor.condition, self._certainty(anchor))]
            for anchor in anchors
        ]

    def _anchors(self, centres: pl.DataFrame, codes: Codes) -> list[Anchor]:
        for name, value in (("precision", self.precision), ("confidence", self.confidence)):
            if not isinstance(value, Real) or not 0 < value < 1:
                raise LumpsplitError(f"{name} must be above 0 and below 1, not {value!r}.")
        require_count("max_conditions", self.max_conditions)
        target = Target(self.precision, self.confidence, self.max_conditions)
        return [self._search.around(centres[row], code, target) for row, code in enumerate(codes)]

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
