"""A condition as SQL, whose null means "can't be decided" too."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from lumpsplit.rules import model
from lumpsplit.rules.engine.terms import (
    Type,
    common_type,
    is_cell,
    is_code_beside_text,
    may_be_code,
)
from lumpsplit.rules.functions import SHARED_WORDS, find_function, is_time_call, listed_words
from lumpsplit.rules.literals import accent_forms, answer_if_missing, as_codes, as_label, trimmed
from lumpsplit.rules.printing import show
from lumpsplit.rules.sql.engines.standard import Engine
from lumpsplit.rules.sql.history import SqlHistory
from lumpsplit.rules.sql.numbers import Number, SqlArithmetic
from lumpsplit.rules.sql.syntax import bracketed, chain, infix, is_known, negated, when
from lumpsplit.rules.sql.terms import SqlTerm, View, constant_term, number_term, truth_term
from lumpsplit.rules.sql.words import SqlWords
from lumpsplit.rules.tree import check_depth, children, fold

_SYMBOLS = {"==": "=", "!=": "<>"}
_LARGEST_COUNT = 2.0**32  # of characters, words or years


class SqlConditions:
    """`column` gives the term that a name stands for."""

    def __init__(
        self, engine: Engine, words: SqlWords, history: SqlHistory, column: Callable[[str], SqlTerm]
    ) -> None:
        self._engine, self._words, self._history, self._column = engine, words, history, column
        self._numbers = SqlArithmetic(engine)

    def truth(self, condition: model.Expression) -> str:
        check_depth(condition)
        return fold(condition, self._term, _parts).read_as(Type.TRUTH)

    def _term(self, node: model.Expression, parts: list[SqlTerm]) -> SqlTerm:
        engine, numbers = self._engine, self._numbers
        match node:
            case model.Column(name):
                return self._column(name)
            case model.Constant():
                return constant_term(node, engine)
            case model.Negate():
                number = numbers.negated(parts[0].as_number())
            case model.Arithmetic("+" | "-"):
                signs = [link.operator for link in _links(node)]
                number = numbers.total([part.as_number() for part in parts], signs)
            case model.Arithmetic(symbol):
                number = numbers.arithmetic(symbol, *(part.as_number() for part in parts))
            case model.Call() if is_time_call(node):
                return self._history.term(node, parts[0])
            case model.Call():
                number = self._call(node, parts)
            case _:
                truth = self._test(node, parts)
                if (answer := answer_if_missing(node)) is not None:
                    truth = f"COALESCE({truth}, {engine.true if answer else engine.false})"
                return truth_term(node, engine.steps.shallow(truth), engine)
        return number_term(node, replace(number, sql=engine.steps.shallow(number.sql)), numbers)

    def _call(self, node: model.Call, parts: list[SqlTerm]) -> Number:
        engine, name = self._engine, node.function
        if name == SHARED_WORDS:
            count = self._words.shared(parts[0].read_as(Type.TEXT), listed_words(node.arguments))
        elif (takes := find_function(name, len(parts)).takes) is Type.NUMBER:
            return self._numbers.call(name, [part.as_number() for part in parts])
        elif takes is Type.TEXT:
            count = engine.to_double(f"length({parts[0].read_as(Type.TEXT)})")
        else:
            count = engine.to_double(engine.part(name, parts[0].read_as(Type.TIME)))
        return Number(count, 1, _LARGEST_COUNT)

    def _test(self, node: model.Expression, parts: list[SqlTerm]) -> str:
        match node:
            case model.Compare(symbol):
                return self._compare(symbol, *parts)
            case model.In(_, values, is_negated):
                among = self._is_among(parts[0], values)
                return negated(among) if is_negated else among
            case model.IsMissing(_, is_negated):
                value = bracketed(parts[0].read(View.PRESENCE))
                return f"{value} IS {'NOT ' if is_negated else ''}NULL"
            case model.Has(_, phrase):
                return self._words.has(parts[0].read_as(Type.TEXT), phrase)
        truths = [part.read_as(Type.TRUTH) for part in parts]
        if isinstance(node, model.Not):
            return negated(truths[0])
        return chain("AND" if isinstance(node, model.And) else "OR", truths)

    def _compare(self, symbol: str, left: SqlTerm, right: SqlTerm) -> str:
        sign = _SYMBOLS.get(symbol, symbol)
        sides = ((left, right), (right, left)) if symbol in _SYMBOLS else ()
        for side, other in sides:
            if isinstance(other.node, model.Constant):
                is_code = isinstance(other.node.value, str) and is_cell(side.node)
                if side.type is Type.LABEL or is_code:
                    same = self._is_among(side, [other.node.value])
                    return same if symbol == "==" else negated(same)
            elif is_code_beside_text(side.node, side.type, other.type):
                return infix(side.read(View.CODE), sign, other.read(View.TEXT))

        def compared(view: View) -> str:
            return infix(left.read(view), sign, right.read(view))

        shared = _shared_type(left, right)
        if shared is None:
            tests = [compared(View.MEASURE), compared(View.WORDING)]
            if Type.LABEL not in (left.type, right.type):
                tests += [
                    infix(side.read(View.CODE), sign, other.read(View.WORDING))
                    for side, other in sides
                    if is_cell(side.node)
                ]
                tests.append(self._mismatch(left, right))
        else:
            first = left.read_as(shared)
            if shared is Type.TEXT and symbol not in _SYMBOLS:
                first = self._engine.exact(first)
            tests = [infix(first, sign, right.read_as(shared))]
        if shared in (None, Type.TIME) and left.zoned and right.zoned:
            tests.insert(0, compared(View.INSTANT))
        # Two columns of unknown type are looked at digit by digit only where they may be ids.
        if left.is_whole and right.is_whole and (shared or symbol in _SYMBOLS):
            tests.insert(0, compared(View.WHOLE))
        return tests[0] if len(tests) == 1 else f"COALESCE({', '.join(tests)})"

    def _mismatch(self, left: SqlTerm, right: SqlTerm) -> str:
        """Stops the query where both have a value, and no way of comparing applied."""
        values = [side.read(View.PRESENCE) for side in (left, right)]
        message = f"{show(left.node)} and {show(right.node)} differ in type"
        failure = self._engine.failure(message, values[0])
        return when(chain("AND", [is_known(value) for value in values]), is_known(failure))

    def _is_among(self, subject: SqlTerm, values: Sequence[model.Value]) -> str:
        if may_be_code(subject.node, subject.type):
            values = as_codes(values, truths=subject.type is Type.TRUTH)
        elif subject.type is None and values and all(isinstance(each, str) for each in values):
            return self._is_code_among(subject, values)
        return self._is_listed(subject, values)

    def _is_code_among(self, subject: SqlTerm, texts: Sequence[model.Value]) -> str:
        """For a column of unknown type. As text, a float 10 would be `10.0`."""
        as_text = self._is_listed(subject, texts)
        listed = ", ".join(self._engine.real(n) for n in as_codes(texts) if type(n) is float)
        if not listed:
            return as_text
        is_number = f"{subject.read(View.MEASURE)} IN ({listed})"
        return chain("OR", [as_text, f"COALESCE({is_number}, {self._engine.false})"])

    def _is_listed(self, subject: SqlTerm, values: Sequence[model.Value]) -> str:
        engine = self._engine
        if not values:
            return when(is_known(subject.read(View.PRESENCE)), engine.false)
        if subject.type is Type.LABEL:
            values = [as_label(value) for value in values]
        options = [constant_term(model.Constant(value), engine) for value in values]
        shared = _shared_type(subject, options[0]) or Type.TEXT
        for option in options:
            _shared_type(replace(subject, type=subject.type or shared), option)
        if shared is Type.TIME:
            return chain("OR", [self._compare("==", subject, option) for option in options])
        literals = [option.read_as(shared) for option in options]
        if shared is Type.TEXT:
            # Not every engine can join the accents in a column.
            forms = (form for value in values for form in accent_forms(trimmed(str(value))))
            literals = [*map(engine.quote, forms)]
        listed = ", ".join(literals)
        among = f"{bracketed(subject.read_as(shared))} IN ({listed})"
        if not (subject.is_whole and any(option.is_whole for option in options)):
            return among
        # One float in the list would make floats of them all.
        numbers = (value for value in values if isinstance(value, float) and value.is_integer())
        listed = ", ".join(str(getattr(number, "whole", int(number))) for number in numbers)
        return f"COALESCE({subject.read(View.WHOLE)} IN ({listed}), {among})"


def _parts(node: model.Expression) -> tuple[model.Expression, ...]:
    """A node's children, or all the terms of a sum."""
    links = _links(node)
    return (links[0].left, *(link.right for link in links)) if links else children(node)


def _links(node: model.Expression) -> list[model.Arithmetic]:
    """The additions and subtractions of a chain such as `a + b - c`, from left to right."""
    links = []
    while isinstance(node, model.Arithmetic) and node.operator in "+-":
        links.append(node)
        node = node.left
    return links[::-1]


def _shared_type(left: SqlTerm, right: SqlTerm) -> Type | None:
    """The type in which two terms are compared, or None if only the engine can tell."""
    types = {left.type, right.type}
    if None in types:
        if types <= {None, Type.LABEL}:
            guess = left.guess or right.guess
            return None if guess is Type.TIME and Type.LABEL in types else guess
        types.remove(None)
    if shared := common_type(types):
        return shared
    subject, other = (right, left) if isinstance(left.node, model.Constant) else (left, right)
    raise subject.in_polars().incomparable(other.in_polars())
