"""The words of a text column, cut as the rule language's `has` cuts them."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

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


def count_words(texts: pl.Series, known: list[str] | None = None) -> tuple[csr_array, list[str]]:
    """How often each word occurs in each text (rows by words), and the words, sorted.

    Words are in lower case. Stop words, single letters and words that occur in only one text
    are dropped; or, given `known` words, all others are. A missing text has no words.
    """
    word = pl.col("word")
    counts = (
        texts.cast(pl.String)
        .str.to_lowercase()
        .str.replace_all("İ".lower(), "İ", literal=True)  # `has` knows no lower case for it
        .str.extract_all(r"\w+")
        .to_frame("word")
        .with_row_index("row")
        .explode("word")
        .filter(~word.is_in(_STOP_WORDS.split()) & ~word.str.contains(r"^[a-z0-9_]$"))
        .group_by("row", "word")
        .len()
        .filter(pl.len().over("word") > 1 if known is None else word.is_in(known))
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
