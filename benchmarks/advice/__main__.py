"""python -m benchmarks.advice [--tables DIR] [--seed N] [--cases N] [--no-peers]

Each table is reviewed with the weights that were fitted without it.
"""

import argparse
import json
import warnings
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from sklearn.metrics import adjusted_rand_score

import lumpsplit as ls
from benchmarks.advice import peers
from benchmarks.advice.fit import HELD_OUT
from benchmarks.advice.protocol import FAULTS, TABLES, Advice, Case, Table, cases, real_tables
from benchmarks.measuring import in_parallel, print_table
from lumpsplit.compare.scoring import LIKELY, SURE, WEIGHTS, WORTH_SHOWING

PEERS = {"Plain baseline": peers.plain, "KnAC, told the true k": peers.knac}


class Outcome(NamedTuple):
    table: str
    fault: str
    found: dict[str, bool]  # by method
    advice: list[tuple[float, bool]]  # each confidence, and whether it is the planted fault
    ari_after_auto: float = np.nan
    is_mixed: bool = False  # whether a label after `auto` has rows of two of the user's


def run(case: Case, with_peers: bool) -> Outcome:
    review = ls.review(case.frame, case.labels)
    ranked = [
        Advice(r.kind, r.labels, r.row_parts if r.kind == "split" else None, r.confidence)
        for r in review.recommendations
    ]
    judged = [(advice.confidence, case.is_right(advice)) for advice in ranked]
    if case.fault == "clean":
        after = review.auto().labels.to_numpy()
        is_mixed = len(set(zip(after, case.labels, strict=True))) > len(set(after))
        ari = adjusted_rand_score(case.classes, after)
        return Outcome(case.table.name, case.fault, {}, judged, ari, is_mixed)
    found = {name: case.is_found(peer(case)) for name, peer in PEERS.items() if with_peers}
    return Outcome(
        case.table.name, case.fault, {"lumpsplit": case.is_found(ranked), **found}, judged
    )


def run_table(table: Table, seed: int, count: int, with_peers: bool) -> list[Outcome]:
    weights = json.loads(HELD_OUT.read_text()).get(table.name, {})
    with patch.dict(WEIGHTS, weights), warnings.catch_warnings(action="ignore"):
        return [run(case, with_peers) for case in cases(table, seed, count)]


def report(outcomes: list[Outcome]) -> None:
    by_fault = {f: [each for each in outcomes if each.fault == f] for f in ("clean", *FAULTS)}
    clean = by_fault.pop("clean")

    def share(chosen: list[Outcome], method: str = "lumpsplit") -> float | str:
        return np.mean([each.found[method] for each in chosen]) if chosen else ""

    print_table(
        ["Table", "Highest confidence when clean", "ARI after `auto`", *FAULTS],
        (
            (
                each.table,
                max((confidence for confidence, _ in each.advice), default=0.0),
                each.ari_after_auto,
                *(share([o for o in own if o.table == each.table]) for own in by_fault.values()),
            )
            for each in clean
        ),
    )
    rows = [
        (method, *(share(own, method) for own in by_fault.values()))
        for method in by_fault["random cut"][0].found
    ]
    is_sure = [
        [any(c >= SURE and right for c, right in each.advice) for each in own]
        for own in by_fault.values()
    ]
    rows += [("lumpsplit, and sure", *map(np.mean, is_sure)), ("Runs", *map(len, is_sure))]
    print_table(["First is right", *FAULTS], rows)

    confidence, is_right = np.array([pair for each in outcomes for pair in each.advice]).T
    levels = pairwise([0, WORTH_SHOWING, LIKELY, SURE, 1])
    chosen = {f"{a} to {b}": (confidence >= a) & (confidence < b + (b == 1)) for a, b in levels}
    print_table(
        ["Confidence", "Recommendations", "Mean confidence", "The planted fault"],
        ((k, own.sum(), confidence[own].mean(), is_right[own].mean()) for k, own in chosen.items()),
    )
    flagged = sum(any(confidence >= SURE for confidence, _ in each.advice) for each in clean)
    print(
        f"Of {len(clean)} clean tables, {flagged} get sure advice, and `auto` mixes labels in "
        f"{sum(each.is_mixed for each in clean)}. "
        f"Mean ARI after `auto`: {np.mean([each.ari_after_auto for each in clean]):.3f}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=Path, default=TABLES, help="with labels in `class`")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--cases", type=int, default=8, help="of each fault in each table")
    parser.add_argument("--no-peers", action="store_true")
    given = parser.parse_args()
    work = partial(run_table, seed=given.seed, count=given.cases, with_peers=not given.no_peers)
    report([each for own in in_parallel(work, real_tables(given.tables)) for each in own])
