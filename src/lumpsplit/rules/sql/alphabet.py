"""Which characters make words, and which are one letter in two cases, as Polars has it."""

import sys
from functools import cache

import numpy as np
import polars as pl


@cache
def word_ranges() -> list[tuple[int, int]]:
    """The first and last code point of each run of word characters."""
    codes = np.array([ord(each) for each in _characters(r"\w")])
    ends = np.flatnonzero(np.diff(codes) > 1)
    return list(
        zip(codes[np.r_[0, ends + 1]].tolist(), codes[np.r_[ends, -1]].tolist(), strict=True)
    )


@cache
def cases_of(letter: str) -> tuple[str, ...]:
    """The letter in all its cases, a small one first."""
    cased = _characters(r"\p{Changes_When_Casemapped}")
    alike = cased.filter(cased.str.contains(f"(?i){letter}")).to_list() or [letter]
    return tuple(sorted(alike, key=lambda each: (each != each.lower(), each)))


@cache
def _characters(pattern: str) -> pl.Series:
    codes = np.r_[1:0xD800, 0xE000 : sys.maxunicode + 1].astype("<u4")
    return pl.Series([codes.tobytes().decode("utf-32-le")]).str.extract_all(pattern).item()
