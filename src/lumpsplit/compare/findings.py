"""All that the evidence says of one labelling, in the order in which to act on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from lumpsplit.cluster.kmeans import assign, settle_centres
from lumpsplit.compare.advice.describing import Describer
from lumpsplit.compare.advice.recommendation import Label, Recommendation, Withheld
from lumpsplit.compare.confusion.strays import stray_moves
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.labelled_sample import GivenClusters, LabelledSample, RowLabels
from lumpsplit.compare.merges import Merge
from lumpsplit.compare.pipeline import Adviser
from lumpsplit.compare.scoring import LIKELY, SURE
from lumpsplit.evidence.split_test import FEWEST_ROWS
from lumpsplit.features.arrays import Ints, group_means
from lumpsplit.progress import stage
from lumpsplit.rules.temporal.past import Ordering

_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True, eq=False)
class Findings:
    recommendations: tuple[Recommendation, ...]
    too_small: tuple[Label, ...]  # labels with too few distinct rows to look for a gap in
    withheld: tuple[Withheld, ...]
    factor: tuple[str, tuple[Label, ...]] | None  # a column, and the labels that it divides alike
    dataset: Dataset
    labels: RowLabels
    given: GivenClusters | None
    drawn: LabelledSample  # which may be of earlier labels

    @cached_property
    def labelled(self) -> LabelledSample:
        if self.drawn.all_labels is self.labels.codes:
            return self.drawn
        return LabelledSample(self.dataset, self.labels, self.given)

    @cached_property
    def clusters(self) -> Ints:
        """k-means on every row, started from as many groups as the evidence supports."""
        labelled = self.labelled
        groups = labelled.labels.copy()
        for each in (each for each in in_turn(self.recommendations) if each.confidence >= SURE):
            parts = each.row_parts[labelled.rows]
            groups[parts >= 0] = groups.max() + 1 + parts[parts >= 0] * (each.kind != "merge")
        used, groups = np.unique(groups, return_inverse=True)
        centres = settle_centres(labelled.points, group_means(labelled.points, groups, len(used)))
        rows = np.arange(len(labelled.all_labels))
        batches = np.split(rows, rows[_ROWS_AT_ONCE::_ROWS_AT_ONCE])
        return np.concatenate(
            [assign(labelled.values(b) @ labelled.axes, centres) for b in batches]
        )


def recommend(
    dataset: Dataset, row_labels: RowLabels, clusters: GivenClusters | None, ordering: Ordering
) -> Findings:
    """Test the labels, with `clusters` proposing if there are any.

    `ordering` is that in which new rules would look back.
    """
    names = row_labels.names
    # The matrices are small: threads only slow them, and would make sums depend on the machine.
    with ThreadpoolController().limit(limits=1, user_api="blas"):
        stage("Preparing the columns")
        labelled = LabelledSample(dataset, row_labels, clusters)
        stage("Looking for groups within labels")
        adviser = Adviser(labelled)
        splits = adviser.splits()
        stage("Comparing neighbouring labels")
        merges, homed = adviser.merges(splits), [(each, adviser.homes(each)) for each in splits]
        # If every part belongs with one other label, so does the whole: that is a merge.
        homed = [(split, homes) for split, homes in homed if None in homes or len(set(homes)) > 1]
        moves = [{s.label, h} for s, homes in homed for h in homes if s.confidence >= LIKELY]
        stage("Writing the rules")
        describer = Describer(labelled, names, row_labels.target, ordering, row_labels.read)
        found = [describer.merge(merge) for merge in merges if set(merge.labels) not in moves]
        found += [describer.split(split, homes) for split, homes in homed]
        advised = {
            names.index(label)
            for each in found
            if each.confidence >= LIKELY
            for label in each.labels
        }
        found += stray_moves(describer, advised)
        if not any(None in each.labels for each in found) and (whole := adviser.uncovered_group()):
            found.append(describer.split(whole, [None]))

    too_small = tuple(
        names[label] for label in np.flatnonzero(labelled.sizes < FEWEST_ROWS).tolist()
    )
    withheld = tuple(
        Withheld("merge", tuple(names[label] for label in advice.labels), *caution[:2])
        if isinstance(advice, Merge)
        else Withheld("split", (names[advice.label],), *caution[:2])
        for advice, caution in adviser.withheld
    )
    factor = adviser.factor
    divided = (factor.column, tuple(names[label] for label in factor.labels)) if factor else None
    return Findings(
        ranked(found), too_small, withheld, divided, dataset, row_labels, clusters, labelled
    )


def in_turn(recommendations: Sequence[Recommendation]) -> tuple[Recommendation, ...]:
    """Those to decide now: a split waits for a likely merge of its label, as that may fill it."""
    merging = {
        label
        for each in recommendations
        if each.kind == "merge" and each.confidence >= LIKELY
        for label in each.labels
    }
    return tuple(r for r in recommendations if r.kind == "merge" or r.labels[0] not in merging)


def ranked(recommendations: Sequence[Recommendation]) -> tuple[Recommendation, ...]:
    return tuple(sorted(recommendations, key=_rank))


def _rank(recommendation: Recommendation) -> tuple[bool, bool, float]:
    """Labels that can't be told apart come first, since a split of one is a split of all.

    A boundary that may be meant follows the splits that are sure.
    """
    basis, confidence = recommendation.evidence.basis, recommendation.confidence
    is_alike = basis == "alike" and confidence >= LIKELY
    return not is_alike, confidence < SURE or recommendation.kind == "merge", -confidence
