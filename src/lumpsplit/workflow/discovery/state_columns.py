"""The columns in which to look for a wide log's states, when no labels say where those change."""

import numpy as np

from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.out_of_core.sample_index import FAIR
from lumpsplit.data.kinds import LATENT
from lumpsplit.features.timeseries.drift import excerpt, has_jumps, standard_table
from lumpsplit.features.timeseries.signal import Signal
from lumpsplit.features.timeseries.steps import partnered

_WIDE = 30


def marking_states(dataset: Dataset) -> Dataset:
    """With only the columns that step when another does, or that jump, if there is a crowd.

    A change of state moves several columns at once. Gauges, counters and flags that go their own
    ways would outnumber those, and cut the log into periods.
    """
    names = [name for name, kind in dataset.kinds.items() if kind not in LATENT]
    clock, whole = dataset.clock, dataset.whole
    if clock is None or len(names) <= _WIDE:
        return dataset
    positions = np.arange(len(clock.rows))
    positions = excerpt(positions) if whole is None else positions[whole.roles[clock.rows] == FAIR]
    values = standard_table(dataset.filled[names][clock.rows[positions]])
    linked = partnered(values, clock.segments[positions])
    if not linked.any():
        return dataset
    alone = [name for name, has_partner in zip(names, linked, strict=True) if not has_partner]
    if whole is None:  # otherwise a pass over all rows finds the rare states
        alone = [name for name in alone if not has_jumps(Signal.of(dataset.filled[name], clock))]
    return dataset.without(alone)
