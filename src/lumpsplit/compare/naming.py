"""Names for new labels, used until the user gives better ones."""

from collections.abc import Collection, Sequence
from itertools import chain, count

import polars as pl

from lumpsplit.compare.recommendation import Label
from lumpsplit.data.labels import as_labels
from lumpsplit.rules.model import And, Column, Compare, Constant, Expression, Has, Not, Or

_LONGEST_JOINED_NAME = 60
_SENSE = {"<": "low", "<=": "low", ">": "high", ">=": "high"}


def merged_name(labels: Sequence[Label], sizes: Sequence[int], taken: Collection[Label]) -> str:
    """All the labels' names together or, if that is long, the name of the largest."""
    named = {label: size for label, size in zip(labels, sizes, strict=True) if label is not None}
    joined = " + ".join(named)
    if len(named) == 1 or len(joined) > _LONGEST_JOINED_NAME:
        return max(named, key=lambda label: named[label])
    return _unused(joined, taken)


def part_names(
    label: Label,
    conditions: Sequence[Expression | None],
    homes: Sequence[Label],
    taken: Collection[Label],
) -> list[str]:
    """A part with a home takes that label; the others are named by what marks them."""
    staying = [part for part, home in enumerate(homes) if home is None]
    if len(staying) == 1 and label is not None:
        return [home or label for home in homes]
    traits = [_trait(conditions[part]) for part in staying]
    if None in traits or len(set(traits)) < len(traits):
        traits = [str(number + 1) for number in range(len(staying))]
    stem = label or "other"
    fresh = iter(
        _unused(f"{stem} ({trait})" if len(traits) > 1 else stem, taken) for trait in traits
    )
    return [home or next(fresh) for home in homes]


def _trait(condition: Expression | None) -> str | None:
    match condition:
        case And((first, *_)) | Or((first, *_)):
            return _trait(first)
        case Compare("==" | "!=" as operator, Column(name), Constant(value)):
            return f"{_short(name)} {'not ' * (operator == '!=')}{as_labels(pl.Series([value]))[0]}"
        case Compare(operator, Column(name), _):
            return f"{_SENSE[operator]} {_short(name)}"
        case Has(_, words):
            return words
        case Not(Has()):
            return "other"
    return None


def _short(column: str) -> str:
    """Without the path that a controller puts before a signal's name."""
    signal = column.rpartition(".")[2]
    return signal if signal[:1].isalpha() and len(signal) > 3 else column


def _unused(name: str, taken: Collection[Label]) -> str:
    options = chain([name], (f"{name} {number}" for number in count(2)))
    return next(option for option in options if option not in taken)
