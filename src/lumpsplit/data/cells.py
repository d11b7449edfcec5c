"""Tell what columns of text cells mean: numbers, dates, truth values or text."""

import polars as pl

from lumpsplit.data.categories import unify_spellings
from lumpsplit.data.dates import serial_dates, spelled_dates
from lumpsplit.data.notes import Notes, listed, quoted
from lumpsplit.data.numbers import choose_reading, evident_mark, plain_numbers, respell, without_nan
from lumpsplit.data.pieces import Pieces
from lumpsplit.data.shelf import Shelf

# Missing only among numbers, dates and truth values: a category may be called `None` or `NA`.
MISSING = frozenset(
    {"na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "missing", "\\n", "?", "."}
    | {"-", "--", "\N{EN DASH}", "\N{EM DASH}", "0000-00-00", "0000-00-00 00:00:00"}
    | {"#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)

_SAMPLE = 1_000
_MOST_STRAY_SHARE = 0.2
_MOST_STRAY_WORDS = 5
_MOST_CODES = 10
_MOST_WORDS_TOLD = 1_000


def interpret(cells: list[Pieces], separator: str | None, notes: Notes) -> list[Pieces]:
    """Give each text column the type that all its values show.

    The `separator` between fields, if there was one, hints at the decimal mark.
    """
    columns: dict[str, Pieces] = {}
    spelled: dict[str, tuple[Pieces, Pieces, dict[str, Pieces]]] = {}
    for column in cells:
        name = column.name
        if column.dtype != pl.String or not column.count:
            columns[name] = column.map(without_nan) if column.dtype.is_float() else column
        elif (numbers := _sure_numbers(column, separator)) is not None:
            columns[name] = numbers
        else:
            text = column.map(_tidy)
            known = text.map(_known)
            if not _mostly_numbers(known):
                columns[name] = _from_words(text, known, notes)
            elif (numbers := _sure_numbers(known, separator)) is not None:
                columns[name] = _noting_losses(text, numbers, notes)
            else:
                spelled[name] = text, known, respell(known)

    # Numbers such as 1.234 wait until the other columns have shown the table's decimal mark.
    marks = {mark for *_, readings in spelled.values() if (mark := evident_mark(readings))}
    if any(column.dtype.is_float() for column in columns.values()):
        marks.add(".")
    for name, (text, known, readings) in spelled.items():
        usual = separator == "," or (separator != ";" and not known.contains(","))
        reading = choose_reading(known, readings, marks or ({"."} if usual else set()), notes)
        columns[name] = _from_numbers(text, reading, notes)
    ordered = (columns[column.name] for column in cells)
    return [serial_dates(each, notes) if each.dtype.is_numeric() else each for each in ordered]


def _sure_numbers(text: Pieces, separator: str | None) -> Pieces | None:
    """A shortcut for numbers that need no respelling and can't be read in two ways."""
    numbers = plain_numbers(text)
    if numbers is None or numbers.dtype == pl.String or numbers.count < text.count:
        return None
    return numbers if numbers.dtype == pl.Int64 or separator in (",", None) else None


def _tidy(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars()
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.normalize("NFC")
    return _without(text, [""])


def _known(text: pl.Series) -> pl.Series:
    short = text.filter((text.str.len_bytes() <= 7) | text.str.starts_with("0000-")).unique()
    return _without(text, short.filter(short.str.to_lowercase().is_in(MISSING)).to_list())


def _without(text: pl.Series, values: list[str]) -> pl.Series:
    found = text.is_in(values).fill_null(False)
    return text.set(found, None) if found.any() else text


def _mostly_numbers(known: Pieces) -> bool:
    sample = known.spread(_SAMPLE)
    return 2 * sample.str.contains(r"\d").sum() > sample.len() and any(
        2 * reading.count > sample.len() for reading in respell(Pieces(Shelf(), [sample])).values()
    )


def _from_numbers(text: Pieces, reading: Pieces, notes: Notes) -> Pieces:
    numbers = plain_numbers(reading)
    if numbers is None or numbers.dtype == pl.String:
        return text
    strays = _lost(text, reading).map(_known)
    # A few whole numbers beside words, as in 1, 2, 3 and `other`, are codes for categories.
    if strays.count and (
        strays.count > _MOST_STRAY_SHARE * text.count
        or strays.counts(_MOST_STRAY_WORDS) is None
        or (numbers.dtype == pl.Int64 and _are_codes(numbers))
    ):
        kind = "kept columns of mostly numbers as text, because of values such as"
        notes.add(kind, f"{quoted(strays.head(1)[0])} in {text.name!r}")
        return text
    return _noting_losses(text, numbers, notes)


def _are_codes(numbers: Pieces) -> bool:
    """The words beside them count as one more code."""
    return numbers.counts(_MOST_CODES - 1) is not None


def _from_words(text: Pieces, known: Pieces, notes: Notes) -> Pieces:
    def is_truth(words: pl.Series) -> pl.Series:
        return words.str.contains("(?i)^(true|false)$")

    if known.count and is_truth(known.head(_SAMPLE)).all() and known.all(is_truth):
        truths = known.map(lambda words: words.str.to_lowercase() == "true")
        return _noting_losses(text, truths, notes)
    dates = spelled_dates(known, notes)
    return unify_spellings(text, notes) if dates is None else _noting_losses(text, dates, notes)


def _lost(text: Pieces, values: Pieces) -> Pieces:
    return text.map(lambda cells, read: cells.filter(read.is_null()).drop_nulls(), values)


def _noting_losses(text: Pieces, values: Pieces, notes: Notes) -> Pieces:
    if values.count < text.count:
        lost = _lost(text, values)
        words = listed(map(quoted, lost.counts(_MOST_WORDS_TOLD) or lost.head(_MOST_WORDS_TOLD)))
        notes.add("read as missing", f"{lost.count:,} in {text.name!r} ({words})")
    return values
