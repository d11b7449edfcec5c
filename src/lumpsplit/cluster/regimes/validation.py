"""Whether a cut parts regimes, by the scores of rows that had no say in its weights."""

from dataclasses import dataclass

import numpy as np

from lumpsplit.cluster.regimes.cuts import RegimeCut
from lumpsplit.cluster.regimes.record import BLOCK, WindowedLog
from lumpsplit.cluster.regimes.window_features import (
    LEVELS,
    MOVEMENT,
    Lags,
    TraitTable,
    WindowFeature,
)
from lumpsplit.evidence.valley import valley_ratio
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.timeseries.runs import (
    median_run,
    run_ages,
    run_numbers,
)

SHORTEST_VISIT = 70  # rows. Briefer ones are the phases of a rhythm.
_WINDOWS = (25, 200)
_FEWEST_WINDOWS = 4
_UNMISTAKABLE = 0.85
_CLEAR_TREND = 0.75
_CLEAR = 0.53  # two Gaussians that are 4.6 spreads apart have this clearance
_ABRUPT = 0.7  # a sine wave has 0.4 to 0.55
_EDGE = 16  # rows
_SAME_PATH = 0.85
_VISITS_APART = 5  # in standard deviations; one group that is cut in two gives 2.7 to 4.1
_FEWEST_VISITS = 3
_BRIEF_SHARE = 0.25


@dataclass(frozen=True)
class RegimeTest:
    """Of a record's windows, each of which lies within one visit."""

    trait: WindowFeature  # the most informative
    window: int  # rows
    middles: Ints  # the middle row of each
    upper: Mask
    scores: Floats
    visits: int  # to the side that has fewer
    threshold: float  # the clearance that regimes like these must have

    @property
    def accuracy(self) -> float:
        """The share that lie on their own side of zero, with both sides weighted alike."""
        right = (self.scores > 0) == self.upper
        return float(right[self.upper].mean() + right[~self.upper].mean()) / 2

    @property
    def clearance(self) -> float:
        """The distance between the sides' inner tenths over that between their inner thirds.

        It is 1 for an empty valley, and about 0.3 where one group has been cut in two.
        """
        high = np.quantile(self.scores[self.upper], [0.1, 0.35])
        low = np.quantile(self.scores[~self.upper], [0.9, 0.65])
        return float((high[0] - low[0]) / (high[1] - low[1])) if high[0] > low[0] else 0.0

    @property
    def density(self) -> float:
        """The least between the sides, as a share of that of the thinner one."""
        low, high = (float(np.median(self.scores[side])) for side in (~self.upper, self.upper))
        return valley_ratio(self.scores, low, high)

    @property
    def margin(self) -> float:
        """Positive if the sides are regimes."""
        return self.clearance - self.threshold


def _verdict(table: TraitTable, cut: RegimeCut, scores: Floats, upper: Mask) -> RegimeTest | None:
    """None if a side has too few windows."""
    visits = run_numbers(table.record.runs, upper)
    window = int(np.clip(_typical_visit(visits, upper) / 3, *_WINDOWS))
    lengths = np.bincount(visits)[visits]
    windows = run_numbers(visits, run_ages(visits) * np.maximum(lengths // window, 1) // lengths)
    known = ~np.isnan(scores)
    sizes, counts = np.bincount(windows), np.bincount(windows, known)
    kept = counts >= window / 2
    middles = (np.cumsum(sizes) - (sizes + 1) // 2)[kept]
    sides = upper[middles]
    if min(sides.sum(), (~sides).sum()) < _FEWEST_WINDOWS:
        return None
    means = np.bincount(windows, np.nan_to_num(scores))[kept] / counts[kept]
    fewest = min(len(np.unique(visits[middles[side]])) for side in (sides, ~sides))
    # A few visits fall into two groups by chance more often than many do. Slopes and phases
    # wander in any log, and can linger at two values.
    threshold = min(_CLEAR + 0.6 / fewest, _UNMISTAKABLE)
    if table.beating[cut.positions[0]]:
        threshold = _UNMISTAKABLE if fewest >= 5 else 1.0
    elif cut.traits[0].aspect == "trend":
        threshold = max(threshold, _CLEAR_TREND)
    return RegimeTest(cut.traits[0], window, middles, sides, means, fewest, threshold)


def held_out_scores(table: TraitTable, upper: Mask, *, by_visit: bool) -> Floats | None:
    """Each row's score by a cut that was fitted on the other half of each visit, or on others."""
    record = table.record
    visits = run_numbers(record.runs, upper)
    lengths = np.bincount(visits)
    later = 2 * run_ages(visits) >= lengths[visits]
    if by_visit:
        sides, turns = upper[np.cumsum(lengths) - 1], np.zeros(len(lengths), bool)
        for side in (sides, ~sides):
            by_length = np.flatnonzero(side)[np.argsort(lengths[side], kind="stable")]
            turns[by_length[::2]] = True
        later = turns[visits]
    first, last = record.blocks, record.blocks + record.sizes - 1
    whole = (visits[first] == visits[last]) & (later[first] == later[last])
    whole &= record.sizes >= BLOCK // 2
    scores = np.zeros(len(record))
    for fold in (later, ~later):
        cut = RegimeCut.fit(table, upper[first], whole & ~fold[first])
        if cut is None:
            return None
        scores[fold] = cut.scores(record)[fold]
    return scores


def judge(table: TraitTable, cut: RegimeCut) -> RegimeTest | None:
    """None unless the sides last, give way to each other abruptly, and are found again unseen."""
    record = table.record
    upper = cut.path(cut.scores(record), record.runs)
    if not is_lasting(upper, record.runs) or _is_settling(upper, record.runs):
        return None
    if not _is_discrete(cut.traits[0], upper, record) or _rests_on_a_stop(cut, upper, record):
        return None
    scores = held_out_scores(table, upper, by_visit=False)
    if scores is None:
        return None
    again = cut.path(scores, record.runs)
    if min(again[upper].mean(), 1 - again[~upper].mean()) < _SAME_PATH:
        return None
    return _verdict(table, cut, scores, again)


def contrast(
    record: WindowedLog, upper: Mask, wanted: Lags = MOVEMENT, *, by_visit: bool = True
) -> RegimeTest | None:
    """How two given sets of rows differ in these traits. None if that can't be tested."""
    table = TraitTable.of(record := record.cut_at(upper), wanted)
    cut = RegimeCut.fit(table, upper[record.blocks], record.sizes >= BLOCK // 2)
    if cut is None:
        return None
    # What only drifts tells one visit from another, but says nothing of the next.
    by_visit &= min(len(np.unique(record.runs[side])) for side in (upper, ~upper)) >= _FEWEST_VISITS
    scores = held_out_scores(table, upper, by_visit=by_visit)
    return None if scores is None else _verdict(table, cut, scores, upper)


def is_lasting(upper: Mask, runs: Ints, shortest: float = SHORTEST_VISIT) -> bool:
    mixed = upper.any() and not upper.all()
    return bool(mixed and _typical_visit(run_numbers(runs, upper), upper) >= shortest)


def _typical_visit(visits: Ints, upper: Mask) -> float:
    return min(median_run(visits[side]) for side in (upper, ~upper))


def steps_between(record: WindowedLog, upper: Mask) -> bool:
    """Whether two sets of rows rest on levels of their own, once their noise is averaged away."""
    verdict = contrast(record, upper, LEVELS)
    return bool(verdict and verdict.margin > 0 and _is_discrete(verdict.trait, upper, record))


def _is_settling(upper: Mask, runs: Ints) -> bool:
    """Whether the lesser side only opens or closes runs, as the transient after a step does."""
    lesser = upper if upper.mean() < 0.5 else ~upper
    visits = run_numbers(runs, upper)
    opens, closes = np.zeros((2, visits[-1] + 1), bool)
    opens[visits[np.diff(runs, prepend=-1) != 0]] = True
    closes[visits[np.diff(runs, append=-1) != 0]] = True
    at_an_end = (opens != closes)[visits[lesser]]
    return bool(lesser.mean() < _BRIEF_SHARE and at_an_end.mean() > 0.8)


def _rests_on_a_stop(cut: RegimeCut, upper: Mask, record: WindowedLog) -> bool:
    """Whether a signal is calm only as it lies at the end of its scale, as light does at night."""
    values = record.values[cut.traits[0].signals[0]]
    sides = [values[side & ~np.isnan(values)] for side in (upper, ~upper)]
    if not all(map(len, sides)):
        return True
    calm, moving = sorted((np.quantile(side, [0.25, 0.75]) for side in sides), key=np.ptp)
    return bool(calm[0] == calm[1] and not moving[0] <= calm[0] <= moving[1])


def _is_discrete(trait: WindowFeature, upper: Mask, record: WindowedLog) -> bool:
    """Whether the trait keeps its level up to each change of side, as nothing that drifts does.

    Where hardly a change is seen, the visits themselves must fall into two tight groups.
    """
    if trait.aspect == "trend":  # a long lag would blur the turn
        trait = trait._replace(lag=min(trait.lag, 4))
    values, visits = trait.of(record), run_numbers(record.runs, upper)
    lengths, known = np.bincount(visits), ~np.isnan(values)
    ends = np.cumsum(lengths)
    sums, counts = (np.append(0, np.cumsum(x, dtype=float)) for x in (np.nan_to_num(values), known))

    def means(start: Ints, end: Ints) -> Floats:
        return (sums[end] - sums[start]) / np.maximum(counts[end] - counts[start], 1)

    levels, sides = means(ends - lengths, ends), upper[ends - 1]
    seen = np.flatnonzero(record.runs[ends[:-1]] == record.runs[ends[:-1] - 1])
    # The rows between two leaps don't show where the side changed.
    if trait.aspect == "leaps" and _are_two_groups(levels, sides, lengths):
        return True
    if len(seen) < len(lengths) / 5:
        return _are_two_groups(levels, sides, lengths)
    blur, shorter = trait.lag // 4, np.minimum(lengths[seen], lengths[seen + 1])
    seen, shorter = seen[shorter >= _EDGE + blur], shorter[shorter >= _EDGE + blur]
    if not len(seen):
        return False
    weights = np.where(sides[seen], -shorter, shorter) / shorter.sum()
    whole = weights @ (levels[seen + 1] - levels[seen])
    blurs = np.maximum(blur, shorter // 100)  # a path is surer of a long visit than of its ends
    before, after = ends[seen] - blurs, ends[seen] + blurs
    near, far = (
        weights @ (means(after, after + reach) - means(before - reach, before)) * np.sign(whole)
        for reach in (np.maximum(shorter // share, _EDGE) for share in (40, 6))
    )
    starts = np.arange(0, len(upper) - _EDGE, _EDGE)
    noise = np.median(np.abs(np.diff(means(starts, starts + _EDGE)))) / 0.67
    return bool(min(near + 1.5 * noise * np.linalg.norm(weights), far) > _ABRUPT * abs(whole))


def _are_two_groups(levels: Floats, sides: Mask, lengths: Ints) -> bool:
    groups = [side & (lengths >= _WINDOWS[0]) for side in (sides, ~sides)]
    fewest = min(int(group.sum()) for group in groups)
    if fewest < _FEWEST_VISITS:
        return False
    high, low = (np.average(levels[group], weights=lengths[group]) for group in groups)
    spread = np.sqrt(np.mean([np.cov(levels[group], aweights=lengths[group]) for group in groups]))
    return bool(abs(high - low) >= (_VISITS_APART + 9 / fewest) * spread)
