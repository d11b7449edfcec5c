"""Count a recommendation again on every row of a table of which the review holds a sample."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from lumpsplit.compare.advice.recommendation import Behind, Recommendation
from lumpsplit.compare.labelled_sample import LabelledSample
from lumpsplit.compare.out_of_core.assign import assign_to_prototypes
from lumpsplit.compare.out_of_core.conditions import Holds, evaluate_by_partition
from lumpsplit.features.arrays import Ints
from lumpsplit.progress import stage
from lumpsplit.rules.temporal.past import Ordering
from lumpsplit.rules.tree import columns_in

Parts = Callable[[], Iterator[Ints]]  # for each partition, each row's part or -1


def on_all_rows(
    found: Recommendation, labelled: LabelledSample, labels: Sequence[int], ordering: Ordering
) -> Recommendation:
    """`labels` are its own, as the sample numbers them. It is unchanged if there is no sample."""
    whole = labelled.dataset.whole
    if whole is None:
        return found
    stage(f"Counting on all rows: {found.title}")
    marks = [part.condition for part in found.parts]
    tests = partial(
        evaluate_by_partition,
        [*marks, *(s.condition for s in found.steps)],
        labelled.dataset,
        ordering,
    )
    parts_of = _dealer(found, labelled, labels, tests)

    sizes, covered, hits, sent = np.zeros((4, len(marks)), int)
    for parts, holds in zip(parts_of(), tests(), strict=True):
        own = parts >= 0
        sizes += np.bincount(parts[own], minlength=len(marks))
        sent += np.bincount(parts[own & (_assigned(found, holds) == parts)], minlength=len(marks))
        covered += [np.count_nonzero(holds[mark] & own) for mark in marks]
        hits += [np.count_nonzero(holds[mark] & (parts == at)) for at, mark in enumerate(marks)]
    counted = [replace(p, rows=size) for p, size in zip(found.parts, sizes.tolist(), strict=True)]
    # Rules can't be scored against parts that they have dealt, so those keep the sample's scores.
    if found.evidence.basis != "dynamics":
        scores = zip(counted, covered.tolist(), hits.tolist(), strict=True)
        counted = [
            replace(p, precision=hit / max(n, 1), coverage=hit / p.rows) for p, n, hit in scores
        ]
        if found.kind != "merge":
            found = replace(found, fidelity=float(np.mean(sent / sizes)))
    evidence = replace(found.evidence, rows=whole.rows[found.evidence.rows])
    return replace(found, parts=tuple(counted), evidence=evidence, behind=Behind(whole, parts_of))


def _assigned(found: Recommendation, holds: Holds) -> Ints:
    """A part that keeps the label gets no amendment: it is whatever the others leave."""
    kept = found.names.index(found.labels[0]) if found.labels[0] in found.names else -1
    assigned = np.full(len(holds[None]), kept, np.int16)
    for part, condition in reversed(found.steps):
        if part != kept:
            assigned[holds[condition]] = part
    return assigned


def _dealer(
    found: Recommendation,
    labelled: LabelledSample,
    labels: Sequence[int],
    tests: Callable[[], Iterator[Holds]],
) -> Parts:
    dataset, whole = labelled.dataset, labelled.dataset.whole
    assert whole is not None
    pieces = whole.pieces(labelled.every_label)
    if found.kind == "merge":
        part_of_label = np.full(labelled.count + 1, -1)
        part_of_label[list(labels)] = range(len(labels))
        return partial(map, part_of_label.take, pieces)

    def by_rules() -> Iterator[Ints]:
        """No single row shows a way of moving."""
        for piece, holds, (rows, positions) in zip(pieces, tests(), whole.sampled(), strict=True):
            parts = np.where(piece == labels[0], _assigned(found, holds), -1)
            parts[rows] = found.row_parts[positions]
            yield parts

    def by_likeness() -> Iterator[Ints]:
        read = {name for part in found.parts for name in columns_in(part.condition)}
        return assign_to_prototypes(
            dataset, found.row_parts, read, (piece == labels[0] for piece in pieces)
        )

    return by_rules if found.evidence.basis == "dynamics" else by_likeness
