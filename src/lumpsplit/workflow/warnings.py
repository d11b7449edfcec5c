"""What a user should know about a labelling, beside its recommendations."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from lumpsplit.compare.advice.recommendation import listing
from lumpsplit.data.notes import listed
from lumpsplit.evidence.split_test import FEWEST_ROWS
from lumpsplit.features.timeseries.order_checks import doubt_about_order
from lumpsplit.workflow import pairs
from lumpsplit.workflow.labelling import Labelling
from lumpsplit.workflow.logs.mending import next_mend

_REPEATS = "it repeats "


def warnings_about(labelling: Labelling) -> tuple[str, ...]:
    return (*_about_rows(labelling), *_about_columns(labelling))


def _about_rows(now: Labelling) -> Iterator[str]:
    rows = now.source.rows
    if uncovered := now.sizes.get(None):
        how = "no rule covers them" if now.rulebook.rules else "their label is blank"
        yield f"{_share(uncovered, rows)} uncovered: {how}."
    if now.undecidable:
        unseen = ", and not reviewed" if now.filled is now else ""
        yield (
            f"{_share(now.undecidable, rows)} undecidable{unseen}: "
            "they lack a value that a rule reads."
        )
    if mend := next_mend(now):
        yield mend.offer
    for line in now.never_wins:
        why = f"other lines take all {line.holds:,} of its rows" if line.holds else "no row fits"
        yield f"Line {line.line} never wins, since {why}: {line.text}"
    if now.source.options.has_pairs and (broken := pairs.broken(now.source, now.all_labels)):
        yield f"The labels break {pairs.counted_pairs(broken)}."
    if now.findings.factor:
        column, labels = now.findings.factor
        divided = listed(listing([label]) for label in labels)
        yield (
            f"One factor, marked best by {column!r}, divides {divided} alike. "
            "It cuts across your labels, so it is no reason to split any of them. "
            "To look beyond it, review again `despite` the column that holds it."
        )
    sizes, small = now.filled.sizes, now.findings.too_small
    sampled = dict(zip(now.filled.names, np.bincount(now.filled.codes + 1)[1:], strict=True))
    missed = [name for name in sizes if sampled.get(name, 0) < min(sizes[name], FEWEST_ROWS)]
    if few := [listing([label]) for label in small if label not in missed]:
        yield f"There are too few rows to tell whether to split {listed(few)}."
    if missed:
        yield (
            f"The sample holds too few rows to test {listed(listing([name]) for name in missed)}. "
            "A new review with these rules would draw more."
        )


def _about_columns(now: Labelling) -> Iterator[str]:
    dataset, left_out = now.source.prepared(now.rulebook)
    if dataset.time and (
        doubt := doubt_about_order(dataset.raw, dataset.kinds, dataset.time, dataset.group)
    ):
        yield doubt
    if dataset.time and dataset.trusted:
        yield from (each.warning(dataset.raw[dataset.time]) for each in dataset.trusted.freezes)
    for column, codes in dataset.encoder.missing_codes.items():
        code = " and ".join(f"{each:g}" for each in codes)
        yield (
            f"{column!r} holds {code}, which looks like a code for no reading. The tests "
            "take it as missing, but rules read it as a number; blank it to be safe."
        )
    by_reason = defaultdict(list)
    options = now.source.options
    named = (
        {*options.judge_by, *options.explain_by}
        if options.judge_by and options.explain_by
        else left_out
    )
    for column, reason in (each for each in left_out.items() if each[0] in named):
        by_reason[f"{_REPEATS}another" if reason.startswith(_REPEATS) else reason].append(column)
    by_reason.pop("it holds labels", None)
    for reason, columns in by_reason.items():
        why = f"each because {reason}" if len(columns) > 1 else left_out[columns[0]]
        yield f"Left out {listed(map(repr, columns))}: {why}."
    if now.drifting:
        yield (
            f"Set aside {listed(map(repr, now.drifting))}: slow to change, and unmoved by the "
            "states. To have one count, start again and name it as important."
        )


def _share(count: int, rows: int) -> str:
    return f"{count:,} of {rows:,} rows ({count / rows:.1%}) {'is' if count == 1 else 'are'}"
