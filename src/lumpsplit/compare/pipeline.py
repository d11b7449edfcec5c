"""The advice on one labelling: propose and test (`splits`, `merges`), then score, then guard."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from lumpsplit.compare import guards
from lumpsplit.compare.advice.recommendation import Caution
from lumpsplit.compare.factors import common_factor, follows_despite
from lumpsplit.compare.guards import Guard, Tested
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.many_labels.screening import labels_to_test
from lumpsplit.compare.merges import Merge, compare_rows, proposed_pairs
from lumpsplit.compare.plateau_splits import PLATEAU_GUARDS, plateau_splits
from lumpsplit.compare.regime_splits import RegimeSplit, RegimeTests
from lumpsplit.compare.scoring import LIKELY, SURE, WORTH_A_HINT, WORTH_SHOWING, Model, confidence
from lumpsplit.compare.splits import MOST_PARTS, Split, among_peers, best_split, rare_split
from lumpsplit.evidence.split_test import FEWEST_ROWS, SplitTest
from lumpsplit.evidence.two_sample import TwoSamples, middle_density
from lumpsplit.evidence.valley import clearest_valley
from lumpsplit.explain.search.marker import missing_in
from lumpsplit.features.arrays import Ints

_NEVER_SURE = 0.85  # the most confidence that advice with a caution gets
_EVEN = 0.5
_LEAST_FOR_A_MERGE = 0.2
_EMPTY = 6  # the strength of a valley that has almost no rows in it
_LABELS_A_HINT, _MOST_HINTS = 12, 3


def tested_splits(labelled: LabelledSample) -> list[Split]:
    """The best cut of each label that has the rows for one, not yet scored."""
    labels, peers = labels_to_test(labelled)
    tried = (best_split(labelled, label, labelled.positions([label])) for label in labels)
    found = [split for split in tried if split]
    usual = [split for split in found if split.label in peers]
    return [among_peers(split, usual) for split in found]


def tested_pairs(labelled: LabelledSample) -> list[Merge]:
    """The pairs of labels that may be one, not yet scored."""
    tried = (
        compare_rows(labelled, (a, b), labelled.all_positions[a], labelled.all_positions[b])
        for a, b in proposed_pairs(labelled)
    )
    return [merge for merge in tried if merge]


class Adviser:
    def __init__(self, labelled: LabelledSample) -> None:
        self._labelled, self._motion = labelled, RegimeTests(labelled)
        self._first_cuts = tested_splits(labelled)
        self.factor = common_factor(labelled, self._first_cuts)
        self.withheld: list[tuple[Split | Merge, Caution]] = []
        valleys = [
            confidence("valley", split.statistics) >= SURE and split.statistics["deep gap"] > _EMPTY
            for split in self._first_cuts
        ]
        self._mostly_coarse = not self.factor and sum(valleys) > max(labelled.count / 2, 1)

    def splits(self) -> list[Split]:
        labelled, divided = self._labelled, self.factor.labels if self.factor else ()
        scored = (self._scored(each) for each in self._first_cuts if each.label not in divided)
        hints = 0 if labelled.given else min(1 + labelled.count // _LABELS_A_HINT, _MOST_HINTS)
        found = {split.label: split for split in self._shown(scored, guards.SPLIT_GUARDS, hints)}
        for held in self._shown(plateau_splits(labelled), PLATEAU_GUARDS):
            if held.confidence >= min(found.get(held.label, held).confidence, SURE):
                found[held.label] = held
        for label, split in found.items():
            found[label] = self._cut_further(split) if split.confidence >= SURE else split
        for number, hidden in enumerate(labelled.hidden):
            rare = self._scored(among_peers(rare_split(labelled, number), self._first_cuts))
            if rare.confidence >= WORTH_SHOWING and not follows_despite(labelled, rare):
                found[hidden.label] = _with_rare_part(found.get(hidden.label), rare)
        return self._motion.with_regimes(list(found.values()))

    def merges(self, splits: Sequence[Split]) -> list[Merge]:
        """Labels that are alike are joined first, and a boundary between others can follow."""
        moving = {split.label for split in splits if isinstance(split, RegimeSplit)}
        pairs = [_scored(each) for each in tested_pairs(self._labelled)]
        pairs = [each for each in pairs if (moving | self._labelled.locked).isdisjoint(each.labels)]
        pairs = [e for e in pairs if e.confidence >= _LEAST_FOR_A_MERGE and self._move_alike(e)]
        found: list[Merge] = []
        for basis in ("alike", "no gap"):
            taken = {label for merge in found for label in merge.labels}
            own = (each for each in pairs if each.basis == basis and taken.isdisjoint(each.labels))
            found += self._joined(self._shown(own, guards.MERGE_GUARDS, hints=int(not found)))
        return found

    def homes(self, split: Split) -> list[int | None]:
        """For each part, the other label that it belongs with, if there is one."""
        # A faint hint of two groups is too little ground for overruling a label.
        parts, is_hint = range(int(split.parts.max()) + 1), split.confidence < WORTH_SHOWING
        return [None if is_hint else self._home(split, part) for part in parts]

    def uncovered_group(self) -> Split | None:
        """The uncovered rows as one part, if a valley lies between them and the nearest label."""
        labelled, label = self._labelled, self._labelled.unlabelled
        if label is None or labelled.count < 2 or labelled.sizes[label] < FEWEST_ROWS:
            return None
        own, positions = (
            labelled.positions([label]),
            labelled.positions([label, labelled.apart[label].argmin()]),
        )
        upper, dataset = labelled.labels[positions] == label, labelled.dataset
        missing = missing_in(dataset.raw[labelled.rows[own]], dataset.readable)
        # A row with no readings gets no state.
        if (~upper).sum() < FEWEST_ROWS or (missing.size and missing.all(1).mean() > _EVEN):
            return None
        scores = TwoSamples(labelled.sample.take(positions), upper, labelled.rng()).linear
        density = middle_density(scores, upper)
        test = SplitTest(upper[upper], scores[upper], clearest_valley(scores).strength, density)
        split = Split(label, own, np.zeros(len(own), int), test, confidence=1 - density**2)
        return split if density < _EVEN else None

    def _scored(self, split: Split) -> Split:
        """By the other labels, unless there are none or most of them are coarse too."""
        alone = confidence("valley", split.statistics)
        if "others' valley" not in split.statistics:
            return replace(split, confidence=alone)
        model: Model = "topic" if "shared words" in split.statistics else "split"
        by_peers = confidence(model, split.statistics)
        # Nobody has claimed that the uncovered rows are one group.
        is_coarse = self._mostly_coarse or split.label == self._labelled.unlabelled
        return replace(split, confidence=max(by_peers, alone * is_coarse))

    def _shown(
        self, scored: Iterable[Tested], checks: Sequence[Guard[Tested]], hints: int = 0
    ) -> list[Tested]:
        """What passes its guards and is worth showing, with the next best as `hints`."""
        shown: list[Tested] = []
        for advice in sorted(scored, key=lambda each: -each.confidence):
            least = WORTH_A_HINT / self._labelled.count if len(shown) < hints else WORTH_SHOWING
            if advice.confidence < least:
                break
            cautions = list(_objections(self._labelled, advice, checks))
            if cautions and cautions[-1].withholds:
                if advice.confidence >= _EVEN:
                    self.withheld.append((advice, cautions[-1]))
            else:
                shown.append(_cautioned(advice, *cautions))
        return shown

    def _cut_further(self, split: Split) -> Split:
        """Cut a part again only if it would surely be split as a label of its own."""
        labelled, parts, pending = self._labelled, split.parts.copy(), [0, 1]
        while pending and parts.max() + 1 < MOST_PARTS:
            inside = np.flatnonzero(parts == (part := pending.pop(0)))
            if cut := best_split(labelled, split.label, split.positions[inside]):
                cut = self._scored(among_peers(cut, self._first_cuts))
                if cut.confidence >= SURE and not any(
                    _objections(labelled, cut, guards.SPLIT_GUARDS)
                ):
                    parts[inside[cut.test.upper]] = parts.max() + 1
                    pending += [part, int(parts.max())]
        return replace(split, parts=parts)

    def _move_alike(self, merge: Merge) -> bool:
        """In a log, labels at the same levels may still differ in how they move."""
        first, second = (self._labelled.all_labels == label for label in merge.labels)
        return not self._motion.differ(first, second, at_all=merge.basis == "alike")

    def _joined(self, pairs: Sequence[Merge]) -> list[Merge]:
        """Pairs that share a label, as one merge. A doubtful label never joins a surer pair."""
        merges: list[Merge] = []
        for pair in pairs:
            met = [merge for merge in merges if not set(merge.labels).isdisjoint(pair.labels)]
            if not met:
                merges.append(pair)
            elif not set(pair.labels) <= set(met[0].labels) and (union := self._union(met, pair)):
                merges = [merge for merge in merges if all(merge is not old for old in met)]
                merges.append(union)
        return merges

    def _union(self, merges: Sequence[Merge], link: Merge) -> Merge | None:
        labelled, first = self._labelled, merges[0].labels
        labels = tuple(sorted({*link.labels, *(n for merge in merges for n in merge.labels)}))
        positions = np.concatenate([labelled.all_positions[label] for label in labels])
        if link.basis == "alike":
            # A chain of labels that are each like the next is not one group.
            inside = np.isin(labelled.labels[positions], first)
            test = compare_rows(labelled, labels, positions[inside], positions[~inside])
            if test is None or test.basis != "alike":
                return None
            link = _scored(test)
        # A pair's own cautions may not hold for the union, which has more rows and labels.
        cautions = list(_objections(labelled, link, guards.MERGE_GUARDS))
        least = LIKELY if link.basis == "alike" and merges[0].confidence >= SURE else WORTH_SHOWING
        if link.confidence < least or any(caution.withholds for caution in cautions):
            return None
        weakest = min(link.confidence, *(_scored(merge).confidence for merge in merges))
        return _cautioned(replace(link, labels=labels, confidence=weakest), *cautions)

    def _home(self, split: Split, part: int) -> int | None:
        labelled, own = self._labelled, split.positions[split.parts == part]
        space = labelled.spaces.whitened
        distances = np.linalg.norm(space.centres - space.points[own].mean(0), axis=1)
        others = [
            n for n in np.argsort(distances).tolist() if n not in (split.label, labelled.unlabelled)
        ]
        for other in others[:2]:
            found = compare_rows(labelled, (split.label, other), own, labelled.positions([other]))
            if found is None or _scored(found).confidence < LIKELY:
                continue
            is_withheld = any(
                c.withholds for c in _objections(labelled, found, guards.MERGE_GUARDS)
            )
            if not is_withheld and self._moves_like(split, part, other):
                return other
        return None

    def _moves_like(self, split: Split, part: int, other: int) -> bool:
        if not isinstance(split, RegimeSplit):
            return True
        return self._motion.are_alike(split.row_parts == part, self._labelled.all_labels == other)


def _scored(merge: Merge) -> Merge:
    return replace(merge, confidence=confidence(merge.basis, merge.statistics))


def _objections(
    labelled: LabelledSample, advice: Tested, checks: Sequence[Guard[Tested]]
) -> Iterator[Caution]:
    """Up to the first that withholds the advice."""
    for guard in checks:
        if reason := guard.objection(labelled, advice):
            yield Caution(guard.name, reason, guard.withholds)
            if guard.withholds:
                return


def _cautioned(advice: Tested, *cautions: Caution) -> Tested:
    most = _NEVER_SURE if cautions else 1
    return replace(advice, confidence=min(advice.confidence, most), cautions=cautions)


def _with_rare_part(split: Split | None, rare: Split) -> Split:
    """A rare state is one more part of a sure split. A doubtful split waits until it is off."""
    if split is None or split.confidence < min(SURE, rare.confidence):
        return rare
    if min(split.confidence, rare.confidence) < SURE or split.parts.max() + 1 == MOST_PARTS:
        return split
    own: Ints = rare.positions[rare.test.upper]
    order = np.argsort(positions := np.append(split.positions, own))
    upper = np.append(split.test.upper, np.ones(len(own), bool))[order]
    scores = np.append(split.test.scores, np.full(len(own), 0.5))[order]
    parts = np.append(split.parts, np.full(len(own), split.parts.max() + 1))[order]
    test = replace(split.test, upper=upper, scores=scores)
    return replace(split, positions=positions[order], parts=parts, test=test)
