"""Read dates however they are spelled."""

import re
from datetime import date
from functools import cached_property, partial

import polars as pl

from lumpsplit.data.io.options import remedy
from lumpsplit.data.kinds import TIME_NAME
from lumpsplit.data.notes import Notes, quoted
from lumpsplit.data.parsing.zones import offset_of, zones_with
from lumpsplit.data.partitions.chunked import ChunkedColumn
from lumpsplit.data.uses import Use
from lumpsplit.errors import LumpsplitError

# How a date starts, and its format in each order; `_` is the separator that was found.
_SHAPES = {
    r"\d{4}([-/.])\d\d?\1\d\d?": {"ymd": "%Y_%m_%d"},
    r"\d\d?([-/.])\d\d?\1\d{4}": {"dmy": "%d_%m_%Y", "mdy": "%m_%d_%Y"},
    r"\d\d?( )\d\d? \d{4}(?= )": {"dmy": "%d_%m_%Y", "mdy": "%m_%d_%Y"},
    r"\d\d?(/)\d\d?/\d\d": {"dmy": "%d_%m_%y", "mdy": "%m_%d_%y", "ymd": "%y_%m_%d"},
    r"\d\d?([- /])[A-Za-z]{3,9}\1\d{4}": {"dmy": "%d_%B_%Y"},
    r"\d\d?([- /])[A-Za-z]{3,9}\1\d\d": {"dmy": "%d_%B_%y"},
    r"[A-Za-z]{3,9} \d\d?(,? )\d{4}": {"mdy": "%B %d_%Y"},
}
_CLOCKS = ["%H:%M:%S", "%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"]
_TIMES = ["", *(joint + clock for clock in _CLOCKS for joint in " T")]
_ZONE = r" ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"
_SAMPLE = 100
_YEARS_AHEAD = 20  # that a year of two digits may lie, unless it is that of a birth
_BIRTH_NAME = re.compile(r"(?i)(^|[\W_])dob($|[\W_])|birth|born")
_SERIAL_DAYS = (29_000, 73_000)  # about 1980 to 2100
_SERIAL_OF_1970 = 25_569


class DateReadings:
    """A column of text as dates, in each order of day and month that its form allows."""

    def __init__(self, text: ChunkedColumn) -> None:
        self._text, self._formats = text, _date_formats(text.head(_SAMPLE))
        self._parsed: dict[str, ChunkedColumn] = {}

    @staticmethod
    def has_choice(cells: ChunkedColumn) -> bool:
        return len(_date_formats(cells.head(_SAMPLE).str.strip_chars())) > 1

    @property
    def are_dates(self) -> bool:
        """Whether most values are."""
        return any(2 * self._clocks(order).count > self._text.count for order in self._formats)

    @cached_property
    def evident_order(self) -> str | None:
        """The order in which more of the values are dates."""
        counts = {order: self._clocks(order).count for order in self._usual_orders}
        best = [order for order, count in counts.items() if count == max(counts.values())]
        return best[0] if len(best) == 1 else None

    def own_order(self, given: str | None) -> str | None:
        """The order given, unless the values rule it out; or else what they show."""
        if given in self._formats and self._clocks(given).count == self._text.count:
            return given
        is_dotted = self._formats.get("dmy") == "%d.%m.%Y"
        return self.evident_order or ("dmy" if is_dotted and given is None else None)

    def read(self, order: str | None, use: Use, notes: Notes) -> ChunkedColumn:
        """The dates, with null for words. With no order, those possible must give the same."""
        text = self._text
        if order not in self._formats:
            order = self._usual_orders[0]
            readings = map(self._clocks, self._usual_orders)
            if unclear := text.first(lambda _, one, two: one != two, *readings):
                raise LumpsplitError(
                    f"In column {text.name!r}, {quoted(unclear[0])} could have the day or the "
                    f"month first. Say which with {remedy('date_order', 'dmy', 'mdy')}."
                )
        dates = self._clocks(order)
        spelled, meant = text.first(lambda _, read: read.is_not_null(), dates) or ("", None)
        if dates.count < text.count and (
            misfit := text.first(lambda cells, read: read.is_null() & _has_digits(cells), dates)
        ):
            raise LumpsplitError(
                f"Column {text.name!r} has dates like {quoted(spelled)}, but also "
                f"{quoted(misfit[0])}. Write its dates as year-month-day, like 2024-01-31."
            )
        if not text.contains(":", literal=True):
            dates, meant = dates.map(lambda days: days.dt.date()), meant and meant.date()
        if self._formats[order] != "%Y-%m-%d":
            notes.add("respelled dates", f"{spelled!r} as {meant} in {text.name!r}")
        return _in_zone(dates, text.map(_offsets), use, notes) if self._has_zones else dates

    @property
    def _usual_orders(self) -> list[str]:
        """A year of two digits comes first only if the user says so."""
        return list(self._formats)[:2]

    @cached_property
    def _has_zones(self) -> bool:
        return self._text.head(_SAMPLE).str.contains(rf":\d\d(\.\d+)?{_ZONE}").any()

    def _clocks(self, order: str) -> ChunkedColumn:
        """As written, without any zone."""
        if order not in self._parsed:
            text = self._text
            if self._has_zones:
                text = text.map(lambda cells: cells.str.replace(_ZONE, ""))
            dates = text.map(partial(_parse, date_format=self._formats[order]))
            self._parsed[order] = dates.map(_in_century) if "%y" in self._formats[order] else dates
        return self._parsed[order]


def serial_dates(numbers: ChunkedColumn, use: Use, notes: Notes) -> ChunkedColumn:
    """A spreadsheet's day numbers as dates, if a rule needs dates or the column shows them."""
    name, is_needed = numbers.name, use in (Use.TIME, Use.CLOCK)
    if use in (Use.NUMBER, Use.TEXT) or not (is_needed or TIME_NAME.search(name)):
        return numbers
    if not numbers.count or not numbers.all(lambda days: days.is_between(*_SERIAL_DAYS)):
        return numbers
    if not (is_needed or "date" in name.lower() or _are_fractions_of_days(numbers)):
        return numbers
    whole = numbers.all(lambda days: days % 1 == 0)

    def as_dates(days: pl.Series) -> pl.Series:
        milliseconds = ((days - _SERIAL_OF_1970) * 86_400_000.0).round().cast(pl.Int64)
        dates = (milliseconds * 1000).cast(pl.Datetime("us"))
        return dates.dt.date() if whole else dates

    notes.add("read spreadsheet day numbers as dates", repr(name))
    return numbers.map(as_dates)


def _are_fractions_of_days(numbers: ChunkedColumn) -> bool:
    """Seconds since midnight lie in the same range, but their decimals are few or arbitrary."""

    def is_multiple(values: pl.Series, of: float, margin: float) -> pl.Series:
        return (values / of - (values / of).round()).abs() < margin

    tenth_of_a_second = 0.1 / 86_400
    if numbers.all(lambda days: is_multiple(days, 1e-4, 1e-3)):
        return False
    # Six decimals of a day give the time to a twentieth of a second.
    return numbers.all(lambda days: is_multiple(days, tenth_of_a_second, 0.01)) or numbers.all(
        lambda days: is_multiple(days, 10 * tenth_of_a_second, 0.05)
    )


def _has_digits(cells: pl.Series) -> pl.Series:
    return cells.str.contains(r"\d")


def _in_century(dates: pl.Series) -> pl.Series:
    """Polars takes two digits for a year from 1969 to 2068."""
    last = date.today().year + (0 if _BIRTH_NAME.search(dates.name) else _YEARS_AHEAD)
    return dates.dt.offset_by("-100y").zip_with((dates.dt.year() > last).fill_null(False), dates)


def _offsets(text: pl.Series) -> pl.Series:
    zones = text.str.tail(len(" +00:00")).str.extract(_ZONE, 0).str.strip_chars()
    offsets = {zone: offset_of(zone) for zone in zones.drop_nulls().unique()}
    return zones.replace_strict(offsets, default=None, return_dtype=pl.Duration("us"))


def _in_zone(
    clocks: ChunkedColumn, offsets: ChunkedColumn, use: Use, notes: Notes
) -> ChunkedColumn:
    """In a zone that gives every time its own offset, so that hours and lengths are both right."""
    if offsets.count < clocks.count:
        raise LumpsplitError(
            f"Column {clocks.name!r} has times with a zone and times with none. Give each one."
        )
    moments = clocks.map(lambda clock, offset: clock - offset, offsets)

    def local(zone: str, utc: pl.Series) -> pl.Series:
        return utc.dt.replace_time_zone("UTC").dt.convert_time_zone(zone)

    known = list(zip(moments.head(1), offsets.head(1), strict=True))
    while zone := next(zones_with(known), None):
        zoned = moments.map(partial(local, zone))
        wrong = moments.first(
            lambda _, __, found, clock: found.dt.replace_time_zone(None) != clock,
            offsets,
            zoned,
            clocks,
        )
        if wrong is None:
            return zoned
        if wrong[:2] in known:  # Python's and Polars' tables of zones differ
            break
        known.append(wrong[:2])
    if use is Use.CLOCK:
        notes.add("read times from several zones as their clocks showed", repr(clocks.name))
        return clocks
    notes.add("converted times from several zones to UTC", repr(clocks.name))
    return moments.map(partial(local, "UTC"))


def _date_formats(sample: pl.Series) -> dict[str, str]:
    values = sample.to_list()
    for shape, formats in _SHAPES.items():
        found = list(filter(None, map(re.compile(rf"{shape}($|[ T]\d\d?:)").match, values)))
        if 2 * len(found) > len(values):
            return {order: each.replace("_", found[0][1]) for order, each in formats.items()}
    return {}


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
    return text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
