"""Propose straight cuts through some rows."""

from typing import NamedTuple

import numpy as np

from lumpsplit.evidence.dithering import DitheredSample
from lumpsplit.evidence.valley import best_cuts
from lumpsplit.features.arrays import Floats, Ints, Mask

_STARTS_OF_A_KIND = 4
_ROUNDS = 5


class Cuts(NamedTuple):
    """Candidates, as (cuts, rows). Each cut is at score zero."""

    strengths: Floats  # of the valley among the rows that proposed it
    blurred: Floats  # the scores in which to look for a valley
    crisp: Floats  # the scores that say on which side a row is


def propose_lines(
    dithered: DitheredSample, hints: Mask, train: Ints, *, only_hints: bool, like_others: bool
) -> Cuts:
    """Candidate cuts fitted on the `train` rows alone.

    Each start is improved by turns of cutting and refitting a discriminant.
    """
    whitened, axes = dithered.whiten(train, like_others=like_others)
    directions = hints[:, train] @ whitened @ axes.T
    if not only_hints:
        directions = np.vstack([directions, _starts(whitened) @ axes.T, _columns(dithered, train)])
    scores = dithered.scores(train, directions)
    strengths, cuts = best_cuts(scores)
    latest = np.where(strengths > 0, cuts, scores.mean(1))
    for _ in range(_ROUNDS):
        # Among whitened rows the discriminant is just the difference between the parts' means.
        refitted = (scores > latest[:, None]) @ whitened @ axes.T
        scores = dithered.scores(train, refitted)
        new_strengths, latest = best_cuts(scores)
        better = new_strengths > strengths
        directions[better], cuts[better] = refitted[better], latest[better]
        latest = np.where(new_strengths > 0, latest, scores.mean(1))
        strengths = np.maximum(strengths, new_strengths)
    blurred, crisp = (
        dithered.scores(np.arange(len(dithered)), directions),
        directions @ dithered.values.T,
    )
    return Cuts(strengths, blurred - cuts[:, None], crisp - cuts[:, None])


def _starts(whitened: Floats) -> Floats:
    """The widest axes, and the directions that look least like a single Gaussian."""
    squares = (whitened**2).sum(1)
    by_tails = np.linalg.eigh((whitened.T * squares) @ whitened)[1].T
    widest = np.eye(whitened.shape[1])[-_STARTS_OF_A_KIND:]
    lopsided = np.vstack([squares @ whitened, widest[-1], by_tails[-1]])
    for _ in range(_ROUNDS):
        lopsided = (lopsided @ whitened.T) ** 2 @ whitened
        lopsided /= np.linalg.norm(lopsided, axis=1, keepdims=True) + 1e-300
    return np.vstack([widest, lopsided, by_tails[:2], whitened[:_STARTS_OF_A_KIND]])


def _columns(dithered: DitheredSample, train: Ints) -> Floats:
    """The single columns with the clearest valleys."""
    strengths = best_cuts(np.ascontiguousarray(dithered.values[train].T))[0]
    chosen = np.argsort(-strengths, kind="stable")[: 2 * _STARTS_OF_A_KIND]
    return (chosen[:, None] == np.arange(len(strengths))) * 1.0
