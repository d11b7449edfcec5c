"""What literals mean as labels and as phrases."""

import re
from functools import lru_cache

import polars as pl

from lumpsplit.data.labels import as_labels
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model

MAX_PHRASE_WORDS = 32
MAX_PHRASE_CHARACTERS = 10_000


@lru_cache(maxsize=4096, typed=True)
def as_label(value: model.Value) -> str:
    """The label that a column holding this value would have; text stays as written."""
    return value if isinstance(value, str) else as_labels(pl.Series([value])).item()


@lru_cache(maxsize=4096)
def words_in(phrase: str) -> tuple[str, ...]:
    """The runs of letters, digits and underscores, of which there must be one."""
    if phrase.isascii():
        words = re.findall(r"\w+", phrase)
    else:  # split by the engine that will match: Python's `\w` leaves out combining marks
        words = pl.Series([phrase]).str.extract_all(r"\w+").item().to_list()
    if not words:
        raise LumpsplitError(f"Rules look for words, and {phrase!r} holds no letter or digit.")
    return tuple(words)


def phrase_pattern(phrase: str) -> str:
    """A Polars pattern for the phrase's words, whole and in a row, in any letter case."""
    if len(phrase) > MAX_PHRASE_CHARACTERS or len(words := words_in(phrase)) > MAX_PHRASE_WORDS:
        raise LumpsplitError(
            f"A phrase after `has` may have at most {MAX_PHRASE_WORDS} words and "
            f"{MAX_PHRASE_CHARACTERS:,} characters. Shorten it."
        )
    # `\b` would mean the same, but sends text with any accent to a far slower matcher.
    return r"(?i)(?:^|\W)" + r"\W+".join(words) + r"(?:\W|$)"
