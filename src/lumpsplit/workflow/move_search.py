"""Find the thresholds in the user's rules that lie beside a natural break."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lumpsplit.compare.advice.recommendation import (
    Behind,
    Evidence,
)
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.findings import Findings
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.out_of_core.sample_index import FAIR
from lumpsplit.data.names import match_column
from lumpsplit.data.time_index import Clock
from lumpsplit.evidence.breaks import Break, better_break
from lumpsplit.evidence.classifiers import error_rate, linear_scores
from lumpsplit.evidence.split_test import FEWEST_ROWS
from lumpsplit.evidence.two_sample import middle_density
from lumpsplit.explain.partition import PartStep
from lumpsplit.explain.search.numbers import Numbers
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.scaling import z_scores
from lumpsplit.features.timeseries.signal import LASTING, ROWS_TO_STEP, Signal
from lumpsplit.rules.model import Column, Compare, Constant
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.syntax.numbers import WrittenThreshold, written_thresholds
from lumpsplit.rules.temporal.history import History
from lumpsplit.rules.temporal.past import Past
from lumpsplit.rules.tree import columns_in, substituted
from lumpsplit.workflow.moves import ThresholdMove, readings_of
from lumpsplit.workflow.out_of_core.full_labels import FullLabels
from lumpsplit.workflow.source import Source

_MOST_THRESHOLDS = 100
_ROWS_TO_SEARCH, _ROWS_OF_A_LOG = 20_000, 200_000
_FEW_ERRORS, _THIN = 0.2, 0.35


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
    own = [each for each in own[:_MOST_THRESHOLDS] if all(each[:2] != old[:2] for old in learnt)]
    if not own:
        return
    rows = _rows_to_search(dataset, book)
    searched, codes = source.frame[rows], labels.codes[source.sampled][rows]
    uncovered = codes == (labels.names.index(None) if None in labels.names else -2)
    for written in own:
        threshold = _as_in(dataset.frame, written)
        if (frame := _with_subject(threshold, dataset, book)) is None:
            continue
        subject, every_reading = threshold.subject, readings_of(threshold, frame)
        readings = every_reading[rows]
        if isinstance(subject, Column):
            readings[np.isin(readings, dataset.encoder.missing_codes.get(subject.name, ()))] = (
                np.nan
            )
        decides = _decides(threshold, book, searched, readings)
        decides[decides] = _meet_at(threshold.value, readings[decides], codes[decides])
        decides |= _beyond(threshold.value, readings, decides, uncovered)
        readings = readings[decides]
        if found := better_break(readings, threshold.value):
            value = Numbers(pl.Series(readings)).roundest(found.low, found.high)
            if dataset.clock and _only_wanders(every_reading, dataset.clock, found):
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
                threshold=threshold,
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
    offsets = readings_of(move.threshold, move.frame)[labelled.rows] - old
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
    return signal.persistence() > LASTING and signal.largest_move(ROWS_TO_STEP) < found.step / 3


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
    history.add(threshold.subject)
    return history.columns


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
