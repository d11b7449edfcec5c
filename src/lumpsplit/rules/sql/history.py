"""The functions of time, as window functions."""

import math
from dataclasses import replace
from functools import cache

from lumpsplit.rules import model
from lumpsplit.rules.engine.terms import Type
from lumpsplit.rules.sql.numbers import Number, SqlArithmetic
from lumpsplit.rules.sql.rolling import rolling
from lumpsplit.rules.sql.series import Series
from lumpsplit.rules.sql.syntax import case, is_known, when
from lumpsplit.rules.sql.terms import SqlTerm, View, number_term


class SqlHistory:
    def __init__(self, series: Series) -> None:
        self._series, self._engine = series, series.engine
        self._name = series.engine.steps.name

    def term(self, node: model.Call, subject: SqlTerm) -> SqlTerm:
        function, numbers = node.function, SqlArithmetic(self._engine)
        size = _size(node)
        if function in ("previous", "last_known"):

            def read(view: View) -> str:
                if function == "previous":
                    return self._previous(subject.read(view), size)
                return self._last_known(subject.read(view), subject.read(View.PRESENCE), size)

            return replace(subject, node=node, read=cache(read), number=None)
        if function == "held_for":
            return number_term(node, Number(self._held_for(subject.read_as(Type.TRUTH))), numbers)
        value = self._name(subject.read_as(Type.NUMBER))
        if function == "change":
            change = numbers.arithmetic("-", Number(value), Number(self._previous(value, size)))
            return number_term(node, change, numbers)
        result = rolling(self._series, value, int(size or 1), function == "rolling_spread")
        finite = numbers.finite(Number(when(self._series.is_timed, result), most=math.inf))
        return number_term(node, Number(self._name(finite.sql, function)), numbers)

    def _previous(self, value: str, rows: float | None) -> str:
        earlier = f"lag({self._name(value)}, {int(rows or 1)}) {self._series.over()}"
        return self._name(when(self._series.is_timed, earlier), "previous")

    def _last_known(self, value: str, presence: str, length: float | None) -> str:
        series, known = self._series, is_known(self._name(presence))
        last, found = series.carried(value, known)
        if length is not None:
            found += f" AND {series.since(series.latest(known))} <= {self._engine.real(length)}"
        return self._name(when(found, last), "last_known")

    def _held_for(self, truth: str) -> str:
        series, truth = self._series, self._name(truth)
        before = f"COALESCE({self._previous(truth, 1)}, {self._engine.false})"
        onset = series.latest(f"{truth} AND NOT {before}")
        arms = [(truth, series.since(onset)), (f"NOT {truth}", self._engine.real(0.0))]
        return self._name(when(series.is_timed, case(arms)), "held_for")


def _size(node: model.Call) -> float | None:
    match node.arguments:
        case (_, model.Constant(float(size))):
            return size
    return None
