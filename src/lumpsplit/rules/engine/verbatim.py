"""The lines above `compare verbatim`, which read values just as they are stored."""

from dataclasses import dataclass, replace
from typing import Any

from lumpsplit.rules import model
from lumpsplit.rules.tree import fold, walk, with_children

VERBATIM_LINE = "compare verbatim"


class Verbatim(str):
    """Text in such a line. Its spaces and the form of its accents count, and `""` is a value."""


@dataclass(frozen=True)
class VerbatimColumn(model.Column):
    """Its text is not tidied, and its numbers are widened to 64-bit floats."""


def marked(statement: model.Rule | model.Amendment) -> model.Rule | model.Amendment:
    condition = statement.condition and fold(statement.condition, _marked_node)
    if isinstance(statement, model.Amendment):
        statement = replace(statement, sources=tuple(map(_marked_value, statement.sources)))
    return replace(statement, condition=condition)


def verbatim_names(node: model.Expression | None) -> set[str]:
    """Those of the columns in it that are read as stored."""
    nodes = () if node is None else walk(node)
    return {each.name for each in nodes if isinstance(each, VerbatimColumn)}


def _marked_node(node: model.Expression, below: list[model.Expression]) -> model.Expression:
    match node:
        case model.Column(name):
            return VerbatimColumn(name)
        case model.Constant(value):
            return model.Constant(_marked_value(value))
        case model.In(_, values, negated):
            return model.In(below[0], tuple(map(_marked_value, values)), negated)
        case model.Has(_, words):
            return model.Has(below[0], Verbatim(words))
    return with_children(node, below)


def _marked_value(value: Any) -> Any:
    return Verbatim(value) if isinstance(value, str) else value
