"""The types and attributes of a model that is being read."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.hmr import syntax
from lumpsplit.rules.hmr.intervals import EVERY_NUMBER, LARGEST, Intervals, united
from lumpsplit.rules.hmr.notation import MAX_SYMBOLS, Note
from lumpsplit.rules.hmr.syntax import Atom, Declaration, Given, Ranked, ValueRange, at_line
from lumpsplit.rules.literals import as_label

Thing = TypeVar("Thing")


@dataclass(frozen=True, eq=False)
class Domain:
    """A value's code is itself or, for a symbol, its index, so every set of values is intervals."""

    numbers: Intervals
    symbols: tuple[str, ...] = ()
    ranks: tuple[float, ...] = ()  # of the symbols, if they are ordered

    @cached_property
    def _codes(self) -> dict[Atom, int]:
        rows: tuple[tuple[Atom, ...], ...] = (self.symbols, self.ranks)
        return {each: at for row in rows for at, each in enumerate(row)}

    def code_of(self, atom: Atom) -> float | None:
        if self.symbols:
            return self._codes.get(atom)
        if isinstance(atom, str):
            return None
        following = bisect_right(self.numbers, (atom, LARGEST))
        return atom if following and atom <= self.numbers[following - 1][1] else None


@dataclass(frozen=True, eq=False)
class Declared:
    """An attribute."""

    word: str  # its name in the model
    domain: Domain
    is_set: bool
    is_out: bool
    note: Note

    @property
    def name(self) -> str:
        """Its name in the rulebook."""
        return self.word if self.note.name is None else self.note.name

    @property
    def other(self) -> float | None:
        """The code of the symbol that stands for any text outside the domain."""
        return None if self.note.other is None else self.domain.code_of(self.note.other)

    @property
    def is_bounded(self) -> bool:
        return self.other is None and self.domain.numbers != EVERY_NUMBER

    def code_of(self, atom: object) -> float:
        code = self.domain.code_of(atom) if isinstance(atom, str | float) else None
        if code is None:
            raise LumpsplitError(
                f"{_spelt(atom)} is not in the domain of {self.word!r}, so the engine would skip "
                "the whole table. Correct the value, or add it to the type."
            )
        return code

    def text_at(self, code: float) -> str:
        if not self.domain.symbols:
            return as_label(code)
        symbol = self.domain.symbols[int(code)]
        return self.note.meanings.get(symbol, symbol)


def attributes_in(statements: Iterable[tuple[int, syntax.Statement]]) -> dict[str, Declared]:
    declarations = [(line, each) for line, each in statements if isinstance(each, Declaration)]
    domains: dict[str, Domain] = {}
    attributes: dict[str, Declared] = {}
    for line, declaration in sorted(declarations, key=lambda each: each[1].word != "xtype"):
        with at_line(line):
            name = _word(declaration, "name")
            if declaration.word == "xtype":
                declare(domains, name, _domain(declaration), "type")
                continue
            domain = declared(domains, _word(declaration, "type"), "xtype")
            is_set = _word(declaration, "class", "simple", "general") == "general"
            is_out = declaration.fields.get("comm") == "out"
            note = Note.parse(str(declaration.fields.get("desc", "")))
            declare(attributes, name, Declared(name, domain, is_set, is_out, note), "attribute")
    return attributes


def declare(known: dict[str, Thing], name: str, thing: Thing, what: str) -> None:
    if known.setdefault(name, thing) is not thing:
        raise LumpsplitError(f"The {what} {name!r} is declared twice. Keep one.")


def declared(known: Mapping[str, Thing], name: str, word: str) -> Thing:
    if name not in known:
        raise LumpsplitError(f"No {word} declares {name!r}. Check its spelling, or declare it.")
    return known[name]


def _word(declaration: Declaration, field: str, *options: str) -> str:
    word = declaration.fields.get(field)
    if not isinstance(word, str) or (options and word not in options):
        wanted = " or ".join(options) or "NAME"
        raise LumpsplitError(f"An {declaration.word} needs the field `{field}: {wanted}`. Add it.")
    return word


def _domain(declaration: Declaration) -> Domain:
    items = declaration.fields.get("domain")
    if not isinstance(items, tuple):
        raise LumpsplitError("An xtype needs the field `domain: [values]`. Add it.")
    if _word(declaration, "base", "numeric", "symbolic") == "numeric":
        return Domain(united(map(_numbers, items)))
    if len(items) > MAX_SYMBOLS + 1:  # an export adds a symbol for any other text
        raise LumpsplitError(f"A domain may list at most {MAX_SYMBOLS:,} symbols. Group them.")
    ranks = {item.symbol: item.rank for item in items if isinstance(item, Ranked)}
    if len(set(ranks.values())) == len(items):
        symbols = sorted(ranks, key=ranks.__getitem__)
    elif all(isinstance(item, str) for item in items):
        symbols = list(dict.fromkeys(map(str, items)))
        if declaration.fields.get("ordered") == "yes":
            ranks = {symbol: float(rank) for rank, symbol in enumerate(symbols, 1)}
    else:
        raise LumpsplitError(
            "A symbolic domain lists names, as in [low, '2'], or gives each a rank of its own, "
            "as in [low/1, high/2]."
        )
    return Domain([(0, len(symbols) - 1)], tuple(symbols), tuple(sorted(ranks.values())))


def _numbers(item: Given | ValueRange | Ranked) -> tuple[float, float]:
    match item:
        case float():
            return item, item
        case ValueRange(float(low), float(high)) if low <= high:
            return low, high
    raise LumpsplitError("A numeric domain lists numbers and rising ranges, as in [0, 5 to 9].")


def _spelt(atom: object) -> str:
    return repr(atom)[:60] if isinstance(atom, str | float) else "A list or a rank"
