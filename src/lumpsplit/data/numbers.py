"""Read numbers however they are spelled."""

from collections.abc import Collection

import polars as pl

from lumpsplit.data.notes import Notes, quoted
from lumpsplit.errors import LumpsplitError

_MARK_NAMES = {".": "point", ",": "comma"}
_ID = r"^0\d|^-?\d{16,}$"
_SYMBOLS = "$€£¥%"
_LOOKALIKES = {
    "\N{MINUS SIGN}": "-",
    "\N{NO-BREAK SPACE}": " ",
    "\N{NARROW NO-BREAK SPACE}": " ",
    "\N{THIN SPACE}": " ",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    **{chr(ord(plain) + 0xFEE0): plain for plain in "0123456789.,-"},  # full width
}


def plain_numbers(text: pl.Series) -> pl.Series | None:
    """The column as it is meant if every value is a number as programs write it, or else None.

    Digits with leading zeros, or too many for an integer, are ids and stay text.
    """
    whole = _cast_all(text, pl.Int64)
    if whole is not None:
        return text if text.str.contains(r"^0\d").any() else whole
    numbers = _cast_all(text, pl.Float64)
    if numbers is None:
        return None
    if not text.str.contains(".", literal=True).any() and text.str.contains(_ID).any():
        return text
    return numbers.fill_nan(None)


def respell(text: pl.Series) -> dict[str, pl.Series]:
    """For each decimal mark, the values respelled as plain numbers; null where they are none."""
    if text.str.contains(r"[^-0-9.,]").any():
        text = _without_symbol(text.str.replace_many(_LOOKALIKES))
        text = text.str.replace(r"^\((.+)\)$", "-${1}")  # accountants' negatives
    readings = {}
    for mark, thousands in ((".", ", '"), (",", ". '")):
        whole = rf"[0-9]+|[1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}})+"
        number = rf"(?i)^[-+]?((({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)(e[-+]?[0-9]+)?|inf)$"
        plain = text.set(~text.str.contains(number).fill_null(False), None)
        if plain.str.contains(f"[{thousands}]").any():
            plain = plain.str.replace_many(list(thousands), [""])
        readings[mark] = plain if mark == "." else plain.str.replace(mark, ".", literal=True)
    return readings


def evident_mark(readings: dict[str, pl.Series]) -> str | None:
    """The decimal mark with which more of the values are numbers."""
    if readings["."].count() == readings[","].count():
        return None
    return max(readings, key=lambda mark: readings[mark].count())


def choose_reading(
    text: pl.Series, readings: dict[str, pl.Series], table_marks: Collection[str], notes: Notes
) -> pl.Series:
    """The reading that the column's own values show, or else the one that the table's do."""
    mark = evident_mark(readings)
    differ = readings["."].ne_missing(readings[","])
    if mark is None and differ.any() and len(table_marks) != 1:
        raise LumpsplitError(
            f"In column {text.name!r}, {quoted(text.filter(differ)[0])} could have a decimal mark "
            "or a thousands separator. Save it with decimal points, no thousands separators and "
            "commas between fields."
        )
    mark = mark or next(iter(table_marks), ".")
    chosen, other = readings[mark], readings["," if mark == "." else "."]
    misfits = text.filter(chosen.is_null() & other.is_not_null())
    if misfits.len():
        raise LumpsplitError(
            f"Column {text.name!r} has decimal {_MARK_NAMES[mark]}s, but also "
            f"{quoted(misfits[0])}. Write all its numbers in one way."
        )
    changed = (chosen != text).arg_true()
    if changed.len():
        example = f"{text[changed[0]]!r} as {chosen[changed[0]]} in {text.name!r}"
        notes.add("respelled numbers", example)
    return chosen


def _cast_all(text: pl.Series, dtype: type[pl.DataType]) -> pl.Series | None:
    # The first rows turn most columns down at no cost.
    for part in (text.head(100), text):
        numbers = part.cast(dtype, strict=False)
        if numbers.count() < part.count():
            return None
    return numbers


def _without_symbol(text: pl.Series) -> pl.Series:
    """Drop a currency or per cent sign, unless the column mixes them."""
    symbols = [symbol for symbol in _SYMBOLS if text.str.contains(symbol, literal=True).any()]
    return text.str.replace(f" ?[{symbols[0]}] ?", "") if len(symbols) == 1 else text
