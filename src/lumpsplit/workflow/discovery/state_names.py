"""Name each group that was found by what marks it."""

from functools import partial

from lumpsplit.cluster.states.pipeline import rare_states
from lumpsplit.compare.advice.naming import distinct_traits, unused_name
from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.sampling import Codes, head_with_all_groups
from lumpsplit.explain.scoring import score
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.temporal.lag_features import LagFeatures
from lumpsplit.workflow.discovery.first_rules import rows_to_describe

_ROWS, _ROWS_OF_EACH = 3_000, 100
_ENOUGH_ALONE = 0.9


def name_states(dataset: Dataset, states: Codes, readings: LagFeatures | None = None) -> list[str]:
    """Names such as "high load, low speed", "rising level" and "rare: high vibration"."""
    if not states.any():
        return ["all"]
    rows = head_with_all_groups(rows_to_describe(dataset, states), states, _ROWS, _ROWS_OF_EACH)
    table, kinds = (readings, readings.kinds) if readings else (dataset, dataset.readable)
    sample = table.frame[rows]
    search = RuleSearch(sample, kinds)
    marks = []
    for state in range(states.max() + 1):
        inside = states[rows] == state
        best = partial(search.best, inside, forbid=dataset.despite)
        mark = best(max_conditions=2)
        # The rows that a window sees late would lend a name a second trait that means nothing.
        if readings and score(short := best(max_conditions=1), sample, inside).f1 > _ENOUGH_ALONE:
            mark = short
        marks.append(readings.written(mark) if readings else mark)
    names: list[str] = []
    for state, (traits, is_rare) in enumerate(
        zip(distinct_traits(marks, 2), rare_states(states), strict=True)
    ):
        name = ", ".join(traits) or f"state {state + 1}"
        names.append(unused_name(f"rare: {name}" if is_rare else name, names))
    return names
