"""Count a recommendation again on every row of a table of which the review holds a sample."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import count

import numpy as np
import polars as pl

from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.extending import extended
from lumpsplit.compare.recommendation import Behind, Recommendation
from lumpsplit.compare.survey import Survey
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.progress import stage
from lumpsplit.rules import streaming
from lumpsplit.rules.model import Expression, Rule
from lumpsplit.rules.outcomes import Decision
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.tree import columns_in

_EVER = 1e300


def on_all_rows(found: Recommendation, survey: Survey, labels: Sequence[int]) -> Recommendation:
    """`labels` are its own, as the survey numbers them. It is unchanged if there is no sample."""
    dataset, whole = survey.dataset, survey.dataset.whole
    if whole is None:
        return found
    stage(f"Counting on all rows: {found.title}")
    parts_of = _dealer(found, survey, labels)
    # A part that keeps the label gets no amendment: it is whatever the others leave.
    kept = found.names.index(found.labels[0]) if found.labels[0] in found.names else -1
    steps = [step for step in found.steps if step.part != kept]
    marks = [part.condition for part in found.parts]
    tests = list(dict.fromkeys(filter(None, [*marks, *(step.condition for step in steps)])))

    sizes, covered, hits, sent = np.zeros((4, len(marks)), int)
    for parts, results in zip(parts_of(), _holding(tests, dataset), strict=True):
        own = parts >= 0
        parts = parts[own]
        holds = {None: own[own]} | {t: each[own] for t, each in zip(tests, results, strict=True)}
        dealt = np.full(len(parts), kept)
        for part, condition in reversed(steps):
            dealt[holds[condition]] = part
        sizes += np.bincount(parts, minlength=len(marks))
        sent += np.bincount(parts[dealt == parts], minlength=len(marks))
        covered += [np.count_nonzero(holds[mark]) for mark in marks]
        hits += [np.count_nonzero(parts[holds[mark]] == at) for at, mark in enumerate(marks)]
    counted = (
        replace(part, rows=size, precision=hit / max(cover, 1), coverage=hit / size)
        for part, size, cover, hit in zip(
            found.parts, sizes.tolist(), covered.tolist(), hits.tolist(), strict=True
        )
    )
    return replace(
        found,
        parts=tuple(counted),
        fidelity=float(np.mean(sent / sizes)) if found.kind == "split" else found.fidelity,
        evidence=replace(found.evidence, rows=whole.rows[found.evidence.rows]),
        behind=Behind(whole, parts_of),
    )


def _dealer(
    found: Recommendation, survey: Survey, labels: Sequence[int]
) -> Callable[[], Iterator[Ints]]:
    """What gives, for each partition, each row's part or -1."""
    dataset, every = survey.dataset, survey.every_label
    assert dataset.whole is not None
    pieces = dataset.whole.pieces(every)
    if found.kind == "merge":
        part_of_label = np.full(survey.count + 1, -1)
        part_of_label[list(labels)] = range(len(labels))
        return partial(map, part_of_label.take, pieces)
    read = {name for part in found.parts for name in columns_in(part.condition)}
    row_parts = found.row_parts
    return lambda: extended(dataset, row_parts, read, (piece == labels[0] for piece in pieces))


def _holding(tests: Sequence[Expression], dataset: Dataset) -> Iterator[list[Mask]]:
    """For each partition, where each condition holds when a rulebook with the `fill` lines runs."""
    assert dataset.whole is not None
    table = dataset.whole.table
    if not tests:
        return ([] for _ in range(len(table)))
    taken = {name.casefold() for name in table.schema}
    targets = (name for number in count() if (name := f"test_{number}") not in taken)
    rules = [Rule(target, "holds", test) for target, test in zip(targets, tests, strict=False)]
    ordering = dataset.fill_order or dataset.ordering
    book = Rulebook.from_statements(rules, None, ordering)
    lengths = {name: _EVER if n is None else n for name, n in dataset.fills.items()}
    book = book.filled({name: lengths[name] for name in book.inputs if name in lengths}, ordering)
    results = streaming.results(book, table, _truths)
    return ([column.to_numpy() for column in frame] for frame in results)


def _truths(book: Rulebook, decisions: dict[str, Decision]) -> list[pl.Series]:
    return [
        pl.Series(t, each.outcomes.giving(["holds"])[each.rows]) for t, each in decisions.items()
    ]
