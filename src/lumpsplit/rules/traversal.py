"""Walk a tree without recursion, since a long sum is a deep tree."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any, TypeVar

Result = TypeVar("Result")
Parts = Callable[[Any], tuple[Any, ...]]

children: Parts = attrgetter("children")


def walk(root: Any, parts: Parts = children) -> Iterator[Any]:
    """Every node from left to right, each after its children."""
    pending, parents_first = [root], []
    while pending:
        parents_first.append(pending.pop())
        pending.extend(parts(parents_first[-1]))
    return reversed(parents_first)


def fold(
    root: Any,
    combine: Callable[[Any, list[Result]], Result],
    parts: Parts = children,
) -> Result:
    """The root's result, where `combine` makes a node's result from those of its children."""
    results: list[Result] = []
    for node in walk(root, parts):
        first = len(results) - len(parts(node))
        results[first:] = [combine(node, results[first:])]
    return results[0]
