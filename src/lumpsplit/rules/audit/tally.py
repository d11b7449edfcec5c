"""Count what each line of a table does, while the table runs."""

from collections import Counter

import numpy as np
import polars as pl

from lumpsplit.rules.engine.outcomes import TargetOutcome
from lumpsplit.rules.syntax.parsing import Line


class Tally:
    """Rows counted by line number, and those on which several conditional rules hold.

    A table runs on one slice of a frame after another, and calls these methods in order.
    """

    def __init__(self) -> None:
        self.holds: Counter[int] = Counter()
        self.wins: Counter[int] = Counter()
        self.overlapping = 0

    def begin(self, start: int, columns: pl.DataFrame, part: TargetOutcome) -> None:
        """A slice starts at row `start`. The table reads `columns`, and changes `part`."""
        self._part = part
        self._n_holding = np.zeros(len(part.rows), part.rows.dtype)

    def rule(self, line: Line, number: int, holding: np.ndarray) -> None:
        """The rule of this outcome `number` has run, after every stronger one."""
        self.holds[line.number] += int(np.count_nonzero(holding))
        if line.statement.condition is not None:
            self._n_holding += holding

    def rules(self, lines: tuple[Line, ...], numbers: np.ndarray) -> None:
        """All rules have run, and no state has been kept yet."""
        self.overlapping += int(np.count_nonzero(self._n_holding > 1))
        counts = np.bincount(self._part.rows, minlength=2 * len(lines))
        for line, number in zip(lines, numbers, strict=True):
            self.wins[line.number] += int(counts[number])

    def amendment(self, line: Line, holding: np.ndarray) -> None:
        """The amendment is about to run, and its condition is `holding`."""
        part = self._part
        matched = part.outcomes.giving(line.statement.sources).take(part.rows) & holding
        self.holds[line.number] += int(np.count_nonzero(matched))
