"""Keep text in a CSV file from running as a formula, in a way that reading undoes."""

import polars as pl

# Apostrophes already there are escaped too, or reading would take one of the user's.
# A spreadsheet may trim spaces first, and in East Asia takes the full-width signs as well.
_FORMULA = r"(?s)'* *[=+\-@\t\r\n\uff1d\uff0b\uff0d\uff20]."
_NEGATIVE_NUMBER = r"^-\d+(\.\d+)?([eE][-+]?\d+)?$"


def escape_formulas(text: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would compute."""
    risky = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_NEGATIVE_NUMBER)
    return ("'" + text).zip_with(risky, text).alias(text.name) if risky.any() else text


def unescape_formulas(text: pl.Series) -> pl.Series:
    if not text.str.starts_with("'").any():
        return text
    return text.str.replace(f"^'({_FORMULA})", "${1}")
