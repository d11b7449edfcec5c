"""Run one table's conditions over many rows, compiled once for each schema."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from lumpsplit.data.names import absent, match_column
from lumpsplit.data.text import tidy
from lumpsplit.data.uses import Use
from lumpsplit.errors import LumpsplitError
from lumpsplit.rules import model
from lumpsplit.rules.engine.evaluation import Schema, schema_of, to_polars
from lumpsplit.rules.engine.phrases import WordTests
from lumpsplit.rules.engine.uses import uses_by
from lumpsplit.rules.engine.verbatim import verbatim_names
from lumpsplit.rules.spelling import quote
from lumpsplit.rules.syntax.parsing import Line, blaming
from lumpsplit.rules.tables import Table
from lumpsplit.rules.temporal.history import History
from lumpsplit.rules.temporal.past import Past
from lumpsplit.rules.tree import walk

FALSE, TRUE, UNKNOWN = 0, 1, 2

_CONDITIONS_AT_ONCE = 64  # bounds the memory that a table of thousands of rules needs


@dataclass(frozen=True, eq=False)
class Compiled:
    """An expression for each line, whose values are FALSE, TRUE or UNKNOWN."""

    lines: list[pl.Expr]
    words: WordTests


class CompiledConditions:
    """The conditions of a table's rules and then of its amendments."""

    def __init__(self, table: Table, targets: Sequence[str], file: str | None) -> None:
        self._table = table
        self._targets = targets
        self._file = file
        self._numbers = {name for name, use in uses_by(table) if use is Use.NUMBER}
        self._verbatim = {
            n for line in table.lines for n in verbatim_names(line.statement.condition)
        }
        self._compiled: tuple[tuple[Schema, set[str]], Compiled] | None = None

    def columns(
        self, frame: pl.DataFrame, earlier: Mapping[str, pl.Series], past: Past
    ) -> pl.DataFrame:
        """The columns that the conditions read, under the names that they use."""
        names = [*earlier, *(name for name in frame.columns if name not in earlier)]
        columns = {}
        for name, line in self._table.reads.items():
            with blaming(self._file, line):
                found = match_column(name, list(earlier)) or match_column(name, names)
                if found is None:
                    raise LumpsplitError(self._why_absent(name, line, names))
            columns[name] = earlier[found] if found in earlier else self._input(name, frame[found])
        read = pl.DataFrame(columns) if columns else pl.DataFrame(height=frame.height)
        if not self._table.looks_back:
            return read
        history = History(read, past, self._table.target)
        for line in self._table.lines:
            with blaming(self._file, line):
                history.add(line.statement.condition)
        return history.columns

    def compile(self, columns: pl.DataFrame) -> Compiled:
        schema = schema_of(columns)
        # One NaN or infinity spoils a sum, which is the quickest way to look for them.
        finite = {c.name for c in columns if c.dtype.is_float() and math.isfinite(c.sum())}
        texts = {column.name for column in columns if column.dtype == pl.String}
        clean = finite if self._verbatim else finite | texts
        if (last := self._compiled) is not None and last[0] == (schema, clean):
            return last[1]
        words = WordTests(schema)
        lines = [self._compile(line, schema, words, clean) for line in self._table.lines]
        compiled = Compiled(lines, words)
        self._compiled = ((schema, clean), compiled)
        return compiled

    def _input(self, name: str, column: pl.Series) -> pl.Series:
        """Text is tidied once here. If rules compare it with numbers too, it is a label."""
        if column.dtype != pl.String or name in self._verbatim:
            return column
        text = tidy(column)
        if name in self._numbers and text.cast(pl.Float64, strict=False).count():
            return text.cast(pl.Enum(text.drop_nulls().unique().sort()))
        return text

    def _compile(self, line: Line, schema: Schema, words: WordTests, clean: set[str]) -> pl.Expr:
        condition = line.statement.condition or model.Constant(True)
        with blaming(self._file, line):
            truth = to_polars(condition, schema, words, clean)
        return truth.cast(pl.UInt8).fill_null(UNKNOWN).alias(str(line.number))

    def _why_absent(self, name: str, line: Line, names: Sequence[str]) -> str:
        if match_column(name, self._targets) is not None:
            return (
                f"There is no column {name!r}, and the target of that name is not decided yet. "
                "A rule reads only the targets that start above its own."
            )
        message = absent(name, names, "column")
        for node in walk(line.statement.condition):
            match node:
                case model.Compare("==" | "!=", _, model.Column(right)) if right == name:
                    return f"{message} If it is a value, put it in quotes: {quote(name)}."
        return message


def truths(compiled: Compiled, columns: pl.DataFrame) -> Iterator[np.ndarray]:
    """The values of each compiled condition in turn, one for each row."""
    columns = compiled.words.with_answers(columns)
    for start in range(0, len(compiled.lines), _CONDITIONS_AT_ONCE):
        results = columns.select(compiled.lines[start : start + _CONDITIONS_AT_ONCE])
        if results.height != columns.height:
            results = results.head(1)  # no column was read: Polars gives a row for each chunk
        yield from np.broadcast_to(results.to_numpy().T, (results.width, columns.height))
