"""Write a rulebook as an XTT2 model whose results depend on no rule order and no tie."""

from collections.abc import Iterator, Sequence
from typing import Any

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.engine.streaming import table_for
from lumpsplit.rules.hmr.export.attributes import Attribute, names_of, symbols_of
from lumpsplit.rules.hmr.export.covers import too_large
from lumpsplit.rules.hmr.export.flattening import FlatTable, flat_tables
from lumpsplit.rules.hmr.intervals import LARGEST
from lumpsplit.rules.hmr.notation import MAX_STATEMENTS, ORDERINGS, START, UNSET, Note, spell_number
from lumpsplit.rules.hmr.values import Values
from lumpsplit.rules.parsed import ParsedRules
from lumpsplit.rules.syntax.parsing import MAX_CHARACTERS

_OPERATORS = {symbol: word for word, symbol in ORDERINGS.items()}
_PREFACE = """\
% An XTT2 model, written by lumpsplit. Run its tables in the order written.
% Rules with different conclusions never hold together, so any conflict strategy will do.
% Leave a missing input null, and pass true and false as 1 and 0.
% Text outside a domain nulls the whole row: pass the symbol that `other=` names instead.
% A `desc` gives the real names and values where HMR can't spell them."""


def to_hmr(book: ParsedRules, like: Any = None) -> str:
    """`like` is data whose types and text values go into the model's domains."""
    tables = flat_tables(book, None if like is None else table_for([book], like).collect())
    pieces, n_characters = [_PREFACE], len(_PREFACE)
    for number, statement in enumerate(_Writer(tables, book.target).statements()):
        pieces.append(statement)
        n_characters += len(statement) + 1
        if number >= MAX_STATEMENTS:
            raise too_large()
        if n_characters >= MAX_CHARACTERS:
            raise LumpsplitError(
                f"As HMR this is longer than the limit of {MAX_CHARACTERS:,} characters. "
                "Divide the rulebook, or export to SQL."
            )
    return "\n".join(pieces) + "\n"


class _Writer:
    def __init__(self, tables: Sequence[FlatTable], main_target: str) -> None:
        self._tables = tables
        self._main_target = main_target
        used = (attribute for table in tables for attribute in (*table.inputs, table.output))
        self._attributes = list(dict.fromkeys(used))
        self._symbols = {
            each: symbols_of(each)
            for each in self._attributes
            if each.kind not in (None, "numbers")
        }
        spelt = (symbol for symbols in self._symbols.values() for symbol in symbols.values())
        self._names = names_of(self._attributes, spelt)

    def statements(self) -> Iterator[str]:
        """One that starts a paragraph starts with an empty line."""
        for paragraph in (self._types(), map(self._attribute, self._attributes)):
            yield from (("" if at else "\n") + line for at, line in enumerate(paragraph))
        for table in self._tables:
            name, inputs = self._names[table.output], map(self._names.get, table.inputs)
            yield f"\nxschm {name}: [{', '.join(map(str, inputs))}] ==> [{name}]."
            for number, (box, value) in enumerate(table.rules, 1):
                tests = ", ".join(test for each in box.items() for test in self._tests(*each))
                symbol = self._value(table.output, value)
                yield f"xrule {name}/{number}: [{tests}] ==> [{name} set {symbol}]."

    def _types(self) -> Iterator[str]:
        for attribute, symbols in self._symbols.items():
            domain = ", ".join(self._value(attribute, text) for text in symbols)
            yield f"xtype [name: {self._type(attribute)}, base: symbolic, domain: [{domain}]]."
        if len(self._symbols) < len(self._attributes):
            domain = f"{spell_number(-LARGEST)} to {spell_number(LARGEST)}"
            yield f"xtype [name: real, base: numeric, desc: 'every float', domain: [{domain}]]."

    def _type(self, attribute: Attribute) -> str:
        return f"{self._names[attribute]}_type" if attribute in self._symbols else "real"

    def _attribute(self, attribute: Attribute) -> str:
        name, symbols = self._names[attribute], self._symbols.get(attribute, {})
        note = Note(
            None if name == attribute.name else attribute.name,
            attribute.role if attribute.role in (START, UNSET) else None,
            symbols.get(None),
            {symbol: text for text, symbol in symbols.items() if text not in (None, symbol)},
        )
        if attribute.role in ("input", START):
            way = "in"
        else:
            is_main = (attribute.role, attribute.name) == ("target", self._main_target)
            way = "out" if is_main else "inter"
        fields = f"name: {name}, class: simple, type: {self._type(attribute)}, comm: {way}"
        return f"xattr [{fields}]." if note == Note() else f"xattr [{fields}, desc: '{note}']."

    def _tests(self, attribute: Attribute, values: Values) -> list[str]:
        name = self._names[attribute]
        if values.null:
            return [f"{name} eq null"]
        listed = values.without if values.only is None else values.only
        spelt = ", ".join(self._value(attribute, each) for each in sorted(listed))
        if values.only is not None:
            return [f"{name} eq {spelt}" if len(listed) == 1 else f"{name} in [{spelt}]"]
        tests = [
            f"{name} {_OPERATORS[symbol]} {spell_number(end)}" for symbol, end in values.bounds()
        ]
        return tests + [f"{name} notin [{spelt}]"] * bool(listed) or [f"{name} eq any"]

    def _value(self, attribute: Attribute, value: Any) -> str:
        if attribute in self._symbols:
            return f"'{self._symbols[attribute][value]}'"
        return spell_number(value)
