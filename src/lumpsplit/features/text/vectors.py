"""Text as numbers: TF-IDF or a transformer's embedding, then its main directions."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer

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
    tf_idf: TfidfTransformer
    directions: Floats  # (words, topics)

    @classmethod
    def fit(cls, texts: pl.Series) -> "Topics":
        """Fit on the first distinct texts, so that copies add no topic."""
        counts, vocabulary = count_features(texts.unique(maintain_order=True).head(_TEXTS_TO_FIT))
        tf_idf, directions = TfidfTransformer(sublinear_tf=True), np.zeros((0, 1))
        if vocabulary:
            count = _topic_count(counts.shape[0], min(_TOPICS, len(vocabulary)))
            weights, directions = tf_idf.fit_transform(counts), np.eye(count)
            if count < len(vocabulary):
                svd = TruncatedSVD(count, algorithm="arpack", random_state=0)
                directions = svd.fit(weights).components_.T
        return cls(vocabulary, tf_idf, directions)

    def of(self, texts: pl.Series) -> Floats:
        """Unit vectors, so that the length of a text doesn't count; NaN where it has no words."""
        counts = count_features(texts, self.vocabulary)[0]
        return _unit((self.tf_idf.transform(counts) if counts.nnz else counts) @ self.directions)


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


def _distinct(texts: pl.Series) -> pl.Series:
    distinct = texts.cast(pl.String).unique(maintain_order=True)
    return distinct.filter(distinct.str.contains(r"\S"))


def _topic_count(texts: int, most: int) -> int:
    """With about as many topics as texts, each text would be a topic of its own."""
    return min(texts // 8 + 1, most)


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / np.where(lengths > 1e-9, lengths, np.nan)
