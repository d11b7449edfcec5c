"""Let the search for rare groups, which reads columns of numbers, see embeddings too."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.data.partitions.table import Partitioned
from lumpsplit.data.vectors import as_vectors
from lumpsplit.features.components import embedding_axes, project

_MOST_AXES = 50


def with_coordinates(
    table: Partitioned, sample: pl.DataFrame, kinds: Mapping[str, Kind]
) -> tuple[Partitioned, pl.DataFrame, Mapping[str, Kind]]:
    """The same, with a column for each leading axis of each embedding."""
    axes = {
        name: embedding_axes(as_vectors(sample[name]))[:, :_MOST_AXES]
        for name, kind in kinds.items()
        if kind is Kind.EMBEDDING
    }
    if not axes:
        return table, sample, kinds
    others = {name: kind for name, kind in kinds.items() if name not in axes}

    def spread(frame: pl.DataFrame) -> pl.DataFrame:
        columns = [frame[name] for name in others]
        for name, own in axes.items():
            scores = project(as_vectors(frame[name]), own).astype(np.float32)
            columns += [pl.Series(f"{name}[{at}]", each) for at, each in enumerate(scores.T)]
        return pl.DataFrame(columns)

    sample = spread(sample)
    table = Partitioned.of_frames(map(spread, table.batches(list(kinds))), table.scheduler)
    return table, sample, dict.fromkeys(sample.columns, Kind.NUMERIC) | others
