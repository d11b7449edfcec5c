"""The rows on which a condition is true or false. Those in neither are the undecided ones."""

from collections.abc import Callable, Iterable
from typing import Any

import polars as pl

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.engine.evaluation import holds
from lumpsplit.rules.hmr.export.attributes import Attribute, AttributeScope
from lumpsplit.rules.hmr.export.covers import EVERY_ROW, Cover, Covers, either
from lumpsplit.rules.hmr.export.formulas import Formula, cannot_say, formula_of
from lumpsplit.rules.hmr.intervals import Intervals, complement, satisfying, united
from lumpsplit.rules.hmr.values import ANY, NULL, Values, testable_pieces
from lumpsplit.rules.literals import answer_if_missing, as_label, is_blank
from lumpsplit.rules.tree import columns_in

_MIRRORED: dict[str, Any] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}

# The rows on which a test is true, false and undecided.
Sides = tuple[Cover, Cover, Cover]


class TruthRegions:
    def __init__(self, attributes: AttributeScope, covers: Covers) -> None:
        self._attributes = attributes
        self._covers = covers

    def where(self, node: model.Expression | None, truth: bool, or_unknown: bool = False) -> Cover:
        match node:
            case None:
                return EVERY_ROW if truth else []
            case model.Not(operand):
                return self.where(operand, not truth, or_unknown)
            case model.And(operands) | model.Or(operands):
                parts = (self.where(operand, truth, or_unknown) for operand in operands)
                needs_all = isinstance(node, model.And) == truth
                return self._covers.all_of(parts) if needs_all else either(parts)
        true, false, unknown = self._sides(node)
        return (true if truth else false) + (unknown if or_unknown else [])

    def _sides(self, test: model.Expression) -> Sides:
        match test:
            case model.Compare(symbol, left, right) if columns_in(right) and not columns_in(left):
                return self._sides(model.Compare(_MIRRORED[symbol], right, left))
            case model.Compare("==" | "!=" as symbol, left, model.Constant(value)):
                return self._sides(model.In(left, (value,), symbol == "!="))
            case model.In(operand, values, True):
                return _negated(self._sides(model.In(operand, values)))
            case model.In(operand, values) if answer_if_missing(test):
                named = tuple(value for value in values if not is_blank(value))
                missing, known, _ = self._sides(model.IsMissing(operand))
                true, false, _ = self._sides(model.In(operand, named)) if named else ([], known, [])
                return true + missing, false, []
            case model.IsMissing(operand, True):
                return _negated(self._sides(model.IsMissing(operand)))
        match [self._attributes.find(name) for name in columns_in(test)]:
            case []:
                truth = holds(test, pl.DataFrame(height=1)).item()
                return _each_side(lambda side: EVERY_ROW if truth is side else [])
            case [attribute]:
                return self._of_one(test, attribute)
        raise cannot_say(test)  # the engine compares an attribute only with a constant

    def _of_one(self, test: model.Expression, attribute: Attribute) -> Sides:
        is_target = attribute.role == "target"
        match test:
            case model.IsMissing(model.Column()):
                return _boxes(attribute, [NULL]), _boxes(attribute, [ANY]), []
            case model.In(model.Column(), values) if is_target:
                return _among(attribute, [*map(as_label, values)])
            case model.In(model.Column(), values) if all(isinstance(v, str) for v in values):
                return _among(attribute, list(map(str, values)))
            case model.Column() if is_target and attribute.is_open:
                attribute.mention(["true", "false"])
                return _by_symbol(attribute, ["true"], ["false"])
        if not is_target:
            return _of_numbers(test, attribute)
        if attribute.is_open:
            raise LumpsplitError(
                f"{attribute.name!r} starts from a column, so HMR can test it only with ==, != "
                "and `in`. List the labels that you mean."
            )
        return _label_by_label(test, attribute)


def _label_by_label(test: model.Expression, target: Attribute) -> Sides:
    """A target's labels are all known, so any test of it can be tried on each."""
    labels = [*target.symbols, None]
    column = pl.Series(labels, dtype=pl.Enum(list(target.symbols)))
    truths = holds(test, pl.DataFrame(dict.fromkeys(columns_in(test), column)))

    def rows(side: bool | None) -> Cover:
        found = [label for label, truth in zip(labels, truths, strict=True) if truth is side]
        return _listed(target, (each for each in found if each is not None)) + _boxes(
            target, [NULL] * (None in found)
        )

    return _each_side(rows)


def _each_side(rows: Callable[[bool | None], Cover]) -> Sides:
    return rows(True), rows(False), rows(None)


def _of_numbers(test: model.Expression, attribute: Attribute) -> Sides:
    subject, results = _numeric_test(test)
    formula = formula_of(subject)
    assert isinstance(formula, Formula)
    attribute.must_hold("numbers")
    true, false = formula.giving(results), formula.giving(complement(results))
    unknown = _boxes(attribute, [*testable_pieces(complement(united(true + false))), NULL])
    if isinstance(test, model.IsMissing):
        return unknown, _boxes(attribute, testable_pieces(false)), []
    return (
        _boxes(attribute, testable_pieces(true)),
        _boxes(attribute, testable_pieces(false)),
        unknown,
    )


def _numeric_test(test: model.Expression) -> tuple[model.Expression, Intervals]:
    """What is tested, and its values that pass."""
    match test:
        case model.Column():
            return test, satisfying("==", 1.0)
        case model.IsMissing(operand):
            return operand, []
        case model.In(operand, values) if all(isinstance(each, float | int) for each in values):
            numbers: Any = values
            return operand, united((float(each), float(each)) for each in numbers)
        case model.Compare(_, _, model.Constant(value)) if not isinstance(value, float | int):
            pass
        case model.Compare(symbol, left, right) if isinstance(limit := formula_of(right), float):
            return left, satisfying(symbol, limit)
    raise cannot_say(test)


def _among(attribute: Attribute, texts: list[str]) -> Sides:
    if texts:
        attribute.must_hold("text")
    attribute.mention(texts)
    others = Values(without=frozenset(texts))
    return _listed(attribute, texts), _boxes(attribute, [others]), _boxes(attribute, [NULL])


def _by_symbol(attribute: Attribute, true: list[str], false: list[str]) -> Sides:
    unknown = [Values(without=frozenset(true + false)), NULL]
    return _listed(attribute, true), _listed(attribute, false), _boxes(attribute, unknown)


def _listed(attribute: Attribute, texts: Iterable[str]) -> Cover:
    only = frozenset(texts)
    return _boxes(attribute, [Values(only=only)] if only else [])


def _boxes(attribute: Attribute, pieces: Iterable[Values]) -> Cover:
    return [{attribute: values} for values in pieces]


def _negated(sides: Sides) -> Sides:
    return sides[1], sides[0], sides[2]
