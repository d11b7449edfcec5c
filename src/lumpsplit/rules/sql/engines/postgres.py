"""PostgreSQL, from version 13, in a UTF-8 database."""

from collections.abc import Sequence

import polars as pl

from lumpsplit.data.text import UNSPACED_RANGES
from lumpsplit.rules.sql.alphabet import word_ranges
from lumpsplit.rules.sql.engines.standard import MAY_BE_NUMBER, NO_LABELS, Engine, decimal
from lumpsplit.rules.sql.layout import QueryLayout
from lumpsplit.rules.sql.syntax import case, when

_LONGEST_NAME = 63  # bytes; a longer one is cut without an error


class PostgreSQL(Engine):
    """A cast is checked before the query runs, so a column of unknown type is read through text."""

    title = "PostgreSQL"
    collation = '"C"'
    double = "float8"
    plans_slowly = True
    normaliser = "normalize"
    fence = " OFFSET 0"
    timestamp = "{}::text::timestamp"

    def quote(self, text: str) -> str:
        # An E string means the same whatever `standard_conforming_strings` is.
        quoted = super().quote(text)
        return "E" + quoted.replace("\\", "\\\\") if "\\" in text else quoted

    def real(self, value: float) -> str:
        return f"{decimal(value)}::float8"

    def number(self, x: str, dtype: pl.DataType | None) -> str:
        may_be_number = self.matches(self.text(x), MAY_BE_NUMBER)
        arms = [(f"{_is_of(x, 'text', 'varchar', 'bpchar')} AND NOT {may_be_number}", "NULL")]
        if dtype is not None and dtype.is_numeric() and dtype != pl.Float32:
            return case(arms, self.to_double(x))
        return case([*arms, (_is_of(x, "bool"), f"{x}::text::bool::int")], f"{x}::text::float8")

    def in_zone(self, x: str, zone: str) -> str:
        local = f"timezone({self.quote(zone)}, {x}::text::timestamptz)"
        return when(_is_of(x, "timestamptz"), local)

    def label(self, x: str, dtype: pl.DataType | None) -> str:
        x = self.steps.name(x)
        is_float = _is_of(x, "float4", "float8", "numeric")
        number = self.steps.name(when(is_float, self.number(x, None)))
        # From 1e15 it prints an exponent, even for a fraction.
        digits = case(
            [
                (f"abs({number}) BETWEEN 1e15 AND 1e16 - 2", f"{number}::text::numeric::text"),
                (_is_of(x, "float4"), f"{x}::text"),
            ],
            f"{number}::text",
        )
        arms = [
            (is_float, self.float_label(number, digits)),
            (_is_of(x, "timestamp", "timestamptz"), self.failure(NO_LABELS, x)),
        ]
        return self.exact(case(arms, self.tidy(self.text(x))))

    def is_finite(self, number: str) -> str:
        return f"abs({number}) < 'Infinity'"  # NaN is greater still

    def normalised(self, text: str) -> str:
        text = self.steps.name(text)  # it is slow, and ASCII has no need of it
        return when(f"octet_length({text}) = length({text})", text, super().normalised(text))

    def characters(self, codes: Sequence[int]) -> str:
        return "E'" + "".join(map(_escaped, codes)) + "'"

    def matches(self, text: str, pattern: str) -> str:
        return f"{text} ~ '{pattern}'"

    def spaced(self, text: str) -> str:
        # Its own `\w` depends on the locale, and nowhere takes in combining marks.
        word, unspaced = (
            "".join(f"{_escaped(low)}-{_escaped(high)}" for low, high in ranges)
            for ranges in (word_ranges(), UNSPACED_RANGES)
        )
        text = rf"regexp_replace({self.exact(text)}, E'[{unspaced}]+', E' \\& ', 'g')"
        return f"regexp_replace(' ' || {text} || ' ', E'[^{word}]+', ' ', 'g')"

    def microseconds(self, clock: str) -> str:
        return f"round(EXTRACT(epoch FROM {clock}) * 1000000)"

    def is_number(self, x: str) -> str:
        return _is_of(x, "bool", "int2", "int4", "int8", "float4", "float8", "numeric")

    def is_time(self, x: str) -> str:
        return _is_of(x, "date", "timestamp", "timestamptz")

    def failure(self, message: str, x: str) -> str:
        return f"({self.quote(f'{message}: ')} || {x}::text)::int::text"

    def query(self, layout: QueryLayout) -> str:
        for name in (*layout.targets, *layout.renamed.values()):
            if len(name[1:-1].replace('""', '"').encode()) > _LONGEST_NAME:
                raise self.refusal(f"a name of over {_LONGEST_NAME} bytes", f"Shorten {name}.")
        if layout.columns is not None:
            return super().query(layout)
        # No star can leave columns out, so the table's row travels through the steps as one value.
        row, check = f"{self.steps.prefix}_row", self.lacking(list(layout.may_clash))
        source, carried = f"{layout.table} AS {self.alias}", self.alias
        if layout.renamed:
            # Nor can a star rename. But USING puts columns first, where a list of names reaches.
            old, new = ", ".join(layout.renamed), ", ".join(layout.renamed.values())
            carried = f"{self.steps.prefix}_kept"
            empty = f"{layout.table}{self.lacking(list(layout.renamed.values()))} LIMIT 0"
            source += (
                f"\nCROSS JOIN LATERAL (SELECT * FROM (SELECT {self.alias}.*) AS a"
                f" LEFT JOIN (SELECT {old} FROM {empty}) AS b USING ({old}))"
                f" AS {carried} ({new})"
            )
        first = self.with_steps([f"{carried} AS {row}"], source + check)
        return self.final_select(first, [f"({row}).*"], layout)


def _is_of(x: str, *types: str) -> str:
    return f"pg_typeof({x}) = ANY ('{{{','.join(types)}}}'::regtype[])"


def _escaped(code: int) -> str:
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
