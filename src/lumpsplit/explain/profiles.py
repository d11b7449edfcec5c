"""Profile any groups of rows by the columns that say most about them, in ExClus's measure."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import polars as pl

from lumpsplit.cluster.exclus.attributes import Attributes
from lumpsplit.cluster.exclus.traits import Profiles
from lumpsplit.data.frames import as_frame, as_series
from lumpsplit.data.kinds import choose_columns
from lumpsplit.data.labels import as_labels, label_codes
from lumpsplit.data.names import find_column, find_columns, match_column
from lumpsplit.errors import LumpsplitError
from lumpsplit.explain.inputs import are_column, namesake
from lumpsplit.features.arrays import Ints

SELECTED = "selected"

_MOST_GROUPS = 1_000


def profile(
    data: Any,
    labels: Any = None,
    *,
    max_attributes: int = 5,
    text: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
) -> Profiles:
    """For each label, the attributes in which its rows differ most from all rows.

    Args:
        data: a table; or a recommendation, whose parts are compared with all of its rows.
        labels: a column's name, or one value for each row. Booleans passed beside the table
            are a selection, and give the one profile "selected". A recommendation gives its
            parts, compared with the whole table. Rows with no label count only among all rows.
        max_attributes: the most for one label. After its first, those that chance could
            explain are dropped.
        text: columns to read as words, whatever they hold.
        ignore: columns to leave out.
    """
    if not isinstance(max_attributes, Integral) or max_attributes < 1:
        raise LumpsplitError(f"max_attributes must be at least 1, not {max_attributes!r}.")
    frame, names, groups, source = _read_groups(data, labels)
    if not 1 <= len(names) <= _MOST_GROUPS:
        raise LumpsplitError(
            f"There are {len(names):,} different labels. Give 1 to {_MOST_GROUPS:,} categories."
        )
    skip = dict.fromkeys([*find_columns(ignore, frame.columns), *([source] if source else [])], "")
    kinds = choose_columns(frame, text=find_columns(text, frame.columns), skip=skip).kinds
    attributes = Attributes(frame, kinds)
    if not attributes.each:
        raise LumpsplitError("No column is left to profile the rows by. Add one that varies.")
    # Schwarz's price of a statistic; a group drawn at random seldom gains as much.
    by_chance = attributes.costs * np.log(frame.height) / 2
    chosen = []
    for information in attributes.information(attributes.sums(groups, len(names) + 1))[:-1]:
        first, *ranked = np.argsort(-information.round(6), kind="stable")
        informative = [
            position for position in ranked if information[position] > by_chance[position]
        ]
        chosen.append(np.array([first, *informative][:max_attributes]))
    return attributes.profiles(groups, names, chosen)


def _read_groups(data: Any, labels: Any) -> tuple[pl.DataFrame, list[str], Ints, str | None]:
    """The table, the groups' names, each row's group, and the column that holds the labels.

    Rows in no group come after the last. A recommendation is known by its `row_parts`,
    since it is defined in a higher layer.
    """
    if hasattr(data, "row_parts") and labels is None:
        own = data.row_parts >= 0
        return _of_parts(data.frame.filter(own), data, data.row_parts[own])
    frame = as_frame(data)
    if labels is None:
        raise LumpsplitError("There are no labels. Pass a column's name, or a value for each row.")
    if hasattr(labels, "row_parts"):
        _check_length(len(labels.row_parts), frame)
        return _of_parts(frame, labels, labels.row_parts)
    source = find_column(labels, frame.columns) if isinstance(labels, str) else None
    values = as_series(labels, "labels") if source is None else frame[source]
    _check_length(values.len(), frame)
    if source is None and values.dtype == pl.Boolean:
        if not values.any():
            raise LumpsplitError("The selection is empty. Select at least one row.")
        return frame, [SELECTED], np.where(values.fill_null(False).to_numpy(), 0, 1), None
    if (column := namesake(labels, frame)) and are_column(values, frame[column]):
        source = column
    names, codes = label_codes(as_labels(values))
    return frame, [name for name in names if name is not None], codes, source


def _of_parts(
    frame: pl.DataFrame, recommendation: Any, parts: Ints
) -> tuple[pl.DataFrame, list[str], Ints, str | None]:
    names = [part.name for part in recommendation.parts]
    groups = np.where(parts < 0, len(names), parts).astype(np.intp)
    return frame, names, groups, match_column(recommendation.target, frame.columns)


def _check_length(count: int, frame: pl.DataFrame) -> None:
    if count != frame.height:
        raise LumpsplitError(
            f"There are {count:,} labels for {frame.height:,} rows. Give one a row."
        )
