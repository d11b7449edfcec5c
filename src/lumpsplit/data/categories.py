"""Give each category of a text column one spelling."""

import re
import unicodedata

from lumpsplit.data.kinds import Kind, kind_of
from lumpsplit.data.notes import Notes
from lumpsplit.data.pieces import Pieces

_MOST_CATEGORIES = 1_000  # among the first values, which turn ids down at little cost
_MOST_SPELLINGS = 100_000
_ROWS_OF_A_CATEGORY = 5  # with so many on average, not even long names are free text
_SHORT_WORDS = {"no", "ok", "on", "up"}


def unify_spellings(text: Pieces, notes: Notes) -> Pieces:
    """Respell `Idle`, `IDLE` and `idle.` as the commonest of them.

    Ids and free text are left alone, and so is a column in which letter case tells codes
    apart, as in `Aa` and `AA`.
    """
    if text.head(10 * _MOST_CATEGORIES).n_unique() > _MOST_CATEGORIES:
        return text
    if (counts := text.counts(_MOST_SPELLINGS)) is None:
        return text
    groups: dict[str, list[str]] = {}
    for value in sorted(counts, key=lambda value: (counts[value], value), reverse=True):
        groups.setdefault(_bare(value).casefold(), []).append(value)
    alike = {key: spellings for key, spellings in groups.items() if len(spellings) > 1}
    if not alike or 2 * len(groups) > text.count:
        return text
    is_sparse = _ROWS_OF_A_CATEGORY * len(counts) > text.count
    if is_sparse and kind_of(text.head(text.count)) is not Kind.CATEGORICAL:
        return text
    if not all(_is_one_word(key, spellings) for key, spellings in alike.items()):
        return text
    respelled = {rare: common for common, *others in alike.values() for rare in others}
    for rare, common in respelled.items():
        notes.add("respelled categories", f"{rare!r} as {common!r} in {text.name!r}")
    return text.map(lambda piece: piece.replace(respelled))


def _bare(value: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", value).removesuffix(".").split())


def _is_one_word(key: str, spellings: list[str]) -> bool:
    # Letters in pairs or runs, as in `aabb` and `aaa`, are genotypes and ratings.
    is_word = re.search(r"[^\W\d_]{3}", key) and not re.fullmatch(r"((.)\2+)+", key[:20])
    oddly_cased = [
        spelling
        for spelling in spellings
        if not all(
            word in (word.lower(), word.upper(), word.capitalize(), word.title())
            for word in spelling.split()
        )
    ]
    return bool(is_word or key in _SHORT_WORDS) and len(oddly_cased) < 2
