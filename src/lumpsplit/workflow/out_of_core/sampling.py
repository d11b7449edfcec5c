"""Draw the sample of a large table: a fair share of it, and enough of each rare label and state."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from lumpsplit.compare.out_of_core.sample_index import FAIR, NEIGHBOUR, RARE, SampleIndex
from lumpsplit.data.kinds import LATENT, Kind, choose_columns, clock_among
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.data.time_index import Clock, in_order
from lumpsplit.evidence.rare_groups.coordinates import with_coordinates
from lumpsplit.evidence.rare_groups.detect import USUAL_ROWS, RareGroup, find_rare_groups
from lumpsplit.features.arrays import Ints
from lumpsplit.features.encoding import Encoder
from lumpsplit.features.timeseries.duplicates import find_copies
from lumpsplit.progress import stage
from lumpsplit.workflow.out_of_core.full_labels import FullLabels
from lumpsplit.workflow.source import Source

CELLS, ROWS = 3_600_000, (20_000, 60_000)  # of the fair draw
_RUNS = 48
_ROWS_A_LABEL, _ROWS_OF_ALL_LABELS = (300, 1_000), 12_000
_ROWS_AN_ISLAND = 200
_NEIGHBOURS, _MOST_NEIGHBOURS = 4, 6_000  # on each side of a rare row, and in all
_ROWS_TO_FIND_A_CLOCK = 2_000


def draw_sample(source: Source, table: Partitioned) -> Source:
    """The source with a sample of the table as its frame."""
    options, rulebook = source.options, source.rulebook
    full_labels = FullLabels.of(rulebook, table)
    stage("Drawing a sample")
    draw = _Draw(table, *_clock(source, table), np.random.default_rng(options.random_state))
    fair = draw.fair()
    paired = np.array([*options.must_link, *options.cannot_link], int).ravel()
    whole = draw.around(
        SampleIndex(table, fair, np.full(len(fair), FAIR)), draw.rare(full_labels, fair)
    )
    whole = _with(whole, paired, RARE)
    # A run may fall in a rare state's only episode, and make it look usual. Single rows can't.
    singles = draw.rng.integers(table.rows, size=USUAL_ROWS)
    numbers = np.union1d(whole.rows, singles)
    taken = table.take(numbers)
    frame = taken[np.searchsorted(numbers, whole.rows)]
    first = replace(source, frame=frame, whole=whole, _prepared={})
    rare_groups = _rare_groups(first, table, taken[np.searchsorted(numbers, singles)])
    if not rare_groups:
        return first

    stage("Adding the rare states to the sample")
    wanted = np.concatenate([draw.rng.permutation(i.rows)[:_ROWS_AN_ISLAND] for i in rare_groups])
    wider = draw.around(whole, wanted)
    added = np.setdiff1d(wider.rows, whole.rows)
    frame = pl.concat([first.frame, table.take(added)])[np.argsort(np.append(whole.rows, added))]
    inside = [np.flatnonzero(np.isin(wider.rows, rare_group.rows)) for rare_group in rare_groups]
    roles, members = wider.roles.copy(), np.concatenate(inside)
    roles[members] = np.minimum(roles[members], RARE)
    rare_groups = tuple(
        replace(each, rows=rows) for each, rows in zip(rare_groups, inside, strict=True)
    )
    whole = replace(wider, roles=roles, rare_groups=rare_groups)
    return replace(source, frame=frame, whole=whole, _prepared={})


def _rare_groups(
    source: Source, table: Partitioned, singles: pl.DataFrame
) -> tuple[RareGroup, ...]:
    """A log's repeated columns are not read."""
    chosen, (time, group) = source.chosen(source.rulebook), source.order_columns(source.rulebook)
    judging = source.options.judging(chosen.kinds)
    kinds: dict[str, Kind] = {n: kind for n, kind in judging.items() if kind not in LATENT}
    if clock := Clock.of(source.frame, time or clock_among(chosen.left_out), group):
        copies = find_copies(source.frame, list(kinds), clock, source.important(source.rulebook))
        kinds = {name: kind for name, kind in kinds.items() if name not in copies}
    codes = Encoder(source.frame, kinds, np.arange(0)).missing_codes
    kinds |= {name: kind for name, kind in judging.items() if kind is Kind.EMBEDDING}
    return find_rare_groups(*with_coordinates(table, singles, kinds), codes)


def _clock(source: Source, table: Partitioned) -> tuple[bool, str | None, str | None]:
    """Whether the table is a log, and its columns of times and of machines."""
    time, group = source.order_columns(source.rulebook)
    if time is None:
        first = table.only([0]).collect()
        some = first.gather_every(1 + first.height // _ROWS_TO_FIND_A_CLOCK)
        skip = dict.fromkeys(filter(None, (*source.options.ignore, group)), "")
        time = clock_among(choose_columns(some, skip=skip).left_out)
    return time is not None or source.rulebook.looks_back, time, group


@dataclass(frozen=True)
class _Draw:
    table: Partitioned
    is_log: bool
    time: str | None
    group: str | None
    rng: np.random.Generator

    def fair(self) -> Ints:
        """In a log, unbroken runs from every stretch of it, so that stays and gaps make sense."""
        rows = self.table.rows
        count = min(int(np.clip(CELLS // len(self.table.schema), *ROWS)), rows)
        runs = _RUNS if self.is_log else count
        edges, length = np.arange(runs + 1) * rows // runs, count // runs
        starts = self.rng.integers(edges[:-1], edges[1:] - length, endpoint=True)
        return np.sort(self._rows_at((starts[:, None] + np.arange(length)).ravel()))

    def rare(self, full_labels: FullLabels, fair: Ints) -> Ints:
        """More rows of each label of which the fair draw has too few, at random."""
        count = len(full_labels.names)
        enough = np.clip(_ROWS_OF_ALL_LABELS // max(count, 1), *_ROWS_A_LABEL)
        lacking = enough - np.bincount(full_labels.codes[fair] + 1, minlength=count + 1)[1:]
        chances = np.append(
            np.where(full_labels.sizes <= enough, 1, lacking / full_labels.sizes), 0
        )
        starts = self.table.starts
        return np.concatenate(
            [
                start + np.flatnonzero(self.rng.random(len(codes)) < chances[codes])
                for start, codes in zip(
                    starts, np.split(full_labels.codes, starts[1:]), strict=True
                )
            ]
        )

    def around(self, whole: SampleIndex, rare: Ints) -> SampleIndex:
        """With these rows, and in a log those beside them, from which their gaps are filled."""
        whole = _with(whole, rare, RARE)
        reach = min(_NEIGHBOURS, _MOST_NEIGHBOURS // max(2 * len(rare), 1)) * self.is_log
        if not reach or not len(rare):
            return whole
        order = self._order
        positions = rare if order is None else np.flatnonzero(np.isin(order, rare, kind="table"))
        beside = (positions[:, None] + np.arange(-reach, reach + 1)).clip(0, self.table.rows - 1)
        return _with(whole, self._rows_at(beside.ravel()), NEIGHBOUR)

    def _rows_at(self, positions: Ints) -> Ints:
        return positions if self._order is None else self._order[positions]

    @cached_property
    def _order(self) -> Ints | None:
        """The rows in time, one machine after another; None if that is the table's order."""
        if self.group is None and (self.time is None or self._is_sorted(self.time)):
            return None
        if not self.is_log:
            return None
        keys = self.table.collect([name for name in (self.time, self.group) if name is not None])
        times = keys[self.time] if self.time else pl.int_range(keys.height, eager=True)
        return in_order(times, keys[self.group] if self.group else None)

    def _is_sorted(self, time: str) -> bool:
        ends = list(self.table.map(_ends_if_sorted, [time]))
        sorted_ends = [end for end in ends if end is not None]
        return len(sorted_ends) == len(ends) and pl.concat(sorted_ends).is_sorted()


def _ends_if_sorted(frame: pl.DataFrame) -> pl.Series | None:
    times = frame.to_series().drop_nulls()
    return pl.concat([times.head(1), times.tail(1)], rechunk=True) if times.is_sorted() else None


def _with(whole: SampleIndex, rows: Ints, role: int) -> SampleIndex:
    """A row that is there for several reasons has the weightiest."""
    every, roles = np.append(whole.rows, rows), np.append(whole.roles, np.full(len(rows), role))
    order = np.argsort(roles, kind="stable")
    numbers, firsts = np.unique(every[order], return_index=True)
    return replace(whole, rows=numbers, roles=roles[order][firsts])
