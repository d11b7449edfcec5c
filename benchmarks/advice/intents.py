"""Taxonomies of texts with at most one fold: real intents, and made-up vocabularies."""

from functools import cache

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from benchmarks.advice.protocol import Case, Table, fold
from benchmarks.faults.tables import SHARED

_FEWEST_TEXTS = 25


@cache
def texts_of(name: str) -> Table:
    return Table.read(SHARED / "texts" / f"{name}.csv.gz", "label")


def thinned_fold(table: Table, count: int, seed: int) -> Case:
    """So many of a table's classes, of which any two are folded and thinned."""
    rng = np.random.default_rng(seed)
    names = rng.permutation(table.classes_of(30))[:count]
    kept = np.isin(table.classes, names)
    return fold(Table(table.name, table.frame.filter(kept), table.classes[kept]), names[:2], rng)


def uneven_intents(seed: int, is_folded: bool) -> Case:
    """3 to 25 intents of uneven size. Half the time texts are long, with asides and boilerplate.

    People mostly lump what is alike, so half the folds are of an intent and its nearest.
    """
    rng, table = np.random.default_rng([seed, 1]), texts_of("banking77")
    names = rng.permutation(np.unique(table.classes))[: rng.choice([3, 4, 6, 10, 16, 25])]
    queries = table.frame.to_series().to_numpy()
    asides, sentences = queries[np.isin(table.classes, names)], rng.choice([0, 0, 3, 8])
    least, texts, classes = rng.choice([0.2, 0.5, 1]), [], []
    for name in names:
        own = rng.permutation(queries[table.classes == name])
        focus, boilerplate = 0.7 * rng.random(), rng.choice(queries, 2 if sentences else 0)
        habit = rng.random() ** 2
        for query in own[: max(int(len(own) * least ** rng.random()), _FEWEST_TEXTS)]:
            more = rng.choice(own, rng.binomial(sentences, focus))
            other = rng.choice(asides, (sentences - len(more)) // 2)
            ending = boilerplate[: 2 * (rng.random() < habit)]
            texts.append(" ".join([query, *more, *other, *ending]))
            classes.append(name)
    if rng.random() < 0.5:
        joined = (" ".join(queries[table.classes == name]) for name in names)
        weights = TfidfVectorizer().fit_transform(joined)
        names = names[np.argsort(-cosine_similarity(weights)[0])]
    return _case(texts, np.array(classes), names[:2] if is_folded else None, rng)


def vocabularies(seed: int, is_folded: bool) -> Case:
    """Each class has 15 to 60 words of its own, and each text mixes those with common words."""
    rng = np.random.default_rng([seed, 2])
    count, size, skew = rng.choice([3, 4, 6, 12]), rng.choice([60, 120, 200]), rng.choice([0, 1])
    classes = rng.integers(count, size=count * size)

    def draw(words: int, length: int) -> np.ndarray:
        odds = np.arange(1.0, words + 1) ** -skew
        return rng.choice(words, (len(classes), length), p=odds / odds.sum())

    own = draw(rng.integers(15, 61), rng.integers(3, 9))
    common = draw(rng.choice([20, 100, 300]), rng.integers(2, 13))
    texts = [
        " ".join([*(f"t{topic}w{word}" for word in first), *(f"c{word}" for word in second)])
        for topic, first, second in zip(classes, own, common, strict=True)
    ]
    return _case(texts, classes.astype(str), np.array(["0", "1"]) if is_folded else None, rng)


def _case(
    texts: list[str], classes: np.ndarray, pair: np.ndarray | None, rng: np.random.Generator
) -> Case:
    """Two folds in three are thinned, and the third is as large as its classes together."""
    table, rows = Table("texts", pl.DataFrame({"text": texts}), classes), np.arange(len(texts))
    if pair is None:
        return Case(table, "clean", rows, classes)
    if rng.random() < 2 / 3:
        return fold(table, pair, rng)
    return Case(table, "fold", rows, np.where(classes == pair[1], pair[0], classes), (pair[0],))
