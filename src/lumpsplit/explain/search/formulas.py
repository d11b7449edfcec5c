"""Conditions joined by "and" and "or", in the form that the search edits.

The deepest shape is alternatives of conjunctions of bracketed alternatives:
`a and (b or c) or d`. Anything deeper is no longer read at a glance.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lumpsplit.rules.model import Expression

Path = tuple[int, ...]


class Leaf(NamedTuple):
    """One condition."""

    rows: int
    size: int
    nats: float  # the information that it took to choose it
    handicap: float  # the fit that it must make up for against other conditions
    column: str
    negated: bool
    test: Expression | float  # a threshold may still move: it is `<=`, or `>` if negated


class Branch(NamedTuple):
    rows: int
    size: int
    nats: float
    handicap: float
    is_and: bool
    parts: tuple[Formula, ...]


Formula = Leaf | Branch


class Slot(NamedTuple):
    """A place for one condition: the formula then holds on `sure`, and on `open` where it does."""

    sure: int
    open: int
    path: Path
    is_and: bool | None = None  # how it is joined to the part at `path`; None replaces that part


def join(is_and: bool, *parts: Formula) -> Formula:
    if len(parts) == 1:
        return parts[0]
    flat: list[Formula] = []
    rows, size, nats, handicap = -1 if is_and else 0, 0, 0.0, 0.0
    for part in parts:
        rows = rows & part.rows if is_and else rows | part.rows
        size, nats, handicap = size + part.size, nats + part.nats, handicap + part.handicap
        flat += part.parts if isinstance(part, Branch) and part.is_and == is_and else (part,)
    return Branch(rows, size, nats, handicap, is_and, tuple(flat))


def part_at(formula: Formula, path: Path) -> Formula:
    for index in path:
        assert isinstance(formula, Branch)
        formula = formula.parts[index]
    return formula


def leaves(formula: Formula, path: Path = ()) -> Iterator[tuple[Path, Leaf]]:
    if isinstance(formula, Leaf):
        yield path, formula
    else:
        for index, part in enumerate(formula.parts):
            yield from leaves(part, (*path, index))


def replace(formula: Formula, path: Path, *new: Formula) -> Formula:
    """The formula with `new` in place of the part at `path`; with nothing new, without it."""
    if not path:
        return new[0]
    assert isinstance(formula, Branch)
    index, parts = path[0], formula.parts
    if len(path) > 1:
        new = (replace(parts[index], path[1:], *new),)
    return join(formula.is_and, *parts[:index], *new, *parts[index + 1 :])


def fill(formula: Formula, slot: Slot, new: Formula) -> Formula:
    if slot.is_and is not None:
        new = join(slot.is_and, part_at(formula, slot.path), new)
    return replace(formula, slot.path, new)


def slot_at(formula: Formula, path: Path, rows: int) -> Slot:
    """The slot that the part at `path` fills, among `rows`."""
    sure = 0
    for index in path:
        assert isinstance(formula, Branch)
        for other, part in enumerate(formula.parts):
            if other == index:
                continue
            if formula.is_and:
                rows &= part.rows
            else:
                sure |= rows & part.rows
                rows &= ~part.rows
        formula = formula.parts[index]
    return Slot(sure, rows, path)


def slot_beside(formula: Formula, path: Path, rows: int, is_and: bool) -> Slot:
    """The slot for a new condition that is joined to the part at `path`."""
    sure, rows, _, _ = slot_at(formula, path, rows)
    held = rows & part_at(formula, path).rows
    return Slot(sure, held, path, True) if is_and else Slot(sure | held, rows ^ held, path, False)


def new_slots(formula: Formula, rows: int) -> Iterator[Slot]:
    """Every place where one more condition can go."""
    yield slot_beside(formula, (), rows, is_and=False)
    for term_path, term in _parts(formula, (), is_and=False):
        yield slot_beside(formula, term_path, rows, is_and=True)
        if isinstance(term, Branch):
            for path, _ in _parts(term, term_path, is_and=True):
                yield slot_beside(formula, path, rows, is_and=False)
    if isinstance(formula, Branch) and not formula.is_and and formula.size == len(formula.parts):
        yield slot_beside(formula, (), rows, is_and=True)


def _parts(formula: Formula, path: Path, is_and: bool) -> list[tuple[Path, Formula]]:
    if isinstance(formula, Branch) and formula.is_and == is_and:
        return [((*path, index), part) for index, part in enumerate(formula.parts)]
    return [(path, formula)]
