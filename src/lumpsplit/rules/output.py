"""The layout of labelled output: the input's columns, then the targets."""

from collections.abc import Sequence
from itertools import chain, count

import polars as pl


def with_targets(frame: pl.DataFrame, targets: Sequence[pl.Series]) -> pl.DataFrame:
    """The frame with the targets after its own columns, none of which is lost."""
    renamed = kept_names(frame.columns, [target.name for target in targets])
    return frame.rename(renamed).hstack(list(targets))


def kept_names(columns: Sequence[str], targets: Sequence[str]) -> dict[str, str]:
    """New names for the columns that are called like a target, in any letter case."""
    clashing = {target.casefold() for target in targets}
    taken = clashing | {column.casefold() for column in columns}
    renamed = {}
    for column in columns:
        if column.casefold() in clashing:
            options = chain([f"{column}_before"], (f"{column}_before_{n}" for n in count(2)))
            renamed[column] = next(name for name in options if name.casefold() not in taken)
            taken.add(renamed[column].casefold())
    return renamed
