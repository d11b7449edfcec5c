"""Typed pieces of SQL. A term is read on demand, since its column's type may be unknown."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from enum import Enum, auto

import polars as pl

from lumpsplit.rules import model
from lumpsplit.rules.engine import terms
from lumpsplit.rules.engine.terms import Type
from lumpsplit.rules.literals import trimmed
from lumpsplit.rules.sql.engines.standard import Engine
from lumpsplit.rules.sql.numbers import Number, SqlArithmetic
from lumpsplit.rules.sql.syntax import case


class View(Enum):
    """A way to read a term. Each gives null for a missing value."""

    NUMBER = auto()
    TEXT = auto()
    TRUTH = auto()
    CLOCK = auto()
    INSTANT = auto()  # also null for a time with no zone
    WHOLE = auto()  # an integer with all its digits; also null for any other value
    CODE = auto()  # a column's number as text; also null for any other value
    PRESENCE = auto()  # anything
    # For comparing terms whose types only the engine knows. One of the two is null.
    MEASURE = auto()  # a number, or a clock in microseconds
    WORDING = auto()


VIEWS = {Type.NUMBER: View.NUMBER, Type.TEXT: View.TEXT, Type.TRUTH: View.TRUTH}
VIEWS |= {Type.TIME: View.CLOCK}


@dataclass(frozen=True)
class SqlTerm:
    node: model.Expression
    type: Type | None  # None if unknown
    read: Callable[[View], str]
    guess: Type | None = None  # of an unknown type, from the name's other uses
    zoned: bool = False  # whether it may have an instant
    number: Number | None = None  # if it was calculated
    labels: Sequence[str] | None = None  # the values that a label can take, if they are known
    is_whole: bool = False  # whether it may be an integer that is too long for a float

    def read_as(self, wanted: Type) -> str:
        """Refuses what labelling would refuse, in the same words."""
        may_spell_it = self.type is Type.LABEL and self.labels is None and wanted is not Type.TIME
        is_code = self.is_whole and wanted is Type.TEXT and terms.is_cell(self.node)
        if self.type not in (None, wanted) and not (may_spell_it or is_code):
            self.in_polars().converted(wanted)
        return self.read(VIEWS[wanted])

    def as_number(self) -> Number:
        return self.number or Number(self.read_as(Type.NUMBER))

    def in_polars(self) -> terms.Term:
        kind = self.type or Type.EMPTY
        return terms.Term(self.node, kind, pl.lit(None), labels=tuple(self.labels or ()))


def number_term(node: model.Expression, number: Number, numbers: SqlArithmetic) -> SqlTerm:
    return SqlTerm(node, Type.NUMBER, lambda _: numbers.value(number), number=number)


def truth_term(node: model.Expression, truth: str, engine: Engine) -> SqlTerm:
    return SqlTerm(
        node, Type.TRUTH, lambda view: engine.count(truth) if view is View.NUMBER else truth
    )


def constant_term(node: model.Constant, engine: Engine) -> SqlTerm:
    value, numbers = node.value, SqlArithmetic(engine)
    if isinstance(value, bool):
        truth, count = engine.true if value else engine.false, engine.real(float(value))
        return SqlTerm(node, Type.TRUTH, lambda view: count if view is View.NUMBER else truth)
    if isinstance(value, str):
        return SqlTerm(node, Type.TEXT, lambda _: engine.quote(trimmed(value)))
    if isinstance(value, model.LongNumber):
        number = numbers.constant(float(value))

        def digits(view: View) -> str:
            return str(value.whole) if view is View.WHOLE else numbers.value(number)

        return SqlTerm(node, Type.NUMBER, digits, number=number, is_whole=True)
    if not isinstance(value, date):
        return number_term(node, numbers.constant(float(value)), numbers)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())

    def read(view: View) -> str:
        shown = moment.astimezone(UTC) if view is View.INSTANT else moment
        return engine.moment(shown.replace(tzinfo=None))

    return SqlTerm(node, Type.TIME, read, zoned=moment.tzinfo is not None)


def label_term(
    node: model.Expression, label: str, labels: Sequence[str] | None, engine: Engine
) -> SqlTerm:
    """An earlier target, which may be read as the numbers and truth values that it spells."""

    def number() -> str:
        if labels is None:
            return engine.steps.name(engine.finite(engine.spelt_number(label)))
        values = pl.Series(labels, dtype=pl.String).cast(pl.Float64, strict=False)
        arms = [
            (f"{label} = {engine.quote(text)}", engine.real(value))
            for text, value in zip(labels, values, strict=True)
            if value is not None and math.isfinite(value)
        ]
        return engine.steps.name(case(arms) if arms else engine.to_double("NULL"))

    def read(view: View) -> str:
        truth = f"CASE {label} WHEN 'true' THEN {engine.true} WHEN 'false' THEN {engine.false} END"
        match view:
            case View.NUMBER:
                return number()
            case View.TRUTH:
                return truth
            case View.MEASURE:
                return f"COALESCE({number()}, {engine.count(truth)})"
        return label

    return SqlTerm(node, Type.LABEL, read, labels=labels)
