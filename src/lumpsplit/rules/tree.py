"""Walk an expression without recursion, since a long sum is a deep tree."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from lumpsplit.rules import model

Result = TypeVar("Result")


def children(node: model.Expression) -> tuple[model.Expression, ...]:
    match node:
        case model.Column() | model.Constant():
            return ()
        case model.Arithmetic() | model.Compare():
            return (node.left, node.right)
        case model.And() | model.Or():
            return node.operands
        case model.Call():
            return node.arguments
        case _:
            return (node.operand,)


def walk(root: model.Expression) -> Iterator[model.Expression]:
    """Every node from left to right, each after its children."""
    pending, parents_first = [root], []
    while pending:
        parents_first.append(pending.pop())
        pending.extend(children(parents_first[-1]))
    return reversed(parents_first)


def fold(
    root: model.Expression, combine: Callable[[model.Expression, list[Result]], Result]
) -> Result:
    """The root's result, where `combine` makes a node's result from those of its children."""
    results: list[Result] = []
    for node in walk(root):
        first = len(results) - len(children(node))
        results[first:] = [combine(node, results[first:])]
    return results[0]


def columns_in(condition: model.Expression | None) -> tuple[str, ...]:
    """The names that a condition reads, each once, in the order written."""
    nodes = () if condition is None else walk(condition)
    return tuple(dict.fromkeys(node.name for node in nodes if isinstance(node, model.Column)))
