"""Is there a valley among these rows? Some rows propose a cut, and the others judge it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lumpsplit.evidence import curvature, curves
from lumpsplit.evidence.cross_fit import Sample
from lumpsplit.evidence.dithering import DitheredSample
from lumpsplit.evidence.projections import Cuts, propose_lines
from lumpsplit.evidence.valley import (
    best_cuts,
    clearest_valley,
    fewest_rows,
    thinnest,
    valley_between,
)
from lumpsplit.features.arrays import Floats, Ints, Mask

FEWEST_ROWS = 16
CLEAR = 3.5  # a strength that rows with no valley all but never reach
_BEYOND_DOUBT = 6
_EMPTY = 0.08  # as a density: no bend, projected on a line, is this thin in the middle
_DEEP = 0.2  # and only a long arc is this thin

Proposer = Callable[[Ints], Cuts]  # from the training rows


@dataclass(frozen=True)
class SplitTest:
    upper: Mask  # the side of the cut on which each row lies
    scores: Floats  # each row's position across the cut, from a fit that did not see it
    strength: float  # of the valley among those scores, in standard errors
    ratio: float  # the valley's density over that of the thinner side


def find_split(
    sample: Sample, hints: Mask, rng: np.random.Generator, *, only_hints: bool = False
) -> SplitTest | None:
    """The cut with the clearest valley, straight or curved; None if there is no sign of one.

    Each row of `hints` marks the rows of a part that some clustering suggests.
    """
    if len(sample) < FEWEST_ROWS or (only_hints and not len(hints)):
        return None
    dithered = DitheredSample(sample, rng)
    if not dithered.varying.any():
        return None
    found = []
    for like_others in (False, True):
        lines = partial(
            propose_lines, dithered, hints, only_hints=only_hints, like_others=like_others
        )
        cut = _judge(sample, lines)
        if cut is None:
            continue
        certain = cut.strength > _BEYOND_DOUBT
        if certain and cut.ratio < _EMPTY:
            return cut
        deep = certain and cut.ratio < _DEEP
        if deep or not curvature.is_bridged(dithered.points, cut.scores, cut.upper, cut.ratio):
            found.append(_straightened(cut, dithered.points))
    cut = _judge(sample, partial(_propose_curve, dithered.points))
    crossings = (
        curves.crossing(dithered.points, cut.upper, coarse=c) for c in (False, True) if cut
    )
    if cut and min(crossings) > curves.TOUCHING:
        found.append(_straightened(cut, dithered.points))
    return max(found, key=lambda cut: _merit(cut.strength, cut.upper), default=None)


def _straightened(cut: SplitTest, points: Floats) -> SplitTest:
    """If the cut goes across an arc, its valley counts only as far as it shows along the arc."""
    angles = curvature.along_arc(points, cut.upper)
    if angles is None:
        return cut
    return replace(cut, strength=min(cut.strength, clearest_valley(angles).strength))


def _propose_curve(points: Floats, train: Ints) -> Cuts:
    train = train[: curves.ROWS_AT_MOST]
    upper = curves.propose_curve(points[train]) if points.shape[1] > 1 else None
    if upper is None:
        return Cuts(np.empty(0), *np.empty((2, 0, len(points))))
    scores = curves.side_scores(points, points[train], upper)[None]
    return Cuts(best_cuts(scores[:, train])[0], scores, scores)


def _judge(sample: Sample, propose: Proposer) -> SplitTest | None:
    """Score each fold's rows by a cut that was proposed without them, and look for the valley."""
    held_out, votes = np.zeros(len(sample)), np.zeros(len(sample))
    for fold, (train, test) in enumerate(sample.folds()):
        cuts = propose(train)
        if not len(cuts.strengths) or (fold == 0 and cuts.strengths.max() < 0):
            return None
        best, sign = _choose(cuts.strengths, np.sign(cuts.blurred[:, train]), votes[train])
        scores = cuts.blurred[best]
        upper = scores > 0
        if upper.all() or not upper.any():
            return None
        unit = sign * (np.median(scores[upper]) - np.median(scores[~upper]))
        held_out[test] = scores[test] / unit
        votes += cuts.crisp[best] / unit
    if (votes > 0).all() or (votes <= 0).all():
        return None
    upper = votes > thinnest(votes)
    if min(upper.sum(), (~upper).sum()) < fewest_rows(len(sample)):
        return None
    valley = valley_between(held_out, -0.1, 0.1)
    weight = float(np.sqrt(sample.effective_sample_ratio(held_out, upper)))
    return SplitTest(upper, held_out, valley.strength * weight, valley.ratio)


def _merit(strength: Floats | float, upper: Mask) -> Floats:
    """Of two valleys that are as clear, the one that parts more rows matters more."""
    return strength + 4 * upper.std(-1)


def _choose(strengths: Floats, sides: Floats, votes: Floats) -> tuple[int, int]:
    """The best candidate, and the sign that turns its sides the way of the votes so far."""
    merits = _merit(strengths, sides > 0)
    if not votes.any():
        return int(merits.argmax()), 1
    # Three groups offer several good cuts; the folds must judge the same one.
    agreement = sides @ np.sign(votes) * (merits >= merits.max() - max(0.3 * merits.max(), 1.5))
    closest = int(np.abs(agreement).argmax())
    return closest, 1 if agreement[closest] > 0 else -1
