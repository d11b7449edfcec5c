"""Tell what columns of text cells mean: numbers, dates, truth values or text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import polars as pl

from lumpsplit.data.io.options import ReadOptions
from lumpsplit.data.names import neighbours
from lumpsplit.data.notes import Notes, listed, quoted
from lumpsplit.data.parsing import mixed
from lumpsplit.data.parsing.dates import DateReadings, serial_dates
from lumpsplit.data.parsing.lossless import typed_without_loss
from lumpsplit.data.parsing.numbers import (
    SURE_DECIMAL,
    choose_reading,
    evident_mark,
    plain_numbers,
    respell,
    without_nan,
)
from lumpsplit.data.parsing.times import as_used, is_time_of_its_day, on_days, spelled_times
from lumpsplit.data.partitions.chunked import ChunkedColumn
from lumpsplit.data.partitions.spill import SpillStore
from lumpsplit.data.text import tidy
from lumpsplit.data.uses import Use, Uses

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


class _Column:
    """The ways to read one column, each worked out when it is first asked for."""

    def __init__(self, cells: ChunkedColumn, separator: str | None) -> None:
        self._given, self._separator = cells, separator
        self.cells = mixed.as_text(cells)
        self.has_text = self.cells.dtype == pl.String and self.cells.count > 0

    @cached_property
    def text(self) -> ChunkedColumn:
        return self.cells.map(tidy)

    @cached_property
    def known(self) -> ChunkedColumn:
        return self.text.map(_known)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most of its values are numbers."""
        sample = self.known.evenly(_SAMPLE)
        if 2 * sample.str.contains(r"\d").sum() <= sample.len():
            return False
        readings = respell(ChunkedColumn(SpillStore(), [sample])).values()
        return any(2 * reading.count > sample.len() for reading in readings)

    @cached_property
    def sure_numbers(self) -> ChunkedColumn | None:
        """A shortcut for numbers that need no respelling and can't be read in two ways."""
        numbers = self._plain(self.cells)
        return self._plain(self.known) if numbers is None and self.is_numeric else numbers

    @cached_property
    def readings(self) -> dict[str, ChunkedColumn]:
        """For each decimal mark, its values as plain numbers."""
        return {
            mark: mixed.with_stored_numbers(reading, self._given)
            for mark, reading in respell(self.known).items()
        }

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark that it shows. A number that a workbook stores shows none."""
        if not self.has_text:
            return "." if self.cells.dtype.is_float() and self._separator else None
        if self.sure_numbers is not None:
            return "." if self.sure_numbers.dtype.is_float() else None
        return evident_mark(self.readings) if self.is_numeric else None

    @cached_property
    def dates(self) -> DateReadings:
        return DateReadings(self.known)

    def _plain(self, text: ChunkedColumn) -> ChunkedColumn | None:
        numbers = plain_numbers(text)
        if numbers is None or numbers.dtype == pl.String or numbers.count < text.count:
            return None
        if numbers.dtype == pl.Int64 or self._separator == ",":
            return numbers
        shows_point = self._given.dtype == pl.String and text.contains(f"^{SURE_DECIMAL}$")
        return numbers if shows_point else None


class Interpreter:
    """Gives text columns the type that all their values show.

    What a column leaves open, as `1.234` and `01/02/2024` do, is settled by the `options` and
    the other columns. The `separator` between fields, if any, hints at the decimal mark.
    """

    def __init__(
        self,
        cells: Sequence[ChunkedColumn],
        separator: str | None,
        uses: Uses,
        options: ReadOptions,
        notes: Notes,
    ) -> None:
        self._columns = {column.name: _Column(column, separator) for column in cells}
        self._separator, self._options, self._notes = separator, options, notes
        self._uses = uses

    def read(self, name: str) -> ChunkedColumn:
        column, use = self._columns[name], self._uses.of(name)
        if use is Use.UNREAD:
            return column.cells
        if not column.has_text:
            values = (
                column.cells.map(without_nan) if column.cells.dtype.is_float() else column.cells
            )
        elif use is Use.TEXT:
            return self._as_codes(column)
        elif (numbers := column.sure_numbers) is not None:
            is_whole = numbers.count == column.cells.count
            values = numbers if is_whole else self._noting_losses(column, numbers)
        elif column.is_numeric or (use is Use.NUMBER and column.known.contains(r"\d")):
            values = self._as_numbers(column, use)
        else:
            values = self._from_words(column, use)
        if values.dtype in (pl.Time, pl.Duration) and use is not Use.TEXT:
            days = self._days_beside(name) if is_time_of_its_day(values) else None
            return as_used(values, use) if days is None else on_days(values, days)
        return serial_dates(values, use, self._notes) if values.dtype.is_numeric() else values

    def settled(self) -> ReadOptions:
        """The options, with what the columns show, so that a later file can be read alike."""
        return replace(self._options, date_order=self._date_order, decimal=self._decimal)

    @cached_property
    def _decimal(self) -> str | None:
        return min(self._marks) if len(self._marks) == 1 else self._options.decimal

    @cached_property
    def _marks(self) -> set[str]:
        """Those that columns show. The point of a code like `1.10` is none."""
        values = (each for name, each in self._columns.items() if self._uses.of(name) < Use.TEXT)
        return {column.mark for column in values if column.mark}

    @cached_property
    def _date_order(self) -> str | None:
        orders = set(self._date_orders()) - {None}
        return self._options.date_order or (orders.pop() if len(orders) == 1 else None)

    def _date_orders(self) -> Iterator[str | None]:
        for column in self._columns.values():
            if column.has_text and DateReadings.has_choice(column.cells):
                yield column.dates.evident_order

    def _days_beside(self, name: str) -> ChunkedColumn | None:
        for other in map(self._columns.__getitem__, neighbours(name, list(self._columns))):
            are_dates = other.has_text and other.dates.are_dates
            days = self._from_words(other, Use.TIME) if are_dates else other.cells
            if days.dtype == pl.Date:
                self._notes.add("put times on their days", f"{name!r} on {days.name!r}")
                return days
        return None

    def _as_codes(self, column: _Column) -> ChunkedColumn:
        if (truths := _truths(column.known)) is not None:
            return self._noting_losses(column, truths)
        if not column.is_numeric:
            return typed_without_loss(column.text)
        return self._noting_losses(column, typed_without_loss(column.known))

    def _as_numbers(self, column: _Column, use: Use) -> ChunkedColumn:
        mark = evident_mark(column.readings) or self._usual_mark(column)
        reading = choose_reading(column.known, column.readings, mark, self._notes)
        numbers = plain_numbers(reading)
        if use is Use.NUMBER and reading.count:
            if numbers is None or numbers.dtype == pl.String:
                numbers = reading.map(lambda digits: digits.cast(pl.Float64))
            return self._noting_losses(column, numbers)
        if numbers is None or numbers.dtype == pl.String or not numbers.count:
            return column.text
        strays = _lost(column.known, reading)
        if strays.count and (
            strays.count > _MOST_STRAY_SHARE * column.text.count
            or strays.counts(_MOST_STRAY_WORDS) is None
            or (numbers.dtype == pl.Int64 and _are_codes(numbers, strays))
        ):
            kind = "kept columns of mostly numbers as text, because of values such as"
            self._notes.add(kind, f"{quoted(strays.head(1)[0])} in {strays.name!r}")
            return column.text
        return self._noting_losses(column, numbers)

    def _usual_mark(self, column: _Column) -> str | None:
        if self._decimal or self._marks:
            return self._decimal
        is_point = self._separator == "," or not (
            self._separator == ";" or column.known.contains(",")
        )
        return "." if is_point else None

    def _from_words(self, column: _Column, use: Use) -> ChunkedColumn:
        values = _truths(column.known)
        if values is None:
            values = spelled_times(column.known, use)
        if values is None and column.dates.are_dates:
            given = self._options.date_order
            order = column.dates.own_order(given) or self._date_order
            values = column.dates.read(order, use, self._notes)
        return column.text if values is None else self._noting_losses(column, values)

    def _noting_losses(self, column: _Column, values: ChunkedColumn) -> ChunkedColumn:
        if values.count < column.text.count:
            lost = _lost(column.text, values)
            words = lost.counts(_MOST_WORDS_TOLD) or lost.head(_MOST_WORDS_TOLD)
            told = f"{lost.count:,} in {lost.name!r} ({listed(map(quoted, words))})"
            self._notes.add("read as missing", told)
        return values


def _known(text: pl.Series) -> pl.Series:
    short = text.filter((text.str.len_bytes() <= 7) | text.str.starts_with("0000-")).unique()
    words = short.filter(short.str.to_lowercase().is_in(MISSING)).to_list()
    return text.set(text.is_in(words).fill_null(False), None) if words else text


def _are_codes(numbers: ChunkedColumn, words: ChunkedColumn) -> bool:
    """As are 1, 2, 3 and `other`, or 536378 and `C536379`."""
    return numbers.counts(_MOST_CODES - 1) is not None or words.contains(r"^[A-Za-z]+-?\d{3}")


def _truths(known: ChunkedColumn) -> ChunkedColumn | None:
    def is_truth(words: pl.Series) -> pl.Series:
        return words.str.contains("(?i)^(true|false)$")

    if known.count and is_truth(known.head(_SAMPLE)).all() and known.all(is_truth):
        return known.map(lambda words: words.str.to_lowercase() == "true")
    return None


def _lost(text: ChunkedColumn, values: ChunkedColumn) -> ChunkedColumn:
    return text.map(lambda cells, read: cells.filter(read.is_null()).drop_nulls(), values)
