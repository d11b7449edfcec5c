"""Tell what columns of text cells mean: numbers, dates, truth values or text."""

import polars as pl

from lumpsplit.data.categories import unify_spellings
from lumpsplit.data.dates import serial_dates, spelled_dates
from lumpsplit.data.notes import Notes, listed, quoted
from lumpsplit.data.numbers import choose_reading, evident_mark, plain_numbers, respell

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


def interpret(cells: pl.DataFrame, separator: str | None, notes: Notes) -> pl.DataFrame:
    """Give each text column the type that all its values show.

    The `separator` between fields, if there was one, hints at the decimal mark.
    """
    columns: dict[str, pl.Series] = {}
    spelled: dict[str, tuple[pl.Series, pl.Series, dict[str, pl.Series]]] = {}
    for column in cells:
        name = column.name
        if column.dtype != pl.String or not column.count():
            columns[name] = column.fill_nan(None) if column.dtype.is_float() else column
        elif (numbers := _sure_numbers(column, separator)) is not None:
            columns[name] = numbers
        else:
            text = _tidy(column)
            known = _without(text, _missing_spellings(text))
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
        usual = separator == "," or (separator != ";" and not known.str.contains(",").any())
        reading = choose_reading(known, readings, marks or ({"."} if usual else set()), notes)
        columns[name] = _from_numbers(text, reading, notes)
    ordered = (columns[name] for name in cells.columns)
    return pl.DataFrame(
        [serial_dates(each, notes) if each.dtype.is_numeric() else each for each in ordered]
    )


def _sure_numbers(text: pl.Series, separator: str | None) -> pl.Series | None:
    """A shortcut for numbers that need no respelling and can't be read in two ways."""
    numbers = plain_numbers(text)
    if numbers is None or numbers.dtype == pl.String or numbers.count() < text.count():
        return None
    return numbers if numbers.dtype == pl.Int64 or separator in (",", None) else None


def _tidy(text: pl.Series) -> pl.Series:
    text = text.str.strip_chars()
    if (text.str.len_bytes() != text.str.len_chars()).any():
        text = text.str.normalize("NFC")
    return _without(text, [""])


def _missing_spellings(text: pl.Series) -> list[str]:
    short = text.filter((text.str.len_bytes() <= 7) | text.str.starts_with("0000-")).unique()
    return short.filter(short.str.to_lowercase().is_in(MISSING)).to_list()


def _without(text: pl.Series, values: list[str]) -> pl.Series:
    found = text.is_in(values).fill_null(False)
    return text.set(found, None) if found.any() else text


def _mostly_numbers(known: pl.Series) -> bool:
    values = known.drop_nulls()
    sample = values.gather_every(1 + values.len() // _SAMPLE)
    return 2 * sample.str.contains(r"\d").sum() > sample.len() and any(
        2 * reading.count() > sample.len() for reading in respell(sample).values()
    )


def _from_numbers(text: pl.Series, reading: pl.Series, notes: Notes) -> pl.Series:
    numbers = plain_numbers(reading)
    if numbers is None or numbers.dtype == pl.String:
        return text
    lost = text.filter(reading.is_null()).drop_nulls()
    strays = lost.filter(~lost.is_in(_missing_spellings(lost)))
    # A few whole numbers beside words, as in 1, 2, 3 and `other`, are codes for categories.
    if strays.len() and (
        strays.len() > _MOST_STRAY_SHARE * text.count()
        or strays.n_unique() > _MOST_STRAY_WORDS
        or (numbers.dtype == pl.Int64 and numbers.n_unique() <= _MOST_CODES)
    ):
        kind = "kept columns of mostly numbers as text, because of values such as"
        notes.add(kind, f"{quoted(strays[0])} in {text.name!r}")
        return text
    return _noting_losses(text, numbers, notes)


def _from_words(text: pl.Series, known: pl.Series, notes: Notes) -> pl.Series:
    if known.count() and all(
        part.str.contains("(?i)^(true|false)$").all() for part in (known.head(_SAMPLE), known)
    ):
        return _noting_losses(text, known.str.to_lowercase() == "true", notes)
    dates = spelled_dates(known, notes)
    return unify_spellings(text, notes) if dates is None else _noting_losses(text, dates, notes)


def _noting_losses(text: pl.Series, values: pl.Series, notes: Notes) -> pl.Series:
    if values.count() < text.count():
        lost = text.filter(values.is_null()).drop_nulls()
        words = listed(map(quoted, lost.unique(maintain_order=True)))
        notes.add("read as missing", f"{lost.len():,} in {text.name!r} ({words})")
    return values
