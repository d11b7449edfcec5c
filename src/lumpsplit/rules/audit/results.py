"""How a rulebook fares on a table: the rows that it misses, and the lines that do nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class Example:
    """A row's number, from 0, and its values in the columns that the rules read."""

    row: int
    values: dict[str, Any]


@dataclass(frozen=True)
class LineCount:
    """A rule wins rows before any amendment. An amendment holds on the rows that have one of
    its source labels and meet its condition, and wins those whose label it changes."""

    line: int
    text: str
    holds: int
    wins: int


@dataclass(frozen=True)
class MissingInput:
    """Undecidable rows that lack this input. It is None if they have every input, as when a rule
    divides by zero or keeps the state of an undecidable row."""

    input: str | None
    rows: int
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Overlap:
    """Rows on which `line` holds and yields to `stronger`, the strongest rule that holds there."""

    line: int
    stronger: int
    rows: int
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Shadow:
    """Rows that `line`, which never wins, loses to the line `by`."""

    line: int
    by: int
    rows: int
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Flicker:
    """Of a label's stays that end, how many are very short. An example is a stay's last row."""

    label: str
    stays: int
    short: int
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Change:
    """Rows whose label was `old` under the earlier rulebook, and is `new`. None is no label."""

    old: str | None
    new: str | None
    rows: int
    examples: tuple[Example, ...]


@dataclass(frozen=True)
class Details:
    """The most frequent come first, and examples are the first rows of their kind."""

    uncovered: tuple[Example, ...]
    gaps: tuple[MissingInput, ...]
    overlaps: tuple[Overlap, ...]
    shadows: tuple[Shadow, ...]
    flicker: tuple[Flicker, ...] | None  # None if the data lacks the order that the rulebook names
    time: str | None  # what orders the rows for flicker; None is the table's own order
    group: str | None
    changes: tuple[Change, ...] | None  # None without an earlier rulebook


@dataclass(frozen=True)
class Audit:
    """Row counts for the main target after its amendments, and for the lines of every target."""

    rows: int
    uncovered: int
    undecidable: int
    overlapping: int
    statements: tuple[LineCount, ...]
    _details: Details | Callable[[], Details] = field(repr=False, compare=False)

    @property
    def never_wins(self) -> tuple[LineCount, ...]:
        return tuple(statement for statement in self.statements if not statement.wins)

    @cached_property
    def details(self) -> Details:
        """Which rows, and why. For a Polars frame, they are worked out when first asked for."""
        return self._details() if callable(self._details) else self._details
