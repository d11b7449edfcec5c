"""The rows that have a label only because they keep the state before them."""

import numpy as np
import polars as pl

from lumpsplit.features.arrays import Mask
from lumpsplit.rules.model import KEEP, Amendment, Rule
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.tree import columns_in


def kept_rows(rulebook: Rulebook, frame: pl.DataFrame) -> Mask:
    """Those labelled by `uncovered -> previous(target)`, or while a table delays an earlier one.

    They are unlike their label by design. Rows that rules on readings keep may be a further state.
    """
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

    own = (line for line in lines if isinstance(line, Rule) and line.target == rulebook.target)
    delays = all(set(columns_in(rule.condition)) <= set(rulebook.targets) for rule in own)
    kept = np.zeros(frame.height, bool)
    for position, line in enumerate(lines):
        waits = delays and line == Rule(rulebook.target, KEEP)
        if waits or line == Amendment(rulebook.target, (None,), KEEP, line.condition):
            kept |= is_blank(position) & ~is_blank(position + 1)
    return kept
