"""How a rulebook fares on a table: the rows that it misses, and the lines that do nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lumpsplit.rules.labelling import Labeller, Tally, decide
from lumpsplit.rules.outcomes import UNCOVERED, UNDECIDABLE


@dataclass(frozen=True)
class LineCount:
    """A rule wins rows before any amendment. An amendment holds on the rows that have one of
    its source labels and meet its condition, and wins those whose label it changes."""

    line: int
    text: str
    holds: int
    wins: int


@dataclass(frozen=True)
class Audit:
    """Row counts for the main target after its amendments, and for the lines of every target."""

    rows: int
    uncovered: int
    undecidable: int
    overlapping: int
    statements: tuple[LineCount, ...]

    @property
    def never_wins(self) -> tuple[LineCount, ...]:
        return tuple(statement for statement in self.statements if not statement.wins)


def audit(labellers: Sequence[Labeller], target: str, frame: pl.DataFrame) -> Audit:
    tallies: dict[str, Tally] = {}
    decision = decide(labellers, frame, tallies)[target]
    counts = [
        LineCount(line.number, line.text, tally.holds[line.number], tally.wins[line.number])
        for labeller, tally in zip(labellers, tallies.values(), strict=True)
        for line in labeller.table.lines
    ]
    return Audit(
        rows=frame.height,
        uncovered=decision.count(UNCOVERED),
        undecidable=decision.count(UNDECIDABLE),
        overlapping=tallies[target].overlapping,
        statements=tuple(sorted(counts, key=lambda count: count.line)),
    )
