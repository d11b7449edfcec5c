"""Arithmetic in 64-bit floats, in which a result that is not finite is missing, never an error."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from lumpsplit.rules.printing import Precedence
from lumpsplit.rules.sql.engines.standard import LARGEST, Engine
from lumpsplit.rules.sql.syntax import bracketed, case, infix, when

_SHORT_SUM = 4
_SMALLEST = math.ulp(0.0)
_EXP_FROM, _EXP_TO = -745.1332191019411, 709.782712893384  # beyond these it is 0 and infinite


@dataclass(frozen=True)
class Number:
    """The bounds on its size, where that is not 0, spare the query most of its checks."""

    sql: str
    least: float = _SMALLEST
    most: float = LARGEST  # infinite if NaN or infinity may still stand for a missing value
    may_be_zero: bool = True


class SqlArithmetic:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._real = engine.real

    def constant(self, value: float) -> Number:
        if not math.isfinite(value):
            return Number(self._engine.to_double("NULL"))
        return Number(self._real(value), abs(value) or 1, abs(value), value == 0)

    def finite(self, number: Number) -> Number:
        if math.isfinite(number.most):
            return number
        return Number(self._engine.finite(number.sql), number.least)

    def value(self, number: Number) -> str:
        sql = self.finite(number).sql
        return self._engine.steps.tidy(sql) if "CASE" in sql else sql

    def negated(self, number: Number) -> Number:
        return replace(number, sql=f"-{bracketed(number.sql, Precedence.ATOM)}")

    def total(self, terms: Sequence[Number], signs: Sequence[str]) -> Number:
        """The terms, added and subtracted from left to right."""
        engine, total = self._engine, terms[0]
        if engine.plans_slowly and len(terms) > _SHORT_SUM:
            signed = zip(["+", *signs], terms, strict=True)
            return self._long_sum([t if sign == "+" else self.negated(t) for sign, t in signed])
        for sign, term in zip(signs, terms[1:], strict=True):
            total = self.arithmetic(sign, replace(total, sql=engine.steps.shallow(total.sql)), term)
        return total

    def arithmetic(self, symbol: str, left: Number, right: Number) -> Number:
        if symbol == "/":
            right = self.finite(right)
            divisor = self._engine.steps.short(right.sql)
            if right.may_be_zero:
                divisor = f"NULLIF({divisor}, 0)"
            right = replace(right, sql=divisor)
            least, most = left.least / (right.most or 1), left.most / right.least
        elif symbol == "*":
            least, most = left.least * right.least, left.most * right.most
        else:
            least, most = _SMALLEST, left.most + right.most
        most = math.inf if math.isnan(most) else most
        least, vanishes = min(max(least, _SMALLEST), 1), least == 0
        if self._engine.stops_at_overflow and (vanishes or math.isinf(most)):
            a, b = (self._operand(each) for each in (left, right))
            checks = [self._overflow(symbol, a, b)] if math.isinf(most) else []
            checks += [self._underflow(symbol, a, b)] if vanishes else []
            return Number(case(checks, f"{a} {symbol} {b}"), least, min(most, LARGEST))
        return Number(infix(left.sql, symbol, right.sql), least, most)

    def call(self, function: str, arguments: Sequence[Number]) -> Number:
        engine, numbers = self._engine, [self.finite(each) for each in arguments]
        sql, most = numbers[0].sql, max(each.most for each in numbers)
        match function:
            case "min" | "max":
                return Number(engine.extreme(function, [each.sql for each in numbers]), most=most)
            case "abs":
                return replace(numbers[0], sql=f"abs({sql})")
            case "floor" | "ceil":
                return Number(engine.whole(function, sql), 1, most + 1)
            case "round":
                return Number(engine.round(sql), 1, most + 1)
        x = engine.steps.short(sql)
        match function:
            case "sqrt":
                return Number(when(infix(x, ">=", "0"), f"sqrt({x})"), 1e-162, 2e154)
            case "log":
                return Number(when(infix(x, ">", "0"), f"ln({x})"), 1e-17, 750)
        arms = [
            (infix(x, "<", self._real(_EXP_FROM)), self._real(0.0)),
            (infix(x, "<=", self._real(_EXP_TO)), f"exp({x})"),
        ]
        return Number(case(arms))

    def _long_sum(self, terms: Sequence[Number]) -> Number:
        """One check for all terms, and a loop for the rows that fail it. With a step for each
        term, PostgreSQL would take seconds to plan the query."""
        steps = self._engine.steps
        names = [steps.name(term.sql) for term in terms]
        loop, array = f"{steps.prefix}_loop", f"(ARRAY[{', '.join(names)}])"
        added = self.arithmetic("+", Number(f"{loop}.total"), Number("term"))
        carefully = (
            f"(WITH RECURSIVE {loop} (n, total) AS (SELECT 0, {self._real(0.0)} UNION ALL"
            f" SELECT {loop}.n + 1, {added.sql}"
            f" FROM {loop}, unnest({array}[{loop}.n + 1 : {loop}.n + 1]) AS term)"
            f" SELECT total FROM {loop} WHERE n = {len(names)})"
        )
        largest = f"greatest({', '.join(f'abs({name})' for name in names)})"
        is_safe = f"{largest} < {self._real(LARGEST / (2 * len(names)))}"
        return Number(steps.name(when(is_safe, " + ".join(names), carefully), "sum"))

    def _operand(self, number: Number) -> str:
        return bracketed(self._engine.steps.short(number.sql), Precedence.ATOM)

    # Scaling by powers of two is exact, and the outer test makes sure that it stays in range.
    def _overflow(self, symbol: str, a: str, b: str) -> tuple[str, str]:
        both, half = f"abs({a}) > 1 AND abs({b}) > 1", self._real(2.0**512)
        if symbol == "*":
            test = when(both, f"abs(({a} / {half}) * ({b} / {half})) >= 1")
        elif symbol == "/":
            test = when(f"abs({b}) < 1", f"abs({a}) >= abs({b}) * {half} * {half}")
        else:
            test = when(both, f"abs({a} / 2 {symbol} {b} / 2) >= {self._real(2.0**1023)}")
        return test, "NULL"

    def _underflow(self, symbol: str, a: str, b: str) -> tuple[str, str]:
        scaled, edge = f"abs({a}) * {self._real(2.0**1000)}", self._real(2.0**-75)
        if symbol == "*":
            small = f"abs({a}) < 1 AND abs({b}) < 1 AND {b} <> 0"
            return when(small, f"{scaled} <= {edge} / abs({b})"), "0"
        return when(f"abs({a}) < 1 AND abs({b}) > 1", f"{scaled} <= abs({b}) * {edge}"), "0"
