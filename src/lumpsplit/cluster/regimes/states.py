"""Part the states that levels mark by how the signals move within them."""

import numpy as np

from lumpsplit.cluster.regimes.search import MOST_REGIMES, find_regimes
from lumpsplit.cluster.regimes.signals import LazySignals
from lumpsplit.cluster.regimes.validation import SHORTEST_VISIT
from lumpsplit.cluster.states.pipeline import largest_first, rare_states
from lumpsplit.features.arrays import Ints, group_means, renumbered
from lumpsplit.features.timeseries.runs import (
    median_run,
    run_numbers,
)

_LEVELS_OF_A_PULSE = 3
_OFTEN = 0.1  # of a state's ends
_SAME_MIX = 0.15


def with_regimes(signals: LazySignals, states: Ints, most: int | None = None) -> Ints:
    """Each row's state or regime, given its state, with at `most` so many regular ones."""
    labels = states[signals.rows]
    regular = np.flatnonzero(~rare_states(states)).tolist()
    visits = run_numbers(signals.runs, labels)
    brief = [s for s in regular if median_run(visits[labels == s]) < SHORTEST_VISIT / 2]
    searches = [[state] for state in regular if state not in brief]
    # The levels between which a signal pulses are no states if its rhythm is what changes.
    searches += [own for own in _pulses(labels, brief) if 2 <= len(own) <= _LEVELS_OF_A_PULSE]
    parted, count = labels.copy(), len(regular)
    for own in searches:
        positions = np.flatnonzero(np.isin(labels, own))
        room = MOST_REGIMES if most is None else most - count + len(own)
        found = find_regimes(signals.only(positions), room) if room > 1 else None
        if found and have_one_mix(found.labels, labels[positions]):
            parted[positions] = parted.max() + 1 + found.labels
            count += found.labels.max() + 1 - len(own)
    result = np.empty_like(states)
    result[signals.rows] = renumbered(parted)
    return largest_first(result)


def _pulses(labels: Ints, brief: list[int]) -> list[list[int]]:
    """The brief states, in sets that keep giving way to one another."""
    count, turns = int(labels.max()) + 1, np.flatnonzero(np.diff(labels))
    moves = np.bincount(labels[turns] * count + labels[turns + 1], minlength=count**2)
    moves = moves.reshape(count, count)
    often = (moves > _OFTEN * moves.sum(1, keepdims=True))[np.ix_(brief, brief)]
    linked = np.linalg.matrix_power(often | often.T | np.eye(len(brief), dtype=bool), len(brief))
    return [np.compress(row, brief).tolist() for row in np.unique(linked, axis=0)] if brief else []


def have_one_mix(regimes: Ints, states: Ints) -> bool:
    """Whether each regime spends the same share of its rows in each state."""
    regimes = renumbered(regimes)
    marks = (states[:, None] == np.flatnonzero(np.bincount(states))) * 1.0
    shares = group_means(marks, regimes, int(regimes.max()) + 1)
    return bool(np.ptp(shares, axis=0).max() <= _SAME_MIX)
