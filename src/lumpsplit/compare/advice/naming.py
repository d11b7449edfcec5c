"""Names for new labels, used until the user gives better ones."""

from collections.abc import Collection, Sequence
from itertools import chain, count

import polars as pl

from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.data.labels import as_labels
from lumpsplit.rules.model import (
    And,
    Arithmetic,
    Call,
    Column,
    Compare,
    Constant,
    Expression,
    Has,
    Not,
    Or,
)
from lumpsplit.rules.tree import columns_in

_LONGEST_JOINED_NAME = 60
_BULK = 0.75
_REST = "other"
_SENSE = {"<": "low", "<=": "low", ">": "high", ">=": "high"}


def merged_name(labels: Sequence[Label], sizes: Sequence[int], taken: Collection[Label]) -> str:
    """All the labels' names together or, if that is long, the name of the largest."""
    named = {label: size for label, size in zip(labels, sizes, strict=True) if label is not None}
    joined = " + ".join(named)
    if len(named) == 1 or len(joined) > _LONGEST_JOINED_NAME:
        return max(named, key=lambda label: named[label])
    return unused_name(joined, taken)


def part_names(
    label: Label,
    conditions: Sequence[Expression | None],
    sizes: Sequence[int],
    homes: Sequence[Label],
    taken: Collection[Label],
) -> list[str]:
    """A part with a home takes that label, and the bulk of a label keeps it.

    The others are named by what marks them.
    """
    names = list(homes)
    staying = [part for part, home in enumerate(homes) if home is None]
    for part in staying:
        is_rest = len(staying) == 2 and trait_of(conditions[part]) == _REST
        if is_rest or sizes[part] >= _BULK * sum(sizes[other] for other in staying):
            names[part] = label
            break
    unnamed = [part for part, name in enumerate(names) if name is None]
    traits = [trait_of(conditions[part]) for part in unnamed]
    if None in traits or len(set(traits)) < len(traits):
        traits = [str(part + 1) for part in unnamed]
    fresh = (f"{label or _REST} ({trait})" if len(names) > 1 else _REST for trait in traits)
    return [name or unused_name(next(fresh), taken) for name in names]


def trait_of(condition: Expression | None) -> str | None:
    match condition:
        case And((Compare(_, Call() as call), Compare(_, same))) if call == same:
            return levels_of(call)[1]
        case And((first, *_)) | Or((first, *_)):
            return trait_of(first)
        case Compare("==" | "!=" as operator, Column(name), Constant(value)):
            return f"{_short(name)} {'not ' * (operator == '!=')}{as_labels(pl.Series([value]))[0]}"
        case Compare(operator, Column(name), _):
            return f"{_SENSE[operator]} {_short(name)}"
        case Compare("<" | "<=" | ">" | ">=" as operator, Call() as call, _):
            return levels_of(call)[0 if "<" in operator else 2]
        case Has(_, words):
            return words
        case Not(Has()):
            return _REST
    return None


def levels_of(subject: Expression) -> tuple[str, str, str]:
    """What to call rows on which a column, or a function of time, is low, middling and high."""
    words = "low {}", "middle {}", "high {}"
    match subject:
        case Call("rolling_spread"):
            words = "calm {}", "stirring {}", "restless {}"
        case Call("change") | Call("rolling_mean", (Call("change"), _)):
            words = "falling {}", "steady {}", "rising {}"
        case Call("rolling_mean", (Arithmetic(_, _, Call("abs")), _)):
            words = "{} leaping down", "{} not leaping", "{} leaping up"
        case Call("rolling_mean", (Arithmetic(), _)):
            words = "{} against {}", "{} free of {}", "{} with {}"
        case Call("held_for"):
            words = "{} just set", "{} set lately", "{} long set"
    low, middle, high = (each.format(*map(_short, columns_in(subject))) for each in words)
    return low, middle, high


def _short(column: str) -> str:
    """Without the path that a controller puts before a signal's name."""
    signal = column.rpartition(".")[2]
    return signal if signal[:1].isalpha() and len(signal) > 3 else column


def unused_name(name: str, taken: Collection[Label]) -> str:
    options = chain([name], (f"{name} {number}" for number in count(2)))
    return next(option for option in options if option not in taken)
