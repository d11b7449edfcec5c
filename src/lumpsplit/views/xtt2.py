"""A rulebook as XTT2 decision tables: plain text cells, which any interface can lay out."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from lumpsplit.data.names import match_column
from lumpsplit.rules import model
from lumpsplit.rules.printing import show, show_value
from lumpsplit.rules.rulebook import Rulebook
from lumpsplit.rules.syntax.parsing import Line
from lumpsplit.rules.tree import columns_in

OTHER_TESTS = "other tests"

_MOST_ATTRIBUTES = 8
_SIGNS = {"==": "=", "!=": "≠", "<": "<", "<=": "≤", ">": ">", ">=": "≥"}


@dataclass(frozen=True)
class Row:
    """A statement, or one alternative of its `or`. An empty cell means "whatever the value"."""

    line: int
    text: str  # the whole statement, as written
    cells: tuple[str, ...]
    value: str
    certainty: float


@dataclass(frozen=True)
class DecisionTable:
    """A target's rules or its amendments, in the order in which they are tried."""

    target: str
    kind: Literal["rules", "amendments"]
    columns: tuple[str, ...]  # for amendments, the first holds the labels that they change
    rows: tuple[Row, ...]

    @property
    def title(self) -> str:
        return self.target if self.kind == "rules" else f"{self.target}, amended"

    @property
    def reading(self) -> str:
        if self.kind == "rules":
            return "the first row that holds wins"
        return "each row in turn" if self.rows else "the input column, as it is"


@dataclass(frozen=True)
class Link:
    """The table at index `reader` reads the target of the earlier one at `source`."""

    source: int
    reader: int


@dataclass(frozen=True)
class Diagram:
    tables: tuple[DecisionTable, ...]
    links: tuple[Link, ...]


def decision_tables(book: Rulebook) -> Diagram:
    """The rulebook's tables in the order in which they run. No text in them is escaped."""
    tables: list[DecisionTable] = []
    links: list[Link] = []
    indices: dict[str, int] = {}
    for table in book.tables:
        earlier = list(indices)
        stages: tuple[Sequence[Line], ...] = (table.rules, table.amendments)
        for lines in filter(None, stages):
            names = {name for line in lines for name in columns_in(line.statement.condition)}
            read = {match_column(name, earlier) for name in names}
            sources = sorted(indices[target] for target in read if target is not None)
            if lines is table.amendments and table.rules:
                sources.append(len(tables) - 1)
            links += [Link(source, len(tables)) for source in sources]
            tables.append(_table(table.target, lines))
        if not table.lines:
            tables.append(_table(table.target, ()))
        indices[table.target] = len(tables) - 1
    return Diagram(tuple(tables), tuple(links))


def _table(target: str, lines: Sequence[Line]) -> DecisionTable:
    alternatives = [(line, tests) for line in lines for tests in _alternatives(line.statement)]
    uses = Counter(name for _, tests in alternatives for name in map(_subject, tests) if name)
    commonest = dict(uses.most_common(_MOST_ATTRIBUTES))
    attributes = [name for name in uses if name in commonest]
    cells = [_cells(tests, attributes) for _, tests in alternatives]
    columns = [*attributes, OTHER_TESTS] if any(row[-1] for row in cells) else attributes
    rows = tuple(
        _row(line, row[: len(columns)]) for (line, _), row in zip(alternatives, cells, strict=True)
    )
    if lines and isinstance(lines[0].statement, model.Rule):
        return DecisionTable(target, "rules", tuple(columns), rows)
    return DecisionTable(target, "amendments", (f"{target} so far", *columns), rows)


def _row(line: Line, cells: list[str]) -> Row:
    statement = line.statement
    value = "(as the row before)" if statement.value is model.KEEP else statement.value
    if isinstance(statement, model.Rule):
        return Row(line.number, line.text, tuple(cells), value, statement.certainty)
    sources = ("uncovered" if old is None else show_value(old) for old in statement.sources)
    return Row(line.number, line.text, (", ".join(sources), *cells), value, 1.0)


def _alternatives(
    statement: model.Rule | model.Amendment,
) -> Iterator[tuple[model.Expression, ...]]:
    """The tests of each row. An `or` over several columns takes a row for each operand."""
    condition = statement.condition
    if condition is None:
        yield ()
        return
    options = condition.operands if isinstance(condition, model.Or) else (condition,)
    for option in (condition,) if _subject(condition) else options:
        yield option.operands if isinstance(option, model.And) else (option,)


def _subject(test: model.Expression) -> str | None:
    """The column that a test reads, if there is just one."""
    names = columns_in(test)
    return names[0] if len(names) == 1 else None


def _cells(tests: Sequence[model.Expression], attributes: Sequence[str]) -> list[str]:
    """A cell for each attribute, and a last one for the other tests."""
    grouped: dict[str | None, list[model.Expression]] = defaultdict(list)
    for test in tests:
        name = _subject(test)
        grouped[name if name in attributes else None].append(test)
    others = show(model.And(tuple(grouped[None]))) if grouped[None] else ""
    return [*(_brief(model.And(tuple(grouped[name]))) for name in attributes), others]


def _brief(test: model.Expression) -> str:
    """A test of one column, without the name that heads the cell."""
    match test:
        case model.And(parts) | model.Or(parts):
            bracketed = (
                f"({_brief(part)})" if len(parts) > 1 and _is_joined(part) else _brief(part)
                for part in parts
            )
            return (" and " if isinstance(test, model.And) else " or ").join(bracketed)
        case model.Column():
            return "= true"
        case model.Not(model.Column()):
            return "= false"
        case model.Compare(symbol, model.Column(), right):
            return f"{_SIGNS[symbol]} {show(right)}"
        case model.In(model.Column()) | model.IsMissing(model.Column()) | model.Has(model.Column()):
            return show(test).removeprefix(f"{show(test.operand)} ")
    return show(test)


def _is_joined(test: model.Expression) -> bool:
    return isinstance(test, model.And | model.Or)
