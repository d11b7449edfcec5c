"""Rules that add up points for words, where no single word decides a label.

A rule can't ask which of many sums is the highest. So each label's sum is tried against a high
threshold first and against lower ones after, which comes to nearly the same.
"""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lumpsplit.data.sampling import Codes
from lumpsplit.data.text import tidy
from lumpsplit.explain.words import fit_linear, word_scales
from lumpsplit.features.arrays import Mask
from lumpsplit.features.text.words import count_words
from lumpsplit.rules.functions import SHARED_WORDS
from lumpsplit.rules.model import Arithmetic, Call, Column, Compare, Constant, Expression, IsMissing

_POINTS = 20  # for the step from an undecided score to a sure one
_THRESHOLDS = (0.1, -0.3, -0.55, -0.75, -0.9)
_WORDS_IN_A_SHORT_SUM = 20  # the clearest texts need no more
_MOST_WORDS_EACH = 120
_MOST_WORDS = 4_000


@dataclass(frozen=True, eq=False)
class _Sum:
    code: int
    words: NDArray[np.intp]
    points: NDArray[np.intp]
    constant: float

    def needed(self, threshold: float) -> float:
        """The points that a text must exceed."""
        return max(np.floor((threshold - self.constant) * _POINTS), 0.0)


class WordSums:
    """For each label a weighted sum of words, learned from the `rows` of a text column."""

    def __init__(self, texts: pl.Series, codes: Codes, rows: Mask) -> None:
        counts, self._vocabulary = count_words(texts)
        self._column, self._presence = Column(texts.name), counts.sign()
        self._missing = tidy(texts.cast(pl.String)).is_null().to_numpy()
        sizes = np.bincount(codes[rows])
        self._commonest = int(sizes.argmax())
        if_missing = np.bincount(codes[rows & self._missing])
        self._if_missing = int(if_missing.argmax()) if len(if_missing) else self._commonest
        # Small labels come first: a large one reaches a low threshold on almost any text.
        labels = [int(code) for code in sizes.argsort(kind="stable") if sizes[code]]
        presence = self._presence[rows]
        size = max(min(_MOST_WORDS_EACH, _MOST_WORDS // len(labels)), 1)
        sums = [_fit_sums(presence, codes[rows], code, size) for code in labels]
        trials = (
            (short if threshold == _THRESHOLDS[0] else full, threshold)
            for threshold in _THRESHOLDS[: len(labels)]
            for short, full in sums
        )
        self._trials = list(
            dict.fromkeys(
                (found, found.needed(threshold)) for found, threshold in trials if len(found.words)
            )
        )

    def conditions(self) -> list[tuple[int, Expression | None]]:
        """Labels and their conditions, of which the first that holds wins."""
        return [
            (self._if_missing, IsMissing(self._column)),
            *(
                (found.code, Compare(">", self._total(found), Constant(float(needed))))
                for found, needed in self._trials
            ),
            (self._commonest, None),
        ]

    def label(self) -> Codes:
        """What the conditions give on every text, without matching each word again."""
        codes = np.full(len(self._missing), self._commonest)
        for found, needed in reversed(self._trials):
            codes[self._presence[:, found.words] @ found.points > needed] = found.code
        return np.where(self._missing, self._if_missing, codes)

    def _total(self, found: _Sum) -> Expression:
        terms: list[Expression] = []
        for points in np.unique(found.points)[::-1].tolist():
            words = np.sort(found.words[found.points == points])
            listed = Constant(" ".join(self._vocabulary[word] for word in words))
            count = Call(SHARED_WORDS, (self._column, listed))
            terms.append(count if points == 1 else Arithmetic("*", Constant(float(points)), count))
        return reduce(partial(Arithmetic, "+"), terms)


def _fit_sums(presence: csr_array, codes: Codes, code: int, size: int) -> tuple[_Sum, _Sum]:
    """A short and a full sum: weigh all words, keep the most helpful, and weigh these again."""
    inside, scales = codes == code, word_scales(presence)
    usable = presence.sum(axis=0) > 1
    weights, _ = fit_linear(presence, inside, scales * usable)
    help_given = weights * np.sqrt(presence[inside].sum(axis=0))
    best = np.argsort(-help_given, kind="stable")[: min(size, np.count_nonzero(help_given > 0))]

    def sum_of(words: NDArray[np.intp]) -> _Sum:
        weights, constant = fit_linear(presence[:, words], inside, scales[words])
        points = np.rint(weights * _POINTS).astype(np.intp)
        return _Sum(code, words[points != 0], points[points != 0], constant)

    return sum_of(best[:_WORDS_IN_A_SHORT_SUM]), sum_of(best)
