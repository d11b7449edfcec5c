"""Search an expression, rebuild it with other parts, and limit its depth."""

from collections.abc import Callable
from dataclasses import replace

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.traversal import children, fold, walk

# Polars recurses on the native stack, and a few times these depths would end the process.
MAX_NESTING = 40
MAX_TERMS = 250


def substituted(
    root: model.Expression, stand_in: Callable[[model.Column], model.Expression]
) -> model.Expression:
    """The expression with something else in place of each column."""

    def rebuilt(node: model.Expression, below: list[model.Expression]) -> model.Expression:
        return stand_in(node) if isinstance(node, model.Column) else with_children(node, below)

    return fold(root, rebuilt)


def with_children(node: model.Expression, below: list[model.Expression]) -> model.Expression:
    match node:
        case model.Column() | model.Constant():
            return node
        case model.Arithmetic() | model.Compare():
            return replace(node, left=below[0], right=below[1])
        case model.And() | model.Or():
            return replace(node, operands=tuple(below))
        case model.Call():
            return replace(node, arguments=tuple(below))
    return replace(node, operand=below[0])


def columns_in(condition: model.Expression | None) -> tuple[str, ...]:
    """The names that a condition reads, each once, in the order written."""
    nodes = () if condition is None else walk(condition)
    return tuple(dict.fromkeys(node.name for node in nodes if isinstance(node, model.Column)))


def check_depth(condition: model.Expression) -> None:
    """Refuse a tree that is too deep. A chain such as `a + b + c` is one level of nesting."""
    nesting, terms = fold(condition, _depths)
    if nesting > MAX_NESTING:
        raise LumpsplitError(
            f"The condition nests deeper than the limit of {MAX_NESTING} levels. "
            "Give a part of it a target of its own."
        )
    if terms > MAX_TERMS:
        raise LumpsplitError(
            f"A sum or product is longer than the limit of {MAX_TERMS} terms. "
            "Bracket it into shorter ones."
        )


def _depths(node: model.Expression, below: list[tuple[int, int]]) -> tuple[int, int]:
    """The most levels of nesting, and the most terms of arithmetic, on any path down."""
    if not below:
        return 0, 1
    nestings = [nesting + 1 for nesting, _ in below]
    is_arithmetic = isinstance(node, model.Arithmetic)
    if is_arithmetic and isinstance(children(node)[0], model.Arithmetic):
        nestings[0] -= 1
    return max(nestings), max(terms for _, terms in below) + is_arithmetic
