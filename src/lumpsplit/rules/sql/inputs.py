"""The table's columns as terms: typed by `like`, or else read in whichever way a rule needs."""

from collections.abc import Iterable
from functools import cache, partial

import polars as pl

from lumpsplit.data.labels import label_text
from lumpsplit.data.names import find_column
from lumpsplit.rules import model
from lumpsplit.rules.engine.terms import Type, column_term
from lumpsplit.rules.engine.uses import needs
from lumpsplit.rules.sql.engines.standard import Engine
from lumpsplit.rules.sql.syntax import case, is_known, when
from lumpsplit.rules.sql.terms import VIEWS, SqlTerm, View


class Inputs:
    def __init__(
        self, engine: Engine, like: pl.DataFrame | None, nodes: Iterable[model.Expression]
    ) -> None:
        self.engine, self._like = engine, like
        self._guesses = {
            part.name: kind
            for node in nodes
            for part, kind in needs(node)
            if isinstance(part, model.Column) and kind in (Type.NUMBER, Type.TEXT, Type.TIME)
        }
        self._terms: dict[str, SqlTerm] = {}

    def term(self, name: str) -> SqlTerm:
        if name not in self._terms:
            node, (x, dtype) = model.Column(name), self._column(name)
            kind = None if dtype is None else column_term(node, pl.lit(None), dtype, True).type
            guess = kind or self._guesses.get(name)
            read = cache(partial(self._read, name, x, dtype, guess))
            zoned = dtype is None or _zone(dtype) is not None
            is_whole = dtype is None or dtype.is_integer()
            self._terms[name] = SqlTerm(node, kind, read, guess, zoned, is_whole=is_whole)
        return self._terms[name]

    def label(self, name: str, are_truths: bool) -> str:
        """`are_truths` says whether the rulebook takes the labels for true and false."""
        x, dtype = self._column(name)
        if dtype is not None:
            label_text(pl.lit(None), dtype)  # refuses lists and the like
        if dtype in (pl.Datetime, pl.Time):
            raise self.engine.refusal(f"the times in {name!r} as labels", "Convert them to text.")
        engine, steps = self.engine, self.engine.steps
        may_be_number = dtype is None or dtype.is_numeric()
        label = engine.label(x, dtype) if may_be_number else engine.tidy(engine.text(x))
        is_expected = dtype == pl.Boolean or (dtype is None and are_truths)
        if dtype in (None, pl.Boolean) and (truth := engine.truth_label(x, name, is_expected)):
            label = f"COALESCE({steps.name(truth)}, {steps.name(label)})"
        return steps.name(label, name)

    def ticks(self, name: str) -> tuple[str, str]:
        """A `time` column as numbers, and how many of those make a unit of length."""
        engine, term = self.engine, self.term(name)
        if term.guess is Type.NUMBER:
            return term.read(View.NUMBER), engine.real(1.0)
        if term.type is None and term.guess is not Type.TIME:
            x = engine.steps.name(self._column(name)[0], name)
            number, others = self._split(x)
            moment = f"COALESCE({term.read(View.INSTANT)}, {engine.clock(others, None)})"
            ticks = f"COALESCE({number}, {engine.to_double(engine.microseconds(moment))})"
            unit = when(engine.is_number(x), engine.real(1.0), engine.real(1e6))
            return engine.steps.name(ticks, name), engine.steps.name(unit, "unit")
        moment = term.read_as(Type.TIME)
        if term.zoned:
            moment = f"COALESCE({term.read(View.INSTANT)}, {moment})"
        ticks = engine.to_double(engine.microseconds(moment))
        return engine.steps.name(ticks, name), engine.real(1e6)

    def key(self, name: str) -> str:
        """A `group` column, in a form that is equal only for equal values."""
        engine, term, dtype = self.engine, self.term(name), self._column(name)[1]
        if dtype is not None and not dtype.is_float():
            return term.read(View.TEXT)
        return engine.steps.name(
            when(is_known(term.read(View.PRESENCE)), term.read(View.TEXT)), name
        )

    def _column(self, name: str) -> tuple[str, pl.DataType | None]:
        # Always qualified: SQLite would take an absent column's quoted name for text.
        if self._like is None:
            return f"{self.engine.alias}.{self.engine.name(name)}", None
        column = self._like[find_column(name, self._like.columns)]
        # The type of a column with no values was only a reader's guess.
        is_empty = column.dtype == pl.Null or 0 < column.len() == column.null_count()
        x = f"{self.engine.alias}.{self.engine.name(column.name)}"
        return x, None if is_empty else column.dtype

    def _read(
        self, name: str, x: str, dtype: pl.DataType | None, kind: Type | None, view: View
    ) -> str:
        engine, read = self.engine, self.term(name).read
        match view:
            case View.NUMBER:
                sql = engine.finite(engine.number(x, dtype))
            case View.TRUTH:
                return f"{read(View.NUMBER)} <> 0"
            case View.TEXT:
                sql = engine.exact(engine.tidy(engine.steps.name(engine.text(x), name)))
            case View.CODE:
                x = engine.steps.name(x, name)
                sql = engine.code(x, self._split(x)[0] if dtype is None else read(View.NUMBER))
            case View.WHOLE:
                sql = engine.integer(x, dtype)
            case View.CLOCK:
                sql = engine.clock(x, _zone(dtype))
            case View.INSTANT if dtype is not None:
                sql = engine.instant(x)
            case View.PRESENCE if kind is not None:
                return read(VIEWS[kind]) if kind in VIEWS else engine.steps.name(x, name)
            case _:
                sql = self._read_any(engine.steps.name(x, name), view)
        return engine.steps.name(sql, name)

    def _read_any(self, x: str, view: View) -> str:
        """The views that ask the engine for the column's type, and suit every type."""
        engine = self.engine
        if view is View.WORDING:
            return when(engine.is_text(x), engine.exact(engine.tidy(engine.text(x))))
        if view is View.PRESENCE:
            is_filled = is_known(engine.tidy(engine.text(x)))
            return case([(engine.is_number(x), self._split(x)[0]), (is_filled, "1")])
        times = engine.steps.name(when(engine.is_time(x), x))
        if view is View.INSTANT:
            return engine.instant(times)
        clock = engine.to_double(engine.microseconds(engine.clock(times, None)))
        return f"COALESCE({self._split(x)[0]}, {clock})"

    def _split(self, x: str) -> tuple[str, str]:
        """The column's finite numbers, and its values that are no numbers."""
        engine, name = self.engine, self.engine.steps.name
        number = engine.finite(engine.number(name(when(engine.is_number(x), x)), None))
        return name(number), when(f"NOT ({engine.is_number(x)})", x)


def _zone(dtype: pl.DataType | None) -> str | None:
    return dtype.time_zone if isinstance(dtype, pl.Datetime) else None
