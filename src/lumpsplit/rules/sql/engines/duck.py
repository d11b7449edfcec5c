"""DuckDB."""

import polars as pl

from lumpsplit.data.text import UNSPACED_RANGES
from lumpsplit.rules.sql.engines.standard import MAY_BE_NUMBER, NO_LABELS, Engine, decimal
from lumpsplit.rules.sql.layout import QueryLayout
from lumpsplit.rules.sql.syntax import case, when

# `\w` as Polars reads it. In RE2 it is ASCII only.
_WORD = (
    r"\pL\pM\p{Nd}\p{Nl}\p{Pc}\x{200c}\x{200d}\x{24b6}-\x{24e9}"
    r"\x{1f130}-\x{1f149}\x{1f150}-\x{1f169}\x{1f170}-\x{1f189}"
)
_UNSPACED = "".join(rf"\x{{{low:x}}}-\x{{{high:x}}}" for low, high in UNSPACED_RANGES)


class DuckDB(Engine):
    title = "DuckDB"
    collation = '"binary"'
    stops_at_overflow = False
    slides_windows = True
    trims_slowly = True
    normaliser = "nfc_normalize"
    containing = "contains({}, {})"

    def real(self, value: float) -> str:
        digits = decimal(value)
        return digits if "e" in digits else f"{digits}e0"  # or it would be a DECIMAL

    def number(self, x: str, dtype: pl.DataType | None) -> str:
        is_word = f"typeof({x}) = 'VARCHAR' AND NOT {self.matches(self.text(x), MAY_BE_NUMBER)}"
        arms = [(is_word, "NULL")]
        if dtype in (None, pl.Float32):
            arms.append((f"typeof({x}) = 'FLOAT'", super().number(x, pl.Float32())))
        return case(arms, self.to_double(x))

    def in_zone(self, x: str, zone: str) -> str:
        local = f"timezone({self.quote(zone)}, CAST({x} AS TIMESTAMPTZ))"
        return when(f"typeof({x}) = 'TIMESTAMP WITH TIME ZONE'", local)

    def label(self, x: str, dtype: pl.DataType | None) -> str:
        x = self.steps.name(x)
        is_float = f"regexp_matches(typeof({x}), '^(FLOAT|DOUBLE|DECIMAL.*)$')"
        number = self.steps.name(when(is_float, self.to_double(x)))
        digits = when(f"typeof({x}) = 'FLOAT'", self.text(x), self.text(number))
        arms = [
            (is_float, self.float_label(number, digits)),
            (f"typeof({x}) LIKE 'TIME%' AND {x} IS NOT NULL", self.failure(NO_LABELS, x)),
        ]
        return case(arms, self.tidy(self.text(x)))

    def is_finite(self, number: str) -> str:
        return f"isfinite({number})"

    def round(self, number: str) -> str:
        return f"round({number})"

    def spaced(self, text: str) -> str:
        text = rf"regexp_replace({text}, '[{_UNSPACED}]+', ' \0 ', 'g')"
        # Lone spaces are most of the separators, and matching them would double the time.
        separators = f"[^{_WORD}]{{2,}}|[^{_WORD} ]"
        return f"regexp_replace(' ' || {text} || ' ', '{separators}', ' ', 'g')"

    def microseconds(self, clock: str) -> str:
        return f"epoch_us({clock})"

    def is_number(self, x: str) -> str:
        names = "BOOLEAN|U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL[(0-9,)]*"
        return f"regexp_matches(typeof({x}), '^({names})$')"

    def is_time(self, x: str) -> str:
        return f"regexp_matches(typeof({x}), '^(DATE|TIMESTAMP[A-Z_ ]*)$')"

    def failure(self, message: str, x: str) -> str:
        return f"error({self.quote(f'{message}: ')} || {self.text(x)})"

    def query(self, layout: QueryLayout) -> str:
        # A RENAME of a column that the table lacks does nothing.
        renames = [f"{old} AS {new}" for old, new in (layout.renamed | layout.may_clash).items()]
        working = ", ".join(name for step in self.steps.columns for name in step)
        kept = f"* EXCLUDE ({working})" + (f" RENAME ({', '.join(renames)})" if renames else "")
        check = self.lacking(list(layout.renamed.values()) if layout.columns is None else [])
        first = self.with_steps([f"{self.alias}.*"], f"{layout.table} AS {self.alias}{check}")
        return self.final_select(first, [kept], layout)
