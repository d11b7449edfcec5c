"""The conditions of a rule that is being read, as sets of values and in the rule language."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from math import ceil, floor

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.hmr.declarations import Declared, declared
from lumpsplit.rules.hmr.intervals import (
    EVERY_NUMBER,
    Intervals,
    common,
    complement,
    satisfying,
    united,
)
from lumpsplit.rules.hmr.notation import ORDERINGS, UNSET
from lumpsplit.rules.hmr.syntax import Given, ValueRange
from lumpsplit.rules.hmr.values import Values, pieces_of
from lumpsplit.rules.logic import all_of

ALWAYS, NEVER = model.Constant(True), model.Constant(False)

_FEW = 12


@dataclass
class Premise:
    """The attributes that must be null, the values that others may have, and compared pairs."""

    nulls: list[Declared] = field(default_factory=list)
    allowed: dict[Declared, Intervals] = field(default_factory=dict)
    pairs: list[tuple[Declared, model.Comparison, Declared]] = field(default_factory=list)

    @property
    def tested(self) -> list[Declared]:
        return [*self.nulls, *self.allowed]

    def may_hold_with(self, other: "Premise") -> bool:
        return (
            not any(attribute in other.allowed for attribute in self.nulls)
            and not any(attribute in self.allowed for attribute in other.nulls)
            and all(
                common(values, other.allowed[attribute])
                for attribute, values in self.allowed.items()
                if attribute in other.allowed
            )
        )

    def condition(
        self, may_lack: Collection[Declared], bounded: Collection[Declared]
    ) -> model.Expression:
        """False on a missing value, as in the engine, but undecided for those it `may_lack`.

        Of the `bounded` attributes, a value outside the domain fails too.
        """
        if any(each.note.role == UNSET or each in self.nulls for each in self.allowed):
            return NEVER
        tests: list[model.Expression] = [
            model.IsMissing(model.Column(each.name))
            for each in self.nulls
            if each.note.role != UNSET
        ]
        for attribute, values in self.allowed.items():
            test = test_of(attribute, values, attribute in bounded)
            if test is None or attribute not in may_lack:
                tests.append(model.IsMissing(model.Column(attribute.name), negated=True))
            tests += [] if test is None else [test]
        tests += [
            model.Compare(symbol, model.Column(left.name), model.Column(right.name))
            for left, symbol, right in self.pairs
        ]
        return all_of(tests) if tests else ALWAYS

    def allow(self, attribute: Declared, values: Intervals) -> None:
        self.allowed[attribute] = common(self.allowed.get(attribute, EVERY_NUMBER), values)


def premise_of(tests: Iterable[tuple[str, str, Given]], known: Mapping[str, Declared]) -> Premise:
    premise = Premise()
    for name, operator, given in tests:
        attribute = declared(known, name, "xattr")
        if attribute.is_set:
            raise LumpsplitError(
                f"{name!r} holds a set, and a cell holds one value. "
                "Give each member of the set an attribute of its own."
            )
        if (operator, given) == ("eq", "null"):
            premise.nulls.append(attribute)
        elif (operator, given) == ("eq", "any"):
            premise.allow(attribute, EVERY_NUMBER)
        elif isinstance(given, str) and given in known:
            other = known[given]
            if operator not in ORDERINGS or attribute.domain.symbols or other.domain.symbols:
                raise LumpsplitError(
                    f"The engine takes {given!r} for the attribute, and two attributes are carried "
                    "over only as numbers under lt, lte, gt or gte. Put a symbol in a list."
                )
            premise.pairs.append((attribute, ORDERINGS[operator], other))
            for each in (attribute, other):
                premise.allow(each, EVERY_NUMBER)
        else:
            premise.allow(attribute, _passing(attribute, operator, given))
    return premise


def test_of(attribute: Declared, values: Intervals, is_bounded: bool) -> model.Expression | None:
    """The test that a known value is among these, or None if every one is."""
    column = model.Column(attribute.name)
    if values == EVERY_NUMBER and not is_bounded:
        return None
    if not attribute.domain.symbols:
        pieces = pieces_of(common(values, attribute.domain.numbers) if is_bounded else values)
        options = tuple(all_of(_numeric_tests(column, piece)) for piece in pieces)
        return options[0] if len(options) == 1 else model.Or(options)
    if (other := attribute.other) is not None:
        negated = bool(common(values, [(other, other)]))
    else:  # name the few that fail, if no value outside the domain can come
        n_passing = sum(high - low + 1 for low, high in common(values, attribute.domain.numbers))
        negated = not is_bounded and n_passing > max(_FEW, len(attribute.domain.symbols) / 2)
    codes = codes_in(attribute, complement(values) if negated else values)
    return _among(column, [attribute.text_at(code) for code in codes], negated)


def codes_in(attribute: Declared, values: Intervals) -> list[int]:
    """The codes of the symbols among the values."""
    spans = common(values, attribute.domain.numbers)
    return [code for low, high in spans for code in range(ceil(low), floor(high) + 1)]


def _passing(attribute: Declared, operator: str, given: Given) -> Intervals:
    if operator not in ("in", "notin"):
        if operator != "eq":
            _must_be_ordered(attribute)
        return satisfying(ORDERINGS.get(operator, "=="), attribute.code_of(given))
    if not isinstance(given, tuple):
        raise LumpsplitError(f"`{operator}` needs a list. Put its values in square brackets.")
    if any(isinstance(item, ValueRange) for item in given):
        _must_be_ordered(attribute)
    ends = (
        (item.low, item.high) if isinstance(item, ValueRange) else (item, item) for item in given
    )
    spans = [(attribute.code_of(low), attribute.code_of(high)) for low, high in ends]
    if any(low > high for low, high in spans):
        raise LumpsplitError(
            "A range runs from its lower end to its higher. Write two, or turn it."
        )
    return united(spans) if operator == "in" else complement(united(spans))


def _must_be_ordered(attribute: Declared) -> None:
    if attribute.domain.symbols and not attribute.domain.ranks:
        raise LumpsplitError(
            f"The symbols of {attribute.word!r} have no order. Rank them, as in [low/1, high/2]."
        )


def _numeric_tests(column: model.Column, values: Values) -> list[model.Expression]:
    if values.only is not None:
        return [_among(column, sorted(values.only), False)]
    bounds = [model.Compare(symbol, column, model.Constant(end)) for symbol, end in values.bounds()]
    unequal = [_among(column, sorted(values.without), True)] if values.without or not bounds else []
    return [*bounds, *unequal]


def _among(column: model.Column, values: list, negated: bool) -> model.Expression:
    if len(values) == 1:
        return model.Compare("!=" if negated else "==", column, model.Constant(values[0]))
    return model.In(column, tuple(values), negated)
