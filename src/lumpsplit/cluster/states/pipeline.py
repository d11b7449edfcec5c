"""Find a table's states, from its features to one state for each row."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from lumpsplit.cluster.sprada.decomposition import Tree
from lumpsplit.cluster.sprada.ecd import ecd_test
from lumpsplit.cluster.sprada.method import Method
from lumpsplit.cluster.sprada.resolution import Resolution, held_settings
from lumpsplit.cluster.sprada.search import Draft, search
from lumpsplit.cluster.sprada.space import StateSpace
from lumpsplit.cluster.states.episodes import FEWEST_ROWS, RARE, find_episodes, outlying
from lumpsplit.cluster.states.mixture import StudentTMixture
from lumpsplit.cluster.states.paths import is_passage, steady_path
from lumpsplit.cluster.states.stays import without_passing_states
from lumpsplit.data.kinds import LATENT, Kind
from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Floats, Ints, Mask, renumbered
from lumpsplit.features.encoding import Features

_SAMPLE_ROWS = 4_000
_GOLDEN = (5**0.5 - 1) / 2
thread_pools = cache(ThreadpoolController)


@dataclass(frozen=True)
class States:
    labels: Ints  # of each row; the largest state is 0
    points: Floats  # the rows, as placed in `space`
    space: StateSpace
    weights: Floats  # of each feature; zero for one that only drifts
    floor: Floats  # the least spread of a state in each feature
    tree: Tree
    sample: Ints  # the rows of the tree
    by_level: bool = True  # whether their centres and covariances tell them apart

    @property
    def rare(self) -> Mask:
        return rare_states(self.labels)


def rare_states(labels: Ints) -> Mask:
    """For each state, whether it is a rare episode. If small states are the rule, none is."""
    shares = np.bincount(labels) / len(labels)
    return (shares < RARE) & (shares < shares.max() / 5)


def largest_first(labels: Ints) -> Ints:
    """The same groups, numbered by size."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def find_levels(
    features: Features, order: Ints, clock: Clock | None, seed: int, method: Method
) -> States:
    """The states that levels mark, and rare episodes. `order` is a random order of the rows."""
    rng = np.random.default_rng(seed)
    # Threads only slow such small matrices, and would make sums depend on the machine.
    with thread_pools().limit(limits=1, user_api="blas"):
        if method.epsilon is not None:
            return _as_published(features, method, method.epsilon, rng)
        if clock is None:
            return _by_evidence(features, order[:_SAMPLE_ROWS], None, method, rng)
        return _by_evidence(features, _spread_in_time(len(order)), clock, method, rng)


def _as_published(
    features: Features, method: Method, epsilon: float, rng: np.random.Generator
) -> States:
    space = StateSpace.unit_cube(features)
    placed = space.position(features)
    points, floor = placed.values, Resolution.of(placed).floor
    tree = method.decompose(points, rng)
    labels = largest_first(ecd_test(points, tree.leaves, epsilon)[tree.leaves])
    return States(labels, points, space, np.ones_like(floor), floor, tree, np.arange(len(points)))


def _by_evidence(
    features: Features, sampled: Ints, clock: Clock | None, method: Method, rng: np.random.Generator
) -> States:
    """With a clock, `sampled` counts in its order."""
    rows = sampled if clock is None else clock.rows[sampled]
    space = StateSpace.fit(features.take(rows))
    placed = space.position(features)
    ordered, in_time = placed if clock is None else placed.take(clock.rows), clock is not None
    sample = ordered.take(sampled)
    flags = np.isin(np.nan_to_num(features.values[rows]), (0, 1)).all(0)
    flags = flags if space.axes is None else np.False_
    settings = held_settings(ordered, Resolution.of(sample).steps * in_time, flags)
    draft = search(ordered, sampled, settings, clock, method, rng)

    resolution, used = Resolution.of(sample, settings), draft.weights > 0
    points = _columns(ordered.values, used)
    labels, shapes = _label_all(points, sampled, draft, resolution.floor[used], in_time)
    blurred = resolution.blurred(ordered.values)
    measured = ordered.of_kind(Kind.NUMERIC, *LATENT)
    residuals = _columns(shapes.residuals(_columns(blurred, used), labels), measured[used])
    for episode in find_episodes(_columns(blurred, measured), residuals, labels, in_time=in_time):
        labels[episode] = labels.max() + 1
    if clock is not None:
        kept = outlying(ordered.values, labels, rare_states(labels))
        labels = without_passing_states(labels, ordered.values, clock.segments, kept)
        labels = labels[clock.positions]
    labels = largest_first(labels)
    return States(labels, placed.values, space, draft.weights, resolution.floor, draft.tree, rows)


def _label_all(
    points: Floats, sampled: Ints, draft: Draft, floor: Floats, in_time: bool
) -> tuple[Ints, StudentTMixture]:
    """Give every row its likeliest state, and refit the states to those rows."""
    sample = points[sampled]
    shapes = StudentTMixture.fit(sample, draft.regions, floor)
    regions = _steadily(shapes, points)[sampled] if in_time else shapes.likeliest(sample)
    sizes = np.bincount(regions)
    kept = sizes >= min(FEWEST_ROWS, sizes.max())
    if in_time:
        in_order = regions[np.argsort(sampled)]
        for small in np.flatnonzero(rare_states(regions)):
            kept[small] &= not is_passage(in_order == small, in_order)
    shapes = StudentTMixture.fit(sample[kept[regions]], renumbered(regions[kept[regions]]), floor)
    return (_steadily(shapes, points) if in_time else shapes.likeliest(points)), shapes


def _steadily(shapes: StudentTMixture, points: Floats) -> Ints:
    fits = shapes.log_likelihoods(points)
    return steady_path(fits, steady_path(fits, (fits + shapes.log_shares).argmax(1)))


def _columns(values: Floats, kept: Mask) -> Floats:
    return values if kept.all() else values[:, kept]


def _spread_in_time(rows: int) -> Ints:
    """A sample that misses no period of a log, and falls in step with no cycle in it."""
    if rows <= _SAMPLE_ROWS:
        return np.argsort(np.arange(rows) * _GOLDEN % 1)
    positions = (np.arange(_SAMPLE_ROWS) * _GOLDEN % 1 * rows).astype(int)
    return positions[np.sort(np.unique(positions, return_index=True)[1])]
