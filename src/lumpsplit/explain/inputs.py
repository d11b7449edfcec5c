"""The column that a caller's labels stand for."""

from typing import Any

import polars as pl

from lumpsplit.data.frames import as_series
from lumpsplit.data.labels import as_labels
from lumpsplit.data.names import match_column


def namesake(labels: Any, frame: pl.DataFrame) -> str | None:
    """The column whose name the labels carry."""
    name = _name_of(labels)
    return None if name is None else match_column(name, frame.columns)


def are_column(labels: Any, column: pl.Series) -> bool:
    """Whether the labels are this column's values, even if renamed or in part left out.

    Labels such as `frame["speed"] > 5` carry the name of a column that they are not.
    """
    given = as_series(labels, "label")
    labelled = as_labels(given).is_not_null()
    spellings = [column, as_labels(column)] if column.dtype == pl.String else [column]
    pairs = (given.to_frame().with_columns(value=each).filter(labelled) for each in spellings)
    return any(
        each["label"].n_unique() == each["value"].n_unique() == each.n_unique() for each in pairs
    )


def target_name(y: Any, frame: pl.DataFrame) -> str:
    """The name that `y` carries, unless it has none or another column has it; then `label`."""
    column = namesake(y, frame)
    is_taken = column is not None and not are_column(y, frame[column])
    return "label" if is_taken else _name_of(y) or "label"


def _name_of(labels: Any) -> str | None:
    name = getattr(labels, "name", None)
    return name if isinstance(name, str) and name.strip() else None
