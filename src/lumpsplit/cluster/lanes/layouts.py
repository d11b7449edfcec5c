"""Choose how many lanes there are and where, from the pieces of traces.

A lane's centre is a segment parallel to the road that spans its points, so the distance to it
is a difference of offsets, and each lane takes an interval of them.
"""

from collections.abc import Iterator

import numpy as np

from lumpsplit.cluster.lanes.kernels import FARTHEST, fill_costs_between
from lumpsplit.cluster.lanes.traces import TraceSegments
from lumpsplit.features.arrays import Floats, Ints

_GRID = 0.1  # metres
_LEAST_DEVIATION = 0.2  # metres; no driver is steadier
_STRAYS = 1e-3  # per metre of offset: the density of pieces that follow no lane
_SOLID_PIECE = 0.5
_ROUNDS = 50


def choose_layout(pieces: TraceSegments, spacing: float, separation: float) -> Floats:
    """The offsets of the lanes: of the layouts that keep the spacing, the most probable.

    One that breaks the maximum separation is taken only if all do.
    """
    settled = (_settle(pieces, centres) for centres in _best_of_each_count(pieces, spacing))
    return min(
        (centres for centres in settled if (np.diff(centres) >= spacing).all()),
        key=lambda centres: (widest_lane(pieces, centres) >= separation, _bic(pieces, centres)),
    )


def widest_lane(pieces: TraceSegments, centres: Floats) -> float:
    """Maximum separation needs no list of pairs: only a lane's outermost two can break it."""
    offsets = np.sort(pieces.offsets[pieces.weights >= _SOLID_PIECE])
    lanes = np.split(offsets, np.flatnonzero(np.diff(nearest_lane(offsets, centres))) + 1)
    return max((float(lane[-1] - lane[0]) for lane in lanes if len(lane)), default=0.0)


def nearest_lane(offsets: Floats, centres: Floats) -> Ints:
    return np.searchsorted((centres[1:] + centres[:-1]) / 2, offsets)


def _best_of_each_count(pieces: TraceSegments, spacing: float) -> Iterator[Floats]:
    """For k = 1, 2, …, the spaced centres on a grid with the least squared distance, exactly."""
    cells, cell_of = np.unique(np.round(pieces.offsets / _GRID), return_inverse=True)
    # A far offset at either end gives the outer lanes a neighbour that is nearest to nothing.
    far = 2 * FARTHEST + spacing
    grid = np.concatenate([[cells[0] * _GRID - far], cells * _GRID, [cells[-1] * _GRID + far]])
    between = np.full((len(grid), len(grid)), np.inf)
    fill_costs_between(grid, np.pad(np.bincount(cell_of, pieces.weights), 1), spacing, between)
    between, costs, to_end = between[1:-1, 1:-1], between[0, 1:-1], between[1:-1, -1]
    befores: list[Ints] = []
    while np.isfinite(costs).any():
        chosen = [(costs + to_end).argmin()]
        for before in reversed(befores):
            chosen.append(before[chosen[-1]])
        yield cells[chosen[::-1]] * _GRID
        with_one_more = costs[:, None] + between
        befores.append(with_one_more.argmin(0))
        costs = with_one_more.min(0)


def _settle(pieces: TraceSegments, centres: Floats) -> Floats:
    """k-means on the pieces. Centres that only the spacing held apart now fall together."""
    for _ in range(_ROUNDS):
        lanes = nearest_lane(pieces.offsets, centres)
        misses = pieces.offsets - centres[lanes]
        weights = pieces.weights * (np.abs(misses) < FARTHEST)
        masses = np.bincount(lanes, weights, len(centres))
        shifts = np.bincount(lanes, weights * misses, len(centres)) / np.maximum(masses, 1e-12)
        centres = centres + shifts
        if np.abs(shifts).max() < 1e-3:
            break
    return centres


def _bic(pieces: TraceSegments, centres: Floats) -> float:
    """The criterion of Schwarz (1978), for lanes with one variance but unequal traffic."""
    lanes, total = nearest_lane(pieces.offsets, centres), pieces.weights.sum()
    shares = np.bincount(lanes, pieces.weights, len(centres)) / total
    misses = np.minimum(np.abs(pieces.offsets - centres[lanes]), FARTHEST)
    variance = max(pieces.weights @ misses**2 / total, _LEAST_DEVIATION**2)
    gaussians = np.exp(-((pieces.offsets[:, None] - centres) ** 2) / (2 * variance))
    density = gaussians @ shares / np.sqrt(2 * np.pi * variance) + _STRAYS
    return float(-2 * pieces.weights @ np.log(density) + 2 * len(centres) * np.log1p(total))
