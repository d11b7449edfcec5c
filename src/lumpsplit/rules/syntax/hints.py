"""Plain words for the usual reasons why a line doesn't parse."""

from collections.abc import Collection, Sequence

from lark import Token

from lumpsplit.rules.spelling import RESERVED

_IN_BRACKETS = "To continue a condition on another line, put it in brackets."
_ROUND_BRACKETS = 'Use round brackets, as in x in ("a", "b").'
_STRAY_CHARACTERS = {
    "&": "Write `and` instead of & or &&.",
    "|": "Write `or` instead of | or ||.",
    "!~": "Write `not` to negate a condition, and != for unequal.",
    "[]{}": _ROUND_BRACKETS,
    ";": "Write one rule a line, with no semicolon.",
    "`": "This backtick is not closed on its line.",
    "\"'\u201c\u201d\u201e\u2018\u2019\u201a": "This quote is not closed on its line.",
    "\\": _IN_BRACKETS,
    "%^": "Arithmetic has + - * / and functions. A name with this sign goes in backticks.",
}


def for_character(character: str) -> str:
    """Why a character starts no token."""
    for characters, hint in _STRAY_CHARACTERS.items():
        if character in characters:
            return hint
    return f"{character!r} has no meaning here. Text goes in quotes, and odd names in backticks."


def for_token(before: Sequence[Token], token: Token, expected: Collection[str]) -> str:
    """Why `token` can't follow the tokens `before` it in the statement."""
    previous = before[-1].type if before else None
    if not before and token.type in ("_AND", "_OR", "_IF"):
        return f"A line can't start with `{token}`. {_IN_BRACKETS}"
    if token == "=" and before:
        if previous == "COMPARISON" or "COMPARISON" in expected:
            return "Compare with ==, !=, <, <=, > or >=. A single = only gives a target its value."
        if "_ARROW" in expected:
            return 'An amendment is written target: "old" -> "new".'
    if token.type == "COMPARISON" and previous == "EQUAL":
        return "Write >= or <= with the = last, and give a target its value with a single =."
    if token.type == "COMPARISON" and len(before) == 1:
        return 'A rule gives its target a value with a single =, as in state = "idle" if x < 1.'
    if token.type == "COMPARISON" and any(earlier.type == "COMPARISON" for earlier in before[-3:]):
        return "Comparisons don't chain. Join them with `and`, as in 1 < x and x < 5."
    if token.type in ("NAME", "QUOTED_NAME") and "TEXT" in expected and "LPAR" not in expected:
        return for_bare_text(token)
    if previous == "_IS" or (previous == "NOT" and "MISSING" in expected):
        return "After `is` comes `missing` or `not missing`. Compare values with == or !=."
    if previous == "IN":
        return _ROUND_BRACKETS
    if token == "," and previous == "NUMBER":
        return "Write numbers with a decimal point and no commas, as in 1250.5."
    if token == ")" and "$END" in expected:
        return "This bracket closes nothing."
    if token.lower() in ("else", "otherwise"):
        return 'For all other rows, add a line with no condition: target = "value".'
    if token.type == "NAME" and previous == "NAME":
        return f"`{token}` is out of place. A name with spaces goes in backticks."
    if token.lower() in RESERVED and "NAME" in expected:
        return f"`{token}` is a keyword. Put a value before it, or backticks round a column's name."
    return f"`{token}` is out of place. {_wanted(expected)}"


def for_bare_text(token: Token) -> str:
    return f'Text goes in quotes, as in "{token.strip("`")}".'


def for_end(expected: Collection[str]) -> str:
    """Why a statement can't end where it does."""
    hint = f"The line ends too soon. {_wanted(expected)}"
    return f"{hint} {_IN_BRACKETS}" if "LPAR" in expected and "TEXT" in expected else hint


def _wanted(expected: Collection[str]) -> str:
    if "COLON" in expected:
        return 'Write target = "value" if condition, or target: "old" -> "new".'
    if "TEXT" in expected:
        return "Expected a column or a value." if "LPAR" in expected else "Expected quoted text."
    for terminal, words in (
        ("_ARROW", "-> and the new label"),
        ("_IF", "`if` or the end of the line"),
        ("_OR", "an operator, `and`, `or` or the end of the condition"),
        ("NUMBER", "a number"),
        ("NAME", "a name"),
        ("MISSING", "`missing`"),
        ("IN", "`in`"),
        ("LPAR", "a list in brackets"),
    ):
        if terminal in expected:
            return f"Expected {words}."
    return "Expected the end of the line."
