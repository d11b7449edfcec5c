"""The first rulebook: the plainest rules that give the groups that were found."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lumpsplit.cluster.states.pipeline import rare_states
from lumpsplit.compare.dataset import Dataset
from lumpsplit.data.kinds import Kind
from lumpsplit.explain.decision_list import DecisionList, decidable
from lumpsplit.explain.partition import PartStep, assign_parts
from lumpsplit.explain.sampling import Codes, head_with_all_groups
from lumpsplit.explain.scoring import covered_rows
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.explain.search.weighted import weighted_rule
from lumpsplit.explain.temporal.lag_features import LagFeatures, clearly_helps
from lumpsplit.features.arrays import Ints, Mask
from lumpsplit.features.timeseries.cleaning import share_missing
from lumpsplit.rules.logic import all_of
from lumpsplit.rules.model import Column, Expression, IsMissing, Rule
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.tree import columns_in
from lumpsplit.views.wording import percent
from lumpsplit.workflow.discovery.state_names import tests_in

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
    plain = _plainest(dataset, states, None)
    if plain.fidelity >= _FAITHFUL or dataset.log is None:
        return plain
    readings = dataset.log.readings(states, plain.assigned != states)
    timed = readings and _plainest(dataset, states, readings)
    return timed if timed and clearly_helps(1 - timed.fidelity, 1 - plain.fidelity) else plain


def _plainest(dataset: Dataset, states: Codes, readings: LagFeatures | None) -> FirstRules:
    table, kinds = (readings, readings.kinds) if readings else (dataset, dataset.readable)
    frame = table.frame[list(kinds)]
    rows = head_with_all_groups(dataset.order.astype(np.intp), states, _ROWS, _ROWS_OF_EACH)
    # The few gaps that a `fill` line leaves are not worth a test for each.
    gappy = {n for n in kinds if n not in dataset.fills and share_missing(frame[n])}
    best = FirstRules([], states, -1.0)
    learner = _Learner(frame[rows], kinds, states[rows], rare_states(states), gappy)
    for lines in learner.plainest_first():
        if readings:
            lines = [PartStep(*line) for line in readings.written_list(lines)]
        assigned = assign_parts(frame, lines)
        if (share := float(np.mean(assigned == states))) > best.fidelity + _WORTH_THE_TROUBLE:
            read = readings and readings.only(readings.read_by(test for _, test in lines))
            best = FirstRules(lines, assigned, share, read)
        if best.fidelity >= _FAITHFUL:
            break
    return best


class _Learner:
    def __init__(
        self,
        frame: pl.DataFrame,
        kinds: Mapping[str, Kind],
        states: Codes,
        rare: Mask,
        gappy: set[str],
    ) -> None:
        self._frame, self._kinds, self._states, self._gappy = frame, kinds, states, gappy
        self._search = RuleSearch(frame, kinds)
        self._rare, self._count = rare, len(rare)

    def plainest_first(self) -> Iterator[Lines]:
        """A rule for each state; then several; then weighted sums, for states that lie aslant."""
        everything = np.ones(len(self._states), bool)
        errors = np.array([self._plain(state, everything)[0] for state in range(self._count)])
        # The surest come first, and before them the episodes: those must not get the leftovers.
        order = np.argsort(errors - (self._rare & (errors < 0.5)), kind="stable").tolist()
        yield self._one_each(order, weighted=False)
        several = DecisionList(self._frame, self._kinds, self._states, everything).conditions()
        if shortened := self._shortened([PartStep(*line) for line in several]):
            yield shortened
        yield self._one_each(order, weighted=True)

    def _one_each(self, order: list[int], *, weighted: bool) -> Lines:
        """Each state's rule need only tell it from the rows that earlier rules have left."""
        left = np.ones(len(self._states), bool)
        lines: Lines = []
        for state in order[:-1]:
            error, condition = self._plain(state, left)
            if weighted and error > 1 - _FAITHFUL:
                rival_error, rival = self._weighted(state, left)
                condition = rival if rival_error < error else condition
            if condition is not None:
                lines.append(PartStep(state, condition))
                left &= ~covered_rows(condition, self._frame)
        return [*lines, PartStep(order[-1], None)]

    def _plain(self, state: int, left: Mask) -> tuple[float, Expression | None]:
        found = self._search.best(
            self._states == state, among=left, max_conditions=_CONDITIONS_A_STATE
        )
        condition = found and decidable(found, self._gappy)
        return self._error(condition, state, left), condition

    def _weighted(self, state: int, left: Mask) -> tuple[float, Expression | None]:
        inside = self._states[left] == state
        if inside.all() or not inside.any():
            return np.inf, None
        found = weighted_rule(self._frame.filter(left), self._kinds, inside)
        known = [IsMissing(Column(n), negated=True) for n in columns_in(found) if n in self._gappy]
        condition = found and all_of([*known, found])
        return self._error(condition, state, left), condition

    def _error(self, condition: Expression | None, state: int, left: Mask) -> float:
        if condition is None:
            return np.inf
        inside = self._states == state
        return float(((covered_rows(condition, self._frame) != inside) & left).sum() / inside.sum())

    def _shortened(self, lines: Lines) -> Lines | None:
        """Less the lines that do least, until the rest are short enough, if they can be."""
        holds = np.array([covered_rows(condition, self._frame) for _, condition in lines])
        gives = np.array([state for state, _ in lines])
        lengths = np.array([len(tests_in(condition)) for _, condition in lines])
        kept = list(range(len(lines)))

        def right(without: int | None) -> int:
            positions = [line for line in kept if line != without]
            return int((gives[positions][holds[positions].argmax(0)] == self._states).sum())

        while lengths[kept].sum() > _CONDITIONS_A_STATE * self._count:
            spare = [line for line in kept[:-1] if (gives[kept] == gives[line]).sum() > 1]
            if not spare:
                return None
            now = right(None)
            kept.remove(min(spare, key=lambda line: (now - right(line)) / lengths[line]))
        return [lines[line] for line in kept] if len(set(gives)) == self._count else None
