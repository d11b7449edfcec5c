"""Train a map. Its prototypes are listed row by row of the grid."""

import numpy as np

from lumpsplit.cluster.som.kernels import learn
from lumpsplit.features.arrays import Floats, Ints
from lumpsplit.features.neighbours import nearest

Shape = tuple[int, int]

_STAGES = 24  # the rate and the reach shrink in stages, so that no step computes an exponential
_RATES = (0.7, 0.05)
_LAST_REACH = 0.05  # in cells of the grid
_STEPS_A_UNIT, _FEWEST_STEPS = 300, 10_000


def grid_distances(shape: Shape) -> Floats:
    """The squared distance on the grid between each two units."""
    down, across = np.divmod(np.arange(shape[0] * shape[1]), shape[1])
    return ((down[:, None] - down) ** 2 + (across[:, None] - across) ** 2).astype(float)


def neighbourhood(squared_distances: Floats, reach: float) -> Floats:
    """How much of the winner's pull each unit feels."""
    # The cap keeps products clear of subnormal numbers, on which processors crawl.
    return np.exp(-np.minimum(squared_distances / (2 * reach**2), 30))


def train_map(
    points: Floats, shape: Shape, rng: np.random.Generator, steps: int | None = None
) -> Floats:
    """A SOM's prototypes, after so many rows drawn at random."""
    units = shape[0] * shape[1]
    drawn = rng.integers(len(points), size=steps or max(_STEPS_A_UNIT * units, _FEWEST_STEPS))
    # Single precision doubles the speed, and suffices once the rows are centred and scaled.
    centre = points.mean(0)
    centred = points - centre
    unit = max(centred.max(), -centred.min()) or 1.0
    small = np.ascontiguousarray(centred / unit, np.float32)
    prototypes = np.ascontiguousarray(small[rng.choice(len(small), units, units > len(small))].T)
    apart = grid_distances(shape).astype(np.float32)
    rates = np.geomspace(*_RATES, _STAGES).tolist()
    reaches = np.geomspace(max(shape) / 3, _LAST_REACH, _STAGES).tolist()
    for rows, rate, reach in zip(np.array_split(drawn, _STAGES), rates, reaches, strict=True):
        learn(prototypes, small, rows, rate * neighbourhood(apart, reach))
    return prototypes.T.astype(float) * unit + centre


def train_bilevel_map(
    points: Floats, shape: Shape, rng: np.random.Generator, steps: int | None = None, maps: int = 10
) -> Floats:
    """A BSOM's prototypes: those of one more map, trained on the prototypes of several."""
    pooled = np.vstack([train_map(points, shape, rng, steps) for _ in range(maps)])
    return train_map(pooled, shape, rng)


def winners(points: Floats, prototypes: Floats) -> tuple[Ints, Floats]:
    """Each row's nearest prototype, and its distance from it."""
    units, lengths = nearest(points, prototypes, 1)
    return units[:, 0], lengths[:, 0]
