"""Keep text in a CSV file from running as a formula, in a way that reading undoes."""

import re

import polars as pl

# A spreadsheet may trim spaces and quotes first, and in East Asia takes full-width signs as well.
# Apostrophes already there are escaped too, or reading would take one of the user's.
_BEFORE, _SIGN = r"""['"\s]*""", r"[=+\-@\uff1d\uff0b\uff0d\uff20]"
_NUMBER = r"[-+](?:[\d.,' \xa0\u202f$€£¥%]+(?:[eE][-+]?\d+)?|inf|Inf|-)?(?:;|\Z)"
_FORMULA = rf"(?={_BEFORE}+(?!{_NUMBER}){_SIGN}.)"
# Where fields are separated by semicolons, a cell also starts after one, or after a line end.
_CELL_STARTS = [(r"(?:\A|(?<=;))", _FORMULA), (r"(?<=[\t\r\n])", r"""(?=['" ]*+=.)""")]
_UNGUARDED, _GUARDED = (
    re.compile("|".join(start + guard + formula for start, formula in _CELL_STARTS), re.DOTALL)
    for guard in ("", "'")
)
# What Polars can rule out first, since it is much faster but can't look ahead.
_MAY_BE_RISKY = rf"(^|[;\t\r\n]){_BEFORE}{_SIGN}"
_PLAIN_NUMBER = r"^[-+][0-9.,]+([eE][-+]?[0-9]+)?$"


def escape_formulas(text: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would compute."""
    suspects = text.filter(text.str.contains(_MAY_BE_RISKY))
    return _replaced(text, suspects.filter(~suspects.str.contains(_PLAIN_NUMBER)), _UNGUARDED, "'")


def unescape_formulas(text: pl.Series) -> pl.Series:
    suspects = text.filter(text.str.contains("'", literal=True))
    return _replaced(text, suspects.filter(suspects.str.contains(_MAY_BE_RISKY)), _GUARDED, "")


def _replaced(text: pl.Series, suspects: pl.Series, pattern: re.Pattern, by: str) -> pl.Series:
    if suspects.is_empty():
        return text
    return text.replace({cell: pattern.sub(by, cell) for cell in suspects.unique()})
