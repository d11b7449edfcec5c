"""What a review recommends, as plain results."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl

from lumpsplit.compare.out_of_core.sample_index import SampleIndex
from lumpsplit.compare.scoring import SURE, Statistics
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.partition import PartStep
from lumpsplit.explain.scoring import covered_by_each
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.rules.engine.evaluation import readings_in
from lumpsplit.rules.engine.output import with_targets
from lumpsplit.rules.logic import all_of, opposite
from lumpsplit.rules.model import Amendment, Expression, Rule

Label = str | None  # None is the uncovered rows
Conditions = Sequence[Expression | None]

_FAITHFUL = 0.9
_SMALL_PART = 0.1  # of the recommendation's rows
_PRECISE = 0.7


class Caution(NamedTuple):
    """A guard's objection to some advice."""

    guard: str
    reason: str
    withholds: bool = False


class Withheld(NamedTuple):
    """Advice that the statistics favour, and that a guard keeps back."""

    kind: Literal["split", "merge"]
    labels: tuple[Label, ...]
    guard: str
    reason: str

    def __str__(self) -> str:
        return f"No {self.kind} of {listing(self.labels)} is advised: {self.reason}."


@dataclass(frozen=True)
class Part:
    """One group into which a split divides a label, or one of the labels that a merge joins."""

    name: str
    rows: int  # that accepting gives it
    condition: Expression | None  # what marks it among the recommendation's rows, if anything does
    precision: float  # of the rows that it gets, the share that belong in it
    coverage: float  # of the rows that belong in it, the share that it gets
    joins: bool = False  # whether `name` is another label, with which these rows belong
    typical: tuple[int, ...] = ()  # rows of the recommendation's `frame`, from zero
    borderline: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Evidence:
    """The figures behind a recommendation, from rows that had no say in proposing it."""

    basis: Literal["gap", "dynamics", "alike", "no gap"]
    sentence: str
    density: float  # between the sides, as a share of that within them
    knac_score: float  # the paper's score, without its silhouette or linkage term
    strength: float | None  # of a split's valley, in standard errors
    accuracy: float | None  # with which a merge's labels are told apart; 0.5 is chance
    rows: Ints = field(repr=False)  # the row numbers tested
    parts: Ints = field(repr=False)  # the part of each
    scores: Floats = field(repr=False)  # where each lies across the boundary, which is at zero
    statistics: Statistics = field(default_factory=dict, repr=False)  # that give the confidence
    cautions: tuple[Caution, ...] = ()  # why it is not sure, whatever the statistics

    def __str__(self) -> str:
        return self.sentence


class Shift(NamedTuple):
    """A new number for one of the user's thresholds, and a sample of the rows that it decides."""

    subject: str
    old: float
    new: float
    replaced: list[str]  # the user's lines, as they stand
    readings: Floats
    groups: Ints  # of each reading
    labels: list[tuple[Label, Label]]  # of each group, before and after


class PartitionRows(NamedTuple):
    """A recommendation's rows in one partition of the table."""

    rows: Ints  # numbered within the partition
    parts: Ints  # that each belongs in; -1 where only the rules can say
    holds: Sequence[Mask]  # for each of the conditions that were asked about


class Behind(NamedTuple):
    """The rows of a table that is too large for memory."""

    whole: SampleIndex
    partitions: Callable[[Conditions], Iterator[PartitionRows]]


@dataclass(frozen=True, eq=False)
class Recommendation:
    """A split of a label, a merge of several or a move of some rows, with evidence and rules.

    Attributes:
        kind: "split", "merge" or "move".
        labels: those concerned; None is the uncovered rows.
        confidence: the chance that it marks a real fault; from 0.9 it is sure.
        fidelity: the share of each part's rows that the rules send to it, averaged.
        parts: each with a `name`, `rows`, `condition`, `precision` and `coverage`.
        evidence: one `sentence`, and the figures behind it.
        names: those that accepting gives, unless the user has any.
        breaks: the user's pairs of rows that it goes against.
        kept: the rows that no part gets, which keep the old label.
    """

    kind: Literal["split", "merge", "move"]
    labels: tuple[Label, ...]
    confidence: float
    fidelity: float
    parts: tuple[Part, ...]
    evidence: Evidence
    target: str = field(repr=False)
    names: tuple[str, ...] = field(repr=False)
    steps: tuple[PartStep, ...] = field(repr=False)
    frame: pl.DataFrame = field(repr=False)  # the table or its sample, as conditions read it
    raw: pl.DataFrame = field(repr=False)  # and as it was given
    row_parts: Ints = field(repr=False)  # for each of its rows, the part or -1
    breaks: tuple[tuple[int, int], ...] = ()
    behind: Behind | None = field(default=None, repr=False)  # if `frame` is only a sample
    kept: int = 0
    exact_steps: tuple[PartStep, ...] = field(default=(), repr=False)

    @cached_property
    def id(self) -> str:
        """A hash of what accepting would do, so that it can't come to mean something else."""
        lines = [self.kind, *map(str, self.amendments())]
        return hashlib.sha256("\n".join([*lines, repr(self.labels)]).encode()).hexdigest()[:6]

    @property
    def safe(self) -> bool:
        """Whether `auto` may accept it: a sure merge of labels that are alike, or a sure split."""
        return self.why_unsafe is None

    @property
    def why_unsafe(self) -> str | None:
        """Why it needs a person's decision, if it does."""
        reasons = {
            "it moves rows from one of your labels to another": self.kind == "move",
            "the boundary may be a convention that you want": self.evidence.basis == "no gap",
            "it is not sure": self.confidence < SURE,
            "it would break your pairs": bool(self.breaks),
            "its rules don't give its parts": self.kind == "split" and not self.is_faithful,
        }
        return next((reason for reason, holds in reasons.items() if holds), None)

    @property
    def is_faithful(self) -> bool:
        """Whether its rules give its parts."""
        # Fidelity would not show a small part swamped by a sliver of a large one.
        small = _SMALL_PART * sum(part.rows for part in self.parts)
        swamped = (
            p.condition and p.rows * p.precision < small and p.precision < _PRECISE
            for p in self.parts
        )
        return self.fidelity >= _FAITHFUL and not any(swamped)

    @cached_property
    def exact(self) -> Self | None:
        """The same advice with longer rules or weighted sums, if those give its parts better."""
        if not self.exact_steps:
            return None
        marks = dict(reversed(self.exact_steps))
        parts = tuple(replace(part, condition=marks.get(n)) for n, part in enumerate(self.parts))
        found = replace(self, parts=parts, steps=self.exact_steps, exact_steps=()).counted()
        return found if found.fidelity > self.fidelity else None

    @property
    def rules(self) -> tuple[Rule, ...]:
        """For a split, what tells its parts apart; for a merge, the best that its labels allow."""
        return tuple(Rule(self.target, p.name, p.condition) for p in self.parts if p.condition)

    @property
    def title(self) -> str:
        """What it recommends, in a few words."""
        if self.kind == "merge":
            return f"Merge {listing(self.labels)}"
        if self.kind == "move":
            moved = [part for part in self.parts if part.joins]
            rows, homes = sum(p.rows for p in moved), list(dict.fromkeys(p.name for p in moved))
            return f"Move {rows:,} rows from {listing(self.labels)} to {listing(homes)}"
        if len(self.parts) == 1:
            return "Give the uncovered rows a label"
        return f"Split {listing(self.labels)} into {len(self.parts)}"

    def amendments(self, names: Sequence[str] | None = None) -> list[Amendment]:
        """The lines that accepting adds to the rulebook."""
        names = self.names if names is None else self._checked(names)
        lines: list[Amendment] = []
        staying: list[Expression] = []
        for part, condition in self.steps:
            if condition and names[part] in self.labels:
                staying.append(condition)
            elif condition:
                # A part that keeps the label has no line, so later lines must leave it its rows.
                shared = (each for each in staying if self._overlap(each, condition))
                condition = all_of([condition, *map(opposite, shared)])
            lines += relabel(self.target, self.labels, names[part], condition)
        return lines

    def lines(self) -> list[str]:
        """Those that accepting writes, as text."""
        return [str(line) for line in self.amendments()]

    @property
    def shift(self) -> Shift | None:
        """If it is the move of a threshold."""
        return None

    @property
    def touched(self) -> set[Label]:
        """The labels that lose rows or gain them."""
        return {*self.labels, *(part.name for part in self.parts if part.joins)}

    def counted(self) -> Self:
        """With the figures that accepting gives, on every row of the table."""
        is_merge, count = self.kind == "merge", len(self.parts)
        tests = [p.condition for p in self.parts] if is_merge else [s.condition for s in self.steps]
        sizes, given, scored, hits = np.zeros((4, count), int)
        total = 0
        for rows, parts, holds in self._partitions(tests):
            taken = holds if is_merge else self._assigned(holds, rows) == np.c_[:count]
            total += len(rows)
            sizes += np.bincount(parts + 1, minlength=count + 1)[1:]
            for part, own in enumerate(taken):
                given[part] += np.count_nonzero(own)
                scored[part] += np.count_nonzero(parts[own] >= 0)
                hits[part] += np.count_nonzero(parts[own] == part)
        # With no rule there is nothing to accept, and the parts are shown as they were found.
        shown = sizes if is_merge or not self.steps else given
        figures = zip(self.parts, shown, hits / np.maximum(scored, 1), hits / sizes, strict=True)
        return replace(
            self,
            parts=tuple(
                replace(part, rows=int(rows), precision=float(precision), coverage=float(coverage))
                for part, rows, precision, coverage in figures
            ),
            fidelity=1.0 if is_merge else float(np.mean(hits / sizes)),
            kept=total - int(shown.sum()),
        )

    def rows(self) -> pl.DataFrame:
        """The table's rows behind it, with each one's `row` number (from zero) and `part`.

        That is the part in which it belongs, which is what the rules are scored against.
        """
        return pl.concat(self.stream())

    def stream(self) -> Iterator[pl.DataFrame]:
        """What `rows` gives, a batch at a time."""
        if self.behind is None:
            yield self._of_frame(np.flatnonzero(self.row_parts >= 0), [])
            return
        table, tests = self.behind.whole.table, [step.condition for step in self.steps]
        for position, (rows, parts, holds) in enumerate(self._partitions(tests)):
            if len(rows) or not position:
                parts = np.where(parts < 0, self._assigned(holds, rows).clip(0), parts)
                frame = table.only([position]).collect()[rows]
                yield self._with_parts(frame, table.starts[position] + rows, parts)

    def numbers(self, rows: Sequence[int] | Ints) -> Ints:
        """The table's own numbers for these rows of `frame`."""
        positions = np.array(rows, int)
        return positions if self.behind is None else self.behind.whole.rows[positions]

    def examples(self) -> pl.DataFrame:
        """Each part's typical and borderline rows, marked as such in the column `example`."""
        marked = [
            (row, kind)
            for part in self.parts
            for kind, rows in (("typical", part.typical), ("borderline", part.borderline))
            for row in rows
        ]
        rows = np.array([row for row, _ in marked], int)
        return self._of_frame(rows, [pl.Series("example", [kind for _, kind in marked])])

    def _partitions(self, conditions: Conditions) -> Iterator[PartitionRows]:
        """A table in memory is one partition."""
        if self.behind:
            return self.behind.partitions(conditions)
        rows = np.flatnonzero(self.row_parts >= 0)
        return iter([PartitionRows(rows, self.row_parts[rows], self._holds(conditions))])

    def _holds(self, conditions: Conditions) -> list[Mask]:
        """On its rows of `frame`."""
        read = dict.fromkeys(name for each in conditions for name in readings_in(each))
        own = self.frame[list(read) or self.frame.columns[:1]].filter(self.row_parts >= 0)
        return covered_by_each(conditions, own)

    def _overlap(self, first: Expression, second: Expression) -> bool:
        return bool(np.all(self._holds([first, second]), axis=0).any())

    def _assigned(self, holds: Sequence[Mask], rows: Ints) -> Ints:
        """The part of the first step that holds; failing that, one that keeps the label, or -1."""
        label = self.labels[0]
        assigned = np.full(len(rows), self.names.index(label) if label in self.names else -1)
        for step, own in reversed(list(zip(self.steps, holds, strict=True))):
            assigned[own] = step.part
        return assigned

    def _checked(self, names: Sequence[str]) -> Sequence[str]:
        if len(names) != len(self.names):
            wanted = "one name" if len(self.names) == 1 else f"{len(self.names)} names, one a part"
            raise LumpsplitError(f"This {self.kind} takes {wanted}, not {len(names)}.")
        first_of: dict[str, str] = {}
        for name, own in zip(names, self.names, strict=True):
            # Two parts of a move may belong with one label.
            if first_of.setdefault(name, own) != own:
                raise LumpsplitError(
                    f"{listing([name])} is given to two parts. Give each part a name of its own."
                )
        return names

    def _of_frame(self, rows: Ints, more: list[pl.Series]) -> pl.DataFrame:
        return self._with_parts(self.raw[rows], self.numbers(rows), self.row_parts[rows], *more)

    def _with_parts(
        self, frame: pl.DataFrame, numbers: Ints, parts: Ints, *more: pl.Series
    ) -> pl.DataFrame:
        names = pl.Series("part", [part.name for part in self.parts]).gather(parts)
        return with_targets(frame, [pl.Series("row", numbers), names, *more])


def relabel(
    target: str, labels: Sequence[Label], name: str, condition: Expression | None = None
) -> list[Amendment]:
    """The amendment that gives `name` to these labels' rows; none if they already have it."""
    sources = tuple(label for label in labels if label != name)
    return [Amendment(target, sources, name, condition)] if sources else []


def listing(labels: Sequence[Label]) -> str:
    """Labels as a sentence lists them."""
    *most, last = ["the uncovered rows" if label is None else f"“{label}”" for label in labels]
    return f"{', '.join(most)} and {last}" if most else last
