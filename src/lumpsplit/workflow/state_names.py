"""Name each group that was found by what marks it."""

import numpy as np

from lumpsplit.cluster.sprada.states import rare_states
from lumpsplit.compare.dataset import Dataset
from lumpsplit.compare.naming import trait_of, unused_name
from lumpsplit.explain.sampling import Codes, head_with_all_groups
from lumpsplit.explain.search import RuleSearch
from lumpsplit.rules.model import And, Compare, Expression, Or
from lumpsplit.rules.tree import columns_in

_ROWS, _ROWS_OF_EACH = 3_000, 100


def name_states(dataset: Dataset, states: Codes) -> list[str]:
    """Names such as "high load, low speed" and "rare: high vibration"."""
    if not states.any():
        return ["all"]
    rows = head_with_all_groups(dataset.order.astype(np.intp), states, _ROWS, _ROWS_OF_EACH)
    search = RuleSearch(dataset.frame[list(dataset.kinds)][rows], dataset.kinds)
    names: list[str] = []
    for state, is_rare in enumerate(rare_states(states)):
        traits = _traits(search.best(states[rows] == state, max_conditions=2))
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
        where = "middle" if isinstance(condition, And) else "extreme"
        return [f"{where} {traits[0].partition(' ')[2]}"]
    return traits
