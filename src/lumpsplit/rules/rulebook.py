"""A rulebook: the text that its author wrote, and the labels that the text gives."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from typing import Any

import polars as pl

from lumpsplit.data.io.h5ad import is_h5ad
from lumpsplit.data.io.outputs import kept_options, refuse_to_replace
from lumpsplit.data.io.paths import expanded
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.audit import auditing
from lumpsplit.rules.audit.results import Audit
from lumpsplit.rules.engine import annotating, changes, streaming
from lumpsplit.rules.engine.output import write_rows
from lumpsplit.rules.engine.verbatim import VERBATIM_LINE
from lumpsplit.rules.model import Amendment, Rule
from lumpsplit.rules.parsed import ParsedRules
from lumpsplit.rules.printing import show, show_comment, show_value
from lumpsplit.rules.spelling import spell_name
from lumpsplit.rules.syntax.files import read_rules
from lumpsplit.rules.syntax.parsing import line_name
from lumpsplit.rules.tables import looks_back
from lumpsplit.rules.temporal.carry_file import carrying
from lumpsplit.rules.temporal.events import all_events
from lumpsplit.rules.temporal.labelled_log import labelled_log
from lumpsplit.rules.temporal.past import Ordering
from lumpsplit.rules.temporal.periods import Length, Periods
from lumpsplit.rules.temporal.time_in_states import time_in_states

StrPath = str | PathLike[str]


@dataclass(frozen=True, repr=False)
class Rulebook(ParsedRules):
    """Rules and amendments that label rows. It never changes, and equal texts are equal books."""

    @classmethod
    def parse(cls, text: str) -> Rulebook:
        """Read rules from their text. A mistake is refused with its line."""
        return cls(text)

    @classmethod
    def load(cls, path: StrPath) -> Rulebook:
        """Read a file of rules or, if its name ends in `.hmr`, an XTT2 model."""
        text = read_rules(path)
        if str(path).lower().endswith(".hmr"):
            from lumpsplit.rules.hmr.reading import rules_of_hmr

            return cls(rules_of_hmr(text, str(path)), f"{path} (as rules)")
        return cls(text, str(path), reading=kept_options(path))

    @classmethod
    def from_statements(
        cls,
        statements: Iterable[Rule | Amendment],
        comment: str | None = None,
        ordering: Ordering | None = None,
    ) -> Rulebook:
        """`ordering` is written down if a statement looks back."""
        statements = list(statements)
        lines = _order_lines(ordering if any(map(looks_back, statements)) else None) + _printed(
            statements, comment
        )
        return cls("".join(f"{line}\n" for line in lines))

    @classmethod
    def of_column(cls, name: str) -> Rulebook:
        """The rulebook that gives the labels in a column as they are."""
        return cls(f"{_label_line(name)}\n")

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        sizes = f"{len(self.rules)} rules, {len(self.amendments)} amendments"
        return f"<Rulebook for {self.target!r}: {sizes}>"

    def __reduce__(self) -> tuple[type[Rulebook], tuple[Any, ...]]:
        return type(self), (self.text, self.file, self.accuracy, self.reading)

    def label(self, data: Any, *, scheduler: Any = None, carry: StrPath | None = None) -> pl.Series:
        """Each row's label as text, or null if it is uncovered or undecidable.

        Here and below, `scheduler` is the address or client of a Dask cluster to do the work.
        `carry` names a file that takes timers and last states from each call to the next.
        """
        with carrying(self, carry, data) as memory:
            return streaming.one_column(self, data, scheduler, streaming.labels, memory)

    def why(self, data: Any, *, scheduler: Any = None) -> pl.Series:
        """For each row the deciding line, the input column, "uncovered" or "undecidable"."""
        return streaming.one_column(self, data, scheduler, streaming.reasons)

    def apply(
        self, data: Any, *, scheduler: Any = None, carry: StrPath | None = None
    ) -> pl.DataFrame:
        """The input's cells and then each target; a column so named is kept as NAME_before."""
        with carrying(self, carry, data) as memory:
            table = streaming.table_for([self], data, scheduler, whole=True)
            return pl.concat(streaming.labelled(self, table, memory=memory))

    def annotate(self, cells: Any) -> None:
        """Add each target to an AnnData's `obs`; a column so named is kept as NAME_before."""
        annotating.annotate(self, cells)

    def stream(self, data: Any, *, scheduler: Any = None) -> Iterator[pl.DataFrame]:
        """What `apply` gives, a batch of rows at a time."""
        return streaming.labelled(self, streaming.table_for([self], data, scheduler, whole=True))

    def write(
        self, data: Any, path: StrPath, *, scheduler: Any = None, carry: StrPath | None = None
    ) -> streaming.Written:
        """Stream what `apply` gives into a file, which appears whole or not at all."""
        refuse_to_replace(path, data, self.file)
        if is_h5ad(path):
            return annotating.write_h5ad(self, data, path)
        if carry is not None and expanded(carry).resolve() == expanded(path).resolve():
            raise LumpsplitError(f"{path} can't hold both the labels and `carry`. Name two files.")
        with carrying(self, carry, data) as memory:
            table = streaming.table_for([self], data, scheduler, whole=True)
            return streaming.write(self, table, path, memory)

    def events(
        self,
        data: Any,
        *,
        time: str | None = None,
        group: str | None = None,
        hole: float | None = None,
        scheduler: Any = None,
    ) -> pl.DataFrame:
        """A row for each run of a label: `group`, `label`, `start`, `end`, `duration` and `rows`.

        `time`, `group` and `hole` stand in for the rulebook's own lines, but change no label.
        """
        return all_events(labelled_log(self, data, Ordering(time, group, hole), None, scheduler))

    def time_in_states(
        self,
        data: Any,
        every: Length | None = None,
        *,
        offset: Length | None = None,
        by: str | None = None,
        time: str | None = None,
        group: str | None = None,
        hole: float | None = None,
        scheduler: Any = None,
    ) -> pl.DataFrame:
        """The `duration` of each label on each machine, and its `share` of the time.

        `every` gives them for each period, such as "1d", or "8h" with an `offset` of "6h". `by`
        gives them for each value of a column or target. The rest is as for `events`.
        """
        if every is None and offset is not None:
            raise LumpsplitError(
                "An offset shifts periods. Give their length as `every` (--every)."
            )
        log = labelled_log(self, data, Ordering(time, group, hole), by, scheduler)
        return time_in_states(log, None if every is None else Periods(every, offset))

    def audit(
        self,
        data: Any,
        *,
        earlier: Rulebook | StrPath | None = None,
        time: str | None = None,
        group: str | None = None,
        scheduler: Any = None,
    ) -> Audit:
        """The rows without a label, what each line does, flicker, and changes since `earlier`.

        `time` and `group` order the rows for flicker, in place of the rulebook's own lines.
        """
        if isinstance(data, pl.DataFrame) and not any((earlier, time, group, scheduler)):
            return auditing.count(self, streaming.table_for([self], data).collect())
        before = None if earlier is None else _as_book(earlier)
        return auditing.audit(self, data, before, Ordering(time, group), scheduler)

    def write_changes(
        self, data: Any, path: StrPath, *, earlier: Rulebook | StrPath, scheduler: Any = None
    ) -> int:
        """Stream the rows whose label differs from that under `earlier` into a file; how many."""
        before = _as_book(earlier)
        refuse_to_replace(path, data, self.file, before.file)
        table = streaming.table_for([self, before], data, scheduler, whole=True).settled()
        return write_rows(table, changes.changed_rows(self, before, table), path)

    def to_sql(
        self, table: str | Sequence[str], dialect: str = "duckdb", *, like: Any = None
    ) -> str:
        """One SELECT that gives the table's columns and then each target.

        `like` is data with the table's columns and types, for the queries that need to know them.
        """
        from lumpsplit.rules.sql.query import to_sql  # SQLGlot is slow to import

        self._refuse_verbatim("SQL")
        return to_sql(self, table, dialect, like)

    def to_hmr(self, *, like: Any = None) -> str:
        """An XTT2 model for HeaRTDroid. `like` is data that shows the inputs' types and values."""
        from lumpsplit.rules.hmr.export.writing import to_hmr

        self._refuse_verbatim("HMR")
        return to_hmr(self, like)

    def amended(
        self,
        amendments: Iterable[Amendment],
        comment: str | None = None,
        ordering: Ordering | None = None,
    ) -> Rulebook:
        """This rulebook, untouched, followed by a comment and the amendments.

        `ordering` is written down if they are its first lines to look back.
        """
        amendments = list(amendments)
        if not amendments:
            return self
        lines = _printed(amendments, comment)
        if any(map(looks_back, amendments)):
            lines = self._order_lines(ordering) + lines
        adds_target = {amendment.target.casefold() for amendment in amendments}.difference(
            target.casefold() for target in self.targets
        )
        if adds_target and "label" not in self._document.headers:
            lines.append(_label_line(self.target))  # or the new target would take over
        return self._followed_by(lines)

    def filled(self, fills: Mapping[str, float | None], ordering: Ordering) -> Rulebook:
        """This rulebook, untouched, followed by a `fill` line for each column."""
        lines = [
            f"fill {spell_name(name)}" + ("" if length is None else f" {show_value(length)}")
            for name, length in fills.items()
        ]
        comment = show_comment(
            "A gap takes the last known value, if it is no older than this (seconds, for dates)."
        )
        return self._followed_by([*self._order_lines(ordering), comment, *lines]) if fills else self

    def made_verbatim(self) -> Rulebook:
        """This rulebook, untouched, followed by `compare verbatim` unless it has that line."""
        comment = show_comment(
            "The lines above read values as stored: blank text is a value, and spaces count.\n"
            "Deleting the next line changes some labels."
        )
        return (
            self if self._document.verbatim_above else self._followed_by([comment, VERBATIM_LINE])
        )

    def order_given(self, ordering: Ordering) -> Ordering:
        """That in which amendments look back, if `amended` is given this one."""
        return self._followed_by(self._order_lines(ordering)).ordering

    def _refuse_verbatim(self, language: str) -> None:
        if number := self._document.verbatim_above:
            raise LumpsplitError(
                f"{line_name(self.file, number)}: `{VERBATIM_LINE}` can't be written as "
                f"{language}. Delete the line, and check the labels that change."
            )

    def _order_lines(self, ordering: Ordering | None) -> list[str]:
        """None once a line looks back, since they would change what it means."""
        return [] if self.looks_back else _order_lines(ordering, self._document.headers)

    def _followed_by(self, lines: list[str]) -> Rulebook:
        end = "\r\n" if "\r\n" in self.text else "\n"
        closed = self.text if self.text.endswith("\n") else self.text + end
        return type(self)(
            closed + "".join(line + end for line in ["", *lines]), reading=self.reading
        )


def _as_book(book: Rulebook | StrPath) -> Rulebook:
    return book if isinstance(book, Rulebook) else Rulebook.load(book)


def _printed(statements: Iterable[Rule | Amendment], comment: str | None) -> list[str]:
    return [*(show_comment(comment).split("\n") if comment else []), *map(show, statements)]


def _order_lines(ordering: Ordering | None, written: Container[str] = ()) -> list[str]:
    if ordering is None:
        return []
    return [
        f"{word} {spell_name(value) if isinstance(value, str) else show_value(value)}"
        + "  # no rule looks back across a longer step in time" * (word == "hole")
        for word, value in asdict(ordering).items()
        if value is not None and word not in written
    ]


def _label_line(target: str) -> str:
    return f"label {spell_name(target)}"
