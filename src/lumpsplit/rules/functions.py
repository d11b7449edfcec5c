"""The functions that a condition may call. Each gives a number, missing if any argument is."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from lumpsplit.data.names import suggest
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.literals import words_in
from lumpsplit.rules.terms import Type

SHARED_WORDS = "shared_words"  # apart from the others, since its second argument is a literal


@dataclass(frozen=True)
class Function:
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


def find_function(name: str, n_arguments: int) -> Function:
    """The function of that name, provided that it takes so many arguments."""
    if name not in FUNCTIONS:
        hint = suggest(name, [*FUNCTIONS, SHARED_WORDS])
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
