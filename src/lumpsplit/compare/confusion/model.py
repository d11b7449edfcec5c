"""One model of all labels, whose held-out votes give the overlaps and the suspects."""

from functools import cached_property

import numpy as np

from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.data.sampling import first_of_each
from lumpsplit.evidence.forest import forest_votes
from lumpsplit.features.arrays import Floats, Ints, group_means
from lumpsplit.features.encoding import Features

_ROWS, _ROWS_OF_EACH = 12_000, 20
_MOST_AXES = 30
_BLOCKS_OF_A_LOG = 100


class LabelModel:
    def __init__(self, labelled: LabelledSample) -> None:
        self.labelled, dataset = labelled, labelled.dataset
        # Unlike the tests' sample, this keeps the labels' shares, which are evidence too.
        known = (labelled.all_labels >= 0) & (labelled.all_labels != labelled.unlabelled)
        order = dataset.order[known[dataset.order]]
        chosen = np.arange(len(order)) < _ROWS
        chosen[first_of_each(labelled.all_labels[order], _ROWS_OF_EACH)] = True
        self.rows = order[chosen]
        self.labels = labelled.all_labels[self.rows].astype(np.int64)
        # Copies, and neighbours in time, are held out together, or they would vouch for each other.
        blocks = dataset.originals[self.rows]
        if dataset.clock:
            blocks = dataset.clock.positions[self.rows] * _BLOCKS_OF_A_LOG // dataset.raw.height
        self._blocks = np.unique(blocks, return_inverse=True)[1]
        features = labelled.measure(dataset.filled[self.rows])
        self._incomplete = features.missing.any(0)
        self._values = self._inputs(features)

    @cached_property
    def votes(self) -> Floats:
        """(rows, labels), held out."""
        return self._votes(self._values)

    def votes_for(self, features: Features) -> Floats:
        """For rows that it has not learnt from."""
        return self._votes(np.vstack([self._values, self._inputs(features)]))[len(self.rows) :]

    def _votes(self, values: Floats) -> Floats:
        count, seed = self.labelled.count, self.labelled.dataset.seed
        return forest_votes(values, self.labels, self._blocks, count, seed)

    def _inputs(self, features: Features) -> Floats:
        """With the discriminants, since trees cut only along columns."""
        values = np.nan_to_num(features.values)
        slanted = np.clip(values, -10, 10) @ self._discriminants
        return np.hstack([values, slanted, features.missing[:, self._incomplete]], dtype=np.float32)

    @cached_property
    def _discriminants(self) -> Floats:
        labelled = self.labelled
        centres = group_means(labelled.points, labelled.labels, labelled.count)
        axes = np.linalg.svd(centres - centres.mean(0), full_matrices=False)[2]
        return labelled.axes @ axes[: min(labelled.count - 1, _MOST_AXES)].T


def doubts(votes: Floats, labels: Ints) -> tuple[Ints, Floats]:
    """Each row's likeliest other label, and that label's share of the votes for the two."""
    own, rows = votes[np.arange(len(labels)), labels], np.arange(len(labels))
    others = votes.copy()
    others[rows, labels] = -1
    likely = others.argmax(1)
    rival = np.maximum(others[rows, likely], 0)
    return likely, (rival + 0.01) / (rival + own + 0.02)
