"""SQL that most engines share, spelt as DuckDB reads it. Each engine overrides what it must."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from datetime import datetime

import polars as pl
from sqlglot import exp

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.literals import BLANKS
from lumpsplit.rules.printing import Precedence
from lumpsplit.rules.sql.layout import QueryLayout
from lumpsplit.rules.sql.steps import Steps
from lumpsplit.rules.sql.syntax import bracketed, case, chain, infix, is_known, listed, when

LARGEST = sys.float_info.max
NUMERAL = "^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"
# Any other text is a word such as `ERR` or `<0.01`, which is missing. This is cast, so that a
# number in another spelling, such as `1,5`, stops the query and is not lost in silence.
WORD_SIGNS = "A-Za-z<>"
_FIGURES = f"[^{WORD_SIGNS}]*[0-9][^{WORD_SIGNS}]*([eE][-+]?[0-9]+ *)?"
MAY_BE_NUMBER = f"(?i)^({_FIGURES}| *(true|false) *)$"
NO_LABELS = "A label column must hold text, numbers, truth values or days"
ELSEWHERE = "Work that part out in a view, or export for duckdb, postgres or sqlite."


class Engine(ABC):
    """A parameter `x` is a column as the table holds it. Any other is a value of ours."""

    title: str
    double = "DOUBLE"
    string = "TEXT"
    true, false = "TRUE", "FALSE"
    timestamp = "CAST({} AS TIMESTAMP)"
    containing = "strpos({}, {}) > 0"
    collation = ""  # that compares code points, unless its default does
    stops_at_overflow = True  # instead of giving infinity
    slides_windows = False  # whether its own sliding mean and deviation are quick and accurate
    trims_slowly = False
    normaliser = ""  # its function that joins accents to their letters, if it has one
    plans_slowly = False  # if a query has many steps
    keeps_order = True  # whether a table's rows have an order
    fence = ""  # ends a step, so that the planner can't copy its formulas into the next

    def __init__(self, steps: Steps, table: Sequence[str]) -> None:
        self.steps, self.table = steps, table
        self.alias = f"{steps.prefix}_t"

    def refusal(self, what: str, remedy: str) -> LumpsplitError:
        return LumpsplitError(f"SQL for {self.title} can't say {what}. {remedy}")

    # Names and literals

    def name(self, name: str) -> str:
        if not name or "\0" in name:
            raise self.refusal(f"the name {name!r}", "Use another.")
        return exp.to_identifier(name, quoted=True).sql("duckdb")

    def quote(self, text: str) -> str:
        if "\0" in text:
            raise self.refusal(f"the NUL character in {text!r}", "Remove it.")
        return "'" + text.replace("'", "''") + "'"

    @abstractmethod
    def real(self, value: float) -> str:
        """A literal that is read as exactly this float."""

    def moment(self, value: datetime) -> str:
        return f"CAST('{value.isoformat(' ')}' AS TIMESTAMP)"

    # Reading the table

    def number(self, x: str, dtype: pl.DataType | None) -> str:
        if dtype == pl.Float32:  # as it is written, so that 2.2 stays 2.2
            return self.to_double(f"CAST({x} AS {self.string})")
        return self.count(x) if dtype == pl.Boolean else self.to_double(x)

    def integer(self, x: str, dtype: pl.DataType | None) -> str:
        """A whole number with all its digits. If the type is unknown, null unless it is long."""
        if dtype is not None:
            return x
        text = self.steps.name(self.text(x))
        return when(self.matches(text, "^-?[0-9]{16,37}$"), f"CAST({text} AS DECIMAL(38, 0))")

    def text(self, x: str) -> str:
        return self.exact(f"CAST({x} AS {self.string})")

    def clock(self, x: str, zone: str | None) -> str:
        """What the clock on the wall showed."""
        plain = self.timestamp.format(x)
        return plain if zone is None else f"COALESCE({self.in_zone(x, zone)}, {plain})"

    def instant(self, x: str) -> str:
        """The clock in UTC, or null if the time has no zone."""
        return self.in_zone(x, "UTC")

    def in_zone(self, x: str, zone: str) -> str:
        raise self.refusal("a time with a zone", ELSEWHERE)

    @abstractmethod
    def label(self, x: str, dtype: pl.DataType | None) -> str:
        """A column of numbers or of no known type, as `data.labels.label_text` spells it."""

    def code(self, x: str, number: str) -> str:
        """A column's `number` as text, and with no `.0`."""
        is_whole = f"abs({number}) < {self.real(2.0**53)} AND {number} = floor({number})"
        whole = self.text(f"CAST({number} AS BIGINT)")
        return case([(is_whole, whole), (is_known(number), self.text(x))])

    def truth_label(self, x: str, name: str, is_expected: bool) -> str | None:
        """For an engine with no Booleans: `true` or `false` where the column stands for them."""
        return None

    # Numbers

    def to_double(self, number: str) -> str:
        return f"CAST({number} AS {self.double})"

    def count(self, truth: str) -> str:
        return self.to_double(f"CAST({truth} AS INTEGER)")

    def finite(self, number: str) -> str:
        number = self.steps.short(number)
        return when(self.is_finite(number), number)

    def is_finite(self, number: str) -> str:
        return f"abs({number}) <= {self.real(LARGEST)}"

    def whole(self, function: str, number: str) -> str:
        return f"{function}({number})"

    def round(self, number: str) -> str:
        # Engines round halves to even, or add 0.5, which takes 0.49999999999999994 to 1.
        number = self.steps.short(number)
        whole = self.steps.short(self.whole("floor", f"abs({number})"))
        up = self.count(f"abs({number}) - {whole} >= {self.real(0.5)}")
        return f"sign({number}) * ({whole} + {up})"

    def extreme(self, function: str, numbers: Sequence[str]) -> str:
        """`min` or `max`, missing if any number is."""
        numbers = [self.steps.short(number) for number in numbers]
        chosen = f"{'least' if function == 'min' else 'greatest'}({', '.join(numbers)})"
        return when(chain("AND", [is_known(number) for number in numbers]), chosen)

    # Text

    def exact(self, text: str) -> str:
        """Text that compares by its code points."""
        if not self.collation:
            return text
        return f"{bracketed(text, Precedence.ATOM)} COLLATE {self.collation}"

    def tidy(self, text: str) -> str:
        """As `data.text.tidy` leaves it."""
        trimmed = f"NULLIF(trim({text}, {self.characters(BLANKS)}), '')"
        if self.trims_slowly:
            ends = (f"unicode({end}) BETWEEN 33 AND 126" for end in (text, f"substr({text}, -1)"))
            trimmed = when(" AND ".join(ends), text, trimmed)
        return self.normalised(trimmed) if self.normaliser else trimmed

    def normalised(self, text: str) -> str:
        return f"{self.normaliser}({text})"

    def characters(self, codes: Sequence[int]) -> str:
        return " || ".join(f"chr({code})" for code in codes)

    def spelt_number(self, label: str) -> str:
        """The number that a label spells, or null."""
        return when(self.is_numeral(label), self.to_double(label))

    def is_numeral(self, label: str) -> str:
        return self.matches(label, NUMERAL)

    def matches(self, text: str, pattern: str) -> str:
        return f"regexp_matches({text}, '{pattern}')"

    @abstractmethod
    def spaced(self, text: str) -> str:
        """With one space around each word, and each run of a script without spaces."""

    def contains(self, text: str, part: str) -> str:
        return self.containing.format(text, self.quote(part))

    # Times

    def part(self, unit: str, clock: str) -> str:
        return f"EXTRACT({'isodow' if unit == 'weekday' else unit} FROM {clock})"

    @abstractmethod
    def microseconds(self, clock: str) -> str:
        """Since 1970."""

    # Columns whose type is known only when the query runs

    @abstractmethod
    def is_number(self, x: str) -> str:
        """True for a Boolean too."""

    @abstractmethod
    def is_time(self, x: str) -> str: ...

    def is_text(self, x: str) -> str:
        return f"NOT ({self.is_number(x)} OR {self.is_time(x)})"

    @abstractmethod
    def failure(self, message: str, x: str) -> str:
        """Text whose evaluation stops the query with the message."""

    # The whole query

    def row_number(self) -> str:
        return self.steps.name("row_number() OVER ()", "row")

    def query(self, layout: QueryLayout) -> str:
        """For a table whose columns are known."""
        kept = [self.kept(name, layout.renamed.get(name, name)) for name in layout.columns or ()]
        first = self.with_steps([f"{self.alias}.*"], f"{layout.table} AS {self.alias}")
        return self.final_select(first, kept, layout)

    def final_select(self, steps: str, kept: Sequence[str], layout: QueryLayout) -> str:
        """After the WITH clause, the table's `kept` columns and then the targets."""
        columns = listed([*kept, *layout.target_columns()])
        return f"{steps}\nSELECT{columns}\nFROM {self.last_step}{layout.order_by}"

    def kept(self, name: str, new_name: str) -> str:
        return name if name == new_name else f"{name} AS {new_name}"

    def with_steps(self, carried: Sequence[str], source: str) -> str:
        """The WITH clause. Its first step takes `carried` from `source`."""
        steps = []
        for number, columns in enumerate(self.steps.columns, 1):
            items = listed([*carried, *(f"{sql} AS {name}" for name, sql in columns.items())])
            name = f"{self.steps.prefix}_step{number}"
            steps.append(f"{name} AS (SELECT{items}\nFROM {source}{self.fence})")
            carried, source = ["*"], name
        return "WITH " + ",\n".join(steps)

    @property
    def last_step(self) -> str:
        return f"{self.steps.prefix}_step{len(self.steps.columns)}"

    def lacking(self, names: Sequence[str]) -> str:
        """Follows a FROM, and stops the query if the table has a column of one of these names."""
        if not names:
            return ""
        twins = ", ".join(f"1 AS {name}" for name in names)
        return (
            "\n-- An ambiguous name here is a column of the table: export again with `like`."
            f"\nCROSS JOIN (SELECT {twins}) AS {self.steps.prefix}_new"
            f" WHERE {chain('AND', [f'{name} = 1' for name in names])}"
        )

    def float_label(self, number: str, digits: str) -> str:
        """A float as Polars prints it, from its shortest `digits` as C's %g would print them."""
        number, digits = self.steps.name(number), self.steps.name(digits)
        size = f"abs({number})"
        whole = f"CAST(CAST({number} AS BIGINT) AS {self.string})"
        small = f"'0.0000' || replace(replace(replace({digits}, 'e-05', ''), '.', ''), '-', '')"
        sign = when(infix(number, "<", "0"), "'-'", "''")
        return (
            f"CASE WHEN {size} < {self.real(2.0**53)} AND {number} = floor({number}) THEN {whole}"
            f" WHEN {size} >= {self.real(2.0**53)} AND {size} < {self.real(1e16)}"
            f" THEN {whole} || '.0'"
            f" WHEN {bracketed(digits)} LIKE '%e-05' THEN {sign} || {small}"
            f" WHEN {self.is_finite(number)} THEN replace({digits}, 'e-0', 'e-') END"
        )


def decimal(value: float) -> str:
    return repr(value).removesuffix(".0")
