"""State discovery against known states, and beside its peers: `python -m benchmarks.states`.

Name parts (logs, signals, blobs, episodes, speed, maps) to run only those. Speed needs
`fast_hdbscan`, and maps need `minisom`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import minmax_scale, scale

import lumpsplit as ls
from benchmarks.measuring import print_table, timed
from benchmarks.simulated import blobs, machine_log, with_episode
from lumpsplit.demo.shearer import simulate_shift
from lumpsplit.explain.measures import tests_in

FOLDER = Path(__file__).parents[2] / "shared" / "data" / "logs"
# Each file's truth, and its other numbers that are no sensors.
LOGS = {
    "fd002.txt.gz": ("x2", "x0", "x1", "x3", "x4"),
    "genesis.csv": ("Label", "Timestamp"),
    "occupancy.txt": ("Occupancy", "row"),
    "steel.csv": ("Load_Type",),
    "skab.csv": ("anomaly", "changepoint"),
}
Log = tuple[str, pl.DataFrame, np.ndarray]


def real_logs(folder: Path = FOLDER) -> Iterator[Log]:
    """At most 4,000 evenly spaced rows of each log's numbers, with the row number as `time`."""
    for file, (truth, *others) in LOGS.items():
        table = ls.read_table(folder / file)
        table = table.gather_every(-(-table.height // 4_000))
        states = table[truth].round() if table[truth].dtype.is_float() else table[truth]
        sensors = table.drop(truth, *others).select(pl.selectors.numeric())
        yield file.split(".")[0], sensors.with_row_index("time"), states.rank("dense").to_numpy()


def whole_logs(folder: Path = FOLDER) -> Iterator[tuple[str, pl.DataFrame, str, np.ndarray]]:
    """Logs as they were exported, each with the name of its time column."""
    for name, time in (("battery", "time"), ("drilling", "time"), ("mill", "t")):
        table = ls.read_table(folder / f"{name}.csv.gz")
        yield name, table.drop("truth"), time, table["truth"].to_numpy()
    for take in ls.read_table(folder / "motion.csv.gz").partition_by("take"):
        name = f"motion, take {take['take'][0]}"
        yield name, take.drop("take", "truth"), "frame", take["truth"].to_numpy()


def simulated_logs() -> Iterator[Log]:
    shift = simulate_shift(1)
    sensors = shift.readings.select(pl.selectors.numeric())
    yield "shearer", sensors.with_row_index("time"), shift.truth.to_numpy()
    for apart, memory in ((8, 0.9), (5, 0.5), (3, 0.0)):
        yield f"states {apart} spreads apart", *machine_log(1, apart, memory)


def logs() -> None:
    header = ["Log", "ARI", "States", "Seeds agree", "Rules agree", "Conditions a state"]
    for group in (real_logs(), simulated_logs()):
        rows = [
            [name, *_scores(frame, truth), *_peers(frame, truth)] for name, frame, truth in group
        ]
        means = [float(np.mean(column)) for column in list(zip(*rows, strict=True))[1:]]
        print_table([*header, "HDBSCAN ARI", "k-means ARI"], [*rows, ["Mean", *means]])


def signals() -> None:
    rows = []
    for name, frame, time, truth in whole_logs():
        review = ls.review(frame, time=time)
        count = len(np.unique(truth))
        told = ls.review(frame, time=time, states=count).labels
        found = (review.labels.fill_null(""), review.clusters, told.fill_null(""))
        scores = [adjusted_rand_score(truth, labels) for labels in found]
        states = f"{review.clusters.n_unique()} of {count}"
        rows.append([name, *scores, states, _rolling_peer(frame.drop(time), truth)])
    header = ["Log", "ARI of the rules", "Of the clusters", "Rules, told k", "States"]
    print_table([*header, "Best k-means, told k"], rows)


def _rolling_peer(frame: pl.DataFrame, truth: np.ndarray) -> float:
    """k-means on the readings, or on rolling means and log spreads, whichever scores best."""
    count, scores = len(np.unique(truth)), []
    for size in (1, 100, 200, 400):
        window = {"window_size": size, "min_samples": 1, "center": True}
        means = frame.select(pl.all().rolling_mean(**window))
        spreads = frame.select((pl.all().rolling_std(**window).fill_null(0) + 1e-3).log())
        found = KMeans(count, n_init=3, random_state=0).fit_predict(scale(np.c_[means, spreads]))
        scores.append(adjusted_rand_score(truth, found))
    return max(scores)


def _scores(frame: pl.DataFrame, truth: np.ndarray) -> list[float]:
    review, again = (ls.review(frame, time="time", random_state=seed) for seed in (0, 1))
    count = review.clusters.n_unique()
    return [
        adjusted_rand_score(truth, review.clusters),
        count,
        adjusted_rand_score(review.clusters, again.clusters),
        review.labels.eq_missing(review.clusters).mean(),
        sum(len(tests_in(rule.condition)) for rule in review.rulebook.rules) / count,
    ]


def _peers(frame: pl.DataFrame, truth: np.ndarray) -> list[float]:
    points = minmax_scale(frame.drop("time").to_numpy())
    dense = HDBSCAN(min_cluster_size=len(points) // 50, copy=True).fit_predict(points)
    tried = (KMeans(k, n_init=3, random_state=0).fit_predict(points) for k in range(2, 11))
    best = max(tried, key=lambda k: silhouette_score(points, k, sample_size=1_000, random_state=0))
    return [adjusted_rand_score(truth, labels) for labels in (dense, best)]


def separated_blobs() -> None:
    tables = map(blobs, range(100, 200))
    scores = np.array([adjusted_rand_score(y, ls.SPRADA().fit_predict(X)) for X, y in tables])
    rng = np.random.default_rng(0)
    plain = [
        ls.SPRADA().fit(draw(size=(rows, width))).n_clusters_ == 1
        for draw in (rng.normal, rng.uniform)
        for rows in (100, 300, 1_000, 3_000, 10_000)
        for width in (1, 2, 5, 20, 50)
    ]
    print_table(
        ["Blobs: mean ARI", "Worst", "Below 0.95", "One state in a bell or a box"],
        [[scores.mean(), scores.min(), f"{sum(scores < 0.95)} of 100", f"{sum(plain)} of 50"]],
    )


def episodes() -> None:
    rows = []
    for name, frame, _ in (*real_logs(), *simulated_logs()):
        found, others = [], []
        for seed, column in enumerate(frame.columns[1:6]):
            changed, planted = with_episode(frame, column, seed)
            model = ls.SPRADA(time="time").fit(changed)
            rare = model.rare_[model.labels_]
            found.append(rare[planted].mean())
            others.append(rare[~planted].mean())
        rows.append([name, float(np.mean(found)), float(np.mean(others))])
    print_table(["Log", "Planted rows marked rare", "Other rows marked rare"], rows)


def speed() -> None:
    import fast_hdbscan

    points, truth = make_blobs(1_000_000, 12, centers=8, random_state=0)
    methods = {
        "SPRADA": (ls.SPRADA(), (100_000, 1_000_000)),
        "fast_hdbscan": (fast_hdbscan.HDBSCAN(min_cluster_size=100, min_samples=10), (100_000,)),
        "HDBSCAN": (HDBSCAN(100, min_samples=10, copy=True), (100_000,)),
    }
    rows = []
    for name, (model, sizes) in methods.items():
        model.fit(points[:2_000])  # compiles
        for size in sizes:
            labels, seconds = timed(model.fit_predict, points[:size])
            rows.append([name, f"{size:,}", seconds, adjusted_rand_score(truth[:size], labels)])
    print_table(["Method", "Rows", "CPU seconds", "ARI"], rows)


def maps() -> None:
    from minisom import MiniSom

    points, steps = make_blobs(100_000, 12, centers=8, random_state=0)[0], 100_000
    ls.SOM().fit(points[:100])  # compiles
    rows = []
    for shape in ((3, 3), (10, 10), (20, 20)):
        ours, seconds = timed(ls.SOM(shape, n_steps=steps).fit, points)
        peer = MiniSom(*shape, points.shape[1], random_seed=0)
        peer.random_weights_init(points)
        peer_seconds = timed(peer.train_random, points, steps)[1]
        errors = ours.quantisation_error_, float(peer.quantization_error(points))
        rows.append([f"{shape[0]} by {shape[1]}", seconds, peer_seconds, *errors])
    print_table(["Map", "SOM seconds", "MiniSom seconds", "SOM error", "MiniSom error"], rows)


if __name__ == "__main__":
    PARTS = {
        "logs": logs,
        "signals": signals,
        "blobs": separated_blobs,
        "episodes": episodes,
        "speed": speed,
        "maps": maps,
    }
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
