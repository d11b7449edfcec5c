"""All that the evidence says of one labelling, in the order in which to act on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from lumpsplit.cluster.kmeans import assign, settle_centres
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.describing import Describer
from lumpsplit.compare.merges import Merger
from lumpsplit.compare.motion import Motion
from lumpsplit.compare.recommendation import Label, Recommendation
from lumpsplit.compare.splits import SURE, find_splits
from lumpsplit.compare.survey import Given, Labelled, Survey
from lumpsplit.evidence.gap import FEWEST_ROWS
from lumpsplit.features.arrays import Ints, group_means
from lumpsplit.progress import stage
from lumpsplit.rules.past import Ordering

_LIKELY = 0.7
_ROWS_AT_ONCE = 100_000


@dataclass(frozen=True)
class Findings:
    recommendations: tuple[Recommendation, ...]
    too_small: tuple[Label, ...]  # labels with too few distinct rows to look for a gap in
    survey: Survey
    groups: Ints  # of the sample, if every sure recommendation were followed

    @cached_property
    def clusters(self) -> Ints:
        """k-means on every row, started from as many groups as the evidence supports."""
        survey = self.survey
        used, groups = np.unique(self.groups, return_inverse=True)
        centres = settle_centres(survey.points, group_means(survey.points, groups, len(used)))
        rows = np.arange(len(survey.all_labels))
        batches = np.split(rows, rows[_ROWS_AT_ONCE::_ROWS_AT_ONCE])
        return np.concatenate([assign(survey.values(b) @ survey.axes, centres) for b in batches])


def examine(
    dataset: Dataset, labelled: Labelled, clusters: Given | None, ordering: Ordering
) -> Findings:
    """Test the labels, with `clusters` proposing if there are any.

    `ordering` is that in which new rules would look back.
    """
    names = labelled.names
    # The matrices are small: threads only slow them, and would make sums depend on the machine.
    with ThreadpoolController().limit(limits=1, user_api="blas"):
        stage("Preparing the columns")
        survey = Survey(dataset, labelled, clusters)
        stage("Looking for gaps within labels")
        motion = Motion(survey)
        splits = motion.with_regimes(find_splits(survey))
        stage("Comparing neighbouring labels")
        merger = Merger(survey, splits, motion)
        merges = merger.merges()
        stage("Writing the rules")
        describer = Describer(survey, names, labelled.target, ordering)
        found = [describer.merge(merge) for merge in merges]
        found += [describer.split(split, merger.homes(split)) for split in splits]
        if not any(None in recommendation.labels for recommendation in found):
            found += [describer.split(whole, [None]) for whole in merger.unlabelled_group()]

    groups = survey.labels.copy()
    for recommendation in (each for each in in_turn(found) if each.confidence >= SURE):
        parts = recommendation.row_parts[survey.rows]
        groups[parts >= 0] = groups.max() + 1 + parts[parts >= 0] * (recommendation.kind == "split")
    too_small = tuple(names[label] for label in np.flatnonzero(survey.sizes < FEWEST_ROWS).tolist())
    return Findings(tuple(sorted(found, key=_rank)), too_small, survey, groups)


def in_turn(recommendations: Sequence[Recommendation]) -> tuple[Recommendation, ...]:
    """Those to decide now: a split waits for a likely merge of its label, as that may fill it."""
    merging = {
        label
        for each in recommendations
        if each.kind == "merge" and each.confidence >= _LIKELY
        for label in each.labels
    }
    return tuple(r for r in recommendations if r.kind == "merge" or r.labels[0] not in merging)


def _rank(recommendation: Recommendation) -> tuple[bool, bool, float]:
    """Labels that can't be told apart come first, since a split of one is a split of all."""
    sizes = [part.rows for part in recommendation.parts]
    sure = recommendation.confidence >= SURE
    moved = sum(sizes) - max(sizes)
    return (
        recommendation.evidence.basis != "alike",
        not sure,
        -(moved if sure else recommendation.confidence),
    )
