"""Recommend another number for a threshold in the user's own rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Self

import numpy as np
import polars as pl

from lumpsplit.compare.advice.recommendation import (
    Behind,
    Evidence,
    Label,
    Part,
    Recommendation,
    Shift,
    listing,
)
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.findings import Findings
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.out_of_core.sample_index import FAIR
from lumpsplit.data.names import match_column
from lumpsplit.data.time_index import Clock
from lumpsplit.errors import LumpsplitError
from lumpsplit.evidence.breaks import Break, better_break
from lumpsplit.evidence.classifiers import error_rate, linear_scores
from lumpsplit.evidence.split_test import FEWEST_ROWS
from lumpsplit.evidence.two_sample import middle_density
from lumpsplit.explain.partition import PartStep
from lumpsplit.explain.search.numbers import Numbers
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.scaling import z_scores
from lumpsplit.features.timeseries.signal import Signal
from lumpsplit.rules.engine.evaluation import values_of
from lumpsplit.rules.engine.output import with_targets
from lumpsplit.rules.model import Amendment, Column, Compare, Constant
from lumpsplit.rules.printing import show, show_value
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.syntax.numbers import WrittenThreshold, written_thresholds
from lumpsplit.rules.temporal.history import History
from lumpsplit.rules.temporal.past import Past
from lumpsplit.rules.tree import columns_in, substituted
from lumpsplit.workflow.out_of_core.full_labels import MAX_LABELS, FullLabels
from lumpsplit.workflow.source import Source

_MOST_THRESHOLDS = 100
_ROWS_TO_SEARCH, _ROWS_OF_A_LOG = 20_000, 200_000
_FEW_ERRORS, _THIN = 0.2, 0.35
_ROWS_TO_STEP = 10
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
        pairs = zip(self.book.text.splitlines(), self.rulebook.text.splitlines(), strict=True)
        return [new for old, new in pairs if new != old]

    @cached_property
    def shift(self) -> Shift:
        sides = [
            codes[self.source.sampled][self.searched] for codes in (self.before.codes, self._after)
        ]
        known = np.min(sides, 0) >= 0
        pairs, groups = np.unique(np.transpose(sides)[known], axis=0, return_inverse=True)
        lines = zip(self.book.text.splitlines(), self.rulebook.text.splitlines(), strict=True)
        return Shift(
            subject=show(self.threshold.subject),
            old=self.threshold.value,
            new=self.value,
            replaced=[old for old, new in lines if new != old],
            readings=_numbers(self.threshold, self.frame)[self.searched[known]],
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
        scores = _numbers(self.threshold, self.frame)[rows] - self.value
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


def threshold_moves(
    source: Source, findings: Findings, book: Rulebook, labels: FullLabels
) -> Iterator[ThresholdMove]:
    """One for each threshold that cuts through a group, in so far as it decides labels."""
    if not book.rules:
        return
    dataset = findings.dataset
    learnt = written_thresholds(source.rulebook.text) if source.options.discovered else []
    rule_lines = {line.number for table in book.tables for line in table.rules}
    own = [each for each in written_thresholds(book.text) if rule_lines.intersection(each.lines)]
    for threshold in own[:_MOST_THRESHOLDS]:
        frame = _with_subject(threshold, dataset, book)
        if frame is None or any(threshold[:2] == each[:2] for each in learnt):
            continue
        rows = _rows_to_search(dataset, book)
        readings = _numbers(threshold, frame)[rows]
        subject = _as_in(frame, threshold).subject
        if isinstance(subject, Column):
            readings[np.isin(readings, dataset.encoder.missing_codes.get(subject.name, ()))] = (
                np.nan
            )
        decides = _decides(threshold, book, source.frame[rows], readings)
        codes = labels.codes[source.sampled][rows]
        decides[decides] = _meet_at(threshold.value, readings[decides], codes[decides])
        uncovered = codes == (labels.names.index(None) if None in labels.names else -2)
        decides |= _beyond(threshold.value, readings, decides, uncovered)
        readings = readings[decides]
        if found := better_break(readings, threshold.value):
            value = Numbers(pl.Series(readings)).roundest(found.low, found.high)
            if dataset.clock and _only_wanders(_numbers(threshold, frame), dataset.clock, found):
                continue
            move = ThresholdMove(
                kind="move",
                labels=(),
                confidence=_confidence(found, readings, threshold.value, value),
                fidelity=1.0,
                parts=(),
                evidence=_evidence(found, value),
                target=book.target,
                names=(),
                steps=(
                    PartStep(0, Compare("<=", subject, Constant(value))),
                    PartStep(1, Compare(">", subject, Constant(value))),
                ),
                frame=frame,
                raw=source.frame,
                row_parts=np.zeros(0, int),
                behind=Behind(source.whole, lambda _: iter(())) if source.whole else None,
                threshold=_as_in(frame, threshold),
                book=book,
                source=source,
                before=labels,
                searched=rows[decides],
            )
            if move.touched and not _parts_two_groups(move := move.counted(), findings.labelled):
                yield move


def _parts_two_groups(move: ThresholdMove, labelled: LabelledSample) -> bool:
    """Whether other columns show a valley at the old threshold, which is then no mistake."""
    features, old = labelled.sample.features, move.threshold.value
    offsets = _numbers(move.threshold, move.frame)[labelled.rows] - old
    names = [name for name in move.before.names if name in move.touched]
    takes_part = move.before.codes_as(names)[move.source.sampled][labelled.rows] >= 0
    near = takes_part & (np.abs(offsets) < abs(move.value - old))
    upper = offsets[near] > 0
    read = np.isin(list(features.kinds), columns_in(move.threshold.subject))[features.sources]
    values = features.values[near][:, ~read]
    values = z_scores(values[:, values.std(0) > 1e-9]) if near.any() else values
    if not values.size or min(upper.sum(), (~upper).sum()) < FEWEST_ROWS:
        return False
    folds = labelled.sample.take(near).fold_numbers(upper, 4)
    scores = linear_scores(values, upper, folds)
    return error_rate(scores, upper) < _FEW_ERRORS and middle_density(scores, upper) < _THIN


def _only_wanders(numbers: Floats, clock: Clock, found: Break) -> bool:
    """Whether it never crosses the break quickly: a slow signal leaves valleys by chance."""
    signal = Signal.of(pl.Series(numbers), clock)
    return signal.persistence() > 0.5 and signal.largest_move(_ROWS_TO_STEP) < found.step / 3


def _as_in(frame: pl.DataFrame, threshold: WrittenThreshold) -> WrittenThreshold:
    """With its columns spelled as in the table."""

    def spelled(column: Column) -> Column:
        return Column(match_column(column.name, frame.columns) or column.name)

    return threshold._replace(subject=substituted(threshold.subject, spelled))


def _with_subject(
    threshold: WrittenThreshold, dataset: Dataset, book: Rulebook
) -> pl.DataFrame | None:
    """The table with the functions of time that it reads; None unless it reads only inputs."""
    names, frame = columns_in(threshold.subject), dataset.frame
    if not all(match_column(n, frame.columns) and not match_column(n, book.targets) for n in names):
        return None
    history = History(frame, Past(dataset.raw, book.ordering))
    history.add(_as_in(frame, threshold).subject)
    return history.columns


def _numbers(threshold: WrittenThreshold, frame: pl.DataFrame) -> Floats:
    values = values_of(_as_in(frame, threshold).subject, frame)
    return values.cast(pl.Float64, strict=False).to_numpy()


def _rows_to_search(dataset: Dataset, book: Rulebook) -> Ints:
    if dataset.whole:
        return np.flatnonzero(dataset.whole.roles == FAIR)
    if book.looks_back:
        return np.arange(min(dataset.raw.height, _ROWS_OF_A_LOG))
    return dataset.order[:_ROWS_TO_SEARCH]


def _decides(
    threshold: WrittenThreshold, book: Rulebook, frame: pl.DataFrame, readings: Floats
) -> Mask:
    """The rows whose label depends on which side of the threshold they lie."""
    known = np.isfinite(readings)
    beyond = 2 * float(np.abs(readings[known]).max(initial=0)) + 1
    below, above = (
        Rulebook(threshold.moved(book.text, end)).label(frame) for end in (beyond, -beyond)
    )
    return known & below.ne_missing(above).to_numpy()


def _meet_at(value: float, readings: Floats, codes: Ints) -> Mask:
    """Less the rows of any label that lies wholly beyond another on its side of the threshold."""
    kept = np.ones(len(readings), bool)
    for side in (readings < value, readings > value):
        labels = [side & (codes == code) for code in np.unique(codes[side])]
        reaches = [np.abs(readings[own] - value) for own in labels]
        nearest_end = min((reach.max() for reach in reaches), default=0)
        for own, reach in zip(labels, reaches, strict=True):
            kept[own] = reach.min() <= nearest_end
    return kept


def _beyond(value: float, readings: Floats, decides: Mask, uncovered: Mask) -> Mask:
    """Where a threshold only leaves rows uncovered, the break lies between those and the next."""
    beyond = np.zeros(len(readings), bool)
    for offsets in (readings - value, value - readings):
        if (side := decides & (offsets > 0)).any() and uncovered[side].all():
            beyond |= offsets > offsets[side].max()
    return beyond


def _confidence(found: Break, readings: Floats, old: float, new: float) -> float:
    """Less if it takes most of one side's rows, since the threshold may then be meant."""
    side = readings > old if new > old else readings <= old
    taken = np.mean((readings[side] > old) != (readings[side] > new))
    clear = 1 - max(found.density, 0.02) - np.exp(-found.strength)
    return float(clear * (1 if taken < 0.5 else 0.85))


def _evidence(found: Break, value: float) -> Evidence:
    nothing = np.zeros(0, int)
    return Evidence(
        basis="gap",
        sentence="",
        density=found.density,
        knac_score=float("nan"),
        strength=found.strength,
        accuracy=None,
        rows=nothing,
        parts=nothing,
        scores=np.zeros(0),
        statistics={"break": value},
    )
