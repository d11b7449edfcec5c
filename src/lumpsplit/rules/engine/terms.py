"""Typed Polars expressions: what a column or a literal is, and what it may stand in for."""

import math
from collections.abc import Set
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from enum import StrEnum

import polars as pl

from lumpsplit.data.text import tidied
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.engine.verbatim import verbatim_names
from lumpsplit.rules.literals import trimmed
from lumpsplit.rules.printing import show

_MOMENT = pl.Datetime("us")


class Type(StrEnum):
    """The values are worded for messages."""

    NUMBER = "a number"
    TEXT = "text"
    TRUTH = "true or false"
    TIME = "a date"
    LABEL = "a label"  # text, which may also spell a number, true or false
    EMPTY = "empty"  # stands in for every other type
    OTHER = "of a type that rules can't read"


_DTYPES = {Type.NUMBER: pl.Float64, Type.TEXT: pl.String, Type.TRUTH: pl.Boolean}
_HOW_TO_COMPARE = {
    Type.NUMBER: "Compare it with a number, written without quotes.",
    Type.TEXT: "Compare it with text in quotes, or convert the column.",
    Type.TRUTH: "Compare it with true or false, written without quotes.",
    Type.TIME: 'Compare it with a date, written as date("2024-03-05").',
    Type.LABEL: "Compare it with text in quotes.",
    Type.EMPTY: "Use another column.",
    Type.OTHER: "Convert the column, or test it with `is missing`.",
}


@dataclass(frozen=True, eq=False)
class Term:
    node: model.Expression
    type: Type
    expr: pl.Expr  # for a time, what the clock on the wall showed
    finite: bool = True  # false if NaN or infinity may still stand for a missing value
    instant: pl.Expr | None = None  # the time in UTC, if it has a zone
    labels: tuple[str, ...] = ()  # the values that a label can take, in the order of their codes
    whole: pl.Expr | None = None  # an integer with all its digits
    single: pl.Expr | None = None  # a 32-bit float as it is stored

    def read_as(self, wanted: Type) -> pl.Expr:
        """The term as the wanted type, with null for every missing value."""
        expr = self.converted(wanted)
        # `replace` mentions its input once; when/then would double it at each level of nesting.
        if wanted is Type.NUMBER and not self.finite:
            return expr.replace([math.inf, -math.inf, math.nan], None)
        return expr

    def converted(self, wanted: Type) -> pl.Expr:
        """Like `read_as`, for sums and products, which pass NaN and infinity on by themselves."""
        if self.type is wanted:
            return self.expr
        if self.type is Type.EMPTY:
            return pl.lit(None, _DTYPES.get(wanted, _MOMENT))
        if (self.type, wanted) in ((Type.TRUTH, Type.NUMBER), (Type.LABEL, Type.TEXT)):
            return self.expr.cast(_DTYPES[wanted])
        if wanted is Type.TEXT and self.whole is not None and is_cell(self.node):
            return self.whole.cast(pl.String)
        if self.type is Type.LABEL and (meanings := _meanings(self.labels, wanted)).count():
            return pl.lit(meanings).gather(self.expr.to_physical())
        need = "a condition" if wanted is Type.TRUTH else wanted
        raise LumpsplitError(
            f"{self._subject} is {self.type}, but {need} is needed here. "
            + _HOW_TO_COMPARE[self.type]
        )

    def incomparable(self, other: "Term") -> LumpsplitError:
        """The error for comparing this term with the other."""
        return LumpsplitError(
            f"{self._subject} is {self.type}, so it can't be compared with {show(other.node)}, "
            f"which is {other.type}. {_HOW_TO_COMPARE[self.type]}"
        )

    @property
    def _subject(self) -> str:
        is_name = isinstance(self.node, model.Column)
        return f"{'The column' if is_name else 'The value of'} {show(self.node)}"


def is_cell(node: model.Expression) -> bool:
    """Whether it gives a cell of this row or of an earlier one, which may then be a code."""
    while isinstance(node, model.Call) and node.function in ("previous", "last_known"):
        node = node.arguments[0]
    return isinstance(node, model.Column)


def may_be_code(node: model.Expression, kind: Type | None) -> bool:
    """Whether it may be text that, in this table, happens to be all digits or truth values."""
    return kind in (Type.NUMBER, Type.TRUTH) and is_cell(node)


def is_code_beside_text(node: model.Expression, kind: Type | None, other: Type | None) -> bool:
    """Whether it is a column of numbers that `==` reads as written, since the other has text."""
    return kind is Type.NUMBER and other is Type.TEXT and is_cell(node)


def common_type(types: Set[Type | None]) -> Type | None:
    """The type in which terms of these types are compared, if they can be."""
    if types <= {Type.TEXT, Type.LABEL}:
        return Type.TEXT
    if types <= {Type.NUMBER, Type.TRUTH, Type.LABEL}:
        return Type.TRUTH if types == {Type.LABEL, Type.TRUTH} else Type.NUMBER
    return Type.TIME if types == {Type.TIME} else None


def column_term(node: model.Expression, expr: pl.Expr, dtype: pl.DataType, clean: bool) -> Term:
    """A `clean` column has no NaN or infinity, and its text is tidy."""
    if dtype == pl.Null:
        return Term(node, Type.EMPTY, pl.lit(None))
    if dtype == pl.Boolean:
        return Term(node, Type.TRUTH, expr)
    is_verbatim = bool(verbatim_names(node))
    if dtype.is_integer() and not is_verbatim:
        return Term(node, Type.NUMBER, expr.cast(pl.Float64), whole=expr.cast(pl.Int128))
    if dtype == pl.Float32 and not is_verbatim:
        written = expr.cast(pl.String).cast(pl.Float64)
        return Term(node, Type.NUMBER, written, clean, single=expr.cast(pl.Float64))
    if dtype.is_numeric():
        number = expr if dtype == pl.Float64 else expr.cast(pl.Float64)
        return Term(node, Type.NUMBER, number, clean or not dtype.is_float())
    if isinstance(dtype, pl.Enum):
        return Term(node, Type.LABEL, expr, finite=False, labels=tuple(dtype.categories))
    if dtype in (pl.String, pl.Categorical):
        return Term(node, Type.TEXT, expr.cast(pl.String) if clean or is_verbatim else tidied(expr))
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        wall, utc = (
            zoned.dt.replace_time_zone(None).cast(_MOMENT)
            for zoned in (expr, expr.dt.convert_time_zone("UTC"))
        )
        return Term(node, Type.TIME, wall, instant=utc)
    if dtype in (pl.Date, pl.Datetime):
        return Term(node, Type.TIME, expr.cast(_MOMENT))
    return Term(node, Type.OTHER, expr)


def constant_term(node: model.Constant) -> Term:
    value = node.value
    if isinstance(value, bool):
        return Term(node, Type.TRUTH, pl.lit(value))
    if isinstance(value, str):
        return Term(node, Type.TEXT, pl.lit(trimmed(value)))
    if not isinstance(value, date):
        whole = pl.lit(value.whole, pl.Int128) if isinstance(value, model.LongNumber) else None
        number = pl.lit(float(value), pl.Float64)
        return Term(node, Type.NUMBER, number, math.isfinite(value), whole=whole)
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    wall = pl.lit(moment.replace(tzinfo=None), _MOMENT)
    if moment.tzinfo is None:
        return Term(node, Type.TIME, wall)
    utc = moment.astimezone(UTC).replace(tzinfo=None)
    return Term(node, Type.TIME, wall, instant=pl.lit(utc, _MOMENT))


def _meanings(labels: tuple[str, ...], wanted: Type) -> pl.Series:
    """What each label spells as the wanted type, or null."""
    if wanted is Type.NUMBER:
        return pl.Series(labels, dtype=pl.String).cast(pl.Float64, strict=False)
    truths = {"true": True, "false": False} if wanted is Type.TRUTH else {}
    return pl.Series([truths.get(label) for label in labels], dtype=pl.Boolean)
