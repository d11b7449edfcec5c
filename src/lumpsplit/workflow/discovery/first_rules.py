"""The first rulebook: the plainest rules that give the groups that were found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lumpsplit.cluster.states.pipeline import rare_states
from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.sampling import Codes, head_with_all_groups
from lumpsplit.explain.partition import PartStep, assign_parts
from lumpsplit.explain.rule_lists import ListLearner, incomplete_columns
from lumpsplit.explain.search.marker import Preferences, missing_in
from lumpsplit.explain.temporal.lag_features import LagFeatures, clearly_helps
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.rules.engine.evaluation import holds
from lumpsplit.rules.logic import all_of
from lumpsplit.rules.model import Column, Expression, IsMissing, Or, Rule
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.tree import columns_in
from lumpsplit.views.wording import percent

Lines = list[PartStep]  # the first whose condition holds gives the state

_ROWS, _ROWS_OF_EACH = 8_000, 100
_CONDITIONS_A_STATE = 4
_FAITHFUL = 0.965
_WORTH_THE_TROUBLE = 0.01  # the share of rows that a less plain list must put right


@dataclass(frozen=True)
class FirstRules:
    lines: Lines
    assigned: Ints  # the state that they give each row
    fidelity: float
    readings: LagFeatures | None = None  # those that they read, if they look back

    def rulebook(self, names: Sequence[str], target: str) -> Rulebook:
        comment = (
            "The first rule that holds wins. "
            f"They give {percent(self.fidelity)} of rows the state found."
        )
        return Rulebook.from_statements(
            [Rule(target, names[state], test) for state, test in self.lines],
            comment if len(names) > 1 else "No states stand apart.",
            self.readings.ordering if self.readings else None,
        )


def first_rules(dataset: Dataset, states: Codes) -> FirstRules:
    """Each of the `states` has rows. In a log, the rules look back where that clearly helps."""
    if not states.any():
        return FirstRules([PartStep(0, None)], states, 1.0)
    order = rows_to_describe(dataset, states)
    best = _plainest(dataset, states, order, None)
    if best.fidelity < _FAITHFUL and dataset.log is not None:
        readings = dataset.log.readings(states, best.assigned != states)
        timed = readings and _plainest(dataset, states, order, readings)
        best = timed if timed and clearly_helps(1 - timed.fidelity, 1 - best.fidelity) else best
    return _for_rows_with_readings(best, dataset)


def rows_to_describe(dataset: Dataset, states: Codes) -> NDArray[np.intp]:
    """In random order, those that have a reading, and all of a state in which none has."""
    read = ~missing_in(dataset.frame, dataset.readable).all(1)
    read |= np.bincount(states, read)[states] == 0
    return dataset.order[read[dataset.order]].astype(np.intp)


def _plainest(
    dataset: Dataset, states: Codes, order: Ints, readings: LagFeatures | None
) -> FirstRules:
    table, kinds = (readings, readings.kinds) if readings else (dataset, dataset.readable)
    frame = table.frame
    rows = head_with_all_groups(order.astype(np.intp), states, _ROWS, _ROWS_OF_EACH)
    # The few missing values that a `fill` line leaves are not worth a test for each.
    incomplete = incomplete_columns(frame[np.sort(order)], kinds.keys() - dataset.fills.keys())
    preferences = Preferences(
        (), dataset.despite, dataset.clock.positions if dataset.clock else None
    )
    learner = ListLearner(frame[rows], kinds, states[rows], incomplete, preferences.of_rows(rows))
    best = FirstRules([], states, -1.0)
    for lines in _plainest_first(learner, rare_states(states)):
        if readings:
            lines = [PartStep(*line) for line in readings.written_list(lines)]
        assigned = assign_parts(frame, lines)
        share = float(np.mean((assigned == states)[order]))
        if share > best.fidelity + _WORTH_THE_TROUBLE:
            read = readings and readings.only(readings.read_by(test for _, test in lines))
            best = FirstRules(lines, assigned, share, read)
        if best.fidelity >= _FAITHFUL:
            break
    return best


def _plainest_first(learner: ListLearner, rare: Mask) -> Iterator[Lines]:
    """A rule for each state; then several; then longer ones and weighted sums."""
    # Rare states come early, since they must not get the leftovers.
    yield learner.one_each(_CONDITIONS_A_STATE, rare, exact=False)
    if shortened := learner.shortened(learner.several(), _CONDITIONS_A_STATE * len(rare)):
        yield shortened
    yield learner.one_each(_CONDITIONS_A_STATE, rare, exact=True)


def _for_rows_with_readings(rules: FirstRules, dataset: Dataset) -> FirstRules:
    """With a test on each line that would give a state to a row with no readings at all.

    Values that a `fill` line carries may still decide such a row.
    """
    read = dict.fromkeys(name for _, condition in rules.lines for name in columns_in(condition))
    unfilled = [name for name in read if name not in dataset.fills]
    if not unfilled:
        return rules
    lines, blank = list(rules.lines), (rules.readings or dataset).frame.clear(1)
    for position, (state, condition) in enumerate(rules.lines):
        verdict = condition is None or holds(condition, blank)[0]
        if verdict is None and dataset.fills.keys().isdisjoint(columns_in(condition)):
            break  # the row is undecidable, and reaches no later line
        if verdict:
            tests = [condition, _any_reading(dataset, unfilled)]
            lines[position] = PartStep(state, all_of(filter(None, tests)))
    return replace(rules, lines=lines)


def _any_reading(dataset: Dataset, read: Sequence[str]) -> Expression:
    """That one of the columns `read` has a value, or one of the few that other rows need."""
    names = list(dataset.readable)
    has_value = ~missing_in(dataset.raw, names)  # (rows, names)
    chosen = [names.index(name) for name in read]
    for usable in ([name not in dataset.fills for name in names], True):
        while (gains := has_value[~has_value[:, chosen].any(1)].sum(0) * usable).any():
            chosen.append(int(gains.argmax()))
    tests = tuple(IsMissing(Column(names[column]), negated=True) for column in chosen)
    return Or(tests) if len(tests) > 1 else tests[0]
