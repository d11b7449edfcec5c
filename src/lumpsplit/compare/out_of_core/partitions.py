"""A recommendation's rows in each partition of a table of which the review holds a sample."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from lumpsplit.compare.advice.recommendation import (
    Behind,
    Conditions,
    PartitionRows,
    Recommendation,
    listing,
)
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.out_of_core.assign import assign_to_prototypes
from lumpsplit.compare.out_of_core.conditions import evaluate_by_partition
from lumpsplit.features.arrays import Ints
from lumpsplit.progress import stage
from lumpsplit.rules.temporal.past import Ordering
from lumpsplit.rules.tree import columns_in


def on_all_rows(
    found: Recommendation, labelled: LabelledSample, labels: Sequence[int], ordering: Ordering
) -> Recommendation:
    """`labels` are its own, as the sample numbers them. It is unchanged if there is no sample."""
    dataset, whole = labelled.dataset, labelled.dataset.whole
    if whole is None:
        return found
    stage(f"Counting on all rows of {listing(found.labels)}")
    pieces = whole.pieces(labelled.every_label)
    part_of_label = np.full(labelled.count + 1, -1, np.int16)
    part_of_label[list(labels)] = range(len(labels))
    every: Iterator[Ints]  # for each partition, each row's part or -1
    if found.kind == "merge":
        every = map(part_of_label.take, pieces)
    elif found.evidence.basis == "dynamics":  # no single row shows a way of moving
        parts = np.full(whole.table.rows, -1, np.int16)
        parts[whole.rows] = found.row_parts
        every = iter(whole.pieces(parts))
    else:
        read = {name for part in found.parts for name in columns_in(part.condition)}
        among = (piece == labels[0] for piece in pieces)
        every = assign_to_prototypes(dataset, found.row_parts, read, among)
    # Kept, so that counting again with other thresholds reads only the rules' columns.
    own_parts = [
        parts[part_of_label[piece] >= 0].astype(np.int16)
        for parts, piece in zip(every, pieces, strict=True)
    ]

    def partitions(conditions: Conditions) -> Iterator[PartitionRows]:
        results = evaluate_by_partition(conditions, dataset, ordering)
        for piece, parts, holds in zip(pieces, own_parts, results, strict=True):
            rows = np.flatnonzero(part_of_label[piece] >= 0)
            yield PartitionRows(rows, parts, [holds[each][rows] for each in conditions])

    evidence = replace(found.evidence, rows=whole.rows[found.evidence.rows])
    return replace(found, evidence=evidence, behind=Behind(whole, partitions))
