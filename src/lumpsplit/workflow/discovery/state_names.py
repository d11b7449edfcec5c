"""Name each group that was found by what marks it."""

import numpy as np

from lumpsplit.cluster.states.pipeline import rare_states
from lumpsplit.compare.advice.naming import levels_of, trait_of, unused_name
from lumpsplit.compare.dataset import Dataset
from lumpsplit.explain.sampling import Codes, head_with_all_groups
from lumpsplit.explain.scoring import score
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.temporal.lag_features import LagFeatures
from lumpsplit.rules.model import And, Compare, Expression, Or
from lumpsplit.rules.tree import columns_in

_ROWS, _ROWS_OF_EACH = 3_000, 100
_TELLING = 0.9


def name_states(dataset: Dataset, states: Codes, readings: LagFeatures | None = None) -> list[str]:
    """Names such as "high load, low speed", "rising level" and "rare: high vibration"."""
    if not states.any():
        return ["all"]
    rows = head_with_all_groups(dataset.order.astype(np.intp), states, _ROWS, _ROWS_OF_EACH)
    table, kinds = (readings, readings.kinds) if readings else (dataset, dataset.readable)
    sample = table.frame[list(kinds)][rows]
    search = RuleSearch(sample, kinds)
    names: list[str] = []
    for state, is_rare in enumerate(rare_states(states)):
        inside = states[rows] == state
        mark = search.best(inside, max_conditions=2)
        # The rows that a window sees late would lend a name a second trait that means nothing.
        if (
            readings
            and score(short := search.best(inside, max_conditions=1), sample, inside).f1 > _TELLING
        ):
            mark = short
        traits = _traits(readings.written(mark) if readings else mark)
        name = ", ".join(traits) or f"state {state + 1}"
        names.append(unused_name(f"rare: {name}" if is_rare else name, names))
    return names


def tests_in(condition: Expression | None) -> list[Expression]:
    """The conditions that `and` and `or` join."""
    match condition:
        case None:
            return []
        case And(operands) | Or(operands):
            return [test for operand in operands for test in tests_in(operand)]
    return [condition]


def _traits(condition: Expression | None) -> list[str]:
    """A column that is bounded on both sides is in the middle, or else at its extremes."""
    tests = tests_in(condition)
    traits = list(dict.fromkeys(filter(None, map(trait_of, tests))))
    bounds = [test for test in tests if isinstance(test, Compare) and test.operator[0] in "<>"]
    if len(bounds) == len(traits) == 2 and columns_in(bounds[0]) == columns_in(bounds[1]):
        low, middle, high = levels_of(bounds[0].left)
        if {low, high} == set(traits):
            if isinstance(condition, And):
                return [middle]
            is_level = high.startswith("high ")
            return [f"extreme {high.removeprefix('high ')}" if is_level else f"{low} or {high}"]
    return traits
