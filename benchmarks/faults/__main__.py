"""python -m benchmarks.faults [synthetic] [catalogue] [genesis] [invariance]"""

import numpy as np
import polars as pl
from sklearn.metrics import adjusted_rand_score, v_measure_score

import lumpsplit as ls
from benchmarks.faults.planting import plant
from benchmarks.faults.scoring import METHODS, Outcome, calibration, f1, run
from benchmarks.faults.tables import (
    NUISANCES,
    SHAPES,
    SHARED,
    SIZES,
    synthetic_table,
)
from benchmarks.measuring import in_parallel, print_table, run_suites

LARGE = 200_000


def faulty_and_clean(seed: int) -> tuple[Outcome, Outcome]:
    # 25 and the 8 shapes share no factor, so each shape gets its turn at being large.
    table = synthetic_table(seed, LARGE if seed % 25 == 0 else None)
    faulty = run(plant(table, seed, fold=True, cut=True), auto=True)
    return faulty, run(plant(table, seed, fold=False, cut=False))


def synthetic(seeds: range) -> None:
    faulty, clean = map(list, zip(*in_parallel(faulty_and_clean, seeds), strict=True))
    rows: list[tuple[object, ...]] = []
    for trait in ("all", *SHAPES, *NUISANCES, *(f"{size} rows" for size in (*SIZES, LARGE))):
        if chosen := [each for each in faulty if trait in ("all", *each.case.table.traits)]:
            scores = [f1(chosen, method) for method in METHODS]
            rows.append(
                (trait, len(chosen), *scores, np.mean([each.v_after_auto for each in chosen]))
            )
    alarms = [np.mean([bool(each.recommendations[m]) for each in clean]) for m in METHODS]
    rows.append(("Clean runs with a recommendation", len(clean), *alarms, ""))
    print_table(["F1 on", "Runs", *METHODS, "V after `auto`"], rows)
    print(
        "Right among sure: {:.3f}. Sure among right: {:.3f}.\n".format(*calibration(faulty + clean))
    )


def catalogue(seeds: range) -> None:
    frame = ls.read_table(SHARED / "catalogue" / "amazon.csv")
    truth = ls.read_table(SHARED / "catalogue" / "amazon_truth.csv").to_series()
    column = frame.columns[0]
    puppets = set(frame.filter(truth.str.contains("Hand Puppets"))[column])
    rows = []
    for seed in seeds[:10]:
        review = ls.review(frame, labels=column, text="description", random_state=seed)
        splits = [r.labels[0] for r in review.recommendations if r.kind == "split"]
        position = next(
            (n for n, label in enumerate(splits, 1) if "Science Fiction" in label), "no"
        )
        merged = review.accept(review.recommendations[0])
        scores = (v_measure_score(truth, each.labels) for each in (review, merged, review.auto()))
        rows.append((seed, set(review.recommendations[0].labels) == puppets, position, *scores))
    print_table(["Seed", "Puppets first", "Science Fiction's place", "V", "Merged", "`auto`"], rows)


def genesis(seeds: range) -> None:
    frame = ls.read_table(SHARED / "logs" / "genesis.csv")
    early, late = frame[: int(0.6 * frame.height)].drop("Label"), frame[int(0.6 * frame.height) :]
    rules = SHARED / "logs" / "genesis_rough.rules"
    rows = []
    for seed in seeds[:10]:
        review = ls.review(early, rules=rules, time="Timestamp", random_state=seed)
        labels = [each.rulebook.label(late).fill_null("") for each in (review, review.auto())]
        scores = (adjusted_rand_score(late["Label"], each) for each in labels)
        rows.append((seed, *scores, labels[1].n_unique()))
    print_table(["Seed", "ARI", "After `auto`", "Labels"], rows)


def invariance(seeds: range) -> None:
    """Whether each recommendation at 0.99 or more survives a change that should not matter."""
    kept: dict[str, list[bool]] = {}
    for seed in seeds[:80]:
        case, rng = (
            plant(synthetic_table(seed), seed, fold=True, cut=True),
            np.random.default_rng(seed),
        )
        frame, labels = case.table.frame, case.labels
        order = rng.permutation(frame.height)
        numbers = frame.select(pl.selectors.float()).columns
        units = [pl.col(name) * 10 ** rng.uniform(-3, 3) + rng.normal(0, 9) for name in numbers]
        renamed = {label: f"{rng.integers(10**6)} {label}" for label in np.unique(labels)}
        changes = {
            "rows shuffled": (frame[order], labels[order]),
            "columns reordered": (frame[frame.columns[::-1]], labels),
            "units changed": (frame.with_columns(units), labels),
            "labels renamed": (frame, [renamed[label] for label in labels]),
        }
        clear = [r for r in ls.review(frame, labels).recommendations if r.confidence >= 0.99]
        for change, inputs in changes.items():
            after = ls.review(*inputs).recommendations
            found = [(r.kind, {label.split()[-1] for label in r.labels}) for r in after]
            kept.setdefault(change, []).extend((r.kind, set(r.labels)) in found for r in clear)
    rows = [(change, len(survived), sum(survived)) for change, survived in kept.items()]
    print_table(["Change", "Clear recommendations", "Unchanged"], rows)


if __name__ == "__main__":
    run_suites([synthetic, catalogue, genesis, invariance], __doc__, first_seed=70_000, runs=400)
