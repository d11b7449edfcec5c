"""Lane finding on real and simulated roads, beside its peers: `python -m benchmarks.lanes`."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.signal import lfilter
from sklearn.cluster import KMeans
from sklearn.metrics import rand_score

from benchmarks.measuring import print_table, timed
from lumpsplit.cluster.lanes.finding import find_lanes

DATA = Path(__file__).parents[2] / "shared" / "data" / "lanes"
ROADS = 40
# Metres: a receiver's steady error in one pass, its slow drift, and its jitter; then wild fixes.
RECEIVERS = {
    "precise": (0.15, 0.15, 0.15, 0.0),
    "differential": (0.3, 0.3, 0.5, 0.0),
    "differential, 1% wild fixes": (0.3, 0.3, 0.5, 0.01),
    "jittery": (0.3, 0.3, 1.0, 0.0),
    "drifting": (0.5, 0.5, 0.5, 0.0),
    "poor": (0.8, 0.6, 1.0, 0.0),
}


def simulated_road(seed, receiver=RECEIVERS["differential"], n_traces=None):
    """Two to six unequally busy lanes over 1.5 km, with a fix a second and the true lane.

    Half of the cars change lane, over three to six seconds, and each keeps a little off centre.
    """
    rng = np.random.default_rng(seed)
    bias, drift, jitter, wild = receiver
    n_lanes, width = rng.integers(2, 7), rng.uniform(3.25, 3.75)
    traffic, traces = rng.dirichlet(np.full(n_lanes, 4)), []
    for trace in range(n_traces or rng.integers(40, 200)):
        speed = rng.uniform(15, 32)
        along = np.arange(rng.uniform(0, speed), 1500, speed)
        lane = rng.choice(n_lanes, p=traffic)
        position = np.full(len(along), float(lane))
        for middle in np.sort(rng.uniform(0, 1500, rng.poisson(0.7))):
            step = rng.choice([each for each in (-1, 1) if 0 <= lane + each < n_lanes])
            progress = np.clip((along - middle) / (speed * rng.uniform(3, 6)), -0.5, 0.5)
            position, lane = position + step * (1 + np.sin(np.pi * progress)) / 2, lane + step
        wander = lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], rng.normal(size=len(along) + 60))[60:]
        error = rng.normal(0, np.hypot(bias, 0.25)) + drift * wander
        error += rng.normal(0, np.where(rng.random(len(along)) < wild, 8, jitter))
        columns = {"along": along, "offset": position * width + error, "truth": position.round()}
        traces.append(pl.DataFrame({**columns, "trace": trace}))
    return pl.concat(traces)


def _peers(offsets, truth):
    """Both are told more than lane finding is: the number of lanes, or their true centres."""
    centres = np.array([offsets[truth == lane].mean() for lane in np.unique(truth)])
    found = KMeans(len(centres), n_init=3, random_state=0).fit_predict(offsets[:, None])
    nearest = np.abs(offsets[:, None] - centres).argmin(1)
    return rand_score(truth, found), rand_score(truth, nearest)


def simulated():
    rows = []
    for name, receiver in RECEIVERS.items():
        scores = []
        for seed in range(ROADS):
            table = simulated_road(seed, receiver)
            truth = table["truth"].to_numpy()
            road = find_lanes(table, along="along", offset="offset", trace="trace")
            is_right = road.lanes.height == len(set(truth))
            peers = _peers(table["offset"].to_numpy(), truth)
            scores.append([is_right, rand_score(truth, road.labels), *peers])
        right, ours, *peers = np.array(scores).T
        rows.append([name, f"{right.sum():.0f} of {ROADS}", ours.mean(), ours.min()])
        rows[-1] += [each.mean() for each in peers]
    header = ["Receiver", "Right k", "Rand", "Worst", "k-means, true k", "Nearest true centre"]
    print_table(header, rows)


def real():
    find = partial(find_lanes, along="Local_Y", offset="Local_X", units="feet")
    table = pl.read_csv(DATA / "peachtree.csv")
    road = find(table, trace="Trace_ID")
    truth = table.select(pl.format("{}/{}", "Direction", "Lane_ID")).to_series().to_numpy()
    peers = _peers(table["Local_X"].to_numpy(), truth)
    header = ["Peachtree's lanes", "Rand", "k-means, true k", "Nearest true centre"]
    print_table(header, [[road.lanes.height, rand_score(truth, road.labels), *peers]])
    counts = {lane: np.bincount(road.labels.to_numpy()[truth == lane]) for lane in np.unique(truth)}
    recalls = [[lane, n.sum(), n.argmax(), n.max() / n.sum()] for lane, n in counts.items()]
    print_table(["Direction/lane", "Points", "Found as", "Recall"], recalls)
    road = find(DATA / "us101.csv", trace="Vehicle_ID")
    print_table([f"US 101's {name}" for name in road.lanes.columns], road.lanes.rows())


def speed():
    table = simulated_road(0, n_traces=15_000)
    _, seconds = timed(partial(find_lanes, table, along="along", offset="offset", trace="trace"))
    print_table(["Points", "Seconds"], [[table.height, seconds]])


if __name__ == "__main__":
    real()
    simulated()
    speed()
