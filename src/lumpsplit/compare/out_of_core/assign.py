"""Extend a grouping of the sample to every row of the table, reading few of its columns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from lumpsplit.cluster.kmeans import assign, seed_centres, settle_centres
from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import first_of_each
from lumpsplit.data.time_index import in_order
from lumpsplit.features.arrays import Floats, Ints, Mask, group_means, members, renumbered
from lumpsplit.features.encoding import COMPONENTS, Encoder, Features
from lumpsplit.features.numerics import whitening
from lumpsplit.features.scaling import Scale
from lumpsplit.jit import njit

_ROWS_IN_ALL, _ROWS_OF_EACH = 6_000, (50, 1_000)
_COLUMNS = (6, 32)
_INFORMATIVE = 0.05  # of the share of its variance that the groups explain in the best column
_PROTOTYPES, _MOST_OF_EACH, _ROWS_A_PROTOTYPE = 48, 12, 40
_NEIGHBOURS, _NEIGHBOURS_WEIGHT = 4, 0.15  # the rows on each side that stand in for a missing value


def assign_to_prototypes(
    dataset: Dataset, groups: Ints, read: Iterable[str] = (), among: Iterable[Mask] | None = None
) -> Iterator[Ints]:
    """For each partition, the group of each row `among` its rows, and -1 for the others.

    Sampled rows keep their `groups`, which may be -1. The others join the likeliest group, by the
    columns to `read` and those that tell the groups apart best.
    """
    whole = dataset.whole
    assert whole is not None
    model = _Prototypes.of(dataset, groups, read)
    masks = (np.ones(size, bool) for size in whole.table.sizes) if among is None else among
    found = whole.table.map(model.groups_of, model.columns, masks)
    for joined, (rows, positions) in zip(found, whole.sampled(), strict=True):
        joined[rows] = groups[positions]
        yield joined


@dataclass(frozen=True)
class _Prototypes:
    """A mixture of equal Gaussians, several for each group so that it may be curved."""

    columns: list[str]
    clock: list[str]  # the column of times and that of machines, if values can be filled in time
    encoder: Encoder
    scale: Scale
    centres: Floats
    covariance: Floats
    priors: Floats  # twice the negative logarithm of each one's share of the table
    groups: Ints

    @classmethod
    def of(cls, dataset: Dataset, groups: Ints, read: Iterable[str]) -> _Prototypes:
        assert dataset.whole is not None
        order = dataset.order[groups[dataset.order] >= 0]
        used = np.unique(groups[order])
        most = int(np.clip(_ROWS_IN_ALL // len(used), *_ROWS_OF_EACH))
        rows = order[first_of_each(groups[order], most)]
        own = renumbered(groups[rows])
        kept = {*read, *_informative(dataset.encode(rows), own)}
        narrow = dataset if COMPONENTS in kept else dataset.without(dataset.kinds.keys() - kept)
        if Kind.TEXT not in narrow.kinds.values():
            narrow = replace(narrow, text_model=None)
        encoded = narrow.encode(rows)
        scale = Scale.fit(encoded, own)
        values = scale.apply(encoded, own).values

        cells, rng = np.zeros(len(rows), int), np.random.default_rng(dataset.seed)
        whitened = values @ whitening(_within(values, own))
        for positions in members(own, len(used)):
            count = min(
                _PROTOTYPES // len(used), len(positions) // _ROWS_A_PROTOTYPE, _MOST_OF_EACH
            )
            points = whitened[positions]
            centres = settle_centres(points, seed_centres(points, count, rng))
            cells[positions] = cells.max() + 1 + assign(points, centres)
        cells = renumbered(cells)
        owners = own[np.unique(cells, return_index=True)[1]]
        sizes = np.bincount(groups + 1, dataset.whole.weights)[used + 1] + 1
        shares = np.bincount(cells) * (sizes / np.bincount(own))[owners]
        clock = list(dataset.ordering.columns) if dataset.clock else []
        return cls(
            columns=list(dict.fromkeys([*narrow.kinds, *clock])),
            clock=clock,
            encoder=narrow.encoder,
            scale=scale,
            centres=group_means(values, cells, len(owners)),
            covariance=_within(values, cells),
            priors=-2 * np.log(shares),
            groups=used[owners].astype(np.int32),
        )

    def groups_of(self, frame: pl.DataFrame, among: Mask) -> Ints:
        found = np.full(frame.height, -1, np.int32)
        if not among.any():
            return found
        encoded = self.scale.measure(self.encoder.encode(frame))
        order = np.arange(frame.height)
        if self.clock and encoded.missing.any():
            order = in_order(frame[self.clock[0]], frame[self.clock[1]] if self.clock[1:] else None)

        deviations, axes = np.sqrt(np.diag(self.covariance)), whitening(self.covariance)
        plain = encoded.values / deviations, (self.centres / deviations).T
        whitened = encoded.values @ axes, (self.centres @ axes).T
        spaces = tuple(np.ascontiguousarray(each, np.float32) for each in (*plain, *whitened))
        reach = _NEIGHBOURS * bool(self.clock)
        _likeliest(spaces, order, np.array(among), reach, self.priors, self.groups, found)
        return found


def _informative(features: Features, groups: Ints) -> list[str]:
    """Each group's most informative columns in turn, so that a small group gets some."""
    count = int(groups.max()) + 1
    values = Scale.fit(features, groups).measure(features).values
    known = group_means(1.0 - features.missing, groups, count)
    means = group_means(np.clip(np.nan_to_num(values), -30, 30), groups, count) / (known + 1e-9)
    merits = np.zeros((count, len(features.kinds)))
    np.add.at(merits.T, features.sources, ((means - np.median(means, 0)) ** 2 * known).T)
    merits /= merits.max(1, keepdims=True) + 1e-12
    ranked = np.argsort(-merits, axis=1, kind="stable")
    worthy = np.take_along_axis(merits, ranked, 1) >= _INFORMATIVE
    in_turn = dict.fromkeys([ranked[0, 0], *ranked.T[worthy.T]])
    names = list(features.kinds)
    if len(names) <= _COLUMNS[0]:
        return names
    return [names[position] for position in in_turn][: int(np.clip(count + 4, *_COLUMNS))]


def _within(values: Floats, groups: Ints) -> Floats:
    offsets = values - group_means(values, groups, int(groups.max()) + 1)[groups]
    covariance = offsets.T @ offsets / len(values)
    return covariance + np.diag(0.002 * np.diag(covariance) + 1e-3)


@njit(cache=True, nogil=True)
def _likeliest(
    spaces: tuple[Floats, ...],
    order: Ints,
    among: Mask,
    reach: int,
    priors: Floats,
    groups: Ints,
    found: Ints,
) -> None:
    """An incomplete row is judged column by column, with the help of its neighbours in `order`."""
    plain, plain_centres, whitened, whitened_centres = spaces
    width, costs = plain.shape[1], np.empty(len(groups), np.float32)
    for position, row in enumerate(order):
        if not among[row]:
            continue
        is_incomplete = False
        for column in range(width):
            is_incomplete |= np.isnan(plain[row, column])
        values, centres = (plain, plain_centres) if is_incomplete else (whitened, whitened_centres)
        for cell in range(len(costs)):
            costs[cell] = priors[cell]
        for column in range(width):
            first = second = values[row, column]
            weight = np.float32(1)
            if np.isnan(first):
                first = _next_known(values, order, position, column, -1, reach)
                second = _next_known(values, order, position, column, 1, reach)
                weight = np.float32(_NEIGHBOURS_WEIGHT)
                if np.isnan(first + second):
                    continue
            # Where the rows before and after differ, as beside a spike, either may be right.
            before, after = np.float32(first), np.float32(second)
            for cell in range(len(costs)):
                centre = centres[column, cell]
                apart = min(abs(before - centre), abs(after - centre))
                costs[cell] += weight * apart * apart
        found[row] = groups[costs.argmin()]


@njit(cache=True, nogil=True, inline="always")
def _next_known(
    values: Floats, order: Ints, position: int, column: int, way: int, reach: int
) -> float:
    for step in range(1, reach + 1):
        other = position + way * step
        if 0 <= other < len(order) and not np.isnan(values[order[other], column]):
            return values[order[other], column]
    return np.nan
