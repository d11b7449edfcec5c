"""What a review starts from: the table, the first rulebook and the user's choices."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import polars as pl
from pydantic import BaseModel, ConfigDict

from lumpsplit.compare.advice.decision import Roles
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.out_of_core.conditions import as_read
from lumpsplit.compare.out_of_core.sample_index import SampleIndex
from lumpsplit.data.io.options import ReadOptions
from lumpsplit.data.kinds import (
    TIME_NAME,
    TIME_REASON,
    Columns,
    Kind,
    choose_columns,
    clock_among,
    present,
)
from lumpsplit.data.names import find_column, match_column
from lumpsplit.data.parsing.categories import in_one_spelling
from lumpsplit.data.partitions.table import Cells, Partitioned
from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Ints
from lumpsplit.features.timeseries.cleaning import clean_log, trusted_log
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.temporal.past import Past
from lumpsplit.workflow.logs.filling import fills_for, safe_fills
from lumpsplit.workflow.out_of_core.open_table import Origin

_BLANK = ("it is empty", "it never changes")


class Options(BaseModel):
    """Column names are spelled as in the table."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    title: str
    text: tuple[str, ...] = ()
    text_model: str | None = None  # a sentence-transformers model, in place of TF-IDF
    ignore: tuple[str, ...] = ()
    important: tuple[str, ...] = ()
    despite: tuple[str, ...] = ()
    judge_by: tuple[str, ...] = ()  # none means all
    explain_by: tuple[str, ...] = ()
    states: int | None = None  # how many to find
    shortest_stay: str | float | None = None
    time: str | None = None
    group: str | None = None
    cluster_column: str | None = None
    random_state: int = 0
    must_link: tuple[tuple[int, int], ...] = ()
    cannot_link: tuple[tuple[int, int], ...] = ()
    search_too: bool = False  # whether given clusters only add to the search for proposals
    discovered: bool = False  # whether the first rulebook was written from the clusters
    reading: ReadOptions = ReadOptions()  # as given or as the file showed, to read the next alike

    @property
    def has_pairs(self) -> bool:
        return bool(self.must_link or self.cannot_link)

    def judging(self, usable: dict[str, Kind]) -> dict[str, Kind]:
        """The columns that count as evidence."""
        names = set(self.judge_by or usable) - set(self.despite)
        return {name: kind for name, kind in usable.items() if name in names}

    def explaining(self, usable: dict[str, Kind]) -> dict[str, Kind]:
        """The columns that new rules may read."""
        names = set(self.explain_by or usable)
        return {n: kind for n, kind in usable.items() if n in names and kind is not Kind.EMBEDDING}


@dataclass(frozen=True, eq=False)
class Source:
    """Shared by every step of one review."""

    frame: pl.DataFrame  # the table, or a sample of the `whole`
    rulebook: Rulebook
    options: Options
    clusters: pl.Series | None = None  # as text, if the user chose them or the method
    whole: SampleIndex | None = None
    origin: Origin | None = None  # of the whole, if it is read from files that last
    cells: Cells | None = None  # of the frame as they came, if it is the table and they differ
    _prepared: dict[tuple[object, ...], tuple[Dataset, dict[str, str]]] = field(
        default_factory=dict
    )
    _recast: dict[Roles, "Source"] = field(default_factory=dict)

    @property
    def table(self) -> pl.DataFrame | Partitioned:
        """Every row."""
        if self.origin:
            self.origin.check()
        return self.whole.table if self.whole else self.frame

    @property
    def partitions(self) -> Partitioned:
        """Every row. A table in memory is one partition."""
        table = self.table
        return Partitioned.of_frame(table, None) if isinstance(table, pl.DataFrame) else table

    @property
    def sampled(self) -> Ints | slice:
        """Where the frame's rows are in the table."""
        return self.whole.rows if self.whole else slice(None)

    @property
    def with_cells(self) -> Partitioned:
        """Every row, in the form from which output is written."""
        table = self.table
        return Partitioned.of_frame(table, self.cells) if isinstance(table, pl.DataFrame) else table

    @cached_property
    def data(self) -> pl.DataFrame:
        table = self.table
        return table if isinstance(table, pl.DataFrame) else table.collect()

    @property
    def rows(self) -> int:
        return self.whole.table.rows if self.whole else self.frame.height

    def with_roles(self, roles: Roles) -> "Source":
        if roles not in self._recast:
            options = self.options.model_copy(update=dict(roles))
            self._recast[roles] = replace(self, options=options, _prepared={}, _recast={})
        return self._recast[roles]

    def order_columns(self, rulebook: Rulebook) -> tuple[str | None, str | None]:
        """Those of times and of machines, if the user or the rulebook names them."""
        columns, options = self.frame.columns, self.options
        time = options.time or (rulebook.time and find_column(rulebook.time, columns))
        return time, options.group or (rulebook.group and find_column(rulebook.group, columns))

    def prepared(self, rulebook: Rulebook) -> tuple[Dataset, dict[str, str]]:
        """The table as evidence about this rulebook, and why each column left out is."""
        columns, (time, group) = self.frame.columns, self.order_columns(rulebook)
        first = self.important(self.rulebook)
        dataset, left_out = self._cleaned(rulebook, time, group, first)
        wanted = (self.important(rulebook) - first - {dataset.time, group}) & left_out.keys()
        if dataset.clock and wanted:
            dataset, left_out = self._cleaned(rulebook, time, group, first | wanted)
        fills = fills_for(rulebook, dataset.fills, columns)
        if not fills and not dataset.fills:
            return dataset, left_out
        ordering = rulebook.ordering if rulebook.looks_back else dataset.ordering
        key = (dataset, ordering, *sorted(fills.items()))
        if key not in self._prepared:
            read = as_read(self.frame, fills, Past(self.frame, ordering))
            self._prepared[key] = replace(dataset, frame=read, fills=fills, wider=dataset), left_out
        return self._prepared[key]

    def _cleaned(
        self, rulebook: Rulebook, time: str | None, group: str | None, important: set[str]
    ) -> tuple[Dataset, dict[str, str]]:
        key = rulebook.targets, time, group, frozenset(important)
        if key not in self._prepared:
            self._prepared[key] = self._prepare(rulebook, time, group, important)
        return self._prepared[key]

    def chosen(self, rulebook: Rulebook) -> Columns:
        """The columns that may count as evidence, before a log is cleaned."""
        options, frame, columns = self.options, self.frame, self.frame.columns
        time, group = self.order_columns(rulebook)
        targets = {target.casefold() for target in rulebook.targets}
        reasons: dict[str | None, str] = {
            **dict.fromkeys(options.ignore, "you asked to ignore it"),
            options.cluster_column: "it holds the clusters",
            group: "it groups the rows",
            time: TIME_REASON,
        }
        for column in columns:
            if targets & {column.casefold(), column.casefold().removesuffix("_before")}:
                reasons[column] = "it holds labels"
        if not rulebook.rules and (labelled := match_column(rulebook.target, columns)):
            reasons.update(dict.fromkeys(_copies(self.frame, labelled), "it holds labels"))
        skip = {column: reason for column, reason in reasons.items() if column}
        if self.whole:
            numbering = (column.name for column in frame if _numbers_rows(column, self.rows))
            skip = dict.fromkeys(numbering, "it numbers the rows") | skip
        chosen = choose_columns(self.frame, text=options.text, skip=skip)
        for column, reason in chosen.left_out.items() if self.whole else ():
            chosen.left_out[column] += " in the sample" * (reason in _BLANK)
        return chosen

    def _prepare(
        self, rulebook: Rulebook, time: str | None, group: str | None, important: set[str]
    ) -> tuple[Dataset, dict[str, str]]:
        options, frame, chosen = self.options, self.frame, self.chosen(rulebook)
        time = time or clock_among(chosen.left_out)
        clock = Clock.of(frame, time, group)
        categories = (name for name, kind in chosen.kinds.items() if kind is Kind.CATEGORICAL)
        alike = frame.with_columns(in_one_spelling(frame[name]) for name in categories)
        dataset = Dataset(
            frame=frame,
            kinds=options.judging(chosen.kinds),
            readable=options.explaining(chosen.kinds),
            raw=frame,
            filled=alike,
            time=time,
            group=group,
            clock=clock,
            seed=options.random_state,
            text_model=options.text_model,
            despite=options.despite,
            whole=self.whole,
        )
        if time is None or clock is None:
            return dataset, chosen.left_out
        trusted = trusted_log(alike, chosen.kinds, clock)
        log = clean_log(trusted.frame, chosen.kinds, clock, important)
        kinds = {name: kind for name, kind in chosen.kinds.items() if name not in log.left_out}
        fills = safe_fills(frame, kinds, time, clock)
        # Rules read a frozen sensor as it is, so a new one would learn the fault.
        frozen = {freeze.column for freeze in trusted.freezes} - important
        sound = {name: kind for name, kind in kinds.items() if name not in frozen}
        judging, readable = options.judging(kinds), options.explaining(sound)
        dataset = replace(dataset, kinds=judging, readable=readable, filled=log.frame, fills=fills)
        return replace(dataset, trusted=trusted), chosen.left_out | log.left_out

    def important(self, rulebook: Rulebook) -> set[str]:
        """The columns that count however empty, repeated or slow they are."""
        read = (match_column(name, self.frame.columns) for name in rulebook.inputs)
        marking = (
            (rare_group.columns for rare_group in self.whole.rare_groups) if self.whole else ()
        )
        return {
            *self.options.important,
            *self.options.judge_by,
            *self.options.explain_by,
            *filter(None, read),
        }.union(*marking)


def _numbers_rows(sample: pl.Series, rows: int) -> bool:
    """Whether it holds distinct whole numbers that span about as many as the table has rows."""
    if not sample.dtype.is_numeric() or TIME_NAME.search(sample.name):
        return False
    known = present(sample).cast(pl.Float64)
    values = known.to_numpy()
    if not len(values) or not 0.7 * rows < values.max() - values.min() < 1.1 * rows:
        return False
    return not (values % 1).any() and known.n_unique() > 0.999 * len(values)


def _copies(frame: pl.DataFrame, name: str) -> list[str]:
    """The columns that hold just what this one holds."""
    alike = [column.name for column in frame if column.dtype == frame[name].dtype]
    return [other for other in alike if frame[other].equals(frame[name])]
