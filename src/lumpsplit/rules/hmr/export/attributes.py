"""The attributes of a model that is being written, and the names that HMR can give them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Literal
from unicodedata import combining, normalize

import polars as pl

from lumpsplit.data.labels import as_labels
from lumpsplit.data.names import find_column, match_column
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.engine.evaluation import schema_of
from lumpsplit.rules.hmr.notation import MAX_SYMBOLS, RESERVED, START, UNSET, unused

Kind = Literal["numbers", "text", "another type"]

_BARE_NAME = re.compile(r"[a-z][A-Za-z0-9_]*")
# Printable ASCII without quotes: the engine reads a model in its platform's character set.
_SYMBOL = re.compile(r"""(?:(?!['"])[ -~])+""")
_KEYWORDS = (*RESERVED, "eq", "lt", "lte", "gt", "gte", "in", "notin", "set", "to", "mod")


@dataclass(eq=False)
class Attribute:
    """`name` is the rulebook's. An open attribute can hold text that is not among its symbols."""

    name: str
    role: str  # "input", "target", "helper", START or UNSET
    kind: Kind | None = None
    symbols: dict[str, None] = field(default_factory=dict)
    is_open: bool = False

    def must_hold(self, kind: Kind) -> None:
        if self.kind not in (None, kind):
            raise LumpsplitError(
                f"{self.name!r} holds {self.kind}, and HMR can't test it as {kind}. "
                "Compute the test in a column of its own."
            )
        self.kind = kind

    def mention(self, symbols: Iterable[str]) -> None:
        self.symbols.update(dict.fromkeys(symbols))
        if len(self.symbols) > MAX_SYMBOLS:
            raise LumpsplitError(
                f"{self.name!r} has more values than the limit of {MAX_SYMBOLS:,} that an HMR "
                "domain lists. Group its values first."
            )


class AttributeScope:
    """Finds what a name means at the present point of a rulebook."""

    def __init__(self, like: pl.DataFrame | None) -> None:
        self.targets: dict[str, Attribute] = {}
        self.unset = Attribute("nothing", UNSET, "numbers")
        self._inputs: dict[str, Attribute] = {}
        self._like = like

    def find(self, name: str) -> Attribute:
        if (target := match_column(name, list(self.targets))) is not None:
            return self.targets[target]
        if name not in self._inputs:
            self._inputs[name] = self._input(name)
        return self._inputs[name]

    def start_of(self, target: Attribute) -> Attribute:
        """The input labels of a target with no rules. The two have one domain."""
        target.is_open = True
        if self._like is not None:
            target.mention(_distinct(as_labels(_column(self._like, target.name))))
        return Attribute(target.name, START, "text", target.symbols, is_open=True)

    def _input(self, name: str) -> Attribute:
        attribute = Attribute(name, "input", is_open=True)
        if self._like is None:
            return attribute
        column = _column(self._like, name)
        dtype = schema_of([column])[column.name]
        if dtype.is_numeric() or dtype == pl.Boolean:
            attribute.kind = "numbers"
        elif dtype in (pl.String, pl.Categorical, pl.Enum):
            attribute.kind = "text"
            attribute.mention(_distinct(column))
        elif dtype != pl.Null:
            attribute.kind = "another type"
        return attribute


def symbols_of(attribute: Attribute) -> dict[str | None, str]:
    """The symbol for each text, and under None the one for any other."""
    spelt: dict[str | None, str] = {text: text for text in attribute.symbols}
    taken = {*attribute.symbols, *RESERVED}
    for text in attribute.symbols:
        if text in RESERVED or not _SYMBOL.fullmatch(text):
            spelt[text] = unused(_stem(text), taken)
            taken.add(spelt[text])
    if attribute.is_open:
        spelt[None] = unused("other", taken)
    return spelt


def names_of(attributes: Sequence[Attribute], symbols: Iterable[str]) -> dict[Attribute, str]:
    """Bare names, none of them a symbol, since the engine would take that for the attribute."""
    taken = {*symbols, *_KEYWORDS}
    names: dict[Attribute, str] = {}
    for attribute in sorted(attributes, key=lambda attribute: attribute.role != "target"):
        if _BARE_NAME.fullmatch(attribute.name) and attribute.name not in taken:
            names[attribute] = attribute.name
            taken.add(attribute.name)
    for attribute in attributes:
        if attribute not in names:
            suffix = "_before" if attribute.role == START else ""
            names[attribute] = unused(_stem(attribute.name) + suffix, taken)
            taken.add(names[attribute])
    return names


def _stem(text: str) -> str:
    letters = "".join(each for each in normalize("NFKD", text) if not combining(each))
    stem = "_".join(re.findall("[a-z0-9]+", letters.lower()))[:40]
    return stem if _BARE_NAME.fullmatch(stem) else f"x{stem}"


def _column(frame: pl.DataFrame, name: str) -> pl.Series:
    return frame[find_column(name, frame.columns)]


def _distinct(column: pl.Series) -> list[str]:
    texts = column.alias("text").cast(pl.String).drop_nulls().unique()
    return texts.sort().head(MAX_SYMBOLS + 1).to_list()
