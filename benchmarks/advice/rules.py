"""python -m benchmarks.advice.rules [--tables DIR] [--seed N] [--cases N]

How plain the rules of splits are on tables with a planted fold, and whether their counts are true.
"""

import argparse
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

import lumpsplit as ls
from benchmarks.advice.protocol import TABLES, Advice, Case, cases, real_tables
from benchmarks.measuring import print_table
from lumpsplit.explain.measures import tests_in
from lumpsplit.rules.model import Arithmetic
from lumpsplit.rules.tree import walk

FIGURES = ["Plain", "Has an exact form", "Counts true", "Fidelity", "exact", "ARI", "exact"]


def is_plain(rule) -> bool:
    is_sum = any(isinstance(node, Arithmetic) for node in walk(rule.condition))
    return len(tests_in(rule.condition)) <= 3 and not is_sum


def accepted(review: ls.Review, split, case: Case) -> tuple[bool, float]:
    """Whether its counts equal a recount, and the ARI of the label's rows with their classes."""
    own = case.labels == split.labels[0]
    labels = review.rulebook.amended(split.amendments()).label(review.data).to_numpy()[own]
    is_true = split.kept == (~np.isin(labels, split.names)).sum()
    for name in set(split.names):
        is_true &= sum(p.rows for p in split.parts if p.name == name) == (labels == name).sum()
    return is_true, adjusted_rand_score(case.classes[own], labels)


def figures(case: Case) -> Iterator[tuple[bool, list[float]]]:
    """For each split or move that has rules: whether it is the fold, and its `FIGURES`."""
    review = ls.review(case.frame, case.labels)
    for split in (each for each in review.recommendations if each.kind != "merge" and each.rules):
        exact = split.exact or split
        (is_true, ari), (exact_is_true, exact_ari) = (
            accepted(review, s, case) for s in (split, exact)
        )
        shown = all(map(is_plain, split.rules)), exact is not split, is_true and exact_is_true
        is_fold = case.is_right(Advice(split.kind, split.labels, split.row_parts))
        yield is_fold, [*shown, split.fidelity, exact.fidelity, ari, exact_ari]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=TABLES, help="with labels in `class`")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--cases", type=int, default=3, help="folds in each table")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    found = [
        each
        for table in real_tables(given.tables)
        for case in islice(cases(table, given.seed, given.cases), 1, 1 + given.cases)
        if case.fault == "fold"
        for each in figures(case)
    ]
    groups = {"All": [row for _, row in found], "The fold": [row for fold, row in found if fold]}
    rows = ([name, len(own), *np.mean(own, axis=0)] for name, own in groups.items())
    print_table(["Splits", "Number", *FIGURES], rows)
