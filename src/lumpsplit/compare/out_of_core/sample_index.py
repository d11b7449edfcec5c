"""A table that is too large for memory, of which a review holds only a sample."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import polars as pl

from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.evidence.rare_groups.detect import RareGroup
from lumpsplit.features.arrays import Floats, Ints, Mask

# Why a row is in the sample: it was drawn fairly, is of a rare label or state, or is next in time
# to one that is.
FAIR, RARE, NEIGHBOUR = range(3)

Each = TypeVar("Each", Ints, Mask)


@dataclass(frozen=True, eq=False)
class SampleIndex:
    table: Partitioned
    rows: Ints  # the number of each row of the sample, ascending
    roles: Ints
    rare_groups: tuple[RareGroup, ...] = ()  # whose `rows` are positions in the sample

    @property
    def weights(self) -> Floats:
        """About how many rows of the table each row of the sample stands for."""
        is_fair = self.roles == FAIR
        weights = np.where(is_fair, self.table.rows / is_fair.sum(), 1.0)
        for rare_group in self.rare_groups:
            weights[rare_group.rows] = rare_group.size / len(rare_group.rows)
        return weights

    def pieces(self, values: Each) -> list[Each]:
        """One value a row of the table, cut as its partitions are."""
        return np.split(values, self.table.starts[1:])

    def sampled(self) -> Iterator[tuple[Ints, slice]]:
        """For each partition, its own numbers for the sampled rows, and their positions."""
        edges = np.searchsorted(self.rows, [*self.table.starts, self.table.rows])
        for start, first, stop in zip(self.table.starts, edges, edges[1:], strict=False):
            yield self.rows[first:stop] - start, slice(first, stop)

    def columns(self, names: Sequence[str], kept: Mask) -> pl.DataFrame:
        """Some columns of some rows."""
        return pl.concat(
            self.table.map(pl.DataFrame.filter, names, self.pieces(kept)), rechunk=True
        )
