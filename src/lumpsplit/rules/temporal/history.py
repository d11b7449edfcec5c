"""Work out each function of time as a column, which conditions then read like any other."""

from functools import partial

import polars as pl

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.engine.evaluation import values_of
from lumpsplit.rules.functions import TIME_FUNCTIONS, time_calls
from lumpsplit.rules.printing import show
from lumpsplit.rules.temporal.past import Past
from lumpsplit.rules.temporal.windows import Result, Track


class History:
    """`columns` gains one for each call of a function of time, named as the call is printed.

    A name may mean other things in other tables, so `scope` keeps their memories apart.
    """

    def __init__(self, columns: pl.DataFrame, past: Past, scope: str = "") -> None:
        self.columns, self._past, self._scope = columns, past, scope
        self._given = set(columns.columns)

    def add(self, expression: model.Expression | None) -> None:
        for call in time_calls(expression):
            name = show(call)
            if name in self._given:
                raise LumpsplitError(f"A column is named {name!r}, as a function is. Rename it.")
            if name not in self.columns:
                column = _column(call, self.columns, self._past, (self._scope, name))
                self.columns = self.columns.hstack([column.alias(name)])


def _column(call: model.Call, columns: pl.DataFrame, past: Past, key: object) -> pl.Series:
    values = values_of(call.arguments[0], columns, TIME_FUNCTIONS[call.function].takes)
    if not isinstance(values.dtype, pl.Enum):
        return past.look(key, partial(_compute, call), values)
    # An earlier frame may have had labels that this one lacks.
    found = past.look(key, partial(_compute, call), values.cast(pl.String))
    labels = pl.concat([values.dtype.categories, found.drop_nulls().unique()], rechunk=True)
    return found.cast(pl.Enum(labels.unique().sort()))


def _compute(call: model.Call, values: pl.Series, track: Track) -> Result:
    sizes = [each.value for each in call.arguments[1:] if isinstance(each, model.Constant)]
    return TIME_FUNCTIONS[call.function].compute(values, track, *sizes)
