"""Text as numbers: TF-IDF, then a truncated SVD."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array

from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.words import count_words

_TOPICS = 64
_TEXTS_TO_FIT = 5_000


@dataclass(frozen=True)
class Topics:
    """Places each text of one column among the main directions of that column's words."""

    weights: csr_array
    directions: Floats

    @classmethod
    def fit(cls, texts: pl.Series, order: Ints) -> "Topics":
        """Fit on the first distinct texts in `order`, so that copies add no topic."""
        weights = tf_idf(count_words(texts)[0])
        fitted = weights[order[texts.gather(order).is_first_distinct().to_numpy()][:_TEXTS_TO_FIT]]
        if not fitted.nnz:
            return cls(weights, np.zeros((weights.shape[1], 0)))
        from sklearn.utils.extmath import randomized_svd  # slow to import, and rarely needed

        # With about as many topics as texts, each text would be a topic of its own.
        count = min(_TOPICS, fitted.shape[0] // 8 + 1, fitted.shape[1])
        return cls(weights, randomized_svd(fitted, count, random_state=0)[2].T)

    def of(self, rows: Ints) -> Floats:
        """Unit vectors, so that the length of a text doesn't count; NaN where it has no words."""
        topics = self.weights[rows] @ self.directions
        lengths = np.linalg.norm(topics, axis=1, keepdims=True)
        return topics / np.where(lengths > 1e-9, lengths, np.nan)


def tf_idf(counts: csr_array) -> csr_array:
    """Logarithmic counts times inverse document frequency, each row of length one."""
    weights = counts.astype(float)
    texts_with_word = np.bincount(counts.indices, minlength=counts.shape[1])
    rarity = 1 + np.log((1 + counts.shape[0]) / (1 + texts_with_word))
    weights.data = (1 + np.log(weights.data)) * rarity[counts.indices]
    lengths = np.sqrt((weights * weights).sum(axis=1))
    return csr_array(diags_array(1 / np.maximum(lengths, 1e-12)) @ weights)
