"""Pivot a historian's export, which has a row for each reading: its time, its tag and its value."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from lumpsplit.data.io.options import ReadOptions, remedy
from lumpsplit.data.kinds import TIME_NAME
from lumpsplit.data.names import find_columns, match_column
from lumpsplit.data.notes import Notes, listed
from lumpsplit.data.parsing.layout import distinct_names
from lumpsplit.data.parsing.mixed import text_of
from lumpsplit.data.partitions.chunked import ChunkedColumn
from lumpsplit.data.partitions.spill import SpillStore
from lumpsplit.data.text import tidy
from lumpsplit.data.uses import Use, Uses
from lumpsplit.errors import LumpsplitError

_MOST_TAGS = 5_000
_TAG = re.compile(
    r"(?i)_?(tag|signal|sensor|variable|parameter|metric|channel|point|field)([ _]?(name|id|path))?"
)
_VALUE = re.compile(r"(?i)_?(tag[ _]?)?(value|val|wert|valor|valeur|reading)")
_OF_A_READING = re.compile(r"(?i)unit|quality|status|flag|descr")
_INTERLEAVED = 0.2  # of the rows in time, on which another machine reports


@dataclass(frozen=True)
class Pivoted:
    """A row for each time and machine, in order of time."""

    columns: list[ChunkedColumn]  # the cells of a row, and then each tag's where it was logged
    details: list[ChunkedColumn]  # only for output, such as each reading's unit and quality
    last_logged: dict[str, pl.Series]  # for each tag, the row of its machine's latest reading

    def held(self, values: ChunkedColumn) -> ChunkedColumn:
        """A tag keeps its value until it is logged again."""
        rows = self.last_logged.get(values.name)
        return values if rows is None else values.map(lambda piece: piece.gather(rows))


def long_columns(names: Sequence[str], options: ReadOptions, uses: Uses) -> tuple[str, str] | None:
    """Those of the tags and the values, as given or by their names.

    Nothing is pivoted for rules that read those two, or that find all they read without it.
    """
    if isinstance(options.long, tuple):
        tag, value = find_columns(options.long, names)
        return tag, value
    tags, values = ([*filter(pattern.fullmatch, names)] for pattern in (_TAG, _VALUE))
    if options.long is False or len(tags) != 1 or len(values) != 1:
        return None
    has_all = uses.others is Use.UNREAD and all(match_column(each, names) for each in uses.named)
    return None if has_all or uses.names_one_of([*tags, *values]) else (tags[0], values[0])


def pivoted(
    cells: Sequence[ChunkedColumn],
    long: tuple[str, str],
    read: Callable[[str], ChunkedColumn],
    is_given: bool,
    uses: Uses,
    notes: Notes,
) -> Pivoted | None:
    """`read` gives a column's values.

    Unless it `is_given` as long form, None if it is no log, or if a column that is used would go.
    """
    table = {column.name: column.whole() for column in cells}
    others = [name for name in table if name not in long]
    tags = tidy(text_of(table[long[0]]).cast(pl.String)).alias("tag")
    time = _time_among(others, read)
    if time is None or tags.has_nulls() or tags.n_unique() > _MOST_TAGS:
        if not is_given:
            return None
        raise LumpsplitError(
            f"A table in long form needs a column of times, and in each row of {long[0]!r} one "
            f"of at most {_MOST_TAGS:,} tags. Check {remedy('long', 'TAG,VALUE')}."
        )
    readings = pl.DataFrame([time.whole().alias("time"), tags]).with_row_index("reading")
    extra = {name: table[name] for name in others if name != time.name}
    unnamed = (name for name in extra if not uses.names_one_of([name]))
    details = [name for name in unnamed if _describes_readings(extra[name], tags)]
    machines = [
        c for name, c in extra.items() if name not in details and _tells_machines(c, readings)
    ]
    readings = _numbered(readings, machines)
    rows = readings.unique("row", keep="first").sort("row")
    details += [
        name
        for name, column in extra.items()
        if name not in details and _varies_within(column, readings["row"])
    ]
    if not is_given and uses.names_one_of(details):
        return None

    def widened(column: pl.Series, name: str, of_tag: pl.DataFrame) -> pl.Series:
        sources = pl.repeat(None, rows.height, dtype=pl.UInt32, eager=True)
        return column.gather(sources.scatter(of_tag["row"], of_tag["reading"])).alias(name)

    by_tag = {key[0]: each for key, each in readings.group_by("tag", maintain_order=True)}
    own = [table[name].gather(rows["reading"]) for name in others if name not in details]
    names = distinct_names([*(column.name for column in own), *map(str, by_tag)], notes)[len(own) :]
    named = dict(zip(names, by_tag.values(), strict=True))
    wide = [widened(table[long[1]], name, each) for name, each in named.items()]
    beside = [widened(table[d], f"{n} {d}", each) for n, each in named.items() for d in details]
    logged = {
        name: rows.select(
            pl.when(pl.col("row").is_in(each["row"].implode()))
            .then("row")
            .forward_fill()
            .over("machine")
        ).to_series()
        for name, each in named.items()
    }
    notes.add(f"made a column of each {long[0]!r}, which holds its last value", listed(names))
    store = SpillStore()
    columns, more = (
        [ChunkedColumn(store, [each]) for each in some] for some in ([*own, *wide], beside)
    )
    return Pivoted(columns, more, logged)


def _time_among(names: Sequence[str], read: Callable[[str], ChunkedColumn]) -> ChunkedColumn | None:
    """The first column of moments, or else of other times, or else of numbers called a time."""
    columns = [*map(read, names)]
    choices = [
        *(column for column in columns if column.dtype == pl.Datetime),
        *(column for column in columns if column.dtype.is_temporal()),
        *(each for each in columns if each.dtype.is_numeric() and TIME_NAME.search(each.name)),
    ]
    return choices[0] if choices else None


def _describes_readings(column: pl.Series, tags: pl.Series) -> bool:
    """As a quality does, or a unit, which follows from the tag."""
    follows_tag = column.n_unique() > 1 and not _varies_within(column, tags)
    return follows_tag or bool(_OF_A_READING.search(column.name))


def _varies_within(column: pl.Series, keys: pl.Series) -> bool:
    return pl.DataFrame({"key": keys, "cell": column}).n_unique() > keys.n_unique()


def _tells_machines(column: pl.Series, readings: pl.DataFrame) -> bool:
    """Machines report side by side, where states and shifts follow one another."""
    if column.n_unique() > column.len() / 10:
        return False
    table = readings.with_columns(cell=column).sort("time", maintain_order=True)
    changes = table["cell"].rle_id()[-1]
    moments = table.n_unique(["time", "tag"])
    is_side_by_side = table.n_unique(["time", "tag", "cell"]) > 1.5 * moments
    return is_side_by_side or changes > _INTERLEAVED * table.height


def _numbered(readings: pl.DataFrame, machines: Sequence[pl.Series]) -> pl.DataFrame:
    """With the `machine` and the pivoted `row`. A tag logged twice at once gets a second row."""
    keys = pl.DataFrame({str(at): each for at, each in enumerate(machines)})
    machine = keys.to_struct().rank("dense") if machines else pl.lit(0)
    again = pl.int_range(pl.len()).over("time", "machine", "tag")
    ordered = readings.with_columns(machine=machine).with_columns(again=again)
    ordered = ordered.sort("time", "machine", "again", maintain_order=True)
    return ordered.with_columns(row=pl.struct("time", "machine", "again").rle_id()).sort("reading")
