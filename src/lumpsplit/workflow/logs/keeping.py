"""The rows that have a label only because they keep the state before them."""

import numpy as np
import polars as pl

from lumpsplit.features.arrays import Mask
from lumpsplit.rules.model import KEEP, Amendment
from lumpsplit.rules.rulebook import Rulebook


def kept_rows(rulebook: Rulebook, frame: pl.DataFrame) -> Mask:
    """Those labelled by `uncovered -> previous(target)`. They are unlike their label by design."""
    tables = rulebook.tables[: rulebook.targets.index(rulebook.target) + 1]
    lines = [line.statement for table in tables for line in table.lines]

    def is_blank(count: int) -> Mask:
        opening = [*lines[:count], Amendment(rulebook.target, ("any",), "any")]
        return (
            Rulebook.from_statements(opening, None, rulebook.ordering)
            .label(frame)
            .is_null()
            .to_numpy()
        )

    kept = np.zeros(frame.height, bool)
    for position, line in enumerate(lines):
        if line == Amendment(rulebook.target, (None,), KEEP, line.condition):
            kept |= is_blank(position) & ~is_blank(position + 1)
    return kept
