"""The most typical row of each group."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.data.sampling import Codes, Rows
from lumpsplit.explain.search.numbers import Numbers
from lumpsplit.features.arrays import Floats, Ints, members
from lumpsplit.features.text.words import count_words

_MISSING_NUMBER = 2.0  # spreads; no threshold can hold for it, so it makes a poor centre


def find_prototypes(frame: pl.DataFrame, kinds: Mapping[str, Kind], codes: Codes) -> Rows:
    """For each group, the row nearest to its medians, commonest categories and commonest words."""
    groups = members(codes, codes.max() + 1)
    oddness = np.zeros(frame.height)
    for name, kind in sorted(kinds.items()):
        measure = {Kind.NUMERIC: _off_median, Kind.TEXT: _odd_words}.get(kind, _rarity)
        oddness += measure(frame[name], groups)
    return np.array([rows[np.round(oddness[rows], 9).argmin()] for rows in groups])


def _off_median(values: pl.Series, groups: list[Ints]) -> Floats:
    column = Numbers(values)
    distances = np.full(len(values), _MISSING_NUMBER)
    for rows in groups:
        if len(known := rows[~column.missing[rows]]):
            own = column.values[known]
            distances[known] = np.abs(own - np.median(own)) / column.spread
    return distances**2


def _rarity(values: pl.Series, groups: list[Ints]) -> Floats:
    levels = values.rank("dense").fill_null(0).to_numpy()
    rarity = np.zeros(len(values))
    for rows in groups:
        rarity[rows] = 1 - np.bincount(levels[rows])[levels[rows]] / len(rows)
    return rarity


def _odd_words(texts: pl.Series, groups: list[Ints]) -> Floats:
    """Low for a text whose words are commoner in its group than in all the texts."""
    presence = count_words(texts)[0].sign()
    overall, oddness = presence.sum(axis=0) / len(texts), np.zeros(len(texts))
    for rows in groups:
        own = presence[rows]
        oddness[rows] = own @ (overall - own.sum(axis=0) / len(rows)) / np.sqrt(own.sum(axis=1) + 1)
    return oddness
