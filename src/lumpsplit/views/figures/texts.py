"""The words that tell parts apart: as a figure, and marked by weight in example texts."""

import re
from collections.abc import Sequence
from functools import cache, reduce
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from threadpoolctl import ThreadpoolController

from lumpsplit.data.labels import label_codes
from lumpsplit.data.sampling import first_of_each
from lumpsplit.data.text import UNSPACED
from lumpsplit.explain.words import word_weights
from lumpsplit.features.text.words import count_words
from lumpsplit.views import style
from lumpsplit.views.figures.charts import Groups
from lumpsplit.views.style import Figure, plain
from lumpsplit.views.wording import label_name, printable

Weights = dict[str, float]

_WORDS_DRAWN, _WORDS_LISTED = 14, 8
_TEXTS_TO_WEIGH = 2_000
_EXCERPT, _LEAD_IN, _LONGEST_TEXT = 260, 70, 5_000
_FAINTEST = 0.3
_thread_pools = cache(ThreadpoolController)


class Span(NamedTuple):
    text: str
    strength: float  # from 0, for a word that says nothing of the part, to 1


def trimmed(texts: pl.Series) -> pl.Series:
    return texts.cast(pl.String).str.head(_LONGEST_TEXT)


def part_weights(texts: pl.Series, groups: Groups) -> list[Weights]:
    """For each part, the weight with which each word speaks for it, the highest first."""
    # On vectors this short, threads spend a hundred times longer waiting than working.
    with _thread_pools().limit(limits=1, user_api="blas"):
        if len(groups.names) == 2:
            first = word_weights(texts, groups.of_rows == 0)
            return [first, {word: -first[word] for word in reversed(first)}]
        return [word_weights(texts, groups.of_rows == part) for part in range(len(groups.names))]


def informative_words(columns: pl.DataFrame, labels: pl.Series) -> dict[str, Weights]:
    """For each label, the few words of these text columns that speak most for it."""
    names, codes = label_codes(labels)
    shuffled = np.random.default_rng(0).permutation(len(codes))
    rows = shuffled[first_of_each(codes[shuffled], _TEXTS_TO_WEIGH // len(names) + 2)]
    cells = [trimmed(column.gather(rows)).fill_null("") for column in columns]
    texts = reduce(lambda joined, column: joined + " " + column, cells)
    weights = part_weights(texts, Groups(list(map(label_name, names)), codes[rows]))
    return {
        name: {
            word: round(weight, 3)
            for word, weight in islice(own.items(), _WORDS_LISTED)
            if weight > 0
        }
        for name, own in zip(names, weights, strict=True)
        if name is not None
    }


def word_figure(
    texts: pl.Series, groups: Groups, weights: Sequence[Weights], first: Sequence[str], caption: str
) -> Figure:
    """The share of each part's texts that have each word: the `first`, then the weightiest."""
    counts, vocabulary = count_words(texts)
    has, parts = counts.sign(), range(len(groups.names))
    shares = np.array([has[groups.of_rows == part].mean(axis=0) for part in parts])
    # A rare word can have a high weight and yet say little about the part as a whole.
    worth = shares * np.array([[own.get(word, 0) for word in vocabulary] for own in weights])
    informative = np.argsort(-worth, axis=1, kind="stable").T[:_WORDS_DRAWN].ravel().tolist()
    read = [vocabulary.index(word) for word in first if word in vocabulary]
    drawn = np.array(list(dict.fromkeys(read + informative))[:_WORDS_DRAWN], int)
    order = drawn[np.lexsort((-shares.max(0)[drawn], shares.argmax(0)[drawn]))]
    traces: list[dict[str, Any]] = [
        {
            "type": "bar",
            "name": plain(name),
            "y": shares[part, order].round(3).tolist(),
            "marker": style.bars(groups.colour(part)),
        }
        for part, name in enumerate(groups.names)
    ]
    return style.figure(
        traces,
        caption,
        height=300,
        bargap=0.3,
        xaxis=style.named_axis([plain(vocabulary[at], 18) for at in order]),
        yaxis=style.axis("texts with the word", tickformat=".0%", range=[0, 1.02]),
    )


def highlighted(text: str, weights: Weights) -> list[Span]:
    """An excerpt around the weightiest word, cut into runs of plain text and marked words."""
    text = printable(" ".join(text[:_LONGEST_TEXT].split()))
    top = next(iter(weights.values()), 0.0)
    strengths = {
        word: weight / top for word, weight in weights.items() if weight > _FAINTEST * top > 0
    }
    pieces = [word for word in strengths if re.match(f"[{UNSPACED}]", word) and word in text]
    words = "|".join([*sorted(pieces, key=len, reverse=True), rf"[^\W{UNSPACED}]+"])
    scored = ((strengths.get(found[0].lower()), found) for found in re.finditer(words, text))
    marked = [(strength, found) for strength, found in scored if strength]
    peak = max(marked, key=lambda pair: pair[0])[1].end() if marked else 0
    start = 0 if peak < _EXCERPT else text.find(" ", peak - _LEAD_IN, peak) + 1 or peak - _LEAD_IN
    end = start + _EXCERPT
    if end < len(text):
        end = max(text.rfind(" ", start, end), end - _LEAD_IN, peak)
    spans, done = [Span("…" * (start > 0), 0)], start
    for strength, found in marked:
        if start <= found.start() and found.end() <= end:
            spans += [Span(text[done : found.start()], 0), Span(found[0], strength)]
            done = found.end()
    return [*spans, Span(text[done:end] + "…" * (len(text) > end), 0)]
