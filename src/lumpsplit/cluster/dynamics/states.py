"""Part the states that levels mark by how the signals move within them."""

import numpy as np

from lumpsplit.cluster.dynamics.judging import SHORTEST_VISIT
from lumpsplit.cluster.dynamics.record import stays, typical_length
from lumpsplit.cluster.dynamics.regimes import MOST_REGIMES, find_regimes
from lumpsplit.cluster.dynamics.signals import Signals
from lumpsplit.cluster.sprada.states import largest_first, rare_states
from lumpsplit.features.arrays import Ints, group_means, renumbered

_LEVELS_OF_A_PULSE = 3
_SAME_MIX = 0.15


def with_regimes(signals: Signals, states: Ints, most: int | None = None) -> Ints:
    """Each row's state or regime, given its state, with at `most` so many regular ones."""
    labels = states[signals.rows]
    regular = np.flatnonzero(~rare_states(states))
    visits = stays(signals.runs, labels)
    brief = [s for s in regular if typical_length(visits[labels == s]) < SHORTEST_VISIT / 2]
    searches = [[state] for state in regular if state not in brief]
    # The levels between which a signal pulses are no states if its rhythm is what changes.
    searches += [brief] if 2 <= len(brief) <= _LEVELS_OF_A_PULSE else []
    parted, count = labels.copy(), len(regular)
    for own in searches:
        places = np.flatnonzero(np.isin(labels, own))
        room = MOST_REGIMES if most is None else most - count + len(own)
        found = find_regimes(signals.only(places), room) if room > 1 else None
        if found and have_one_mix(found.labels, labels[places]):
            parted[places] = parted.max() + 1 + found.labels
            count += found.labels.max() + 1 - len(own)
    result = np.empty_like(states)
    result[signals.rows] = renumbered(parted)
    return largest_first(result)


def have_one_mix(regimes: Ints, states: Ints) -> bool:
    """Whether each regime spends the same share of its rows in each state."""
    regimes = renumbered(regimes)
    marks = (states[:, None] == np.flatnonzero(np.bincount(states))) * 1.0
    shares = group_means(marks, regimes, int(regimes.max()) + 1)
    return bool(np.ptp(shares, axis=0).max() <= _SAME_MIX)
