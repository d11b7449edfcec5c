"""The likeliest sequence of states, given how long each tends to last."""

import numpy as np

from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.timeseries.runs import run_starts
from lumpsplit.jit import njit

_LASTING = 5  # rows a visit
_PASSAGES = 2


def steady_path(log_likelihoods: Floats, guess: Ints) -> Ints:
    """Viterbi's path, with the chances of each change of state counted in the `guess`.

    Where rows follow one another at random those chances are just the states' shares, and
    nothing is smoothed.
    """
    count = log_likelihoods.shape[1]
    moves = np.bincount(guess[:-1] * count + guess[1:], minlength=count**2).reshape(count, -1) + 0.5
    path = np.empty(len(guess), np.intp)
    came_from = np.zeros(log_likelihoods.shape, np.int16)
    chances = np.log(moves / moves.sum(1, keepdims=True))
    _viterbi(np.ascontiguousarray(log_likelihoods), chances, came_from, path)
    return path


def is_passage(inside: Mask, states: Ints) -> bool:
    """Whether these rows keep turning up on the way from one lasting state to another."""
    others = states[~inside]
    if not len(others) or len(run_starts(others)) > len(others) / _LASTING:
        return False
    entries = np.flatnonzero(inside[1:] & ~inside[:-1])
    following = np.cumsum(~inside)[entries]
    following = following[following < len(others)]
    changes = others[following] != others[following - 1]
    return bool(changes.sum() >= max(_PASSAGES, len(changes) / 2))


@njit(cache=True, nogil=True)
def _viterbi(fits: Floats, moves: Floats, came_from: Ints, path: Ints) -> None:
    rows, count = fits.shape
    best, following = np.zeros(count), np.zeros(count)
    for row in range(rows):
        for state in range(count):
            top = -np.inf
            for before in range(count):
                score = best[before] + (moves[before, state] if row else 0.0)
                if score > top:
                    top, came_from[row, state] = score, before
            following[state] = top + fits[row, state]
        best, following = following, best
    state = 0
    for last in range(count):
        if best[last] > best[state]:
            state = last
    for row in range(rows - 1, -1, -1):
        path[row] = state
        state = came_from[row, state]
