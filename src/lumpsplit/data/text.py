"""Text as rules and methods read it, whatever format it came in."""

import polars as pl

_WORDS_IN_PROSE = 4


def tidy(text: pl.Series) -> pl.Series:
    """Without the spaces around it, with accents joined to their letters, and null if blank."""
    text = text.str.strip_chars()
    sizes = text.str.len_bytes()
    if (is_wide := sizes != text.str.len_chars()).any():
        # Normalising is slow, and most columns repeat a few values.
        values = text.filter(is_wide).unique()
        if (values != values.str.normalize("NFC")).any():
            text = text.str.normalize("NFC")
    return text.set((sizes == 0).fill_null(False), None) if sizes.min() == 0 else text


def is_prose(known: pl.Series) -> bool:
    """Whether these values are varied phrases, and not the names of a few categories."""
    distinct = known.unique()
    words = distinct.str.count_matches(r"\w+").sum()
    return words >= _WORDS_IN_PROSE * distinct.len() and distinct.len() > known.len() / 5


def tidied(values: pl.Expr) -> pl.Expr:
    """Any values as `tidy` text."""
    return values.cast(pl.String).map_batches(tidy, pl.String, is_elementwise=True)
