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
from lumpsplit.features.arrays import Ints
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
    states = find_levels(features, dataset.order, dataset.clock, dataset.seed, method)
    if method.epsilon is None and dataset.kinds:
        labels = _by_motion(dataset, states, count)
        labels = labels if labels.any() or count else _by_sure_split(source, labels)
        by_level = np.array_equal(labels, states.labels)
        labels = with_rare_groups(labels, dataset.rare_groups, dataset.clock)
        labels = largest_first(stay.lasting(labels) if stay else labels)
        states = replace(states, labels=labels, by_level=by_level)
    return states if count is None else replace(states, labels=exactly(states, count))


def featureless(rows: int) -> Features:
    """Those of a table in which no column varies."""
    alike = np.zeros((rows, 1))
    return Features(alike, alike > 0, np.zeros(1, int), {"": Kind.NUMERIC})


def _by_motion(dataset: Dataset, states: States, count: int | None) -> Ints:
    signals, clock = signals_of(dataset), dataset.clock
    if signals is None or clock is None:
        return states.labels
    values, in_time = states.points[clock.rows], states.labels[clock.rows]
    waves = with_wave_regimes(values, clock.segments, in_time, count)
    if waves is None:
        return with_regimes(signals, states.labels, count)
    if (~states.rare).sum() == 1:
        # Rising, resting and falling in turn make a slow wave too, and are the better account.
        quick = with_regimes(signals, states.labels, count)
        if (
            median_run(quick[clock.rows]) < _AS_FINE * median_run(waves)
            and quick.max() > states.labels.max()
        ):
            return quick
    return waves[clock.positions]


def _by_sure_split(source: Source, one: Ints) -> Ints:
    """The review's tests also follow curves. What they would urge at once is found here instead."""
    options = source.options.model_copy(update={"search_too": True})
    start = Labelling(
        replace(source, clusters=pl.Series(one).cast(pl.String), options=options), source.rulebook
    )
    advice = start.findings.recommendations if len(start.names) == 1 else ()
    sure = (each for each in advice if each.kind == "split" and each.confidence >= SURE)
    return next((np.maximum(split.row_parts, 0) for split in sure), one)
