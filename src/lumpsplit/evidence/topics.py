"""Whether a label's texts are about two topics, or are two ways to phrase one.

Any label's texts fall into clusters. The other labels show which of those matter: two ways of
phrasing share the words that set their label apart from the others, and two topics don't.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from lumpsplit.data.text import UNSPACED
from lumpsplit.evidence.bisections import otsu
from lumpsplit.evidence.split_test import FEWEST_ROWS
from lumpsplit.evidence.valley import fewest_rows
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.text.words import count_stems, count_words

_TEXTS_TO_CUT = 300
_ROUNDS = 8
_AMPLE_PART = 50  # texts; the words of fewer differ much by chance
_WORDS_TRIED = 6
_SHUFFLES, _BEYOND_CHANCE = 3, 1.2


class TopicCut(NamedTuple):
    positions: Ints  # of the texts that have words
    upper: Mask
    scores: Floats  # across the cut, with the sides' medians 1 apart
    statistics: dict[str, float]


class LabelTopics:
    """The words of each label. `members` has the positions in `texts` of each, in random order."""

    def __init__(self, texts: pl.Series, members: Sequence[Ints]) -> None:
        counts = count_stems(texts)
        self._weights = _tf_idf(counts)  # (texts, words)
        self._has_words = counts.sum(axis=1) > 0
        self._members = [own[self._has_words[own]] for own in members]
        self._sizes = np.array([len(own) for own in self._members])
        labels = np.repeat(np.arange(len(members)), self._sizes)
        shares = (1 / self._sizes[labels], (labels, np.concatenate(self._members)))
        self._centres = csr_array(shares, (len(members), texts.len())) @ self._weights
        self._cohesions = _cohesion((self._centres**2).sum(axis=1), self._sizes)

    def cut(self, label: int, positions: Ints) -> TopicCut | None:
        """The best cut of some or all of a label's texts; None without texts to compare it with."""
        found = self._cut(label, positions)
        peers = [shared for other, shared in self._shared_words.items() if other != label]
        if found is None or not peers:
            return None
        found.statistics["others' shared words"] = float(np.mean(peers))
        return found

    @cached_property
    def _shared_words(self) -> dict[int, float]:
        cuts = {label: self._cut(label, own) for label, own in enumerate(self._members)}
        return {label: cut.statistics["shared words"] for label, cut in cuts.items() if cut}

    def _cut(self, label: int, positions: Ints) -> TopicCut | None:
        positions = positions[self._has_words[positions]]
        others = np.setdiff1d(np.flatnonzero(self._sizes >= FEWEST_ROWS // 2), label)
        if len(positions) < FEWEST_ROWS or not len(others):
            return None
        weights, centres = self._weights[positions], self._centres[others]
        some, usual = weights[:_TEXTS_TO_CUT], centres.mean(axis=0)
        # Texts are alike if they share words, and more so if they lean to the same other labels.
        lengths = (centres**2).sum(axis=1) - 2 * centres @ usual + usual @ usual
        leanings = (some @ centres.T).toarray() - (some @ usual)[:, None]
        leanings /= np.sqrt(np.maximum(lengths, 1e-9))
        upper = _best_cut((some @ some.T).toarray() + np.maximum(leanings @ leanings.T, 0))[0]
        sides = np.array([~upper, upper])
        sizes = sides.sum(1)
        if sizes.min() < fewest_rows(len(upper)):
            return None

        parts = (sides / sizes[:, None]) @ some  # (2, words)
        lengths = np.sqrt(_cohesion((parts**2).sum(1), sizes))
        cosine = parts[0] @ parts[1] / lengths.prod()
        to_others = centres @ parts.T / np.outer(np.sqrt(self._cohesions[others]), lengths)
        own_words = normalize(np.maximum(parts - usual, 0))
        statistics = {
            "shared words": np.log(own_words[0] @ own_words[1] + 0.02),
            "nearer labels": np.log(((to_others > cosine).sum() + 1) / (to_others.size + 1)),
            "smaller part": np.log(min(sizes.min(), _AMPLE_PART)),
            "larger": np.clip(np.log(len(positions) / np.median(self._sizes[others])), -1, 0.7),
            "labels": np.log(len(others)),
        }

        cosines = weights @ parts.T
        cosines[: len(upper)] -= sides.T / sizes  # no text counts towards its own part
        scores = (cosines / lengths) @ [-1, 1]
        upper = np.append(upper, scores[len(upper) :] > 0)
        scores /= abs(np.median(scores[upper]) - np.median(scores[~upper])) + 1e-9
        return TopicCut(positions, upper, scores, {k: float(v) for k, v in statistics.items()})


def words_go_together(texts: pl.Series, upper: Mask, rng: np.random.Generator) -> bool:
    """Whether a cut rests on words that occur together, and not on one word or on chance."""
    counts, words = count_words(texts)
    marking = np.argsort(-np.abs(counts.sign().T @ (upper - upper.mean())))
    if len(marking) < 2:
        return False
    # The pieces that overlap an unspaced word go with it whatever the texts say.
    letters = set(re.findall(f"[{UNSPACED}]", words[marking[0]]))
    counts = counts[:, [marking[0], *(at for at in marking[1:] if letters.isdisjoint(words[at]))]]
    marks = counts[:, :_WORDS_TRIED].sign().toarray()
    marks = marks[:, marks.std(0) > 0]
    by_chance = 0.2 + 2.5 / np.sqrt(len(upper))
    if marks.shape[1] > 1 and np.abs(np.triu(np.corrcoef(marks.T), 1)).max() > by_chance:
        return True

    # In large vocabularies no two words meet often, yet the cut beats any of shuffled words.
    def similarities(counts: Floats) -> Floats:
        weights = _tf_idf(csr_array(counts))
        return (weights @ weights.T).toarray() * ~np.eye(len(counts), dtype=bool)

    some = counts[:_TEXTS_TO_CUT].toarray()
    shuffled = max(_best_cut(similarities(rng.permuted(some, axis=0)))[1] for _ in range(_SHUFFLES))
    quality = _quality(similarities(some), upper[None, :_TEXTS_TO_CUT])[0]
    return bool(quality > _BEYOND_CHANCE * shuffled)


def _tf_idf(counts: csr_array) -> csr_array:
    if not counts.shape[1]:
        return counts.astype(float)
    return csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts))


def _cohesion(squared_lengths: Floats, sizes: Ints) -> Floats:
    """The mean cosine of two texts of a group, from the squared length of their mean."""
    return np.maximum((sizes * squared_lengths - 1) / np.maximum(sizes - 1, 1), 1e-3)


def _best_cut(similarities: Floats) -> tuple[Mask, float]:
    """A cut of (texts, texts), and its quality.

    Normalised cuts along two eigenvectors (Shi and Malik, 2000) are the starts for spherical
    2-means (Dhillon and Modha, 2001).
    """
    similarities = similarities * ~np.eye(len(similarities), dtype=bool)
    # A faint link between all texts keeps a few odd ones from being the best cut.
    links = similarities + 0.1 * similarities.mean() + 1e-9
    scales = links.sum(1) ** -0.5
    vectors = np.linalg.eigh(links * scales * scales[:, None])[1][:, -3:-1].T * scales
    cuts = np.vstack([otsu(vectors), vectors > 0])
    for _ in range(_ROUNDS):
        sides = np.array([cuts, ~cuts])
        sums = sides @ similarities
        cosines = sums / np.sqrt((sums * sides).sum(2, keepdims=True) + 1e-9)
        cuts = cosines[0] > cosines[1]
    qualities = _quality(similarities, cuts)
    best = cuts[qualities.argmax()]
    return best ^ best[0], float(qualities.max())


def _quality(similarities: Floats, cuts: Mask) -> Floats:
    """For each of (cuts, texts), one less its normalised cut, weighted towards even sides."""
    degrees, across = similarities.sum(1), ((cuts @ similarities) * ~cuts).sum(1)
    normalised = across / (cuts @ degrees + 1e-9) + across / (~cuts @ degrees + 1e-9)
    return (1 - normalised) * cuts.std(1)
