"""How names and text are spelt: the part that the printer and the parser must agree on."""

import re

RESERVED = ("and", "or", "not", "in", "is", "has", "if", "true", "false")
# Keywords in one place each, so the parser also takes them as names.
_CONTEXTUAL = ("missing", "certainty", "uncovered")
NAME_PATTERN = r"[^\W\d][\w.]*"

_BARE_NAME = re.compile(rf"(?!(?i:{'|'.join(RESERVED + _CONTEXTUAL)})\Z){NAME_PATTERN}")
_ESCAPES = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "\\": r"\\"}
_UNESCAPES = {escape: character for character, escape in _ESCAPES.items()}
_ESCAPE = re.compile(r"""\\(?:[nrt\\"'`]|u(?![dD][89a-fA-F])[0-9a-fA-F]{4})""")


def spell_name(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) else quote(name, "`")


def quote(text: str, mark: str = '"') -> str:
    """Text between two marks, on one line, with invisible characters written out."""
    return mark + "".join(_escape(character, mark) for character in text) + mark


def unquote(quoted: str) -> str:
    """The inverse of `quote`. A backslash that starts no escape stands for itself."""
    return _ESCAPE.sub(lambda found: _unescape(found[0]), quoted[1:-1])


def _escape(character: str, mark: str) -> str:
    if character == mark:
        return "\\" + mark
    if character.isprintable() or ord(character) > 0xFFFF:
        return _ESCAPES.get(character, character)
    return _ESCAPES.get(character, rf"\u{ord(character):04x}")


def _unescape(escape: str) -> str:
    return chr(int(escape[2:], 16)) if escape[1] == "u" else _UNESCAPES.get(escape, escape[1])
