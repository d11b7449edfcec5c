"""The columns in which to look for the states of a long, wide log, from runs of its rows."""

import numpy as np

from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.whole import FAIR
from lumpsplit.data.kinds import Kind
from lumpsplit.features.logs.drifting import standard_values

_WIDE = 30
_BLOCK = 4  # rows within which two steps count as one event
_LEAP, _UNUSUAL = 0.5, 5  # in the column's spread, and in its usual move
_FEWEST_TOGETHER, _CORRELATED = 8, 0.3


def marking_states(dataset: Dataset) -> Dataset:
    """With only the columns that step together within a run, if any do.

    Runs that lie weeks apart differ in every gauge and counter, so each would pass for a state.
    """
    names = [name for name, kind in dataset.kinds.items() if kind is not Kind.TEXT]
    clock, whole = dataset.clock, dataset.whole
    if whole is None or clock is None or len(names) <= _WIDE:
        return dataset
    places = np.flatnonzero(whole.roles[clock.rows] == FAIR)
    blocks = places[: len(places) // _BLOCK * _BLOCK].reshape(-1, _BLOCK)
    # A value may be carried some way into the next run.
    series = clock.stretches[blocks[:, 0]]
    unbroken = (np.roll(series, 2) == np.roll(series, -3))[:-2]
    steps = np.empty((len(names), unbroken.sum()), np.float32)
    for name, own in zip(names, steps, strict=True):
        values = standard_values(dataset.filled[name].gather(clock.rows[blocks.ravel()]))
        levels = np.median(values.reshape(blocks.shape), 1)
        moves = np.abs(levels[2:] - levels[:-2])[unbroken]
        own[:] = moves > max(_LEAP, _UNUSUAL * np.median(moves)) if len(moves) else 0
    together = steps @ steps.T
    counts = np.diag(together)
    chance = np.outer(counts, counts) / max(steps.shape[1], 1)
    linked = together - chance > _CORRELATED * np.sqrt(np.outer(counts, counts))
    linked &= (together >= _FEWEST_TOGETHER) & ~np.eye(len(names), dtype=bool)
    alone = [name for name, partners in zip(names, linked, strict=True) if not partners.any()]
    return dataset.without(alone) if linked.any() else dataset
