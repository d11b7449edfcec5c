"""SQLite, from version 3.39, with its maths functions."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

import polars as pl

from lumpsplit.data.text import UNSPACED
from lumpsplit.rules.printing import Precedence
from lumpsplit.rules.sql.alphabet import word_ranges
from lumpsplit.rules.sql.engines.standard import WORD_SIGNS, Engine, decimal
from lumpsplit.rules.sql.layout import QueryLayout
from lumpsplit.rules.sql.syntax import bracketed, case, in_parts, listed, when

_PARTS = {"year": "Y", "month": "m", "day": "d", "hour": "H", "minute": "M", "weekday": "w"}
_DAY = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"
_PLAIN = " etaoinsrhldcumfpgwybvkxjqz0123456789ETAOINSRHLDCUMFPGWYBVKXJQZ_"  # commonest first


class SQLite(Engine):
    """Values have types here, and columns don't. A date is ISO text, which becomes microseconds."""

    title = "SQLite"
    collation = "BINARY"
    double = "REAL"
    true, false = "1", "0"  # TRUE would mean a column of that name
    stops_at_overflow = False
    trims_slowly = True
    fence = " LIMIT -1 OFFSET 0"
    containing = "instr({}, {}) > 0"

    def real(self, value: float) -> str:
        # Its parser rounds twice, and misreads a few long decimals such as 988.164828.
        exact = Decimal(repr(value))
        decimals = max(0, -int(exact.as_tuple().exponent))
        digits = int(exact.scaleb(decimals))
        if abs(digits) < 2**53 and decimals <= 22:
            return repr(value) if decimals <= 4 else f"({digits} / 1e{decimals})"
        fraction, exponent = math.frexp(value)
        shift = max(exponent - 53, -1074)
        return f"({int(math.ldexp(fraction, exponent - shift))} * pow(2, {decimal(shift)}))"

    def moment(self, value: datetime) -> str:
        return str((value - datetime(1970, 1, 1)) // timedelta(microseconds=1))

    def number(self, x: str, dtype: pl.DataType | None) -> str:
        # A cast alone would make any text 0. It has no patterns for `MAY_BE_NUMBER`.
        has_figures = f"{x} GLOB '*[0-9]*' AND NOT {x} GLOB '*[{WORD_SIGNS}]*'"
        may_be_number = f"{has_figures} OR lower(trim({x})) IN ('true', 'false')"
        arms = [
            (f"{x} = CAST({x} AS NUMERIC)", self.to_double(x)),
            (may_be_number, self.failure("A rule needs a number", x)),
        ]
        return case(arms)

    def integer(self, x: str, dtype: pl.DataType | None) -> str:
        # Its integers end at 64 bits, and longer ids are text.
        return when(f"typeof({x}) = 'integer'", x)

    def clock(self, x: str, zone: str | None) -> str:
        x = self.steps.name(x)
        clock = self._without_zone(x)
        seconds = f"strftime('%s', substr({clock}, 1, 19))"
        fraction = f"CAST(round(('0' || substr({clock}, 20, 7)) * 1e6) AS INTEGER)"
        arms = [
            (self.is_time(x), f"{seconds} * 1000000 + {fraction}"),
            (f"trim({x}) <> ''", self.failure("A rule needs a date in ISO 8601 form", x)),
        ]
        return case(arms)

    def instant(self, x: str) -> str:
        x = self.steps.name(x)
        clock = self._without_zone(x)
        zone = f"substr({x}, length({clock}) + 1)"
        offset = f"strftime('%s', '1970-01-01 00:00' || {zone}) * 1000000"
        return when(f"{zone} <> ''", f"{self.clock(x, None)} + {offset}")

    def label(self, x: str, dtype: pl.DataType | None) -> str:
        x = self.steps.name(x)
        number = self.steps.name(when(f"typeof({x}) = 'real'", x))
        # It has no shortest form of a float, and can't be trusted beyond 15 digits.
        printed = f"printf('%.15g', {x})"
        arms = [
            (f"{number} IS NULL OR abs({x}) = 9e999", "NULL"),
            (f"{x} = floor({x}) AND abs({x}) < 1e16", "NULL"),
            (f"{self.to_double(printed)} = {x}", printed),
        ]
        digits = case(arms, self.failure("A label has too many digits", x))
        text = self.tidy(self.text(x))
        return when(f"{number} IS NULL", text, self.float_label(number, digits))

    def truth_label(self, x: str, name: str, is_expected: bool) -> str:
        arguments = ", ".join(map(self.quote, reversed(self.table)))
        is_declared = (
            f"EXISTS (SELECT 1 FROM pragma_table_info({arguments})"
            f" WHERE name = {self.quote(name)} COLLATE NOCASE AND type LIKE 'BOOL%')"
        )
        test = f"typeof({x}) = 'integer'" + ("" if is_expected else f" AND {is_declared}")
        return when(test, f"CASE {x} WHEN 1 THEN 'true' WHEN 0 THEN 'false' END")

    def is_finite(self, number: str) -> str:
        return f"abs({number}) < 9e999"

    def extreme(self, function: str, numbers: Sequence[str]) -> str:
        calls = [
            part[0] if len(part) == 1 else f"{function}({', '.join(part)})"
            for part in in_parts(numbers)
        ]
        return calls[0] if len(calls) == 1 else self.extreme(function, calls)

    def characters(self, codes: Sequence[int]) -> str:
        return f"char({', '.join(map(str, codes))})"

    def is_numeral(self, label: str) -> str:
        return f"{label} = CAST({label} AS NUMERIC)"

    def spaced(self, text: str) -> str:
        # With no regular expressions, a loop takes each distinct unusual character in turn.
        text = self.steps.name(_without_brackets(text))
        loop = f"{self.steps.prefix}_loop"
        words, rest = f"{loop}_words", f"{loop}_rest"
        first = f"substr({rest}, 1, 1)"
        wide = "".join(f"{chr(low)}-{chr(high)}" for low, high in word_ranges() if low > 127)
        is_letter = f"unicode({rest}) > 127 AND {first} GLOB '[{wide}]'"
        # Unspaced letters go in angle brackets, of which only those at a run's ends will be left.
        marked = f"replace({words}, {first}, '<' || {first} || '>')"
        letter = when(f"{first} GLOB '[{UNSPACED}]'", marked, words)
        cleaned = when(is_letter, letter, f"replace({words}, {first}, ' ')")
        runs = _without_brackets(f"replace({words}, '><', '')")
        return (
            f"(WITH RECURSIVE {loop} ({words}, {rest}) AS ("
            f"SELECT ' ' || {text} || ' ', ltrim({text}, '{_PLAIN}') UNION ALL"
            f" SELECT {cleaned}, ltrim(replace({rest}, {first}, ''), '{_PLAIN}')"
            f" FROM {loop} WHERE length({rest}) > 0)"
            f" SELECT replace(replace(replace({runs}, ' ', '<>'), '><', ''), '<>', ' ')"
            f" FROM {loop} WHERE length({rest}) = 0)"
        )

    def part(self, unit: str, clock: str) -> str:
        seconds = f"floor({bracketed(clock, Precedence.ATOM)} / 1e6)"
        found = f"strftime('%{_PARTS[unit]}', {seconds}, 'unixepoch')"
        return f"({found} + 6) % 7 + 1" if unit == "weekday" else found

    def microseconds(self, clock: str) -> str:
        return clock

    def is_number(self, x: str) -> str:
        return f"typeof({x}) IN ('integer', 'real')"

    def is_time(self, x: str) -> str:
        return f"{x} GLOB '{_DAY}*' AND julianday({x}) IS NOT NULL"

    def is_text(self, x: str) -> str:
        return f"typeof({x}) = 'text'"

    def failure(self, message: str, x: str) -> str:
        # It has no function that raises an error, but it quotes a bad JSON path.
        return f"json_extract('{{}}', {self.quote(f'{message}: ')} || {x})"

    def query(self, layout: QueryLayout) -> str:
        if layout.columns is not None:
            return super().query(layout)
        # No star can leave columns out, so the labels are joined to the table by its rowid.
        table, prefix = f"{layout.table} AS {self.alias}", self.steps.prefix
        check = self.lacking([*layout.may_clash, *layout.renamed.values()])
        first = self.with_steps([f"{self._rowid()} AS {prefix}_rowid"], table + check)
        joined = (
            f"\nFROM {self.last_step} CROSS JOIN {table}"
            f" ON {self.alias}._rowid_ = {prefix}_rowid{layout.order_by}"
        )
        if not layout.renamed:
            return f"{first}\nSELECT{listed([f'{self.alias}.*', *layout.target_columns()])}{joined}"
        return f"{first}\n{self._renaming(layout, joined)}"

    def kept(self, name: str, new_name: str) -> str:
        if name.lower() in ('"true"', '"false"'):  # a step would rename it
            return f"{self.steps.name(f'{self.alias}.{name}')} AS {new_name}"
        # Unqualified, the name of an absent column would be taken for text.
        return f"{self.last_step}.{name} AS {new_name}"

    def _rowid(self) -> str:
        """Some builds give a view's rows a null rowid, and the join would then drop them all."""
        *schema, name = map(self.quote, self.table)
        tests = ["type = 'view'", *(f"schema = {each} COLLATE NOCASE" for each in schema)]
        is_view = f"EXISTS (SELECT 1 FROM pragma_table_list({name}) WHERE {' AND '.join(tests)})"
        failure = self.failure("Export again with `like`, since a view has no rowid", name)
        return when(is_view, failure, f"{self.alias}._rowid_")

    def _renaming(self, layout: QueryLayout, joined: str) -> str:
        """No star can rename either. But USING moves columns to the front, and in a UNION the
        first half, which has no rows, names them."""
        fresh = [name for name in layout.targets if name in layout.may_clash]
        amended = {name: sql for name, sql in layout.targets.items() if name not in fresh}
        moved, names = [*layout.renamed, *amended.values()], [*layout.renamed.values(), *amended]
        values = [*amended.values(), *(f"{layout.targets[name]} AS {name}" for name in fresh)]
        blanks = ", ".join(["*", *(f"NULL AS {name}" for name in fresh)])
        return (
            f"SELECT * FROM (SELECT {_nulls(names)})"
            f" JOIN (SELECT {blanks} FROM {layout.table}) USING ({', '.join(layout.renamed)})"
            f" WHERE 0\nUNION ALL\nSELECT * FROM (SELECT {_nulls(moved)} WHERE 0)"
            f" RIGHT JOIN (SELECT{listed([f'{self.alias}.*', *values])}{joined}{self.fence})"
            f" USING ({', '.join(moved)})"
        )

    def _without_zone(self, x: str) -> str:
        has_offset = f"{x} GLOB '*:*[-+][0-9][0-9]:[0-9][0-9]'"
        return self.steps.name(
            when(has_offset, f"substr({x}, 1, length({x}) - 6)", f"rtrim({x}, 'Zz')")
        )


def _nulls(names: Sequence[str]) -> str:
    return ", ".join(f"NULL AS {name}" for name in names)


def _without_brackets(text: str) -> str:
    return f"replace(replace({text}, '<', ' '), '>', ' ')"
