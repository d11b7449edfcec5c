"""Text as rules and methods read it, whatever format it came in."""

import polars as pl

# The blocks of scripts that put no spaces between words. Listed, since SQL engines differ in the
# scripts that they know. Korean has spaces.
UNSPACED_RANGES = (
    (0x0E00, 0x0EFF),  # Thai and Lao
    (0x1000, 0x109F),  # Burmese
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x3007),  # the iteration mark and the ideographic zero
    (0x3040, 0x30FF),  # kana
    (0x31F0, 0x31FF),
    (0xFF66, 0xFF9F),
    (0x3400, 0x9FFF),  # Han
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)
UNSPACED = "".join(f"{chr(low)}-{chr(high)}" for low, high in UNSPACED_RANGES)  # for use in [ ]
# Polars patterns for a run of letters in such a script, and for a word in any other.
UNSPACED_RUN, SPACED_WORD = rf"[\w&&[{UNSPACED}]]+", rf"[\w--[{UNSPACED}]]+"

_WORDS_IN_PROSE = 4
# For counting only: a word is about two ideographs or Korean syllables, or four unspaced letters.
_ABOUT_A_WORD = (
    rf"[\p{{Han}}\p{{Hangul}}]{{1,2}}|[\w&&[{UNSPACED}]--\p{{Han}}]{{1,4}}|{SPACED_WORD}"
)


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
    words = distinct.str.count_matches(_ABOUT_A_WORD).sum()
    return words >= _WORDS_IN_PROSE * distinct.len() and distinct.len() > known.len() / 5


def tidied(values: pl.Expr) -> pl.Expr:
    """Any values as `tidy` text."""
    return values.cast(pl.String).map_batches(tidy, pl.String, is_elementwise=True)
