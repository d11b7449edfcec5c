"""Functions of time as further columns of a log, for any rule search to choose among."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import polars as pl

from lumpsplit.cluster.regimes.record import runs_of
from lumpsplit.cluster.regimes.signals import LazySignals
from lumpsplit.data.kinds import Kind
from lumpsplit.data.names import match_column
from lumpsplit.data.time_index import Clock, measures_time
from lumpsplit.explain.temporal.lag_forms import Form, Forms
from lumpsplit.features.arrays import Floats, Ints, Mask
from lumpsplit.features.timeseries.runs import excerpt
from lumpsplit.rules.engine.evaluation import readings_in
from lumpsplit.rules.functions import is_time_call, time_calls
from lumpsplit.rules.logic import all_of
from lumpsplit.rules.model import And, Call, Column, Expression, IsMissing, Or
from lumpsplit.rules.printing import show
from lumpsplit.rules.temporal.history import History
from lumpsplit.rules.temporal.past import Ordering, Past
from lumpsplit.rules.tree import children, columns_in, substituted

Line = tuple[int, Expression | None]

WORTH_A_LOOK = 0.03  # the share of rows that plain rules must get wrong
_ROWS = 12_000
_LOOK_BACK = 200
_GROUPS_COMPARED = 6
_FEWEST_ROWS = 20
_KEPT_A_PAIR = 2
_SELDOM_MISSING = 0.02
_TIME_BLOCKS = 4  # in each fold


def clearly_helps(error: float, plain_error: float) -> bool:
    """Rules about time are harder to read, so they must do clearly better."""
    return error <= min(0.7 * plain_error, plain_error - 0.015)


def outside_calls(node: Expression) -> tuple[Expression, ...]:
    """Its children, unless it is a function of time, which is read whole from a column."""
    return () if is_time_call(node) else children(node)


@dataclass(frozen=True, eq=False)
class LagFeatures:
    frame: pl.DataFrame  # the log, and a column for each call
    kinds: dict[str, Kind]
    calls: dict[str, Call]  # by the name of its column
    ordering: Ordering

    def written(self, condition: Expression | None) -> Expression | None:
        """With each call in place of its column."""
        return condition and substituted(condition, lambda c: self.calls.get(c.name, c))

    def read_by(self, conditions: Iterable[Expression | None]) -> list[str]:
        """The calls among what these conditions read."""
        names = dict.fromkeys(name for each in conditions for name in readings_in(each))
        return [name for name in names if name in self.calls]

    def only(self, names: Sequence[str]) -> "LagFeatures":
        """With no calls but these."""
        kinds = {n: kind for n, kind in self.kinds.items() if n in names or n not in self.calls}
        return replace(self, kinds=kinds, calls={name: self.calls[name] for name in names})

    @cached_property
    def seldom_missing(self) -> list[str]:
        """The calls that lack a value only at the start of a series, or as seldom."""
        most = _SELDOM_MISSING * self.frame.height
        return [name for name in self.calls if self.frame[name].null_count() < most]

    def missing(self, names: Sequence[str]) -> Expression:
        """True where one of these has no value. Those that start sooner need no mention."""
        absent = {name: self.frame[name].is_null().to_numpy() for name in names}
        tests, seen = list[Expression](), np.zeros(self.frame.height, bool)
        for name in sorted(names, key=lambda name: -absent[name].sum()):
            if not tests or (absent[name] & ~seen).any():
                tests.append(IsMissing(self.calls[name]))
                seen |= absent[name]
        return Or(tuple(tests)) if len(tests) > 1 else tests[0]

    def written_list(self, lines: Sequence[Line]) -> list[Line]:
        """An ordered list that ends in a default, which the rows that open a series get too.

        One line says so, in place of a guard in every rule.
        """
        read = self.read_by(condition for _, condition in lines)
        rare = [name for name in read if name in self.seldom_missing]
        guards = {IsMissing(Column(name), negated=True) for name in rare}
        written = [(code, self.written(_without(test, guards))) for code, test in lines]
        if any(self.frame[name].has_nulls() for name in rare):
            first = min(at for at, line in enumerate(lines) if set(columns_in(line[1])) & set(rare))
            written.insert(first, (lines[-1][0], self.missing(rare)))
        return written


@dataclass(frozen=True, eq=False)
class Log:
    """A table as rules read it, in an order that a rulebook can state."""

    frame: pl.DataFrame
    kinds: Mapping[str, Kind]
    clock: Clock
    ordering: Ordering

    @classmethod
    def of(
        cls, frame: pl.DataFrame, kinds: Mapping[str, Kind], clock: Clock | None, ordering: Ordering
    ) -> "Log | None":
        time = ordering.time and match_column(ordering.time, frame.columns)
        if clock is None or (ordering.time and not (time and measures_time(frame[time]))):
            return None
        return cls(frame, kinds, clock, ordering)

    def readings(self, codes: Ints, wrong: Mask) -> LagFeatures | None:
        """Those that best part the groups (-1: none) whose rows plain rules get `wrong`."""
        signals = LazySignals.of(self.frame, self.kinds, self.clock)
        calls = signals and _Trial(self, signals, codes).best_calls(codes[wrong & (codes >= 0)])
        named = {show(call): call for call in calls or ()}
        if not named:
            return None
        history = _history(self.frame, self.ordering, named.values())
        frame = self.frame.with_columns(history[name] for name in named)
        return LagFeatures(
            frame, {**self.kinds, **dict.fromkeys(named, Kind.NUMERIC)}, named, self.ordering
        )

    def folds(self, count: int) -> Ints:
        """Each row's fold. Windows overlap, so neighbours in time are held out together."""
        return self.clock.positions * (count * _TIME_BLOCKS) // self.frame.height % count


class _Trial:
    """Calls tried on an excerpt, each by the rows that one threshold on it gets wrong."""

    def __init__(self, log: Log, signals: LazySignals, codes: Ints) -> None:
        grouped = np.append(0, np.cumsum(codes[signals.rows] >= 0))
        ahead = np.minimum(np.arange(len(signals)) + _LOOK_BACK, len(signals))
        positions = excerpt(np.flatnonzero(grouped[ahead] > grouped[:-1]), _ROWS)
        self._codes, self._taken = codes[signals.rows[positions]], set(log.frame.columns)
        self._forms = Forms(signals, positions, self._codes)
        rows = signals.rows[positions]
        times = log.frame[log.ordering.time].gather(rows) if log.ordering.time else positions
        order = pl.DataFrame({"time": times, "run": runs_of(positions, signals.runs)})
        self._columns = signals.columns[rows]
        self._history = History(self._columns, Past(order, Ordering("time", "run")))

    def best_calls(self, mistaken: Ints) -> list[Call]:
        sizes = np.bincount(self._codes[self._codes >= 0], minlength=mistaken.max(initial=0) + 1)
        by_errors = np.argsort(-np.bincount(mistaken, minlength=len(sizes)), kind="stable")
        by_errors = by_errors[sizes[by_errors] >= _FEWEST_ROWS]
        # The largest group is the default of most rules, and so takes the others' errors.
        groups = {
            *by_errors[: _GROUPS_COMPARED - 1].tolist(),
            *[int(sizes.argmax())][: len(by_errors)],
        }
        return [call for pair in combinations(sorted(groups), 2) for call in self._between(*pair)]

    def _between(self, first: int, second: int) -> list[Call]:
        rows = np.flatnonzero((self._codes == first) | (self._codes == second))
        rows = rows[:: 1 + len(rows) // 3_000]
        upper, forms = self._codes[rows] == second, self._forms.between(first, second)
        columns = {form.argument for form in forms if isinstance(form.argument, Column)}
        plain = min(_stump_error(self._values(column)[rows], upper) for column in columns)
        if plain < WORTH_A_LOOK / 2:
            return []
        tried = [self._best_length(form, rows, upper) for form in forms]
        # A later form is less plain, and must do a little better.
        ranked = sorted(range(len(forms)), key=lambda at: tried[at][0] + 0.001 * at)
        is_exact = tried[ranked[0]][0] < 0.002
        kept = [tried[at] for at in ranked[: 1 if is_exact else _KEPT_A_PAIR]]
        return [call for error, call in kept if error < 0.8 * plain]

    def _best_length(self, form: Form, rows: Ints, upper: Mask) -> tuple[float, Call]:
        """A longer window is surer, but later to see a change."""
        errors: dict[Call, float] = {}
        for call in form.calls():
            clashes = any(show(inner) in self._taken for inner in time_calls(call))
            errors[call] = 1.0 if clashes else _stump_error(self._values(call)[rows], upper)
            if len(errors) > 3 and errors[call] > 1.3 * min(errors.values()):
                break
        least = min(errors.values())
        return next((error, call) for call, error in errors.items() if error <= 1.05 * least)

    def _values(self, reading: Expression) -> Floats:
        self._history.add(reading)
        return self._history.columns[readings_in(reading)[0]].cast(pl.Float64).to_numpy()


def _history(frame: pl.DataFrame, ordering: Ordering, calls: Iterable[Call]) -> pl.DataFrame:
    calls = list(calls)
    read = dict.fromkeys(name for call in calls for name in columns_in(call))
    history = History(frame[list(read)], Past(frame, ordering))
    for call in calls:
        history.add(call)
    return history.columns


def _stump_error(values: Floats, upper: Mask) -> float:
    """With both sides weighted alike. A row with no value is half wrong."""
    weights = np.where(upper, 0.5 / max(upper.sum(), 1), -0.5 / max((~upper).sum(), 1))
    known = np.flatnonzero(np.isfinite(values))
    order = known[np.argsort(values[known])]
    leads = np.cumsum(weights[order])
    cuts = np.flatnonzero(np.diff(values[order]))
    return max(0.0, float(0.5 - np.abs(leads[cuts] - leads[-1:] / 2).max(initial=0)))


def _without(condition: Expression | None, guards: set[IsMissing]) -> Expression | None:
    match condition:
        case And(operands) if kept := [each for each in operands if each not in guards]:
            return all_of(_without(each, guards) or each for each in kept)
        case Or(operands):
            return Or(tuple(_without(each, guards) or each for each in operands))
    return condition
