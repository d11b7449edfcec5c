"""The functions that a condition may call."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeGuard

import polars as pl

from lumpsplit.data.names import suggest
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.engine.terms import Type
from lumpsplit.rules.literals import words_in
from lumpsplit.rules.temporal import windows
from lumpsplit.rules.tree import walk

SHARED_WORDS = "shared_words"  # apart from the others, since its second argument is a literal
MAX_ROWS_BACK = 100_000


@dataclass(frozen=True)
class Function:
    """It reads one row and gives a number, missing if any argument is."""

    takes: Type
    build: Callable[..., pl.Expr]
    variadic: bool = False  # two arguments or more, instead of one


# Polars would skip a null argument. An infinite one wins instead, and so makes the result missing.
def _smallest(*numbers: pl.Expr) -> pl.Expr:
    return pl.min_horizontal(number.fill_null(-math.inf) for number in numbers)


def _largest(*numbers: pl.Expr) -> pl.Expr:
    return pl.max_horizontal(number.fill_null(math.inf) for number in numbers)


FUNCTIONS = {
    "abs": Function(Type.NUMBER, pl.Expr.abs),
    "sqrt": Function(Type.NUMBER, pl.Expr.sqrt),
    "log": Function(Type.NUMBER, pl.Expr.log),
    "exp": Function(Type.NUMBER, pl.Expr.exp),
    "floor": Function(Type.NUMBER, pl.Expr.floor),
    "ceil": Function(Type.NUMBER, pl.Expr.ceil),
    "round": Function(Type.NUMBER, lambda number: number.round(mode="half_away_from_zero")),
    "min": Function(Type.NUMBER, _smallest, variadic=True),
    "max": Function(Type.NUMBER, _largest, variadic=True),
    "length": Function(Type.TEXT, lambda text: text.str.len_chars()),
    "year": Function(Type.TIME, lambda moment: moment.dt.year()),
    "month": Function(Type.TIME, lambda moment: moment.dt.month()),
    "day": Function(Type.TIME, lambda moment: moment.dt.day()),
    "weekday": Function(Type.TIME, lambda moment: moment.dt.weekday()),
    "hour": Function(Type.TIME, lambda moment: moment.dt.hour()),
    "minute": Function(Type.TIME, lambda moment: moment.dt.minute()),
}


@dataclass(frozen=True)
class TimeFunction:
    """It reads earlier rows too. A second argument is a written number."""

    takes: Type | None  # None for any type, which it then gives too
    compute: Callable[..., windows.Result]
    size: Literal["rows", "length"] | None = None
    needs_size: bool = False


TIME_FUNCTIONS = {
    "previous": TimeFunction(None, windows.previous, "rows"),
    "change": TimeFunction(Type.NUMBER, windows.change, "rows"),
    "last_known": TimeFunction(None, windows.last_known, "length"),
    "rolling_mean": TimeFunction(Type.NUMBER, windows.rolling_mean, "rows", needs_size=True),
    "rolling_spread": TimeFunction(Type.NUMBER, windows.rolling_spread, "rows", needs_size=True),
    "held_for": TimeFunction(Type.TRUTH, windows.held_for),
}


def is_time_call(node: model.Expression) -> TypeGuard[model.Call]:
    return isinstance(node, model.Call) and node.function in TIME_FUNCTIONS


def time_calls(expression: model.Expression | None) -> list[model.Call]:
    """The calls of functions of time, each after those inside it."""
    return [] if expression is None else list(filter(is_time_call, walk(expression)))


def check_time_call(name: str, arguments: tuple[model.Expression, ...]) -> None:
    function = TIME_FUNCTIONS[name]
    match arguments, function.size:
        case (_,), _ if not function.needs_size:
            return
        case (_, model.Constant(float(length))), "length" if length >= 0:
            return
        case (_, model.Constant(float(rows))), "rows" if 1 <= rows <= MAX_ROWS_BACK:
            if rows.is_integer():
                return
    if function.size is None:
        raise LumpsplitError(f"{name}() takes one condition, as in {name}(speed > 5) >= 30.")
    size = f"a whole number of rows from 1 to {MAX_ROWS_BACK:,}"
    raise LumpsplitError(
        f"{name}() takes a value and {'' if function.needs_size else 'perhaps '}"
        f"{size if function.size == 'rows' else 'a length of time'}, as in {name}(speed, 10)."
    )


def find_function(name: str, n_arguments: int) -> Function:
    """The function of that name, provided that it takes so many arguments."""
    if name not in FUNCTIONS:
        hint = suggest(name, [*FUNCTIONS, *TIME_FUNCTIONS, SHARED_WORDS])
        raise LumpsplitError(f"There is no function {name!r}. {hint}")
    function = FUNCTIONS[name]
    if n_arguments < 2 if function.variadic else n_arguments != 1:
        takes = "two arguments or more" if function.variadic else "one argument"
        raise LumpsplitError(f"{name}() takes {takes}, not {n_arguments}.")
    return function


def listed_words(arguments: tuple[model.Expression, ...]) -> tuple[str, ...]:
    """The words that a call of `shared_words` looks for."""
    match arguments:
        case (_, model.Constant(str(listed))):
            return words_in(listed)
    raise LumpsplitError(
        f'{SHARED_WORDS}() takes a text and quoted words, as in {SHARED_WORDS}(note, "red fox").'
    )
