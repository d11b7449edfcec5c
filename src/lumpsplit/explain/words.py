"""The words that tell a group of texts from the others, and how much each counts."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, lsqr

from lumpsplit.explain.bitsets import Mask
from lumpsplit.explain.numbers import Floats
from lumpsplit.features.words import count_words


def word_weights(texts: pl.Series, inside: Mask) -> dict[str, float]:
    """Each word's weight in a linear model of `inside`, from the highest to the lowest.

    The model is a ridge regression on which words a text has, so a text's score is a constant
    plus the weights of its distinct words. Positive weights speak for the group.
    """
    counts, vocabulary = count_words(texts)
    inside = np.asarray(inside, bool)
    if not vocabulary or inside.all() or not inside.any():
        return {}
    weights = ridge_weights(counts.sign().astype(np.float64), np.where(inside, 1.0, -1.0))
    return {vocabulary[word]: float(weights[word]) for word in np.argsort(-weights, kind="stable")}


def ridge_weights(presence: csr_array, targets: Floats) -> Floats:
    """Ridge regression with a free constant; the penalty is the mean number of words in a text."""
    n_texts = presence.shape[0]
    means, transposed = presence.sum(axis=0) / n_texts, presence.T
    centred = LinearOperator(
        presence.shape,
        matvec=lambda weights: presence @ weights - means @ weights,
        rmatvec=lambda errors: transposed @ errors - means * errors.sum(),
        dtype=np.float64,
    )
    return lsqr(centred, targets - targets.mean(), damp=np.sqrt(presence.nnz / n_texts))[0]
