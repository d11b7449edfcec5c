"""Is there a gap or a valley among these rows? Some rows propose a cut, and the others judge it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from lumpsplit.evidence import curves
from lumpsplit.evidence.cloud import Cloud
from lumpsplit.evidence.lines import propose_lines
from lumpsplit.evidence.rows import Sample
from lumpsplit.evidence.valley import best_cuts, fewest_rows, valley_between
from lumpsplit.features.arrays import Floats, Ints, Mask

FEWEST_ROWS = 16
_BEYOND_DOUBT = 6

# From training rows to candidate cuts: the strength of each there, and its scores on all rows.
Proposer = Callable[[Ints], tuple[Floats, Floats]]


@dataclass(frozen=True)
class Gap:
    upper: Mask  # the side of the cut on which each row lies
    scores: Floats  # each row's place across the cut, from a fit that did not see it
    strength: float  # of the valley among those scores, in standard errors
    ratio: float  # the valley's density over that of the thinner side


def find_gap(
    sample: Sample, hints: Mask, rng: np.random.Generator, *, only_hints: bool = False
) -> Gap | None:
    """The cut with the clearest valley, straight or curved; None if there is no sign of one.

    Each row of `hints` marks the rows of a part that some clustering suggests.
    """
    if len(sample) < FEWEST_ROWS or (only_hints and not len(hints)):
        return None
    cloud = Cloud(sample, rng)
    if not cloud.varying.any():
        return None
    found = []
    for like_others in (False, True):
        lines = partial(propose_lines, cloud, hints, only_hints=only_hints, like_others=like_others)
        gap = _judge(sample, lines)
        if gap and not curves.is_bridged(cloud.points, gap.scores, gap.upper):
            if gap.strength > _BEYOND_DOUBT and gap.ratio < 0.1:
                return gap
            found.append(gap)
    gap = _judge(sample, partial(_propose_curve, cloud.points))
    if gap and curves.crossing(cloud.points, gap.upper) > curves.TOUCHING:
        found.append(gap)
    return max(found, key=lambda gap: gap.strength, default=None)


def _propose_curve(points: Floats, train: Ints) -> tuple[Floats, Floats]:
    train = train[: curves.ROWS_AT_MOST]
    upper = curves.propose_curve(points[train]) if points.shape[1] > 1 else None
    if upper is None:
        return np.empty(0), np.empty((0, len(points)))
    scores = curves.side_scores(points, points[train], upper)[None]
    return best_cuts(scores[:, train])[0], scores


def _judge(sample: Sample, propose: Proposer) -> Gap | None:
    """Score each fold's rows by a cut that was proposed without them, and look for the valley."""
    held_out, votes = np.zeros(len(sample)), np.zeros(len(sample))
    for fold, (train, test) in enumerate(sample.folds()):
        strengths, candidates = propose(train)
        if not len(strengths) or (fold == 0 and strengths.max() < 0):
            return None
        if fold == 0:
            scores = candidates[strengths.argmax()]
        else:
            # Three groups offer several good cuts; the folds must judge the same one.
            good = candidates[strengths >= strengths.max() - 0.3 * abs(strengths.max())]
            agreement = np.sign(good[:, train]) @ np.sign(votes[train])
            closest = np.abs(agreement).argmax()
            scores = good[closest] * (1 if agreement[closest] > 0 else -1)
        upper = scores > 0
        if upper.all() or not upper.any():
            return None
        scores = scores / (np.median(scores[upper]) - np.median(scores[~upper]))
        held_out[test] = scores[test]
        votes += scores
    upper = votes > 0
    if min(upper.sum(), (~upper).sum()) < fewest_rows(len(sample)):
        return None
    valley = valley_between(held_out, -0.1, 0.1)
    strength = valley.strength * np.sqrt(sample.independence(held_out, upper))
    return Gap(upper, held_out, float(strength), valley.ratio)
