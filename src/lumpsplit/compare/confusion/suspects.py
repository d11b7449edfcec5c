"""The rows that look wrongly labelled."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.compare.confusion.model import LabelModel, doubts
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.encoding import Features
from lumpsplit.progress import stage

_DOUBTFUL = 0.5
_FEWEST_ROWS = 10
_CELLS_AT_ONCE = 10_000_000


def suspects(model: LabelModel, names: Sequence[Label], *, everywhere: bool) -> pl.DataFrame:
    """Most doubtful first: among the rows that the model learnt from, or `everywhere`."""
    labelled, named = model.labelled, pl.Series(names, dtype=pl.String)
    whole = labelled.dataset.whole

    # Trees can't learn a label from a handful of rows, and so would doubt them all.
    is_learnt = np.bincount(model.labels, minlength=labelled.count) >= _FEWEST_ROWS

    def listed(rows: Ints, votes: Floats) -> pl.DataFrame:
        labels = labelled.every_label[rows].astype(np.intp)
        likely, score = doubts(votes, labels)
        kept = (
            (score > _DOUBTFUL)
            & is_learnt[labels]
            & ~np.isin([labels, likely], list(labelled.locked)).any(0)
        )
        columns = (
            rows[kept].astype(np.int64),
            named.gather(labels[kept]),
            named.gather(likely[kept]),
        )
        return pl.DataFrame(
            [*columns, score[kept].astype(float)], ["row", "label", "likely", "score"]
        )

    learnt = whole.rows[model.rows] if whole else model.rows
    found = [listed(learnt, model.votes)]
    if everywhere:
        left = (labelled.every_label >= 0) & (labelled.every_label != labelled.unlabelled)
        left[learnt] = False
        found += [listed(rows, model.votes_for(each)) for rows, each in _batches(model, left)]
    return pl.concat(found).sort("score", "row", descending=[True, False])


def _batches(model: LabelModel, wanted: Mask) -> Iterator[tuple[Ints, Features]]:
    labelled, dataset = model.labelled, model.labelled.dataset
    size, start = _CELLS_AT_ONCE // (labelled.count + len(labelled.axes)), 0
    for frame in dataset.whole.table.batches() if dataset.whole else [dataset.filled]:
        own = np.flatnonzero(wanted[start : start + frame.height])
        for rows in (own[first : first + size] for first in range(0, len(own), size)):
            stage(f"Looking for wrong labels from row {start + rows[0]:,}")
            yield start + rows, labelled.measure(frame[rows])
        start += frame.height
