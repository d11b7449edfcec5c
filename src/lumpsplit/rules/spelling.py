"""How names, text and numbers are spelt: the part that the printer and the parser must agree on."""

import re
from datetime import date, datetime
from unicodedata import is_normalized, normalize

Value = bool | float | str | date | datetime

RESERVED = ("and", "or", "not", "in", "is", "has", "if", "true", "false")
# Keywords in one place each, so the parser also takes them as names.
_CONTEXTUAL = ("missing", "certainty", "uncovered")
NAME_PATTERN = r"[^\W\d][\w.]*"

_BARE_NAME = re.compile(rf"(?!(?i:{'|'.join(RESERVED + _CONTEXTUAL)})\Z){NAME_PATTERN}")
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_ESCAPE = re.compile(
    r"""\\(?:[nrt\\"'`]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4}|U000[1-9a-f][0-9a-f]{4}|U0010[0-9a-f]{4})"""
)


class LongNumber(float):
    """A whole number, such as an id, that remembers the digits which a float can't hold."""

    def __init__(self, whole: int | float) -> None:
        self.whole = int(whole)

    def __eq__(self, other: object) -> bool:
        return self.whole == other.whole if isinstance(other, LongNumber) else float(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = float.__hash__


def spell_name(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else quote(name, "`")


def quote(text: str, mark: str = '"') -> str:
    """Text between two marks, on one line, with invisible characters written out."""
    inner = "".join(_escape(character, mark) for character in text)
    if not is_normalized("NFC", inner):  # or `unquote` would join its letters and accents
        inner = "".join(each if each.isascii() else _code_of(each) for each in inner)
    return mark + inner + mark


def unquote(quoted: str) -> str:
    """The inverse of `quote`. A backslash that starts no escape stands for itself.

    An accent stored as a character of its own joins its letter, as it does when a table is read.
    """
    return _ESCAPE.sub(lambda found: _unescape(found[0]), normalize("NFC", quoted[1:-1]))


def _escape(character: str, mark: str) -> str:
    if character == mark:
        return "\\" + mark
    if character.isprintable() or ord(character) > 0xFFFF:
        return _ESCAPES.get(character, character)
    return _ESCAPES.get(character, _code_of(character))


def _code_of(character: str) -> str:
    return rf"\u{ord(character):04x}" if ord(character) <= 0xFFFF else rf"\U{ord(character):08x}"


def _unescape(escape: str) -> str:
    return chr(int(escape[2:], 16)) if escape[1] in "uU" else _UNESCAPES.get(escape, escape[1])
