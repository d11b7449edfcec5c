"""The words of a text column, cut as the rule language's `has` cuts them."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lumpsplit.data.text import SPACED_WORD, UNSPACED_RUN

# English words that hold a sentence together and say nothing of its subject.
_STOP_WORDS = """
    about above after again against all almost along also although always am among an and another
    any are around as at be because been before being below between both but by can cannot could
    did didn do does doesn doing don during each either else even ever every few for from further
    had has have having he her here hers herself him himself his how however if in into is isn it
    its itself just ll many may me might more most much must my myself neither no nor not now of
    often on once only onto or other others our ours ourselves over own per quite rather re same
    shall she should since so some such than that the their theirs them themselves then there
    these they this those though through thus to too toward under until upon us ve very via was
    wasn we were what when where whether which while who whom whose why will with within without
    would yet you your yours yourself
"""
# In letters of a script without spaces, where an ideograph counts as two. Rules read best with
# whole words. As features, long pieces overlap, and would count one word many times.
_LONGEST_PIECE, _LONGEST_FEATURE = 12, 4
# One ideograph means something; one or two kana or Thai letters seldom do.
_MEANINGFUL = r"^\P{M}.{2}|\p{Han}"
_NEARLY = 0.8
_STEM = r"^(\p{Hangul}{2}|\p{L}{5})\p{L}+$"

_WORD = pl.col("word")


def count_words(texts: pl.Series) -> tuple[csr_array, list[str]]:
    """How often each word occurs in each text, as (texts, words), and the words, sorted.

    Words are in lower case. In a script without spaces, the pieces that texts share stand in for
    them. Stop words, single letters and words that occur in only one text are dropped. A missing
    text has no words.
    """
    return _counted(texts, _without_stop_words, _LONGEST_PIECE)


def count_features(texts: pl.Series, known: list[str] | None = None) -> tuple[csr_array, list[str]]:
    """Like `count_words`, with short pieces only. Given `known` words, it counts just those."""
    return _counted(texts, _without_stop_words, _LONGEST_FEATURE, known)


def count_stems(texts: pl.Series) -> csr_array:
    """Like `count_features`, with words cut to their first letters, which needs no dictionary.

    Stop words stay, since "why" and "not" are much of what tells intents apart.
    """
    stems = _WORD.str.replace(_STEM, "$1")
    return _counted(texts, lambda words: words.with_columns(stems), _LONGEST_FEATURE)[0]


def _counted(
    texts: pl.Series,
    prepare: Callable[[pl.DataFrame], pl.DataFrame],
    longest: int,
    known: list[str] | None = None,
) -> tuple[csr_array, list[str]]:
    # `has` knows no lower case for the dotted capital I.
    texts = texts.cast(pl.String).str.to_lowercase().str.replace_all("İ".lower(), "İ", literal=True)
    words = _matches(texts, SPACED_WORD).filter(~_WORD.str.contains(r"^[a-z0-9_]$"))
    counts = (
        pl.concat([prepare(words), *_pieces(_matches(texts, UNSPACED_RUN), longest, known)])
        .group_by("row", "word")
        .len()
        .filter(pl.len().over("word") > 1 if known is None else _WORD.is_in(known))
    )
    vocabulary = (
        counts["word"].unique().sort() if known is None else pl.Series(known, dtype=pl.String)
    )
    positions = counts["word"].cast(pl.Enum(vocabulary)).to_physical()
    matrix = csr_array(
        (
            counts["len"].to_numpy().astype(np.int32),
            (counts["row"].to_numpy().astype(np.int32), positions.to_numpy().astype(np.int32)),
        ),
        shape=(texts.len(), vocabulary.len()),
    )
    matrix.sort_indices()
    return matrix, vocabulary.to_list()


def _without_stop_words(words: pl.DataFrame) -> pl.DataFrame:
    return words.filter(~_WORD.is_in(_STOP_WORDS.split()))


def _matches(texts: pl.Series, pattern: str) -> pl.DataFrame:
    found = texts.str.extract_all(pattern).to_frame("word").with_row_index("row")
    return found.explode("word").drop_nulls()


def _pieces(runs: pl.DataFrame, longest: int, known: list[str] | None) -> Iterator[pl.DataFrame]:
    """The row of each occurrence of a character n-gram, for one length after another.

    A piece is left out if a longer one around it is in nearly as many texts, so that what remains
    is mostly whole words. Only pieces that texts share are made longer, as in Apriori.
    """
    rest, texts = pl.col("rest"), pl.col("texts")
    starts = runs.with_columns(at=pl.int_ranges(_WORD.str.len_chars())).explode("at")
    starts = starts.select("row", rest=_WORD.str.slice("at", longest), word=_WORD, texts="row")
    shorter, length = starts.clear(), 0
    while starts.height:
        length += 1
        starts = starts.with_columns(word=rest.str.head(length)).filter(
            rest.str.len_chars() >= length, _WORD.str.count_matches(r"\p{Han}") <= longest - length
        )
        if known is not None:
            yield starts.filter(_WORD.is_in(known)).select("row", "word")
            continue
        starts = starts.with_columns(texts=pl.col("row").n_unique().over("word")).filter(texts > 1)
        ends = pl.concat(starts.with_columns(e) for e in (_WORD.str.head(-1), _WORD.str.slice(1)))
        shorter = shorter.join(ends.group_by("word").agg(within=texts.max()), "word", how="left")
        yield shorter.filter(pl.col("within").fill_null(0) < _NEARLY * texts).select("row", "word")
        shorter = starts.filter(_WORD.str.contains(_MEANINGFUL))
