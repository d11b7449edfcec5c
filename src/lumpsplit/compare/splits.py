"""Propose the best cut of each label, and measure whether it is more like two labels than one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from lumpsplit.compare.advice.recommendation import Caution
from lumpsplit.compare.knac import equations
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.scoring import Statistics
from lumpsplit.compare.spaces import ROWS_A_LABEL, spread
from lumpsplit.data.kinds import Kind
from lumpsplit.evidence.bisections import agreement, spectral_cut, two_means
from lumpsplit.evidence.cross_fit import Sample
from lumpsplit.evidence.curves import side_scores
from lumpsplit.evidence.dithering import DitheredSample
from lumpsplit.evidence.split_test import FEWEST_ROWS, SplitTest, find_split
from lumpsplit.evidence.valley import fewest_rows, valley_between
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means, mean_shift

MOST_PARTS = 8
_HINTS = 4
_SAME_CUT = 0.7  # as an adjusted Rand index
_ROWS_OF_A_PEER = 8
_ONE_TOPIC = 0.15  # as a cosine of the words that two parts have more than other labels
_STRAIGHT = 0.95  # the share of a cut's rows that a plane must keep on their side


@dataclass(frozen=True)
class Split:
    label: int
    positions: Ints
    parts: Ints  # for each position
    test: SplitTest  # the first cut
    statistics: Statistics = field(default_factory=dict)
    confidence: float = 0.0
    cautions: tuple[Caution, ...] = ()

    @property
    def is_by_topic(self) -> bool:
        return "shared words" in self.statistics


def best_split(labelled: LabelledSample, label: int, positions: Ints) -> Split | None:
    """Of some or all of one label's rows. A valley, clusterers and KnAC's scores propose."""
    if (
        len(positions) < FEWEST_ROWS
        or not np.ptp(labelled.spaces.plain.points[positions], axis=0).any()
    ):
        return None
    given, some = labelled.clusters_are_given, positions[:ROWS_A_LABEL]
    hints = _hints(labelled, label, positions, MOST_PARTS if given else _HINTS)
    sample, bisections = labelled.sample.take(positions), _bisections(labelled, some)
    test = find_split(sample, hints, labelled.rng(), only_hints=given)
    if test and given and not _follows_clusters(labelled.clusterings[0][positions], test.upper):
        test = None
    if given:
        hints = hints[agreement(hints[:, : len(some)], bisections).max(1) > 1 - _SAME_CUT]
    proposed = [*([test.upper] if test else []), *(hints if given else bisections)]
    cuts = np.array([cut[: len(some)] for cut in proposed], bool).reshape(-1, len(some))
    cuts = cuts[np.minimum(cuts.sum(1), (~cuts).sum(1)) >= fewest_rows(len(some))]
    chosen = _choose(sample, cuts, bisections, test, labelled.rng()) if len(cuts) else test
    is_in_text = chosen is None or text_marking(labelled, positions, chosen.upper)
    if is_in_text and not given and (by_topic := _topic_split(labelled, label, positions, test)):
        return by_topic
    if chosen is None:
        return None
    split = Split(label, positions, chosen.upper * 1, chosen)
    return _measured(labelled, split, test if chosen is test else None, bisections)


def rare_split(labelled: LabelledSample, number: int) -> Split:
    """A label against a rare state that hides in it, which is measured as if it were common."""
    label, _, rare_group = labelled.hidden[number]
    own, usual = np.flatnonzero(labelled.hiding == number), labelled.positions([label])
    early = ROWS_A_LABEL // 2
    positions = np.concatenate([own[:early], usual[:early], own[early:], usual[early:]])
    upper, points = np.isin(positions, own), labelled.points[positions]
    low, high = group_means(points, upper * 1, 2)
    scores = (points - (low + high) / 2) @ (high - low) / ((high - low) ** 2).sum()
    test = SplitTest(upper, scores, rare_group.strength, rare_group.ratio)
    bisections = _bisections(labelled, positions[:ROWS_A_LABEL])
    return _measured(labelled, Split(label, positions, upper * 1, test), test, bisections)


def among_peers(split: Split, splits: Sequence[Split]) -> Split:
    """With the same figures for the other labels: where all have subgroups, they are no fault."""
    peers = [other.statistics for other in splits if other.label != split.label]
    if not peers or "wider" not in split.statistics:
        return split
    usual = {
        f"others' {name}": float(np.mean([peer[name] for peer in peers]))
        for name in ("valley", "explained")
    }
    return replace(split, statistics={**split.statistics, **usual})


def column_shifts(labelled: LabelledSample, positions: Ints, upper: Mask) -> Floats:
    """The squared distance between two sides in each column."""
    features = labelled.sample.features
    shift = mean_shift(features.values[positions], upper)
    return np.asarray(np.bincount(features.sources, shift**2), float)


def text_marking(labelled: LabelledSample, positions: Ints, upper: Mask) -> str | None:
    """The column in which two sides differ most, if it is one of text."""
    kinds = labelled.sample.features.kinds
    name = list(kinds)[column_shifts(labelled, positions, upper).argmax()]
    return name if kinds[name] is Kind.TEXT else None


def _topic_split(
    labelled: LabelledSample, label: int, positions: Ints, test: SplitTest | None
) -> Split | None:
    """The cut by words. `test` is the valley among these rows, which counts if the two agree."""
    cut = labelled.topics and labelled.topics.cut(label, positions)
    if not cut:
        return None
    upper, scores, valley = cut.upper, cut.scores, None
    read = np.isin(positions, cut.positions)
    if test and agreement(upper[None], test.upper[None, read]) > _SAME_CUT:
        valley = replace(test, upper=test.upper[read], scores=test.scores[read])
        if np.mean(upper == valley.upper) < 0.5:
            upper, scores = ~upper, -scores
    chosen = SplitTest(upper, scores, *_valley(labelled.sample.take(cut.positions), scores, upper))
    split = Split(label, cut.positions, upper * 1, chosen)
    split = _measured(labelled, split, valley, _bisections(labelled, cut.positions[:ROWS_A_LABEL]))
    in_words = {"valley": float(np.clip(chosen.strength, split.statistics["valley"], 9))}
    if cut.statistics["shared words"] > np.log(_ONE_TOPIC):
        in_words["deep gap"] = 0.0  # set phrases leave empty valleys in every label
    return replace(split, statistics={**split.statistics, **in_words, **cut.statistics})


def _bisections(labelled: LabelledSample, positions: Ints) -> Mask:
    views = [space.points[positions] for space in labelled.spaces]
    return np.array([cut(points) for points in views for cut in (two_means, spectral_cut)])


def _hints(labelled: LabelledSample, label: int, positions: Ints, most: int) -> Mask:
    """The clusters that divide these rows and that KnAC's equation 1 scores highest."""
    cells = []
    fewest = fewest_rows(len(positions))
    for clusters, scores in zip(labelled.clusterings, labelled.split_scores, strict=True):
        sizes = np.bincount(clusters[positions])
        for cluster in np.flatnonzero((sizes >= fewest) & (sizes <= len(positions) - fewest)):
            cells.append((scores[label, cluster], clusters[positions] == cluster))
    cells.sort(key=lambda cell: -cell[0])
    return np.array([rows for _, rows in cells[:most]], bool).reshape(-1, len(positions))


def _follows_clusters(clusters: Ints, upper: Mask) -> bool:
    counts = equations.contingency(upper * 1, clusters)
    return bool(counts.min(0).sum() <= (1 - _SAME_CUT) * counts.sum(1).min())


def _choose(
    sample: Sample, cuts: Mask, bisections: Mask, test: SplitTest | None, rng: np.random.Generator
) -> SplitTest | None:
    """The cut whose sides lie far apart, are of like size, and are found by most clusterers."""
    dithered, some = DitheredSample(sample, rng), np.arange(cuts.shape[1])
    cuts = np.unique(cuts ^ cuts[:, :1], axis=0)
    in_valley = np.zeros(len(cuts), bool)
    if test:
        in_valley = agreement(cuts, test.upper[None, some])[:, 0] > _SAME_CUT
    fits = [dithered.discriminant(some, cut) for cut in cuts]
    distances = np.array([_distance(fit[1], cut) for fit, cut in zip(fits, cuts, strict=True)])
    if test:  # which may curve, as no discriminant does
        distances = np.maximum(distances, in_valley * _distance(test.scores, test.upper))
    merits = np.log(distances) + agreement(cuts, bisections).mean(1) + 2 * _balance(cuts)
    merits += 0.05 * np.clip(test.strength if test else 0, 0, 10) * in_valley
    best = merits.argmax()
    return test if in_valley[best] else _extended(dithered, sample, cuts[best], *fits[best])


def _extended(
    dithered: DitheredSample, sample: Sample, cut: Mask, direction: Floats, held_out: Floats
) -> SplitTest | None:
    """A cut of the first rows, carried to all: by a plane if one fits, or by the nearest rows."""
    some = np.arange(len(cut))
    scores = dithered.values @ direction
    ordered = np.sort(scores[some])
    threshold = ordered[(~cut).sum() - 1 :][:2].mean()
    upper = scores > threshold
    if np.mean(upper[some] == cut) < _STRAIGHT:
        upper = side_scores(dithered.values, dithered.values[some], cut) > 0
    elif len(dithered) > 2 * len(cut) and upper.var():
        # All the rows give a more exact plane than the first few.
        refitted = dithered.values @ dithered.discriminant(np.arange(len(dithered)), upper)[0]
        upper = refitted > np.quantile(refitted, 1 - upper.mean())
    if min(upper.sum(), (~upper).sum()) < fewest_rows(len(upper)):
        return None
    scores[some] = held_out
    unit = abs(np.median(scores[upper]) - np.median(scores[~upper])) + 1e-9
    return SplitTest(upper, (scores - threshold) / unit, *_valley(sample.take(some), held_out, cut))


def _measured(
    labelled: LabelledSample, split: Split, test: SplitTest | None, bisections: Mask
) -> Split:
    """`test` is the valley that was found on held-out rows, if the cut lies in it."""
    spaces, whole = labelled.spaces, split.test.upper
    # The first rows are a fair sample, but may hold too few of a small part.
    few = [np.flatnonzero(side)[: FEWEST_ROWS // 2] for side in (whole, ~whole)]
    kept = np.union1d(np.arange(bisections.shape[1]), np.concatenate(few))
    positions, upper = split.positions[kept], whole[kept]
    sample = labelled.sample.take(positions)
    held_out = DitheredSample(sample, labelled.rng()).discriminant(np.arange(len(kept)), upper)[1]
    if test and _distance(test.scores[kept], upper) > _distance(held_out, upper):
        held_out = test.scores[kept]
    plain, weighted, whitened = (space.points[positions] for space in spaces)
    direction = mean_shift(plain, upper)
    shift = direction**2
    # What independent columns would give along the cut, by Marchenko and Pastur's law.
    by_chance = shift @ plain.var(0) * (1 + np.sqrt(len(shift) / len(plain))) ** 2
    widths = [plain[side].var(0).sum() + 1e-3 for side in (upper, ~upper)]
    strength = np.clip(test.strength, 0, 10) if test else 0
    statistics = {
        "consensus": agreement(whole[None, : bisections.shape[1]], bisections).mean(),
        "balance": np.log(np.maximum(_balance(upper), 0.1)),
        "unequal widths": min(abs(np.log(widths[0] / widths[1])), 3),
        "valley": np.clip(_valley(sample, held_out, upper)[0], -2, 9),
        "gap": min(strength, 4),
        "deep gap": strength * max(0, 1 - test.ratio / 0.3) if test else 0,
        "breadth": np.log((shift.sum() ** 2 + 1e-9) / (shift @ shift + 1e-9) / len(shift)),
        "correlation": np.clip(
            np.log(((plain @ direction).var() + 1e-9) / (by_chance + 1e-9)), -1, 1
        ),
        "distance": np.log(_distance(held_out, upper)),
        "explained": np.log(_explained(whitened, upper) + 1e-3),
    }
    others = spaces.sizes >= _ROWS_OF_A_PEER
    others[split.label] = False
    if others.any():
        parts = group_means(weighted, upper * 1, 2)
        nearest = np.linalg.norm(spaces.weighted.centres[others] - parts[:, None], axis=2).min()
        apart = np.linalg.norm(parts[0] - parts[1])
        size = labelled.sizes[split.label] * len(whole) / len(labelled.all_positions[split.label])
        statistics |= {
            "larger": np.clip(np.log(size / np.median(labelled.sizes[others])), -1, 1.5),
            "labels": np.log(others.sum()),
            "wider": np.clip(spread(plain) - np.median(spaces.plain.spreads[others]), -0.5, 0.5),
            "widest": np.clip(spread(plain) - spaces.plain.spreads[others].max(), -0.5, 0.5),
            "weighted rank": np.log1p((spaces.weighted.spreads[others] > spread(weighted)).sum()),
            "apart": np.clip(np.log((apart + 1e-6) / (nearest + 1e-6)), -2, 1),
        }
    return replace(split, statistics={name: float(each) for name, each in statistics.items()})


def _balance(sides: Mask) -> Floats:
    return 0.5 - np.abs(sides.mean(-1) - 0.5)


def _distance(scores: Floats, upper: Mask) -> float:
    """Between the sides' medians, in their standard deviations."""
    within = np.sqrt((scores[upper].var() + scores[~upper].var()) / 2 + 1e-9)
    return float(np.clip((np.median(scores[upper]) - np.median(scores[~upper])) / within, 1, 12))


def _explained(points: Floats, upper: Mask) -> float:
    shift = mean_shift(points, upper)
    return float(shift @ shift * upper.var() / (points.var(0).sum() + 1e-9))


def _valley(sample: Sample, scores: Floats, upper: Mask) -> tuple[float, float]:
    """The strength and the density of the valley between two sides' scores."""
    low, high = float(np.median(scores[~upper])), float(np.median(scores[upper]))
    if low >= high:
        return -2.0, 1.0
    valley = valley_between(scores, 0.75 * low + 0.25 * high, 0.25 * low + 0.75 * high, positions=7)
    return valley.strength * np.sqrt(sample.effective_sample_ratio(scores, upper)), valley.ratio
