"""Turn ordered rules and amendments into tables in which no two labels share a row.

A rule's rows are those where it is true and every stronger rule is false. A row on which a
stronger rule can't be decided is then in no rule, and the engine leaves it null, as labelling does.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from lumpsplit.rules import model
from lumpsplit.rules.engine.uses import long_id_in
from lumpsplit.rules.hmr.export.amendments import Amendments
from lumpsplit.rules.hmr.export.attributes import Attribute, AttributeScope
from lumpsplit.rules.hmr.export.covers import EVERY_ROW, YES, Box, Cover, Covers, either, too_large
from lumpsplit.rules.hmr.export.formulas import cannot_say
from lumpsplit.rules.hmr.export.regions import TruthRegions
from lumpsplit.rules.hmr.notation import MAX_STATEMENTS, unused
from lumpsplit.rules.hmr.values import ANY, NULL, Values
from lumpsplit.rules.parsed import ParsedRules
from lumpsplit.rules.syntax.parsing import Line, blaming
from lumpsplit.rules.tables import Table
from lumpsplit.rules.tree import walk

# A short rulebook reads best multiplied out, and a long one can't afford it.
_MOST_BOXES, _BOXES_TO_SHARE = 16, 2_000
_ROW_FUNCTIONS = ("abs", "sqrt", "exp", "log", "floor", "ceil", "round", "min", "max", "length")

RowLabels = dict[str | None, Cover]  # the rows of each label, and under None the uncovered


@dataclass(frozen=True)
class FlatTable:
    """A value of None, in a rule or among a box's `only`, is any text outside the domain."""

    output: Attribute
    rules: list[tuple[Box, str | None]]

    @property
    def inputs(self) -> list[Attribute]:
        return list(dict.fromkeys(attribute for box, _ in self.rules for attribute in box))


def flat_tables(book: ParsedRules, like: pl.DataFrame | None) -> list[FlatTable]:
    """Each target's table, after the helper tables that it reads."""
    lines = sorted((line for table in book.tables for line in table.lines), key=lambda x: x.number)
    if len(lines) > MAX_STATEMENTS:
        raise too_large()
    for line in lines:
        with blaming(book.file, line):
            _refuse_time_and_words(line.statement)
    flattener = _Flattener(book, like, len(lines))
    tables = [flat for table in book.tables for flat in flattener.tables_for(table)]
    flattener.pass_labels_on()
    return _needed(tables)


class _Flattener:
    def __init__(self, book: ParsedRules, like: pl.DataFrame | None, n_lines: int) -> None:
        self._file = book.file
        self._attributes = AttributeScope(like)
        self._covers = Covers(max(2, min(_MOST_BOXES, _BOXES_TO_SHARE // (n_lines + 1))))
        self._regions = TruthRegions(self._attributes, self._covers)
        self._sides: dict[int, tuple[Cover, Cover]] = {}  # of each amendment's condition
        self._started: list[tuple[Attribute, FlatTable]] = []
        # A helper is a target when read back, and must then hide no column in any letter case.
        self._taken = {name.strip().casefold() for name in (*book.inputs, *book.targets)}

    def tables_for(self, table: Table) -> list[FlatTable]:
        target = Attribute(table.target, "target", "text")
        target.mention(str(line.statement.value) for line in table.lines)
        first_helper = len(self._covers.helpers)
        flat = FlatTable(target, [])
        if table.rules:
            labelled = self._amended(self._ruled(table.rules), Amendments(table.amendments))
            self._add(flat, labelled, {})
            if not flat.rules:  # a table needs a rule, so it gets one that never fires
                flat.rules.append(({self._attributes.unset: ANY}, next(iter(target.symbols))))
        else:
            self._add_from_column(flat, Amendments(table.amendments))
        self._attributes.targets[table.target] = target

        helpers = []
        for number, (helper, cover) in enumerate(self._covers.helpers[first_helper:], first_helper):
            helper.name = unused(f"part_{number + 1}", self._taken)
            helpers.append(FlatTable(helper, [(box, YES) for box in cover]))
        return [*helpers, flat]

    def pass_labels_on(self) -> None:
        """Labels that no amendment lists stay. Later tables may name more, so this comes last."""
        for start, flat in self._started:
            amended = {text for box, _ in flat.rules for text in box[start].only or ()}
            kept = [text for text in (*start.symbols, None) if text not in amended]
            flat.rules.extend((_holding(start, text), text) for text in kept)

    def _ruled(self, rules: Sequence[Line]) -> RowLabels:
        wins: dict[str | None, list[Cover]] = {}
        left = EVERY_ROW
        for line in rules:
            rule = line.statement
            with blaming(self._file, line):
                won = self._covers.both(left, self._regions.where(rule.condition, True))
                left = self._covers.both(left, self._regions.where(rule.condition, False))
            wins.setdefault(rule.value, []).append(won)
        return {label: either(covers) for label, covers in wins.items()} | {None: left}

    def _amended(self, labelled: RowLabels, amendments: Amendments) -> RowLabels:
        for line, sources in amendments.reaching(labelled):
            amendment = line.statement
            with blaming(self._file, line):
                if line.number not in self._sides:
                    self._sides[line.number] = (
                        self._regions.where(amendment.condition, True),
                        self._regions.where(amendment.condition, False, or_unknown=True),
                    )
                meets, fails = self._sides[line.number]
                moved = self._covers.both(either(labelled[old] for old in sources), meets)
                for old in sources:
                    labelled[old] = self._covers.both(either([labelled[old]]), fails)
            labelled[amendment.value] = labelled.get(amendment.value, []) + moved
        return labelled

    def _add_from_column(self, flat: FlatTable, amendments: Amendments) -> None:
        """Follow each input label through the amendments by itself, so no helper tests it."""
        start = self._attributes.start_of(flat.output)
        start.mention(old for old in amendments.listing if old is not None)
        self._started.append((start, flat))
        for old in amendments.listing:
            labelled = self._amended({old: EVERY_ROW}, amendments)
            self._add(flat, labelled, {start: NULL} if old is None else _holding(start, old))

    def _add(self, flat: FlatTable, labelled: RowLabels, first: Box) -> None:
        always: Box = {self._attributes.unset: NULL}  # a rule needs a condition
        for label, cover in labelled.items():
            if label is not None:
                boxes = either([cover])
                self._covers.count(len(boxes))
                flat.rules.extend((first | box or always, label) for box in boxes)


def _holding(attribute: Attribute, text: str | None) -> Box:
    return {attribute: Values(only=frozenset([text]))}


def _needed(tables: list[FlatTable]) -> list[FlatTable]:
    """Without the helpers that served only rows which end with no label."""
    read: set[Attribute] = set()
    kept = []
    for table in reversed(tables):
        if table.output.role == "target" or table.output in read:
            read.update(table.inputs)
            kept.append(table)
    return kept[::-1]


def _refuse_time_and_words(statement: model.Rule | model.Amendment) -> None:
    if statement.value is model.KEEP:
        raise cannot_say(model.Call("previous", (model.Column(statement.target),)))
    for node in () if statement.condition is None else walk(statement.condition):
        is_other_call = isinstance(node, model.Call) and node.function not in _ROW_FUNCTIONS
        if is_other_call or isinstance(node, model.Has) or long_id_in(node):
            raise cannot_say(node)
