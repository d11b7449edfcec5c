"""A recommendation that changes a number in the user's own rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Self

import numpy as np
import polars as pl

from lumpsplit.compare.advice.recommendation import (
    Label,
    Part,
    Recommendation,
    Shift,
    listing,
)
from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.rules.engine.evaluation import values_of
from lumpsplit.rules.engine.output import with_targets
from lumpsplit.rules.model import Amendment, Compare, Constant
from lumpsplit.rules.printing import show, show_value
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.syntax.numbers import WrittenThreshold
from lumpsplit.workflow.out_of_core.full_labels import MAX_LABELS, FullLabels
from lumpsplit.workflow.source import Source

_EXAMPLES = 3
_UNCOVERED = "uncovered"


@dataclass(frozen=True, eq=False, kw_only=True)
class ThresholdMove(Recommendation):
    """A move that changes a number in the rules. Its `rows` are those whose label changes."""

    threshold: WrittenThreshold
    book: Rulebook = field(repr=False)  # as it stands
    source: Source = field(repr=False)
    before: FullLabels = field(repr=False)
    searched: Ints = field(repr=False)  # the rows of `frame` among which the break was found

    @property
    def value(self) -> float:
        """The new number."""
        match self.steps[0].condition:
            case Compare(right=Constant(float(value))):
                return value
        raise AssertionError

    @cached_property
    def rulebook(self) -> Rulebook:
        """As accepting leaves it."""
        return replace(self.book, text=self.threshold.moved(self.book.text, self.value))

    @cached_property
    def id(self) -> str:
        change = self.kind, show(self.threshold.subject), self.threshold.value, self.value
        return sha256(repr(change).encode()).hexdigest()[:6]

    @property
    def change(self) -> str:
        lines = " and ".join(map(str, self.threshold.lines))
        return (
            f"the threshold for {show(self.threshold.subject)} from "
            f"{show_value(self.threshold.value)} to {show_value(self.value)}, on "
            f"line{'s' * (len(self.threshold.lines) > 1)} {lines}"
        )

    @property
    def title(self) -> str:
        return f"Move {self.change}"

    def amendments(self, names: Sequence[str] | None = None) -> list[Amendment]:
        if names is not None and tuple(names) != self.names:
            raise LumpsplitError("Moving a threshold makes no new label, so it takes no names.")
        return []

    @property
    def touched(self) -> set[Label]:
        return {
            *self.labels,
            *(self._names[code] for code in np.unique(self._after[self._changed])),
        }

    def lines(self) -> list[str]:
        return [new for _, new in self._rewritten]

    @property
    def _rewritten(self) -> list[tuple[str, str]]:
        """Each line that changes, before and after."""
        pairs = zip(self.book.text.splitlines(), self.rulebook.text.splitlines(), strict=True)
        return [(old, new) for old, new in pairs if new != old]

    @cached_property
    def shift(self) -> Shift:
        sides = [
            codes[self.source.sampled][self.searched] for codes in (self.before.codes, self._after)
        ]
        known = np.min(sides, 0) >= 0
        pairs, groups = np.unique(np.transpose(sides)[known], axis=0, return_inverse=True)
        return Shift(
            subject=show(self.threshold.subject),
            old=self.threshold.value,
            new=self.value,
            replaced=[old for old, _ in self._rewritten],
            readings=readings_of(self.threshold, self.frame)[self.searched[known]],
            groups=groups,
            labels=[(self._names[old], self._names[new]) for old, new in pairs],
        )

    def counted(self) -> Self:
        """Its parts are the rows that stay in each label that loses some, and those that go."""
        before, after = self.before.codes, self._after
        changed = self._changed
        old = np.flatnonzero(np.bincount(before[changed], minlength=len(self.before.names)))
        new = np.flatnonzero(np.bincount(after[changed], minlength=len(self._names)))
        staying = [code for code in old if np.any((before == code) & (after == code))]
        keys = [(code, False) for code in staying] + [(code, True) for code in new]
        if not len(new):
            raise LumpsplitError("With that threshold no row would change its label.")
        is_down = self.value < self.threshold.value
        stay, go = (self.steps[side].condition for side in ((0, 1) if is_down else (1, 0)))
        row_parts, parts = np.full(self.frame.height, -1), list[Part]()
        for code, joins in keys:
            own = (after == code) & (changed if joins else before == code)
            row_parts[rows := np.flatnonzero(own[self.source.sampled])] = len(parts)
            name, condition = self._names[code] or _UNCOVERED, go if joins else stay
            typical = rows[
                np.linspace(0, len(rows) - 1, _EXAMPLES + 2, dtype=int)[1:-1][: len(rows)]
            ]
            shown = tuple(dict.fromkeys(typical.tolist()))
            parts.append(Part(name, int(own.sum()), condition, 1.0, 1.0, joins, shown))
        rows = np.flatnonzero(row_parts >= 0)
        scores = readings_of(self.threshold, self.frame)[rows] - self.value
        labels = tuple(self.before.names[code] for code in old)
        sentence = (
            f"{show_value(self.threshold.value)} cuts through one group of rows, and the break is "
            f"near {show_value(self.evidence.statistics['break'])}, where rows are "
            f"{max(self.evidence.density, 0.01):.0%} as dense or less. {int(changed.sum()):,} rows "
            f"would go from {listing(labels)} to {listing([self._names[code] for code in new])}."
        )
        evidence = replace(
            self.evidence,
            sentence=sentence,
            rows=self.numbers(rows),
            parts=row_parts[rows],
            scores=np.nan_to_num(scores),
        )
        return replace(
            self,
            labels=labels,
            parts=tuple(parts),
            names=tuple(part.name for part in parts),
            row_parts=row_parts,
            evidence=evidence,
        )

    def stream(self) -> Iterator[pl.DataFrame]:
        table = self.source.partitions
        names = pl.Series("part", [name or _UNCOVERED for name in self._names])
        for start, batch in zip(table.starts, table.batches(), strict=False):
            rows = np.flatnonzero(self._changed[start : start + batch.height])
            labels = names.gather(self._after[start + rows])
            yield with_targets(batch[rows], [pl.Series("row", start + rows), labels])

    @cached_property
    def _labels_after(self) -> FullLabels:
        return FullLabels.of(self.rulebook, self.source.partitions, 2 * MAX_LABELS)

    @cached_property
    def _names(self) -> list[Label]:
        return list(dict.fromkeys([*self.before.names, *self._labels_after.names]))

    @cached_property
    def _after(self) -> Ints:
        return self._labels_after.codes_as(self._names)

    @cached_property
    def _changed(self) -> Mask:
        """A row that gains or loses a verdict for want of a reading is no part of the case."""
        return (self._after != self.before.codes) & (self._after >= 0) & (self.before.codes >= 0)


def readings_of(threshold: WrittenThreshold, frame: pl.DataFrame) -> Floats:
    """What it is compared with, on each row."""
    return values_of(threshold.subject, frame).cast(pl.Float64, strict=False).to_numpy()
