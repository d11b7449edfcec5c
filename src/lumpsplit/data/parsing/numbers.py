"""Read numbers however they are spelled."""

from functools import partial

import polars as pl

from lumpsplit.data.io.options import remedy
from lumpsplit.data.notes import Notes, quoted
from lumpsplit.data.partitions.chunked import ChunkedColumn
from lumpsplit.errors import LumpsplitError

# With a point that can't be separating thousands.
SURE_DECIMAL = r"-?(0\.\d+|\d{4,}\.\d+|\d+\.(\d{1,2}|\d{4,}))"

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


def plain_numbers(text: ChunkedColumn) -> ChunkedColumn | None:
    """The column as it is meant if every value is a number as programs write it, or else None.

    Phone numbers, and digits with leading zeros or too many for an integer, stay text.
    """
    whole = _cast_all(text, pl.Int64)
    if whole is not None:
        return text if text.contains(r"^0\d|^\+\d{10}") else whole
    numbers = _cast_all(text, pl.Float64)
    if numbers is None:
        return None
    if not text.contains(".", literal=True) and text.contains(_ID):
        return text
    return numbers.map(without_nan)


def without_nan(numbers: pl.Series) -> pl.Series:
    return numbers.fill_nan(None) if numbers.is_nan().any() else numbers


def respell(text: ChunkedColumn) -> dict[str, ChunkedColumn]:
    """For each decimal mark, the values respelled as plain numbers; null where they are none."""
    if text.contains(r"[^-0-9.,]|\d-$"):
        symbols = [symbol for symbol in _SYMBOLS if text.contains(symbol, literal=True)]
        text = text.map(partial(_undecorated, symbols))
    return {mark: text.map(partial(_with_mark, mark)) for mark in _MARK_NAMES}


def evident_mark(readings: dict[str, ChunkedColumn]) -> str | None:
    """The decimal mark with which more of the values are numbers."""
    if readings["."].count == readings[","].count:
        return None
    return max(readings, key=lambda mark: readings[mark].count)


def choose_reading(
    text: ChunkedColumn, readings: dict[str, ChunkedColumn], mark: str | None, notes: Notes
) -> ChunkedColumn:
    """The reading with this decimal mark. With none, the readings must agree."""
    if mark is None:
        unclear = text.first(lambda _, one, other: one.ne_missing(other), *readings.values())
        if unclear:
            raise LumpsplitError(
                f"In column {text.name!r}, {quoted(unclear[0])} could have a decimal mark or a "
                f"thousands separator. Name the decimal mark with {remedy('decimal', '.', ',')}."
            )
    mark = mark or "."
    chosen, other = readings[mark], readings["," if mark == "." else "."]
    if misfit := text.first(lambda _, one, two: one.is_null() & two.is_not_null(), chosen, other):
        raise LumpsplitError(
            f"Column {text.name!r} has decimal {_MARK_NAMES[mark]}s, but also "
            f"{quoted(misfit[0])}. Write all its numbers in one way."
        )
    if changed := text.first(pl.Series.ne, chosen):
        notes.add("respelled numbers", f"{changed[0]!r} as {changed[1]} in {text.name!r}")
    return chosen


def _cast_all(text: ChunkedColumn, dtype: type[pl.DataType]) -> ChunkedColumn | None:
    def read(cells: pl.Series) -> pl.Series:
        return cells.cast(dtype, strict=False)

    return text.converted(read, lambda cells, numbers: numbers.count() == cells.count())


def _undecorated(symbols: list[str], text: pl.Series) -> pl.Series:
    """Without a currency or per cent sign, unless the column mixes such `symbols`."""
    text = text.str.replace_many(_LOOKALIKES)
    if len(symbols) == 1:
        text = text.str.replace(f" ?[{symbols[0]}] ?", "")
    return text.str.replace(r"^\((.+)\)$|^(.*\d)-$", "-${1}${2}")  # accountants' negatives


def _with_mark(mark: str, text: pl.Series) -> pl.Series:
    thousands = ", '" if mark == "." else ". '"
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}})+"
    number = rf"(?i)^[-+]?((({whole})([{mark}][0-9]*)?|[{mark}][0-9]+)(e[-+]?[0-9]+)?|inf)$"
    plain = text.set(~text.str.contains(number).fill_null(False), None)
    if plain.str.contains(f"[{thousands}]").any():
        plain = plain.str.replace_many(list(thousands), [""])
    return plain if mark == "." else plain.str.replace(mark, ".", literal=True)
