"""The one way in which states are found: by level, then by motion, then the rarest."""

from dataclasses import replace

from lumpsplit.cluster.regimes.states import with_regimes, with_wave_regimes
from lumpsplit.cluster.sprada.grain import exactly
from lumpsplit.cluster.sprada.method import Method
from lumpsplit.cluster.states.pipeline import States, find_levels, largest_first
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.rare_parts import with_rare_groups
from lumpsplit.compare.regime_splits import signals_of
from lumpsplit.features.arrays import Ints
from lumpsplit.workflow.discovery.shortest_stay import ShortestStay
from lumpsplit.workflow.discovery.state_columns import marking_states


def find_states(
    dataset: Dataset,
    count: int | None = None,
    stay: ShortestStay | None = None,
    method: Method | None = None,
) -> States:
    """As many as the data shows, or exactly `count`. Finer states than those need not `stay`."""
    narrowed, method = marking_states(dataset), method or Method()
    states = find_levels(narrowed.encode(), dataset.order, dataset.clock, dataset.seed, method)
    if method.epsilon is None:
        labels = _by_motion(dataset, states, count)
        states = replace(states, by_motion=bool((labels != states.labels).any()))
        labels = with_rare_groups(labels, dataset.rare_groups, dataset.clock)
        states = replace(states, labels=largest_first(stay.lasting(labels) if stay else labels))
    return states if count is None else replace(states, labels=exactly(states, count))


def _by_motion(dataset: Dataset, states: States, count: int | None) -> Ints:
    signals, clock = signals_of(dataset), dataset.clock
    if signals is None or clock is None:
        return states.labels
    values, in_time = states.points[clock.rows], states.labels[clock.rows]
    waves = with_wave_regimes(values, clock.stretches, in_time, count)
    return with_regimes(signals, states.labels, count) if waves is None else waves[clock.positions]
