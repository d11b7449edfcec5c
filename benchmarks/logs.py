"""python -m benchmarks.logs: reviews of a wide, gappy log, and what its preparation is worth."""

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import lumpsplit as ls
from benchmarks.measuring import print_table, run_suites, timed
from benchmarks.states import real_logs
from benchmarks.wide_log import GAPS, wide_shift
from lumpsplit.demo.folder import engineers_rulebook
from lumpsplit.rules.tree import columns_in

PLANTED = {("split", ("cutting",)), ("merge", ("moving east", "moving west"))}


def splits_by_speed(recommendation: ls.Recommendation) -> bool:
    read = {name for rule in recommendation.rules for name in columns_in(rule.condition)}
    return (
        recommendation.labels == ("cutting",)
        and len(recommendation.parts) == 2
        and read == {"speed"}
    )


def shearer(seeds: range) -> None:
    rows = []
    for gaps in GAPS:
        runs = []
        for seed in seeds:
            frame, truth = wide_shift(seed, gaps)
            review, seconds = timed(lambda log: ls.review(log, rules=engineers_rulebook()), frame)
            found, labels = review.recommendations, review.auto().labels
            runs.append(
                [
                    any(map(splits_by_speed, found)),
                    any(
                        each.kind == "merge" and (each.kind, each.labels) in PLANTED
                        for each in found
                    ),
                    any((each.kind, each.labels) not in PLANTED for each in found),
                    review.labels.is_not_null().mean(),
                    labels.is_not_null().mean(),
                    adjusted_rand_score(truth, labels.fill_null("")),
                    seconds,
                ]
            )
        rows.append([gaps, *np.mean(runs, axis=0).tolist()])
    header = ["Gaps", "Split by speed", "Merge", "Anything false", "Labelled", "After `auto`"]
    print_table([*header, "ARI", "Seconds"], rows)


def settings(seeds: range) -> None:
    """k-means, told the true k, on what each preparation leaves."""
    logs = list(real_logs())
    frame, truth = wide_shift(seeds[0])
    logs.append(("wide shearer", frame.rename({"timestamp": "time"}), truth.to_numpy()))
    rows = []
    for name, log, states in logs:
        rows.append([name])
        for options in ({}, {"max_missing": 0.65, "max_correlation": 0.75}):
            kept = ls.prepare_log(log, time="time", **options).frame.drop("time")
            values = scale(kept.select(pl.selectors.numeric()).to_numpy())
            found = KMeans(len(np.unique(states)), n_init=10, random_state=0).fit_predict(values)
            rows[-1] += [kept.width, adjusted_rand_score(states, found)]
    print_table(["Log", "Columns kept", "ARI", "The paper's columns", "Its ARI"], rows)


if __name__ == "__main__":
    run_suites([shearer, settings], __doc__, first_seed=80_000, runs=25)
