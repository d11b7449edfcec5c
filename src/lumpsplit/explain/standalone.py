"""Learn a rulebook that gives rows their labels without reading any label."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from lumpsplit.data.kinds import Kind
from lumpsplit.explain.search import RuleSearch
from lumpsplit.rules.model import Rule
from lumpsplit.rules.rulebook import Rulebook


def learn_rulebook(
    frame: pl.DataFrame,
    kinds: Mapping[str, Kind],
    labels: pl.Series,
    target: str,
    random_state: int,
) -> tuple[Rulebook, float]:
    """A rulebook learned from the labelled rows, and its accuracy on rows held out."""
    frame, labels = frame.select(sorted(kinds)).filter(labels.is_not_null()), labels.drop_nulls()
    held_out = frame.hash_rows(random_state).to_numpy() % 4 == 0

    def learn(rows: np.ndarray) -> Rulebook:
        search, known = RuleSearch(frame.filter(rows), kinds), labels.filter(rows)
        names = known.value_counts(sort=True)[:, 0].to_list()
        found = {name: search.best((known == name).to_numpy(), max_conditions=12) for name in names}
        rules = [Rule(target, name, found[name]) for name in names[:0:-1] if found[name]]
        return Rulebook.from_statements([*rules, Rule(target, names[0])])

    right = learn(~held_out).label(frame.filter(held_out)).eq_missing(labels.filter(held_out))
    return learn(np.ones(frame.height, bool)), float(right.to_numpy().mean())
