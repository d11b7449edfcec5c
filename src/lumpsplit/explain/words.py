"""The words that tell a group of texts from the others, and how much each counts."""

from functools import lru_cache

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lumpsplit.features.arrays import Floats, Mask
from lumpsplit.features.text.words import count_words


def word_weights(texts: pl.Series, inside: Mask) -> dict[str, float]:
    """Each word's weight in a linear model of `inside`, from the highest to the lowest.

    A text's score is a constant plus the weights of its distinct words, so the weights are the
    model and no approximation of it. Positive weights speak for the group.
    """
    presence, vocabulary = _presence(tuple(texts.cast(pl.String)))
    inside = np.asarray(inside, bool)
    if not vocabulary or inside.all() or not inside.any():
        return {}
    weights, _ = fit_linear(presence, inside, word_scales(presence))
    return {vocabulary[word]: float(weights[word]) for word in np.argsort(-weights, kind="stable")}


@lru_cache(maxsize=1)  # the same texts are weighed for each group in turn
def _presence(texts: tuple[str | None, ...]) -> tuple[csr_array, list[str]]:
    counts, vocabulary = count_words(pl.Series(texts, dtype=pl.String))
    return counts.sign(), vocabulary


def word_scales(presence: csr_array) -> Floats:
    """Inverse document frequencies, scaled so that an average text has length 1."""
    texts_with = presence.sum(axis=0)
    rarity = np.log((presence.shape[0] + 1) / np.maximum(texts_with, 1))
    return rarity / (np.sqrt(rarity**2 @ texts_with / presence.shape[0]) or 1)


def fit_linear(presence: csr_array, inside: Mask, scales: Floats) -> tuple[Floats, float]:
    """The weights and constant of a linear support vector machine with squared hinge loss.

    Scores aim for 1 and over inside the group, and for -1 and under outside it. `presence` is
    (texts, words), and `scales` says how cheap a weight is for each word.
    """
    if not len(scales) or inside.all() or not inside.any():
        return np.zeros(len(scales)), float(2 * inside.mean() - 1)
    from sklearn.svm import LinearSVC  # slow to import, and only texts need it

    # The constant is scaled up so that the penalty hardly touches it.
    model = LinearSVC(C=2, dual=False, intercept_scaling=10).fit(presence * scales, inside)
    return model.coef_[0] * scales, float(model.intercept_[0])
