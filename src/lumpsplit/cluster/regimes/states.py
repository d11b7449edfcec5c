"""Part the states that levels mark by how the signals move within them."""

import numpy as np

from lumpsplit.cluster.regimes.search import MOST_REGIMES, find_regimes
from lumpsplit.cluster.regimes.signals import LazySignals
from lumpsplit.cluster.regimes.validation import SHORTEST_VISIT
from lumpsplit.cluster.regimes.waves import swing_lags, wave_regimes
from lumpsplit.cluster.states.episodes import outlying
from lumpsplit.cluster.states.pipeline import largest_first, rare_states
from lumpsplit.features.arrays import Floats, Ints, group_means, renumbered
from lumpsplit.features.timeseries.runs import median_run, run_numbers

_LEVELS_OF_A_PULSE = 3
_OFTEN = 0.1  # of a state's ends
_SAME_MIX = 0.15
_MARKS = 0.85  # the share of a signal's variance that lies between states, if it marks them
_AT_REST = 0.4
_ONE_PACE = 3  # the greatest ratio between the periods of waves that are searched together
_ROWS_FOR_NOISE, _WHITE = 20_000, 1.6  # the steps of white noise have twice its variance


def with_wave_regimes(
    values: Floats, segments: Ints, states: Ints, count: int | None = None
) -> Ints | None:
    """Each row's regime, if most signals are slow waves that change their ways; otherwise None.

    `values` (rows, signals) and the `states` by level are in order of time. Those states stand
    only if a signal marks them, for a wave lingers at every turn.
    """
    swings = swing_lags(values, segments)
    if np.isnan(swings).all():
        return None
    centres = group_means(values, states, int(states.max()) + 1)
    marks = centres[states].var(0) > _MARKS * values.var(0)
    for signal in np.flatnonzero(marks & np.isfinite(swings)):
        lag = int(swings[signal]) // 5
        moves = np.abs(values[lag:, signal] - values[:-lag, signal])
        marks[signal] = np.median(moves) < _AT_REST * moves.mean()  # else a wave cut in slices
    swings[marks] = np.nan
    in_step = np.abs(np.log(swings / swings[:, None])) < np.log(_ONE_PACE)
    waves = in_step[in_step.sum(1).argmax()]
    noise = ~marks & (np.diff(values[:_ROWS_FOR_NOISE], axis=0).var(0) > _WHITE * values.var(0))
    if not waves.any() or 2 * waves.sum() < (~noise).sum():
        return None
    if not marks.any():
        states = np.where(outlying(values, states, rare_states(states))[states], states + 1, 0)
    parted, swing = states.copy(), int(np.median(swings[waves]))
    regular = np.flatnonzero(~rare_states(states) & (np.bincount(states) > 0))
    for state in regular:
        rows = np.flatnonzero(states == state)
        own = values[rows][:, waves], run_numbers(segments[rows], rows - np.arange(len(rows)))
        regimes = wave_regimes(*own, swing, count if len(regular) == 1 else None)
        parted[rows] = np.where(regimes, parted.max() + regimes, state)
    return largest_first(parted) if parted.max() > states.max() else None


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
