"""python -m benchmarks.logs: reviews of a wide, gappy log and of real ones."""

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

import lumpsplit as ls
from benchmarks.measuring import print_table, run_suites, timed
from benchmarks.states import FOLDER, real_logs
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


def true_states(seeds: range) -> None:
    """Real logs with their true states as labels, and the battery's with rest folded in."""
    rows = []
    for name, time, fold in (
        *((name, "time", None) for name in ("battery", "drilling")),
        ("mill", "t", None),
        *(("battery", "time", other) for other in ("charge", "discharge")),
    ):
        log = ls.read_table(FOLDER / f"{name}.csv.gz")
        given = log.with_columns(pl.col("truth").replace("rest", fold)) if fold else log
        review = ls.review(given, labels="truth", time=time, random_state=seeds[0])
        first = [f"{r.kind} {r.labels[0]}, {r.confidence:.2f}" for r in review.recommendations[:1]]
        score = adjusted_rand_score(log["truth"], review.auto().labels.fill_null(""))
        rows.append([name, fold or "", "".join(first), score])
    print_table(["Log", "Rest folded into", "First advice", "ARI after `auto`"], rows)


def patient_user(seeds: range) -> None:
    """On the first 60% of genesis, take the first advice if it helps, fifteen times, then mend."""
    log = ls.read_table(FOLDER / "genesis.csv")
    early, late = log[: int(0.6 * log.height)], log[int(0.6 * log.height) :]

    def labels(review: ls.Review, part: pl.DataFrame) -> pl.Series:
        return review.rulebook.label(part).fill_null("")

    def score(review: ls.Review, part: pl.DataFrame) -> float:
        return adjusted_rand_score(part["Label"], labels(review, part))

    rows, rules = [], FOLDER / "genesis_rough.rules"
    for seed in seeds[:5]:
        review = ls.review(early.drop("Label"), rules=rules, time="Timestamp", random_state=seed)
        steps = 0
        while steps < 15 and review.recommendations:
            first, steps = review.recommendations[0], steps + 1
            after = review.accept(first)
            review = after if score(after, early) > score(review, early) else review.reject(first)
        review = review.mend() if any("Mending" in each for each in review.warnings) else review
        found = late.with_columns(found=labels(review, late))
        split = found.select(pl.format("{} {}", "found", "Label")).to_series()
        merged = found.select(pl.col("Label").mode().min().over("found")).to_series()
        bounds = (adjusted_rand_score(late["Label"], each) for each in (split, merged))
        rows.append([seed, steps, score(review, late), *bounds])
    print_table(["Seed", "Steps", "ARI on the rest", "If split purely", "If merged ideally"], rows)


if __name__ == "__main__":
    run_suites([shearer, settings, true_states, patient_user], __doc__, first_seed=80_000, runs=25)
