"""The `fill` lines that let rules label a log in spite of its missing values."""

from collections.abc import Collection

import numpy as np
import polars as pl

from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.names import match_column
from lumpsplit.data.time_index import Clock
from lumpsplit.features.arrays import Mask
from lumpsplit.features.timeseries.cleaning import share_missing
from lumpsplit.features.timeseries.interpolation import carrying_length, missing_by_accident
from lumpsplit.features.timeseries.on_change import is_logged_on_change
from lumpsplit.features.timeseries.signal import numbers_of
from lumpsplit.rules import model
from lumpsplit.rules.functions import is_time_call
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.tree import columns_in, walk

Fills = dict[str, float | None]

_MISSING_THAT_MATTERS = 0.05


def safe_fills(frame: pl.DataFrame, names: Collection[str], time: str, clock: Clock) -> Fills:
    """The columns whose last known value can stand in for none, and for how long; None is any."""
    incomplete = [name for name in names if share_missing(frame[name]) >= _MISSING_THAT_MATTERS]
    accidental = missing_by_accident(frame[list(names)], clock) if incomplete else set()
    lengths = {
        name: carrying_length(frame[name], frame[time], clock, accidental=name in accidental)
        for name in incomplete
    }
    unlimited = dict.fromkeys(
        name for name in incomplete if is_logged_on_change(frame[name], clock)
    )
    return {name: length for name, length in lengths.items() if length is not None} | unlimited


def fills_for(rulebook: Rulebook, safe: Fills, columns: list[str]) -> Fills:
    """Its own, and the safe ones for columns whose missing values it does not deal with itself."""
    tests = [r.condition for r in rulebook.rules] + [a.condition for a in rulebook.amendments]
    nodes = (node for test in tests if test for node in walk(test))
    aware = (node for node in nodes if isinstance(node, model.IsMissing) or is_time_call(node))
    handled = {match_column(name, columns) for node in aware for name in columns_in(node)}
    own = {match_column(name, columns): length for name, length in rulebook.fills.items()}
    if rulebook.looks_back and rulebook.time is None:
        safe = {}  # their lengths are not in rows
    fills = {name: length for name, length in safe.items() if name not in handled} | own
    return {name: length for name, length in fills.items() if name is not None}


def with_fills(rulebook: Rulebook, dataset: Dataset) -> Rulebook:
    """With a `fill` line for each column that it reads and that the dataset fills."""
    columns = dataset.frame.columns
    written = {match_column(name, columns) for name in rulebook.fills}
    read = (match_column(name, columns) for name in rulebook.inputs)
    wanted = (name for name in read if name and name not in written)
    fills = {name: dataset.fills[name] for name in wanted if name in dataset.fills}
    return rulebook.filled(fills, dataset.ordering)


def guessed_rows(rulebook: Rulebook, dataset: Dataset) -> Mask:
    """The rows of a log with no reading at all, or with a value carried past a change."""
    guessed = np.full(dataset.frame.height, dataset.clock is not None)
    for name in dataset.kinds:
        if guessed.any():
            guessed &= np.isnan(numbers_of(dataset.raw[name]))
    for name in filter(None, (match_column(n, dataset.frame.columns) for n in rulebook.fills)):
        guessed |= dataset.is_stale(name)
    return guessed
