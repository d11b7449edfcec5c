"""How rules use their input columns, so that each is read in the way that they need."""

from collections.abc import Iterator, Sequence

from lumpsplit.data.names import match_column
from lumpsplit.data.uses import Use
from lumpsplit.rules import model
from lumpsplit.rules.engine.terms import Type, constant_term
from lumpsplit.rules.functions import FUNCTIONS, SHARED_WORDS, TIME_FUNCTIONS, is_time_call
from lumpsplit.rules.tables import Table
from lumpsplit.rules.temporal.past import Ordering
from lumpsplit.rules.tree import children, walk

_USES = {Type.NUMBER: Use.NUMBER, Type.TEXT: Use.TEXT, Type.TIME: Use.TIME, Type.TRUTH: Use.VALUE}


def uses_in(tables: Sequence[Table], ordering: Ordering) -> Iterator[tuple[str | None, Use]]:
    """Each use of an input column."""
    earlier: list[str] = []
    for table in tables:
        if not table.rules:
            yield table.target, Use.TEXT
        yield from (use for use in uses_by(table) if match_column(use[0], earlier) is None)
        earlier.append(table.target)
    yield from ordering.uses


def uses_by(table: Table) -> Iterator[tuple[str, Use]]:
    """Each use of a name in the table's conditions."""
    yield from ((name, Use.ANY) for name in table.reads)
    for condition in filter(None, (line.statement.condition for line in table.lines)):
        for node in walk(model.Not(condition)):  # so that a column alone is a truth value too
            for part, use in _uses(node):
                while is_time_call(part) and TIME_FUNCTIONS[part.function].takes is None:
                    part = part.arguments[0]
                if isinstance(part, model.Column):
                    yield part.name, use


def needs(node: model.Expression) -> Iterator[tuple[model.Expression, Type | None]]:
    """The types that a node needs of its operands."""
    match node:
        case model.Negate() | model.Arithmetic():
            yield from ((part, Type.NUMBER) for part in children(node))
        case model.Not() | model.And() | model.Or():
            yield from ((part, Type.TRUTH) for part in children(node))
        case model.Has(text):
            yield text, Type.TEXT
        case model.Call(name, (text, *_)) if name == SHARED_WORDS:
            yield text, Type.TEXT
        case model.Call(name, arguments):
            takes = (FUNCTIONS.get(name) or TIME_FUNCTIONS[name]).takes
            yield from ((part, takes) for part in arguments)
        case model.In(part, (value, *_)):
            yield part, constant_term(model.Constant(value)).type
        case model.Compare(_, left, right):
            yield from ((left, _type_of(right)), (right, _type_of(left)))


def long_id_in(node: model.Expression) -> model.Expression | None:
    """What this test compares with a whole number that is too long for a float, if anything."""
    match node:
        case model.In(part, values) if any(isinstance(v, model.LongNumber) for v in values):
            return part
        case model.Compare(_, part, model.Constant(model.LongNumber())):
            return part
    return None


def _uses(node: model.Expression) -> Iterator[tuple[model.Expression, Use]]:
    # The functions that take a time all give a part of its clock.
    reads_clock = isinstance(node, model.Call)
    for part, kind in needs(node):
        if kind is not None:
            yield part, Use.CLOCK if reads_clock and kind is Type.TIME else _USES[kind]
    if id_column := long_id_in(node):
        yield id_column, Use.TEXT  # it may be too long for any type of number


def _type_of(node: model.Expression) -> Type | None:
    """Where that does not depend on the data."""
    match node:
        case model.Constant():
            return constant_term(node).type
        case model.Negate() | model.Arithmetic():
            return Type.NUMBER
        case model.Call(name) if name not in TIME_FUNCTIONS or TIME_FUNCTIONS[name].takes:
            return Type.NUMBER
    return None
