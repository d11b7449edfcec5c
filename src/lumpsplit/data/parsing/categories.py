"""Find the spellings in a column of text that stand for one category."""

import re
import unicodedata
from collections.abc import Mapping

import polars as pl

from lumpsplit.data.text import tidy

_MOST_CATEGORIES = 1_000  # among the first values, which turn ids down at little cost
_SHORT_WORDS = {"no", "ok", "on", "up"}


def rare_spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """For `Idle`, `IDLE` and `idle.`, the commonest of them under each of the others.

    There are none among ids, nor where letter case tells any two values apart, as it does
    `Aa` and `AA`, or `Mbps` and `MBps`.
    """
    groups: dict[str, list[str]] = {}
    for value in sorted(counts, key=lambda value: (counts[value], value), reverse=True):
        groups.setdefault(_bare(value).casefold(), []).append(value)
    alike = {key: spellings for key, spellings in groups.items() if len(spellings) > 1}
    if 2 * len(groups) > sum(counts.values()) or not all(map(_is_one_word, alike, alike.values())):
        return {}
    return {rare: common for common, *others in alike.values() for rare in others}


def rare_spellings_in(text: pl.Series) -> dict[str, str]:
    """`rare_spellings` of a column that is `tidy`."""
    if text.head(10 * _MOST_CATEGORIES).n_unique() > _MOST_CATEGORIES:
        return {}
    return rare_spellings(dict(text.alias("").drop_nulls().value_counts().rows()))


def in_one_spelling(column: pl.Series) -> pl.Series:
    """A column of categories as methods see it. Rules must list each spelling."""
    if column.dtype != pl.String:
        return column
    text = tidy(column)
    return text.replace(rare) if (rare := rare_spellings_in(text)) else text


def _bare(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).removesuffix(".").split())


def _is_one_word(key: str, spellings: list[str]) -> bool:
    # Letters in pairs or runs, as in `aabb` and `aaa`, are genotypes and ratings.
    is_word = re.search(r"[^\W\d_]{3}", key) and not re.fullmatch(r"((.)\2+)+", key[:20])
    words = (word for spelling in spellings for word in spelling.split())
    is_plain = all(w in (w.lower(), w.upper(), w.capitalize(), w.title()) for w in words)
    return bool(is_word or key in _SHORT_WORDS) and is_plain
