"""Equations 1 to 5 of KnAC. `counts` and matrices of scores are (labels, clusters)."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints


def contingency(labels: Ints, clusters: Ints) -> Ints:
    """M: the number of rows with each label in each cluster, both numbered from zero."""
    shape = int(labels.max()) + 1, int(clusters.max()) + 1
    return np.bincount(labels * shape[1] + clusters, minlength=shape[0] * shape[1]).reshape(shape)


def split_scores(counts: Ints) -> Floats:
    """Equation 1: how much each cluster belongs to each label alone, each row from 0 to 1."""
    shares = counts / np.maximum(counts.sum(0), 1)
    entropy = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(0)
    scores = _unit(counts, axis=0) / (1 + entropy / np.log2(max(len(counts), 2)))
    low, high = scores.min(1, keepdims=True), scores.max(1, keepdims=True)
    # A label that is the same in every cluster has no range to scale by.
    return np.divide(scores - low, high - low, out=scores, where=high - low > 1e-12)


def merge_scores(counts: Ints) -> Floats:
    """Equation 2: each label's distribution over the clusters, as a unit vector."""
    return _unit(counts, axis=1)


def similarity(counts: Ints) -> Floats:
    """H sim: the cosine between each two labels' distributions, as (labels, labels)."""
    scores = merge_scores(counts)
    return scores @ scores.T


def split_candidates(scores: Floats, threshold: float, silhouette_weight: float) -> Ints:
    """Equation 3: the clusters into which the label with these split scores might be split."""
    return np.flatnonzero(scores > threshold * (1 - silhouette_weight))


def split_confidence(scores: Floats, before: float, after: float, weight: float) -> float:
    """Equation 4, averaged over the candidates' scores, with the silhouette before and after."""
    return float((1 - weight) * scores.mean() + weight * (after - before + 2) / 4)


def merge_confidence(cosine: float, linkage: float, weight: float) -> float:
    """Equation 5, with a linkage distance from 0 to 1."""
    return (1 - weight) * cosine + weight * (1 - linkage)


def _unit(counts: Ints, axis: int) -> Floats:
    return counts / np.maximum(np.linalg.norm(counts, axis=axis, keepdims=True), 1)
