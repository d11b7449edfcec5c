"""Find states that are too rare for a sample: tight groups of far rows, with valleys around them.

The far rows only propose. Each proposal is judged on every row of the table, since a sample that
favours far rows would show a valley in any long tail.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.evidence.rare_groups.background import BackgroundModel
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.encoding import MissingCodes
from lumpsplit.features.numerics import quantiles

FEWEST_TABLE_ROWS, USUAL_ROWS = 20_000, 6_000
LARGEST_SHARE = 0.05
_SMALLEST_SHARE, _FEWEST_ROWS = 0.0002, 30
_MOST_TRIED, _MOST_GROUPS, _MOST_COLUMNS = 150, 16, 40
_APART, _WELL_APART, _INFORMATIVE = 5.0, 10.0, 1.2  # in standard deviations
_WORTH_A_COLUMN = 0.03  # of the squared distance so far
_WIDEST_ALONE = 4.0
_WINDOW, _VALLEYS = 1.5, np.arange(2.25, 4.3, 0.25)  # the middles of the valleys that are tried
_DEEP, _STRONG, _MOST_OUTSIDE = 0.3, 4.5, 0.3
_ROUNDS = 4


@dataclass(frozen=True, eq=False)
class RareGroup:
    rows: Ints  # ascending
    size: int  # in the whole table, even where `rows` are those of a sample
    columns: tuple[str, ...]  # that mark it
    strength: float  # of the valley between it and the nearest usual rows, in standard errors
    ratio: float  # the valley's density over the rare group's


class _Offsets(NamedTuple):
    """Where some rows lie from a proposal's centre."""

    rows: Ints
    along: Floats  # towards the nearest usual rows, in its spreads
    across: Floats  # in its radii
    radial: Floats  # likewise


@dataclass(frozen=True)
class _Proposal:
    columns: Ints
    centre: Floats
    spreads: Floats
    cells: Floats  # how far each usual cell (down) lies in each column, in spreads
    distinct: float  # the share of its rows that are no copies

    def offsets(self, values: Floats, start: int = 0) -> _Offsets:
        """Of the rows near it, if they have the columns that would tell them from every cell."""
        away = (values - self.centre) / self.spreads
        rows = np.flatnonzero(~(np.abs(away) > 7).any(1))
        known, away = ~np.isnan(away[rows]), np.nan_to_num(away[rows])
        apart = known @ self.cells.T**2
        told = apart.min(1, initial=np.inf) >= _APART**2
        rows, known, away, apart = rows[told], known[told], away[told], apart[told]
        nearest = self.cells[apart.argmin(1)]
        along = (away * nearest).sum(1) / np.sqrt(apart.min(1, initial=np.inf))
        squares, count = (away**2).sum(1), known.sum(1)
        radii = count + 3.5 * np.sqrt(2 * count)
        across = np.sqrt(np.maximum(squares - along**2, 0) / radii)
        # In many columns its radius is long, and would reach rows that are nearer to a cell.
        is_usual = (away @ self.cells.T > apart / 2).any(1)
        radial, near = np.where(is_usual, np.inf, np.sqrt(squares / radii)), across <= 2
        return _Offsets(start + rows[near], along[near], across[near], radial[near])


def find_rare_groups(
    table: Partitioned,
    sample: pl.DataFrame,
    kinds: Mapping[str, Kind],
    no_readings: MissingCodes,
) -> tuple[RareGroup, ...]:
    """`sample` is single rows of the table, drawn fairly and in random order."""
    numbers = [name for name, kind in kinds.items() if kind in (Kind.NUMERIC, Kind.BOOLEAN)]
    if not numbers:
        return ()
    usual = BackgroundModel.of(sample[numbers], no_readings)
    proposals = list(_proposals(usual, usual.measure(sample).T, table))
    if not proposals:
        return ()
    names = sorted({usual.names[c] for each in proposals for c in each.columns})
    measuring = partial(_offsets_in, usual, proposals)
    rare_groups: list[RareGroup] = []
    for proposal, parts in zip(
        proposals, zip(*table.map(measuring, names, table.starts), strict=True), strict=True
    ):
        offsets = _Offsets(*map(np.concatenate, zip(*parts, strict=True)))
        rare_group = _judged(proposal, offsets, np.ones(len(offsets.rows)), table.rows)
        if rare_group is None or rare_group.strength < _STRONG or rare_group.ratio > _DEEP:
            continue
        taken = np.concatenate([rare_group.rows[:0], *(each.rows for each in rare_groups)])
        if len(rows := np.setdiff1d(rare_group.rows, taken)) > rare_group.size / 2:
            columns = tuple(usual.names[column] for column in proposal.columns)
            rare_groups.append(replace(rare_group, rows=rows, size=len(rows), columns=columns))
    return tuple(rare_groups)


def _offsets_in(
    usual: BackgroundModel, proposals: list[_Proposal], frame: pl.DataFrame, start: int
) -> list[_Offsets]:
    return [each.offsets(usual.measure(frame, each.columns).T, start) for each in proposals]


def _proposals(usual: BackgroundModel, sample: Floats, table: Partitioned) -> Iterator[_Proposal]:
    """From each kind of far row, those that pass a lenient test on the weighted rows at hand."""
    far = usual.far_rows(table)
    near = sample[usual.outlier_score(sample.T)[0] <= usual.threshold]
    values = np.asfortranarray(np.vstack([far.values, near]))
    weights = np.append(far.weights, np.full(len(near), table.rows / len(sample)))
    totals = np.bincount(far.kinds, far.weights)
    taken, count = np.zeros(len(values), bool), 0
    for kind in np.flatnonzero(totals >= _fewest(table.rows) / 3)[::-1][:_MOST_TRIED]:
        members: Ints = np.flatnonzero(far.kinds == kind)
        if taken[members].mean() > 0.5:
            continue
        settled = _settled(usual, values, weights, members)
        rare_group = settled and _judged(*settled, weights[settled[1].rows], table.rows)
        if (
            settled
            and rare_group
            and rare_group.ratio < 2 * _DEEP
            and taken[rare_group.rows].mean() < 0.5
        ):
            taken[rare_group.rows] = True
            yield settled[0]
            if (count := count + 1) == _MOST_GROUPS:
                return


def _settled(
    usual: BackgroundModel, values: Floats, weights: Floats, members: Ints
) -> tuple[_Proposal, _Offsets] | None:
    """Move to the middle of the rows nearby. On a tail, that slides down to the usual rows."""
    rng = np.random.default_rng(0)
    for _ in range(_ROUNDS):
        if len(members) < _FEWEST_ROWS / 3:
            return None
        drawn = rng.choice(members, 300, p=weights[members] / weights[members].sum())
        own = values[members[:100]]
        proposal = _around(usual, values[drawn], len(set(map(bytes, own.copy()))) / len(own))
        if proposal is None:
            return None
        offsets = proposal.offsets(values[:, proposal.columns])
        members = offsets.rows[offsets.radial <= 1]
    assert proposal is not None
    return proposal, offsets


def _around(usual: BackgroundModel, members: Floats, distinct: float) -> _Proposal | None:
    """In the few columns that part these rows from every cell."""
    low, high = quantiles(members, [0.16, 0.84])
    centre, widths, known = (low + high) / 2, (high - low) / 2, 1 - np.isnan(members).mean(0)
    # A reading that never varies is a sentinel, a stuck sensor or a setting, and marks no state.
    informative: Mask = ((widths > 0) | usual.is_switch) & (known > 0.2)
    away = np.where(informative, (usual.centres - centre) / np.fmax(usual.spreads, widths), 0)
    gains = away**2 * known * (np.abs(away) >= _INFORMATIVE)
    columns: list[int] = []
    apart = np.zeros(len(away))
    while len(columns) < _MOST_COLUMNS:
        needy = (apart < _WELL_APART**2) & (gains.max(1) > _WORTH_A_COLUMN * apart)
        if not needy.any():
            break
        cell = np.where(needy, apart, np.inf).argmin()
        columns.append(int(gains[cell].argmax()))
        apart += gains[:, columns[-1]]
        gains[:, columns[-1]] = 0
    nearest = (away[:, columns] ** 2).sum(1).argmin()
    spreads = np.maximum(widths, usual.spreads[nearest])[columns]
    away = (usual.centres - centre)[:, columns] / np.maximum(usual.spreads[:, columns], spreads)
    if (away**2).sum(1).min() < _APART**2:
        return None
    # Wild readings of one sensor spread widely, while nothing else moves with them.
    moved = informative & (np.abs(usual.centres[nearest] - centre) >= 3 * usual.spreads[nearest])
    if moved.sum() == 1 and (widths > _WIDEST_ALONE * usual.spreads[nearest])[moved].all():
        return None
    return _Proposal(np.array(columns), centre[columns], spreads, away.astype(np.float32), distinct)


def _judged(proposal: _Proposal, offsets: _Offsets, weights: Floats, rows: int) -> RareGroup | None:
    _, along, across, radial = offsets
    core, *valleys = (
        weights[(across <= 1) & (np.abs(along - middle) <= _WINDOW / 2)].sum()
        for middle in (0, *_VALLEYS)
    )
    valley = min(valleys)
    edge = _VALLEYS[np.flatnonzero(np.array(valleys) == valley)[-1]]
    inside = (along < edge) & (radial <= 2)
    size, behind = weights[inside].sum(), along <= 1
    outside = weights[behind & inside & (radial > 1)].sum()
    if not (core and _fewest(rows) <= size <= LARGEST_SHARE * rows):
        return None
    if outside > _MOST_OUTSIDE * weights[behind & (radial <= 1)].sum():
        return None
    strength = (core - valley) * np.sqrt(proposal.distinct / (core + valley))
    return RareGroup(offsets.rows[inside], int(size), (), float(strength), float(valley / core))


def _fewest(rows: int) -> float:
    return max(_FEWEST_ROWS, _SMALLEST_SHARE * rows)
