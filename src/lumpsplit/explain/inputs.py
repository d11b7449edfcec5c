"""Name the target that an explainer's rules set."""

from typing import Any

import polars as pl

from lumpsplit.data.frames import as_series
from lumpsplit.data.labels import as_labels
from lumpsplit.data.names import match_column


def target_name(y: Any, frame: pl.DataFrame) -> str:
    """The name that `y` carries, or else `label`.

    Labels such as `frame["speed"] > 5` carry the name of a column that they are not.
    """
    name = getattr(y, "name", None)
    if not isinstance(name, str) or not name.strip():
        return "label"
    column = match_column(name, frame.columns)
    if column is None:
        return name
    is_same = as_labels(frame[column]).equals(as_labels(as_series(y, column)))
    return name if is_same else "label"
