"""What literals mean as labels and as phrases."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from unicodedata import normalize

import polars as pl

from lumpsplit.data.labels import as_labels
from lumpsplit.data.text import UNSPACED
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.engine.verbatim import Verbatim

# What Polars strips from text: Unicode's White_Space.
BLANKS = [*range(9, 14), 32, 0x85, 0xA0, 0x1680, *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F]
BLANKS += [0x205F, 0x3000]
MAX_PHRASE_WORDS = 32
MAX_PHRASE_CHARACTERS = 10_000
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")


@lru_cache(maxsize=4096, typed=True)
def as_label(value: model.Value) -> str:
    """The label that a column holding this value would have; text stays as written."""
    if isinstance(value, model.LongNumber):
        return str(value.whole)
    return value if isinstance(value, str) else as_labels(pl.Series([value])).item()


def trimmed(text: str) -> str:
    """As `tidy` leaves it in a column."""
    if isinstance(text, Verbatim):
        return text
    return normalize("NFC", text.strip("".join(map(chr, BLANKS))))


def accent_forms(text: str) -> list[str]:
    """As it is, with its accents joined to their letters, and with them stored apart."""
    if isinstance(text, Verbatim):
        return [text]
    return list(dict.fromkeys([text, normalize("NFC", text), normalize("NFD", text)]))


def answer_if_missing(test: model.Expression) -> bool | None:
    """Blank text is missing, so a test that names `""` can be decided where there is no value."""
    match test:
        case model.In(_, values, negated) if any(map(is_blank, values)):
            return not negated
        case model.Compare("==" | "!=" as symbol, left, right):
            values = tuple(s.value for s in (left, right) if isinstance(s, model.Constant))
            return symbol == "==" if any(map(is_blank, values)) else None
    return None


def is_blank(value: model.Value) -> bool:
    return isinstance(value, str) and not isinstance(value, Verbatim) and not trimmed(value)


def as_codes(values: Iterable[model.Value], *, truths: bool = False) -> list[model.Value]:
    """The values for a column of numbers or of truths, in which codes may have ended up.

    Text stands for the value that is written just so. Any other, like `"007"`, matches nothing.
    """
    codes = (_code(trimmed(each), truths) if isinstance(each, str) else each for each in values)
    return [code for code in codes if code is not None]


def _code(text: str, truths: bool) -> model.Value | None:
    if truths:
        return {"true": True, "false": False}.get(text.lower())
    if re.fullmatch(r"0|-?[1-9][0-9]{0,36}", text):
        return model.LongNumber(int(text)) if abs(int(text)) >= 2**53 else float(text)
    is_float = re.fullmatch(r"-?[0-9]+\.[0-9]+", text) and repr(float(text)) == text
    return float(text) if is_float else None


@lru_cache(maxsize=4096, typed=True)
def words_in(phrase: str) -> tuple[str, ...]:
    """The runs of letters, digits and underscores, of which there must be one."""
    if phrase.isascii():
        words = re.findall(r"\w+", phrase)
    else:  # split by the engine that will match: Python's `\w` leaves out combining marks
        words = pl.Series([trimmed(phrase)]).str.extract_all(r"\w+").item().to_list()
    if not words:
        raise LumpsplitError(f"Rules look for words, and {phrase!r} holds no letter or digit.")
    return tuple(map(Verbatim, words) if isinstance(phrase, Verbatim) else words)


def phrase_pattern(phrase: str) -> str:
    """A Polars pattern for the phrase's words, whole and in a row, in any letter case.

    In a script without spaces a word may begin or end at any letter.
    """
    if len(phrase) > MAX_PHRASE_CHARACTERS or len(words_in(phrase)) > MAX_PHRASE_WORDS:
        raise LumpsplitError(
            f"A phrase after `has` may have at most {MAX_PHRASE_WORDS} words and "
            f"{MAX_PHRASE_CHARACTERS:,} characters. Shorten it."
        )
    # `\b` would mean the same, but sends text with any accent to a far slower matcher.
    edge, runs = rf"[\W{UNSPACED}]", spaced_phrase(phrase).split()
    pattern = "(?i)" + ("" if _is_unspaced(runs[0]) else f"(?:^|{edge})") + runs[0]
    for before, run in pairwise(runs):
        pattern += (r"\W+" if _is_unspaced(before) == _is_unspaced(run) else r"\W*") + run
    return pattern + ("" if _is_unspaced(runs[-1]) else f"(?:{edge}|$)")


def spaced_phrase(phrase: str) -> str:
    """What to look for in a text that has one space around each word and each unspaced run."""
    runs = _UNSPACED_RUN.sub(r" \1 ", " ".join(words_in(phrase))).split()
    start, end = ("" if _is_unspaced(run) else " " for run in (runs[0], runs[-1]))
    return start + " ".join(runs) + end


def _is_unspaced(run: str) -> bool:
    return bool(_UNSPACED_RUN.match(run))
