"""What the writer and the reader of HMR must agree on."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import chain, count
from urllib.parse import parse_qsl, urlencode

from lumpsplit.rules.model import Comparison

MAX_STATEMENTS = 20_000
MAX_SYMBOLS = 10_000  # in one domain

RESERVED = ("null", "any")
ORDERINGS: dict[str, Comparison] = {"lt": "<", "lte": "<=", "gt": ">", "gte": ">="}

START = "start"  # the role of the labels that a target with no rules starts from
UNSET = "unset"  # the role of an attribute that is always null, for rules that need no input

_MARK = "lumpsplit: "
_MEANS = "means."


@dataclass(frozen=True)
class Note:
    """What an attribute stands for, where HMR can't say it. It is kept in the field `desc`."""

    name: str | None = None
    role: str | None = None
    other: str | None = None  # the symbol that stands for any text outside the domain
    meanings: Mapping[str, str] = field(default_factory=dict)  # of the symbols that are respelt

    @classmethod
    def parse(cls, description: str) -> "Note":
        if not description.startswith(_MARK):
            return cls()
        pairs = dict(parse_qsl(description.removeprefix(_MARK), keep_blank_values=True))
        meanings = {
            key.removeprefix(_MEANS): text for key, text in pairs.items() if key.startswith(_MEANS)
        }
        return cls(pairs.get("name"), pairs.get("role"), pairs.get("other"), meanings)

    def __str__(self) -> str:
        """Encoded as in a URL, since HMR's text can hold neither kind of quote."""
        pairs = {"name": self.name, "role": self.role, "other": self.other}
        pairs |= {_MEANS + symbol: text for symbol, text in self.meanings.items()}
        return _MARK + urlencode({key: text for key, text in pairs.items() if text is not None})


def spell_number(number: float) -> str:
    """A 32-bit integer, or else `digits.digits` with no exponent."""
    if number.is_integer() and abs(number) < 2**31:
        return str(int(number))
    digits = format(Decimal(repr(number)), "f")
    return digits if "." in digits else f"{digits}.0"


def unused(stem: str, taken: Container[str]) -> str:
    """The first of `stem`, `stem_2`, … that is not taken."""
    options = chain([stem], (f"{stem}_{number}" for number in count(2)))
    return next(option for option in options if option not in taken)
