"""Uncovered rows of a log that are only a lapse in the state before them.

A reading that dips under a threshold for a moment, or crosses the dead band between two rules,
leaves the machine in the state that it was in.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.kinds import Kind
from lumpsplit.explain.scoring import covered_rows, score_rows
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.features.timeseries.runs import mean_runs, run_starts
from lumpsplit.features.timeseries.signal import numbers_of
from lumpsplit.rules.model import Expression

_BRIEF = 1 / 3  # of a usual run in the state before
_FEWEST_RUNS = 5
_NEARLY_ALL = 0.97
_FAITHFUL = 0.9
_MARGIN = 0.05  # of a column's range
_ROWS_TO_LEARN_FROM = 1_500


class LabelDropouts(NamedTuple):
    condition: Expression | None  # what marks them among the uncovered rows, unless they are all
    rows: int


def find_dropouts(
    dataset: Dataset, labels: Ints, uncovered: int, read: Collection[str]
) -> LabelDropouts | None:
    """Runs that are brief, flip no switch that the rules `read`, and show no new reading."""
    if dataset.clock is None or dataset.clock.is_register:
        return None
    rows = dataset.clock.rows
    in_time = labels[rows]
    starts = run_starts(in_time, dataset.clock.segments)
    lengths, states = np.diff(starts, append=len(rows)), in_time[starts]
    before = np.roll(states, 1)
    lapsing = (states == uncovered) & (before >= 0) & ~dataset.clock.starts[starts]
    lapsing &= lengths <= _BRIEF * mean_runs(in_time, dataset.clock.segments)[before]
    if lapsing.sum() < _FEWEST_RUNS:
        return None
    odd = _is_odd(dataset, (in_time >= 0) & (in_time != uncovered), read, starts, lengths)
    lapsing &= np.add.reduceat(odd, starts, dtype=int) < lengths / 2
    if lapsing.sum() < _FEWEST_RUNS:
        return None
    marked = np.empty(len(rows), bool)
    marked[rows] = np.repeat(lapsing, lengths)
    return _described(dataset, marked, labels == uncovered, read)


def _is_odd(
    dataset: Dataset, labelled: Mask, read: Collection[str], starts: Ints, lengths: Ints
) -> Mask:
    """For each position in time, whether it shows something that the state before can't explain."""
    assert dataset.clock is not None
    odd, last_of_run_before = np.zeros(len(labelled), bool), np.repeat(starts - 1, lengths)
    for name, kind in dataset.kinds.items():
        if kind is Kind.NUMERIC:
            values = numbers_of(dataset.frame[name])[dataset.clock.rows]
            known = values[labelled & ~np.isnan(values)]
            if len(known):
                margin = _MARGIN * np.ptp(known)
                odd |= (values < known.min() - margin) | (values > known.max() + margin)
        elif name in read:
            values = numbers_of(dataset.frame[name])[dataset.clock.rows]
            odd |= np.abs(values - values[last_of_run_before]) > 0
    return odd


def _described(
    dataset: Dataset, marked: Mask, among: Mask, read: Collection[str]
) -> LabelDropouts | None:
    if marked.sum() >= _NEARLY_ALL * among.sum():
        return LabelDropouts(None, int(among.sum()))
    some = dataset.order[among[dataset.order]][:_ROWS_TO_LEARN_FROM]
    search = RuleSearch(dataset.frame[list(dataset.kinds)][some], dataset.kinds, prefer=read)
    condition = search.best(marked[some], max_conditions=2)
    if condition is None:
        return None
    counted = score_rows(covered_rows(condition, dataset.frame.filter(among)), marked[among])
    faithful = min(counted.precision, counted.coverage) >= _FAITHFUL
    return LabelDropouts(condition, counted.rows) if faithful else None
