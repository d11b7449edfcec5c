"""The one way in which states are found: by level, then by motion, then the rarest."""

from dataclasses import replace

import numpy as np
import polars as pl

from lumpsplit.cluster.regimes.states import with_regimes, with_wave_regimes
from lumpsplit.cluster.sprada.grain import exactly
from lumpsplit.cluster.sprada.method import Method
from lumpsplit.cluster.states.pipeline import States, find_levels, largest_first
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.rare_parts import with_rare_groups
from lumpsplit.compare.regime_splits import signals_of
from lumpsplit.compare.scoring import SURE
from lumpsplit.data.kinds import Kind
from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.features.encoding import Features
from lumpsplit.features.timeseries.runs import median_run
from lumpsplit.workflow.discovery.shortest_stay import ShortestStay
from lumpsplit.workflow.discovery.state_columns import marking_states
from lumpsplit.workflow.labelling import Labelling
from lumpsplit.workflow.source import Source

_AS_FINE = 1.2


def find_states(
    source: Source, stay: ShortestStay | None = None, method: Method | None = None
) -> States:
    """As many as the data shows, or as the options ask for. Only the former all keep the `stay`."""
    dataset, count = source.prepared(source.rulebook)[0], source.options.states
    narrowed, method = marking_states(dataset), method or Method()
    features = narrowed.encode() if dataset.kinds else featureless(dataset.frame.height)
    read = features.missing.sum(1) < features.missing.shape[1]
    read |= not read.any()
    states = _by_level(dataset, features, read, method)
    if method.epsilon is None and dataset.kinds:
        labels = _by_motion(dataset, states, read, count)
        labels = labels if labels.any() or count else _by_sure_split(source, labels)
        by_level = np.array_equal(labels, states.labels)
        labels = with_rare_groups(labels, dataset.rare_groups, dataset.clock)
        labels = largest_first(stay.lasting(labels) if stay else labels)
        states = replace(states, labels=labels, by_level=by_level)
    return replace(states, labels=exactly(states, count)) if count else states


def featureless(rows: int) -> Features:
    """Those of a table in which no column varies."""
    alike = np.zeros((rows, 1))
    return Features(alike, alike > 0, np.zeros(1, int), {"": Kind.NUMERIC})


def _by_level(dataset: Dataset, features: Features, read: Mask, method: Method) -> States:
    """Only the rows that were `read` take part: values filled into an outage would make states."""
    order, clock = dataset.order, dataset.clock
    if read.all():
        return find_levels(features, order, clock, dataset.seed, method)
    rows, stand_ins = np.flatnonzero(read), _stand_ins(read, clock)
    order, clock = stand_ins[order[read[order]]], clock and clock.only(read)
    found = find_levels(features.take(rows), order, clock, dataset.seed, method)
    labels, points = largest_first(found.labels[stand_ins]), found.points[stand_ins]
    return replace(found, labels=labels, points=points, sample=rows[found.sample])


def _stand_ins(read: Mask, clock: Clock | None) -> Ints:
    """For each row, the last that was `read` by its time, numbered among those."""
    rows = np.arange(len(read)) if clock is None else clock.rows
    last = rows[read[rows]][np.maximum(np.cumsum(read[rows]) - 1, 0)]
    return (np.cumsum(read) - 1)[last if clock is None else last[clock.positions]]


def _by_motion(dataset: Dataset, states: States, read: Mask, count: int | None) -> Ints:
    signals, clock = signals_of(dataset), dataset.clock
    if signals is None or clock is None:
        return states.labels
    rows, unbroken = clock.rows[read[clock.rows]], clock if read.all() else clock.only(read)
    waves = with_wave_regimes(states.points[rows], unbroken.segments, states.labels[rows], count)
    if waves is None:
        return with_regimes(signals, states.labels, count)
    if (~states.rare).sum() == 1:
        # Rising, resting and falling in turn make a slow wave too, and are the better account.
        quick = with_regimes(signals, states.labels, count)
        if (
            median_run(quick[rows]) < _AS_FINE * median_run(waves)
            and quick.max() > states.labels.max()
        ):
            return quick
    return waves[unbroken.positions[_stand_ins(read, clock)]]


def _by_sure_split(source: Source, one: Ints) -> Ints:
    """The review's tests also follow curves. What they would urge at once is found here instead."""
    options = source.options.model_copy(update={"search_too": True})
    start = Labelling(
        replace(source, clusters=pl.Series(one).cast(pl.String), options=options), source.rulebook
    )
    advice = start.findings.recommendations if len(start.names) == 1 else ()
    sure = (each for each in advice if each.kind == "split" and each.confidence >= SURE)
    return next((np.maximum(split.row_parts, 0) for split in sure), one)
