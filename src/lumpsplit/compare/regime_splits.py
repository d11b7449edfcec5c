"""What the movement of a log's signals says of its labels, where their levels say nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from lumpsplit.cluster.regimes.record import BLOCK, WindowedLog
from lumpsplit.cluster.regimes.search import find_regimes, some_of_each
from lumpsplit.cluster.regimes.signals import LazySignals
from lumpsplit.cluster.regimes.states import have_one_mix
from lumpsplit.cluster.regimes.validation import RegimeTest, contrast, steps_between
from lumpsplit.compare.advice.recommendation import Evidence, Label, listing
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.splits import Split
from lumpsplit.evidence.split_test import FEWEST_ROWS, SplitTest
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.features.timeseries.runs import median_run, run_numbers

_LIKELY = 0.75
_SEEN_ONCE = 0.85  # the most confidence that a regime gets if it never came back
_TOLD_APART = 0.7
_BEYOND_DOUBT = 0.1
_DIFFERENCES = {
    "size": "how much {} changes from moment to moment",
    "trend": "whether {} rises or falls",
    "leaps": "whether {} leaps up or down",
    "unison": "whether {} move together",
}


@dataclass(frozen=True, kw_only=True)
class RegimeSplit(Split):
    row_parts: Ints = field(repr=False)  # for every row of the table, or -1
    verdict: RegimeTest
    tested: Ints  # the row in the middle of each of its windows
    signals: Sequence[str]  # those that differ most

    def restated(self, evidence: Evidence, label: Label, row_parts: Ints) -> Evidence:
        """The evidence is about windows of rows, and no single row shows it."""
        subject = "The uncovered rows" if label is None else f"The rows of {listing([label])}"
        difference = _DIFFERENCES[self.verdict.trait.aspect].format(listing(self.signals))
        count, density = int(self.parts.max()) + 1, self.verdict.density
        between = "almost none" if density < 0.05 else "few"
        which = "They" if count == 2 else "The largest two"
        sentence = (
            f"{subject} move in {count} distinct ways. {which} differ in {difference}: of "
            f"{len(self.tested):,} stretches of about {self.verdict.window} rows, {between} "
            "lie between them."
        )
        return replace(
            evidence,
            basis="dynamics",
            sentence=sentence,
            density=density,
            strength=None,
            rows=self.tested,
            parts=row_parts[self.tested],
            scores=self.verdict.scores,
        )


def signals_of(dataset: Dataset) -> LazySignals | None:
    """As they were read, since a filled value is smoother than any signal."""
    dataset = dataset.unnarrowed
    if dataset.clock is None:
        return None
    return LazySignals.of(
        dataset.signals, dataset.kinds, dataset.clock, dataset.encoder.missing_codes
    )


class RegimeTests:
    def __init__(self, labelled: LabelledSample) -> None:
        self._labelled = labelled

    def with_regimes(self, splits: Sequence[Split]) -> list[Split]:
        """These splits by level, and one for each other label that holds several regimes."""
        found = {split.label: split for split in splits}
        if self._signals is not None and not self._labelled.clusters_are_given:
            for label in range(self._labelled.count):
                regimes = self._split(self._signals, label)
                if regimes and not _comes_first(found.get(label), regimes, self._labelled):
                    found[label] = regimes
        return [found[label] for label in sorted(found)]

    def differ(self, first: Mask, second: Mask, *, at_all: bool) -> bool:
        """Whether their order shows these two sets of rows to be two states, or unlike `at_all`."""
        pair = self._pair(first, second)
        if pair is None:
            return False
        if verdict := contrast(*pair):
            beyond_chance = max(_TOLD_APART, 0.5 + 0.9 / np.sqrt(verdict.visits))
            if verdict.margin > 0 or (at_all and verdict.accuracy > beyond_chance):
                return True
            # Among a few visits, a stray trait can mislead the fit of one fold.
            halves = verdict.trait.aspect != "trend" and contrast(*pair, by_visit=False)
            if halves and halves.margin > _BEYOND_DOUBT:
                return True
        return steps_between(*pair)

    def are_alike(self, first: Mask, second: Mask) -> bool:
        """Whether their movement could be tested, and was not told apart."""
        pair = self._pair(first, second)
        verdict = pair and contrast(*pair)
        return verdict is not None and verdict.accuracy < _TOLD_APART

    def _pair(self, first: Mask, second: Mask) -> tuple[WindowedLog, Mask] | None:
        """Their signals and which rows are the second's, unless their stays are too brief."""
        signals = self._signals
        if signals is None:
            return None
        sides = first[signals.rows], second[signals.rows]
        if any(median_run(run_numbers(signals.runs, side)[side]) < BLOCK / 2 for side in sides):
            return None
        positions = some_of_each(*sides)
        return signals.read(positions), sides[1][positions]

    @cached_property
    def _signals(self) -> LazySignals | None:
        return signals_of(self._labelled.dataset)

    def _split(self, signals: LazySignals, label: int) -> RegimeSplit | None:
        labelled = self._labelled
        own = signals.only(np.flatnonzero(labelled.all_labels[signals.rows] == label))
        regimes = find_regimes(own)
        if regimes is None:
            return None
        row_parts = np.full(len(labelled.all_labels), -1)
        row_parts[own.rows] = regimes.labels
        # Rows that look like another label's take part, since levels say nothing here.
        positions = np.flatnonzero(labelled.labels == label)
        parts, verdict = row_parts[labelled.rows[positions]], regimes.verdict
        if np.bincount(parts, minlength=regimes.labels.max() + 1).min() < FEWEST_ROWS:
            return None
        confidence = NormalDist().cdf(0.5 + 15 * verdict.margin)
        return RegimeSplit(
            label,
            positions,
            parts,
            SplitTest(parts > 0, (parts > 0) - 0.5, 0.0, verdict.density),
            confidence=confidence if verdict.visits > 1 else min(confidence, _SEEN_ONCE),
            row_parts=row_parts,
            verdict=verdict,
            tested=own.rows[regimes.tested],
            signals=[own.columns.columns[signal] for signal in verdict.trait.signals],
        )


def _comes_first(split: Split | None, regimes: RegimeSplit, labelled: LabelledSample) -> bool:
    """Whether a split by level is likely, and is more than the two levels of a rhythm."""
    if split is None or split.confidence < _LIKELY:
        return False
    return not have_one_mix(regimes.row_parts[labelled.rows[split.positions]], split.parts)
