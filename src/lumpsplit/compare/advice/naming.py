"""Names for new labels, used until the user gives better ones."""

import re
from collections.abc import Collection, Sequence
from itertools import chain, count, takewhile

import polars as pl

from lumpsplit.compare.advice.recommendation import Label
from lumpsplit.data.labels import as_labels
from lumpsplit.explain.measures import tests_in
from lumpsplit.rules.model import (
    And,
    Arithmetic,
    Call,
    Column,
    Compare,
    Constant,
    Expression,
    Has,
    In,
    IsMissing,
    Not,
    Or,
)
from lumpsplit.rules.printing import show
from lumpsplit.rules.tree import columns_in

_LONGEST_JOINED_NAME = 60
_BULK = 0.75
_REST = "other"
_SEPARATORS = (" > ", " :: ", " / ", " | ", ">", "::", "/", "|", "\\")  # of the steps of a path
_TRAITS = re.compile(r"(.+) \(([^()]+)\)(?: \d+)?")
_UNIT = re.compile(r"(?<=\w) ?(\([^()]*\)|\[[^][]*\])$")
_LEVEL = re.compile(r"((?:very |fairly )?(?:low|high)|middle) (.+)")
_WITHIN = {  # a level within a level of the same column
    ("low", "low"): "very low",
    ("low", "high"): "fairly low",
    ("high", "low"): "fairly high",
    ("high", "high"): "very high",
}


def merged_name(labels: Sequence[Label], sizes: Sequence[int], taken: Collection[Label]) -> str:
    """The path that the labels share, or their names together, or the name of the largest."""
    named = {label: size for label, size in zip(labels, sizes, strict=True) if label is not None}
    largest, joined = max(named, key=lambda label: named[label]), " + ".join(named)
    if len(named) == 1:
        return largest
    others = [label for label in taken if label is not None and label not in named]
    separator = next((each for each in _SEPARATORS if each in joined), _SEPARATORS[0])
    paths = [label.split(separator) for label in named]
    shared = [
        a for a, *_ in takewhile(lambda steps: len(set(steps)) == 1, zip(*paths, strict=False))
    ]
    if any(map(str.isalpha, parent := separator.join(shared))):
        # The parent's name alone would also stand for any other label under it.
        if parent in named or all(
            each.split(separator)[: len(shared)] != shared for each in others
        ):
            return parent
        joined = " + ".join(separator.join(path[len(shared) :]) for path in paths)
        return unused_name(
            parent if len(joined) > _LONGEST_JOINED_NAME else parent + separator + joined, taken
        )
    return largest if len(joined) > _LONGEST_JOINED_NAME else unused_name(joined, taken)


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
        is_rest = len(staying) == 2 and _traits(conditions[part])[:1] == [_REST]
        if is_rest or sizes[part] >= _BULK * sum(sizes[other] for other in staying):
            names[part] = label
            break
    unnamed = [part for part, name in enumerate(names) if name is None]
    for part, traits in zip(
        unnamed, distinct_traits([conditions[n] for n in unnamed]), strict=True
    ):
        numbered = _traits(conditions[part], with_numbers=True)[:1] or [_REST]
        options = _with_traits(label or _REST, traits or [f"part {part + 1}"], numbered)
        used, options = {*taken, *names}, options if len(names) > 1 else [_REST]
        names[part] = unused_name(next((o for o in options if o not in used), options[0]), used)
    return list(map(str, names))


def distinct_traits(conditions: Sequence[Expression | None], fewest: int = 1) -> list[list[str]]:
    """For each, its first traits; more where another has the same, or else with their numbers."""
    found = [_traits(condition)[:fewest] for condition in conditions]
    for most, with_numbers in ((fewest + 1, False), (1, True), (fewest + 1, True)):
        found = [
            own if found.count(own) == 1 else _traits(condition, with_numbers)[:most]
            for own, condition in zip(found, conditions, strict=True)
        ]
    return found


def _with_traits(label: str, traits: list[str], numbered: list[str]) -> list[str]:
    """Names for a part, the best first. A label that has traits gets no second pair of brackets."""
    match = _TRAITS.fullmatch(label)
    stem, old = (match[1], match[2].split(", ")) if match else (label, [])
    if not match and all(map(_LEVEL.fullmatch, label.split(", "))):  # as a found state is named
        stem, old = "", label.split(", ")
    new, levels = _LEVEL.fullmatch(traits[0]), [_LEVEL.fullmatch(trait) for trait in old]
    # Only levels are left out, since the rest of a name may be the user's own words.
    short = [trait for position, trait in enumerate(old) if not (position and levels[position])]
    options = [short + traits, old + traits, short + numbered]
    for position, level in enumerate(levels):
        if new and level and level[2] == new[2]:
            finer = _WITHIN.get((level[1], new[1]))
            within = [*old[:position], f"{finer} {new[2]}", *old[position + 1 :], *traits[1:]]
            options = [within] * bool(finer) + [short + numbered]
    return [f"{stem} ({', '.join(each)})" if stem else ", ".join(each) for each in options]


def _traits(condition: Expression | None, with_numbers: bool = False) -> list[str]:
    """One for each test; the two bounds of one column are one trait."""
    bounds: dict[Expression, list[Compare]] = {}
    for test in tests_in(condition):
        if isinstance(test, Compare) and test.operator[0] in "<>":
            bounds.setdefault(test.left, []).append(test)
        else:
            bounds[test] = []
    for subject in list(bounds):  # `x <= 3 or x is missing` is just low
        bounds.pop(IsMissing(subject), None)
    found = (
        _range(subject, own, with_numbers) if own else _trait(subject)
        for subject, own in bounds.items()
    )
    return list(dict.fromkeys(filter(None, found)))


def _range(subject: Expression, bounds: Sequence[Compare], with_numbers: bool) -> str:
    low, middle, high = levels_of(subject)
    ends = {bound.operator[0]: bound.right for bound in reversed(bounds)}
    column = _short(columns_in(subject)[0])
    if len(ends) == 1:
        ((sense, end),) = ends.items()
        if with_numbers:
            return f"{column} {'up to' if sense == '<' else 'over'} {show(end)}"
        return low if sense == "<" else high
    above, below = (getattr(ends[sense], "value", 0) for sense in "><")
    if above >= below:
        return f"extreme {column}" if high == f"high {column}" else f"{low} or {high}"
    return f"{column} {show(ends['>'])} to {show(ends['<'])}" if with_numbers else middle


def _trait(test: Expression) -> str | None:
    match test:
        case Compare(operator, Column(name), Constant(value)):
            return _trait(In(Column(name), (value,), negated=operator == "!="))
        case In(Column(name), values, negated):
            first, *others = (as_labels(pl.Series([value]))[0] for value in values)
            more = f" or {others[0]}" if len(others) == 1 else " etc." * bool(others)
            return f"{_short(name)} {'not ' * negated}{first}{more}"
        case IsMissing(Column(name), negated):
            return f"{'with' if negated else 'no'} {_short(name)}"
        case Has(_, words):
            return words
        case Not(Has() | And() | Or()):
            return _REST
    return None


def levels_of(subject: Expression) -> tuple[str, str, str]:
    """Words for low, middling and high values of a column, a function of time or a sum."""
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
    """Without its unit, or the path that a controller puts before a signal's name."""
    column = _UNIT.sub("", column)
    signal = column.rpartition(".")[2]
    return signal if signal[:1].isalpha() and len(signal) > 3 else column


def unused_name(name: str, taken: Collection[Label]) -> str:
    options = chain([name], (f"{name} {number}" for number in count(2)))
    return next(option for option in options if option not in taken)
