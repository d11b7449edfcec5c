"""Text as numbers: TF-IDF or a transformer's embedding, then its main directions."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array
from scipy.sparse.linalg import svds

from lumpsplit.features.arrays import Floats
from lumpsplit.features.text.embeddings import Embeddings
from lumpsplit.features.text.words import count_features

_TOPICS = 64
_MEANINGS = 128  # with fewer, families of like products are taken for sure splits
_TEXTS_TO_FIT = 5_000


@dataclass(frozen=True)
class Topics:
    """Places texts among the main directions of one column's words."""

    vocabulary: list[str]
    rarity: Floats  # each word's inverse document frequency
    directions: Floats

    @classmethod
    def fit(cls, texts: pl.Series) -> "Topics":
        """Fit on the first distinct texts, so that copies add no topic."""
        counts, vocabulary = count_features(texts.unique(maintain_order=True).head(_TEXTS_TO_FIT))
        texts_with_word = np.bincount(counts.indices, minlength=len(vocabulary))
        rarity = 1 + np.log((1 + counts.shape[0]) / (1 + texts_with_word))
        count = _topic_count(counts.shape[0], min(_TOPICS, len(vocabulary)))
        return cls(vocabulary, rarity, _main_directions(tf_idf(counts, rarity), count))

    def of(self, texts: pl.Series) -> Floats:
        """Unit vectors, so that the length of a text doesn't count; NaN where it has no words."""
        weights = tf_idf(count_features(texts, self.vocabulary)[0], self.rarity)
        return _unit(weights @ self.directions)


@dataclass(frozen=True)
class Meanings:
    """Places texts among the main directions of one column's embeddings."""

    embeddings: Embeddings
    directions: Floats

    @classmethod
    def fit(cls, texts: pl.Series, model: str) -> "Meanings":
        embeddings, distinct = Embeddings(model), _distinct(texts).head(_TEXTS_TO_FIT)
        if distinct.is_empty():
            return cls(embeddings, np.zeros((0, 1)))
        vectors = _unit(embeddings.of(distinct.to_list()).astype(float))
        directions = np.linalg.eigh(vectors.T @ vectors)[1][:, ::-1]
        return cls(embeddings, directions[:, : _topic_count(len(vectors), _MEANINGS)])

    def of(self, texts: pl.Series) -> Floats:
        """Unit vectors; NaN where a text is missing or blank."""
        distinct = _distinct(texts)
        points = np.full((distinct.len() + 1, self.directions.shape[1]), np.nan)
        if distinct.len() and self.directions.size:
            points[:-1] = _unit(self.embeddings.of(distinct.to_list()) @ self.directions)
        positions = texts.cast(pl.String).cast(pl.Enum(distinct), strict=False).to_physical()
        return points[positions.cast(pl.Int64).fill_null(-1).to_numpy()]


def tf_idf(counts: csr_array, rarity: Floats) -> csr_array:
    """Logarithmic counts times each word's rarity, each row of length one."""
    weights = counts.astype(float)
    weights.data = (1 + np.log(weights.data)) * rarity[counts.indices]
    lengths = np.sqrt((weights * weights).sum(axis=1))
    return csr_array(diags_array(1 / np.maximum(lengths, 1e-12)) @ weights)


def _distinct(texts: pl.Series) -> pl.Series:
    distinct = texts.cast(pl.String).unique(maintain_order=True)
    return distinct.filter(distinct.str.contains(r"\S"))


def _topic_count(texts: int, most: int) -> int:
    """With about as many topics as texts, each text would be a topic of its own."""
    return min(texts // 8 + 1, most)


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 1e-9, lengths, np.nan)


def _main_directions(weights: csr_array, count: int) -> Floats:
    if not count:
        return np.zeros((0, 1))
    if count == weights.shape[1]:
        return np.eye(count)
    if count == weights.shape[0]:
        return weights.toarray().T
    return svds(weights, count, v0=np.ones(min(weights.shape)))[2][::-1].T
