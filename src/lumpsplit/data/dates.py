"""Read dates however they are spelled."""

import re
from functools import partial

import polars as pl

from lumpsplit.data.kinds import TIME_NAME
from lumpsplit.data.notes import Notes, quoted
from lumpsplit.data.pieces import Pieces
from lumpsplit.errors import LumpsplitError

# How a date starts, and the formats that it may be in; `_` is the separator that was found.
_SHAPES = {
    r"\d{4}([-/.])\d\d?\1\d\d?": ["%Y_%m_%d"],
    r"\d\d?(\.)\d\d?\.\d{4}": ["%d_%m_%Y"],
    r"\d\d?([-/])\d\d?\1\d{4}": ["%d_%m_%Y", "%m_%d_%Y"],
    r"\d\d?(/)\d\d?/\d\d": ["%d_%m_%y", "%m_%d_%y"],
    r"\d\d?([- /])[A-Za-z]{3,9}\1\d{4}": ["%d_%B_%Y"],
    r"\d\d?([- /])[A-Za-z]{3,9}\1\d\d": ["%d_%B_%y"],
    r"[A-Za-z]{3,9} \d\d?(,? )\d{4}": ["%B %d_%Y"],
}
_CLOCKS = ["%H:%M:%S", "%H:%M:%S%.f", "%H:%M", "%H:%M:%S%.f%#z", "%I:%M:%S%.f %p", "%I:%M %p"]
_CLOCKS += ["%H:%M:%S%.f %#z", "%H:%M:%S%.f UTC"]
_TIMES = ["", *(joint + clock for clock in _CLOCKS for joint in " T")]
_SAMPLE = 100
_REMEDY = "Write its dates as year-month-day, like 2024-01-31."
_SERIAL_DAYS = (29_000, 73_000)  # about 1980 to 2100
_SERIAL_OF_1970 = 25_569


def spelled_dates(text: Pieces, notes: Notes) -> Pieces | None:
    """The dates in a column of mostly dates, with null for words; None for any other column.

    Day and month are told apart by a value that allows only one order, never by a guess.
    """
    formats = _date_formats(text.head(_SAMPLE))
    if not formats:
        return None
    readings = (text.map(partial(_parse, date_format=each)) for each in formats)
    best, *others = sorted(readings, key=lambda dates: -dates.count)
    example = text.first(lambda _, dates: dates.is_not_null(), best)
    if example is None or 2 * best.count <= text.count:
        return None
    spelled, meant = example
    if best.count < text.count and (
        misfit := text.first(lambda cells, dates: dates.is_null() & cells.str.contains(r"\d"), best)
    ):
        raise LumpsplitError(
            f"Column {text.name!r} has dates like {quoted(spelled)}, "
            f"but also {quoted(misfit[0])}. {_REMEDY}"
        )
    for other in others:
        if other.count == best.count and (
            unclear := text.first(lambda _, one, two: one != two, best, other)
        ):
            raise LumpsplitError(
                f"In column {text.name!r}, {quoted(unclear[0])} could have the day or the month "
                f"first, and no other value settles it. {_REMEDY}"
            )
    if re.search(r":\d\d(\.\d+)? ?(Z|[-+][\d:]+)$", spelled):
        notes.add("converted times with a zone to UTC", repr(text.name))
    if not text.contains(":", literal=True):
        best, meant = best.map(lambda dates: dates.dt.date()), meant.date()
    if formats != ["%Y-%m-%d"]:
        notes.add("respelled dates", f"{spelled!r} as {meant} in {text.name!r}")
    return best


def serial_dates(numbers: Pieces, notes: Notes) -> Pieces:
    """A spreadsheet's day numbers as dates, in a column named like a time."""
    name = numbers.name
    if not (TIME_NAME.search(name) and numbers.all(lambda days: days.is_between(*_SERIAL_DAYS))):
        return numbers
    whole = numbers.all(lambda days: days % 1 == 0)
    # Whole numbers called `time` are more often seconds.
    if whole and "date" not in name.lower():
        return numbers

    def as_dates(days: pl.Series) -> pl.Series:
        milliseconds = ((days - _SERIAL_OF_1970) * 86_400_000.0).round().cast(pl.Int64)
        dates = (milliseconds * 1000).cast(pl.Datetime("us"))
        return dates.dt.date() if whole else dates

    notes.add("read spreadsheet day numbers as dates", repr(name))
    return numbers.map(as_dates)


def _date_formats(sample: pl.Series) -> list[str]:
    values = sample.to_list()
    for shape, formats in _SHAPES.items():
        found = list(filter(None, map(re.compile(rf"{shape}($|[ T]\d\d?:)").match, values)))
        if 2 * len(found) > len(values):
            return [each.replace("_", found[0][1]) for each in formats]
    return []


def _parse(text: pl.Series, date_format: str) -> pl.Series:
    """Parse with every way of writing the time of day that the column turns out to use."""
    dates = pl.Series(text.name, dtype=pl.Datetime("us")).extend_constant(None, text.len())
    if "%B" in date_format:
        text = text.str.replace(r"([A-Za-z]{3})[A-Za-z]*", "${1}")
        date_format = date_format.replace("%B", "%b")
    left = text.is_not_null().arg_true()
    # The second round finds rare formats, which a sample hides until the common ones are gone.
    for time_format in _TIMES * 2:
        if left.is_empty():
            break
        sample = text[left.gather_every(1 + left.len() // _SAMPLE)]
        if _strptime(sample, date_format + time_format).count():
            parsed = _strptime(text[left], date_format + time_format)
            dates = dates.scatter(left, parsed)
            left = left.filter(parsed.is_null())
    return dates


def _strptime(text: pl.Series, pattern: str) -> pl.Series:
    dates = text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    return dates.dt.replace_time_zone(None)
