"""Which labels are one group, and which parts of a label belong with another."""

from dataclasses import dataclass, replace

import numpy as np

from lumpsplit.compare.motion import Motion, RegimeSplit
from lumpsplit.compare.splits import Split
from lumpsplit.compare.survey import Survey
from lumpsplit.evidence.gap import FEWEST_ROWS, Gap, find_gap
from lumpsplit.evidence.overlap import SEAMLESS, Overlap, measure_overlap
from lumpsplit.evidence.valley import clearest_valley
from lumpsplit.features.arrays import Ints, Mask

_NEIGHBOURS_TRIED = 4
_CONTACT = 0.01
_GULF = 8  # the strength of a gap that rules a merge out
_NEAR = 5  # spreads between centres
_SAME_LEVEL = 1
_SIMILAR = 0.3
_CLEAR_LABELS_ASSUMED = 4  # so that a few faults don't count as the way of the table

Labels = tuple[int, ...]


@dataclass(frozen=True)
class Merge:
    labels: Labels
    places: Ints
    overlap: Overlap  # of the last two sets that were joined
    confidence: float  # that of the weakest join
    alike: bool  # whether every join was of labels that can't be told apart


class Merger:
    def __init__(self, survey: Survey, splits: list[Split], motion: Motion) -> None:
        self._survey, self._motion = survey, motion
        self._splits = {split.label: split for split in splits}
        self._proposed = self._propose()
        self._overlaps: dict[tuple[Labels, Labels], Overlap | None] = {
            ((a,), (b,)): self._measure((a,), (b,))
            for a, b in np.argwhere(np.triu(self._proposed)).tolist()
        }

    def merges(self) -> list[Merge]:
        """Join the surest two, and test their union afresh: a chain of near labels isn't one."""
        groups: dict[Labels, Merge | None] = {(n,): None for n in range(self._survey.count)}
        joins = {pair: self._join(*pair, overlap) for pair, overlap in self._overlaps.items()}
        while sure := {pair: join for pair, join in joins.items() if join}:
            pair = max(sure, key=lambda pair: (sure[pair].alike, sure[pair].confidence))
            links = [sure[pair], *filter(None, map(groups.pop, pair))]
            merge = replace(
                sure[pair],
                confidence=min(link.confidence for link in links),
                alike=all(link.alike for link in links),
            )
            joins = {other: join for other, join in joins.items() if not set(other) & set(pair)}
            for other in groups:
                if self._proposed[np.ix_(other, merge.labels)].any():
                    overlap = self._measure(other, merge.labels)
                    # A doubtful third label must not hold back a sure merge; it can follow.
                    join = self._join(other, merge.labels, overlap)
                    if join and (join.confidence >= 0.6 or merge.confidence < 0.9):
                        joins[other, merge.labels] = join
            groups[merge.labels] = merge
        return [merge for merge in groups.values() if merge]

    def homes(self, split: Split) -> list[int | None]:
        """For each part, the other label that it belongs with, if there is one."""
        parts = range(int(split.parts.max()) + 1)
        if isinstance(split, RegimeSplit):
            return [self._home_of_regime(split, part) for part in parts]
        return [self._home(split, part) for part in parts]

    def unlabelled_group(self) -> list[Split]:
        """The uncovered rows as one part, if a gap lies between them and the nearest label."""
        survey, label = self._survey, self._survey.unlabelled
        if label is None or survey.count < 2 or survey.sizes[label] < FEWEST_ROWS:
            return []
        other = int(survey.apart[label].argmin())
        own, places = survey.places([label]), survey.places([label, other])
        upper = survey.labels[places] == label
        overlap = measure_overlap(survey.sample.take(places), upper, survey.rng())
        if overlap is None or overlap.confidence() > 0.5:
            return []
        strength = clearest_valley(overlap.scores).strength
        gap = Gap(upper[upper], overlap.scores[upper], strength, overlap.ratio)
        return [Split(label, own, np.zeros(len(own), int), gap, 1 - overlap.confidence())]

    def _propose(self) -> Mask:
        """Pairs of labels that KnAC finds similar, or that lie side by side."""
        survey = self._survey
        contact = survey.neighbourhood.contact(survey.labels, survey.count)
        nearness = np.max(survey.cosines, axis=0) / _SIMILAR
        if not survey.clusters_are_given:
            nearness = np.maximum(nearness * (contact > 0), contact / _CONTACT)
            nearness = np.maximum(nearness, _NEAR / (survey.apart + 1e-9))
        np.fill_diagonal(nearness, 0)
        bar = np.sort(nearness, axis=1)[:, -min(_NEIGHBOURS_TRIED, survey.count), None]
        proposed = nearness >= np.maximum(bar, 1)
        return proposed | proposed.T

    def _measure(self, first: Labels, second: Labels) -> Overlap | None:
        survey = self._survey
        places = survey.places(first + second)
        upper = np.isin(survey.labels[places], second)
        return measure_overlap(survey.sample.take(places), upper, survey.rng())

    def _bar(self, labels: Labels) -> float:
        """Where all labels shade into their neighbours, as in text, two must do so far more."""
        closest = np.zeros(self._survey.count)
        for ((a,), (b,)), overlap in self._overlaps.items():
            if overlap and overlap.touching > 0.5 and a not in labels and b not in labels:
                closest[[a, b]] = np.maximum(closest[[a, b]], overlap.ratio)
        usual = np.quantile([*np.delete(closest, labels), *[0] * _CLEAR_LABELS_ASSUMED], 0.6)
        return float(np.clip(2 * usual, SEAMLESS, 1.3))

    def _join(self, first: Labels, second: Labels, overlap: Overlap | None) -> Merge | None:
        if overlap is None or max(overlap.alike, replace(overlap, touching=1).seamless()) < 0.5:
            return None
        labels = tuple(sorted(first + second))
        if any(isinstance(self._splits.get(label), RegimeSplit) for label in labels):
            return None  # its regimes are parted first, and each may then find a home
        places, bar = self._survey.places(labels), self._bar(labels)
        alike = overlap.alike >= 0.5
        # The middle one of three slices is sharply cut from each, if not from both at once.
        pairs = (self._overlaps.get(((min(a, b),), (max(a, b),))) for a in first for b in second)
        if any(
            pair and pair.sharp and min(pair.accuracy, pair.confidence()) >= 0.9 for pair in pairs
        ):
            overlap = replace(overlap, sharp=True)
        if not alike:
            gap = self._gap_in_union(labels, places)
            if gap and gap.strength > _GULF and gap.ratio < SEAMLESS / 2:
                return None  # together they are not one group, however they meet
            if any(label in self._splits for label in labels):
                if overlap.flat and overlap.touching > 0.01 and (not gap or gap.strength < 1.5):
                    # One fills the gap in the other, which is better proof of touching than any.
                    overlap = replace(overlap, touching=max(overlap.touching, 0.95))
                elif not (self._all_touch(first, second) and self._all_touch(second, first)):
                    return None
        confidence = overlap.confidence(bar)
        if confidence < 0.5:
            return None
        sides = (np.isin(self._survey.all_labels, side) for side in (first, second))
        level = self._survey.apart[np.ix_(first, second)].max() < _SAME_LEVEL
        if self._motion.differ(*sides, at_all=alike or level):
            return None
        return Merge(labels, places, overlap, confidence, alike)

    def _gap_in_union(self, labels: Labels, places: Ints) -> Gap | None:
        """The gaps already found in these labels are the first to be tried again."""
        splits = [self._splits[label] for label in labels if label in self._splits]
        hints = [
            np.isin(places, s.places[side]) for s in splits for side in (s.gap.upper, ~s.gap.upper)
        ]
        marks = np.array(hints, bool).reshape(len(hints), len(places))
        return find_gap(self._survey.sample.take(places), marks, self._survey.rng())

    def _all_touch(self, labels: Labels, others: Labels) -> bool:
        """Whether most of a label that has a gap in it lies in parts that touch the `others`."""
        split = self._splits.get(labels[0]) if len(labels) == 1 else None
        if split is None:
            return True
        sizes = np.bincount(split.parts)
        parts = np.flatnonzero(sizes > 0.2 * sizes.sum()).tolist()
        needed = 0.9 if split.gap.strength > _GULF else 0.3
        return all(self._belonging(split, part, others) >= needed for part in parts)

    def _home(self, split: Split, part: int) -> int | None:
        survey = self._survey
        met = survey.neighbourhood.labels[split.places[split.parts == part]]
        shares = np.bincount(met.ravel(), minlength=survey.count) / met.size
        shares[[label for label in (split.label, survey.unlabelled) if label is not None]] = 0
        other = int(shares.argmax())
        belongs = shares[other] >= _CONTACT and self._belonging(split, part, (other,)) >= 0.9
        return other if belongs else None

    def _home_of_regime(self, split: RegimeSplit, part: int) -> int | None:
        """A label at the same levels, if it also moves in the same way."""
        survey = self._survey
        for other in np.flatnonzero(self._proposed[split.label]).tolist():
            theirs = survey.all_labels == other
            if (
                other != survey.unlabelled
                and self._belonging(split, part, (other,)) >= 0.9
                and self._motion.are_alike(split.row_parts == part, theirs)
            ):
                return other
        return None

    def _belonging(self, split: Split, part: int, others: Labels) -> float:
        survey = self._survey
        own = split.places[split.parts == part]
        theirs = survey.places([*others, split.label])
        places = np.union1d(own, theirs[survey.labels[theirs] != split.label])
        overlap = measure_overlap(survey.sample.take(places), np.isin(places, own), survey.rng())
        return 0.0 if overlap is None else overlap.confidence(self._bar((split.label, *others)))
