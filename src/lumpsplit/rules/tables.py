"""Sort a rulebook's statements into one table for each target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from lumpsplit.data.names import match_column
from lumpsplit.rules import model
from lumpsplit.rules.engine.verbatim import marked
from lumpsplit.rules.functions import time_calls
from lumpsplit.rules.syntax.parsing import Document, Line
from lumpsplit.rules.tree import columns_in, substituted


@dataclass(frozen=True, eq=False)
class Table:
    """A target's rules, strongest first, and its amendments, in the order written."""

    target: str
    rules: tuple[Line[model.Rule], ...]
    amendments: tuple[Line[model.Amendment], ...]
    is_verbatim: bool = False  # whether labels from an input column keep the form of their accents

    @property
    def lines(self) -> tuple[Line, ...]:
        return (*self.rules, *self.amendments)

    @cached_property
    def reads(self) -> dict[str, Line]:
        """Each name in the conditions, with the first line that has it."""
        first: dict[str, Line] = {}
        for line in sorted(self.lines, key=lambda line: line.number):
            for name in columns_in(line.statement.condition):
                first.setdefault(name, line)
        return first

    @cached_property
    def keeps(self) -> bool:
        """Whether a line gives rows the state of the row before."""
        return any(line.statement.value is model.KEEP for line in self.lines)

    @cached_property
    def looks_back(self) -> bool:
        return any(looks_back(line.statement) for line in self.lines)


def looks_back(statement: model.Rule | model.Amendment) -> bool:
    return statement.value is model.KEEP or bool(time_calls(statement.condition))


def tables_of(document: Document) -> tuple[Table, ...]:
    """The tables in the order in which their targets first appear, which is how they run.

    Targets that differ only in letter case are one, as they would be in SQL.
    """
    groups: dict[str, tuple[str, list[Line]]] = {}
    for line in document.lines:
        target = line.statement.target
        groups.setdefault(target.casefold(), (target, []))[1].append(line)
    if (chosen := document.headers.get("label")) is not None:
        groups.setdefault(chosen.casefold(), (chosen, []))
    tables: list[Table] = []
    for target, lines in groups.values():
        if document.fills:
            earlier = [table.target for table in tables]
            lines = [_filled(line, document.fills, earlier) for line in lines]
        lines = [_marked(line) if line.number < document.verbatim_above else line for line in lines]
        tables.append(_table(target, lines, bool(document.verbatim_above)))
    return tuple(tables)


def carried(column: str, length: float | None) -> model.Call:
    """What a `fill` line makes rules read in place of a column."""
    limit = () if length is None else (model.Constant(length),)
    return model.Call("last_known", (model.Column(column), *limit))


def _filled(line: Line, fills: Mapping[str, float | None], earlier: Sequence[str]) -> Line:
    def reading(column: model.Column) -> model.Expression:
        filled = match_column(column.name, list(fills))
        if filled is None or match_column(column.name, earlier) is not None:
            return column
        return carried(column.name, fills[filled])

    condition = line.statement.condition and substituted(line.statement.condition, reading)
    return replace(line, statement=replace(line.statement, condition=condition))


def _marked(line: Line) -> Line:
    return replace(line, statement=marked(line.statement))


def _table(target: str, lines: list[Line], is_verbatim: bool) -> Table:
    rules = [line for line in lines if isinstance(line.statement, model.Rule)]
    rules.sort(key=lambda line: (line.statement.condition is None, -line.statement.certainty))
    amendments = [line for line in lines if isinstance(line.statement, model.Amendment)]
    return Table(target, tuple(rules), tuple(amendments), is_verbatim)
