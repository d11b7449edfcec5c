"""Tables whose true classes are known: seeded synthetic ones, and real ones."""

from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl

SHARED = Path(__file__).parents[3] / "shared" / "data"
SHAPES = ("round", "stretched", "curved", "interleaved", "skewed", "heavy", "load", "symbolic")
NUISANCES = ("unequal", "noise", "discrete", "gaps", "duplicates", "units", "wrong")
SIZES = (150, 400, 1_000, 3_000, 10_000)


@dataclass(frozen=True)
class Table:
    frame: pl.DataFrame
    truth: np.ndarray
    points: np.ndarray  # the columns that carry the classes, before any nuisance
    traits: tuple[str, ...] = ()


def synthetic_table(seed: int, rows: int | None = None) -> Table:
    """One shape of class, with each nuisance present three times in ten."""
    rng = np.random.default_rng([seed, 0])
    shape = SHAPES[seed % len(SHAPES)]
    nuisances = [name for name in NUISANCES if rng.random() < 0.3]
    rows = rows or int(rng.choice(SIZES))
    classes = int(rng.integers(3, 5 if rows < 400 else 9))
    shares = np.geomspace(1, 20 if "unequal" in nuisances else 1.5, classes)
    sizes = np.maximum(10, rng.permutation(shares / shares.sum() * rows)).astype(int)
    points = np.vstack(_classes(shape, sizes, rng))
    truth = np.repeat(np.arange(classes), sizes)

    values = points
    if "noise" in nuisances:
        values = np.hstack([values, rng.normal(size=(len(truth), rng.integers(3, 21)))])
    if "units" in nuisances:
        values = (values + rng.normal(0, 50, values.shape[1])) * 10 ** rng.uniform(
            -3, 4, values.shape[1]
        )
    if "gaps" in nuisances:
        values = np.where(rng.random(values.shape) < rng.uniform(0.02, 0.1), np.nan, values)
    frame = _named(values)
    if "discrete" in nuisances:
        frame = frame.with_columns(**_discrete_columns(truth, rng))
    order = rng.permutation(len(truth))
    if "duplicates" in nuisances:
        copied = rng.choice(order[: len(order) // 4], len(order) // 2)
        order = rng.permutation(np.concatenate([order, copied]))
    return Table(frame[order], truth[order], points[order], (shape, *nuisances, f"{rows} rows"))


def _named(values: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({f"x{i}": column for i, column in enumerate(values.T)})


def _classes(shape: str, sizes: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    if shape == "interleaved":
        return _interleaved(sizes, rng)
    if shape == "symbolic":
        patterns = rng.random((len(sizes), 40)) < 0.5
        flips = [rng.random((size, 40)) < 0.05 for size in sizes]
        return [(pattern ^ flip) * 1.0 for pattern, flip in zip(patterns, flips, strict=True)]
    width = int(rng.choice([4, 8, 16] if shape == "load" else [2, 3, 5, 10, 20]))
    clouds = [_cloud(shape, size, width, rng) * rng.uniform(0.7, 1.4) for size in sizes]
    if shape == "load":
        load = rng.uniform(0.5, 1.5, width)
        draw = rng.normal if rng.random() < 0.5 else lambda size: rng.uniform(-1.7, 1.7, size)
        clouds = [cloud + 15 * np.outer(draw(size=len(cloud)), load) for cloud in clouds]
    return _spread_out(clouds, rng)


def _cloud(shape: str, size: int, width: int, rng: np.random.Generator) -> np.ndarray:
    cloud = rng.normal(size=(size, width))
    rotation = np.linalg.qr(rng.normal(size=(width, width)))[0]
    if shape == "stretched":
        return cloud * np.geomspace(1, rng.uniform(3, 8), width) @ rotation
    if shape == "curved":
        angle = rng.uniform(0, rng.uniform(0.7, 1.5) * np.pi, size)
        cloud[:, :2] += rng.uniform(5, 12) * np.column_stack([np.cos(angle), np.sin(angle)])
        return cloud @ rotation
    if shape == "skewed":
        return np.exp(0.7 * cloud) if rng.random() < 0.5 else rng.exponential(size=cloud.shape)
    if shape == "heavy":
        return cloud / np.sqrt(rng.chisquare(3, (size, 1)) / 3)
    return cloud


def _spread_out(clouds: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Place the clouds so that the nearest two are 6 to 10 standard deviations apart."""
    covariances = [np.cov(cloud.T) + 0.3 * np.eye(cloud.shape[1]) for cloud in clouds]

    def nearest(centres: np.ndarray) -> float:
        distances = []
        for a, b in combinations(range(len(clouds)), 2):
            shift = centres[a] - centres[b]
            axis = np.linalg.solve(covariances[a] + covariances[b], shift)
            spreads = [np.sqrt(axis @ covariances[c] @ axis) for c in (a, b)]
            distances.append(shift @ axis / np.mean(spreads))
        return min(distances)

    centres = max(rng.normal(size=(5, len(clouds), clouds[0].shape[1])), key=nearest)
    centres *= rng.uniform(6, 10) / nearest(centres)
    return [cloud - cloud.mean(0) + centre for cloud, centre in zip(clouds, centres, strict=True)]


def _interleaved(sizes: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    """A chain of half moons, each reaching into the next."""
    moons = []
    for position, size in enumerate(sizes):
        angle = rng.uniform(0, np.pi, size)
        height = np.sin(angle) if position % 2 == 0 else 0.4 - np.sin(angle)
        moon = np.column_stack([np.cos(angle) + 1.35 * position, height])
        moons.append(moon + rng.normal(0, 0.05, moon.shape))
    return moons


def _discrete_columns(truth: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    rows = len(truth)
    return {
        "switch": rng.random(rows) < 0.5,
        "alarm": (rng.random(rows) < 0.1).astype(int),
        "gear": rng.choice([1, 2, 5], rows),
        "site": rng.choice(["north", "south", "east", "west"], rows),
        "leaning": rng.random(rows) < rng.uniform(0.1, 0.9, truth.max() + 1)[truth],
    }
