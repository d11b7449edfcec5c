"""Working columns, each computed once, in the first step of the query that can know it."""

import re
from collections.abc import Iterable

from lumpsplit.errors import LumpsplitError
from lumpsplit.rules.sql.syntax import tokens

MAX_STEPS = 300
MAX_COLUMNS = 1_500  # PostgreSQL allows 1,664 in all, and SQLite 2,000

_DEEPEST = 6  # SQLite's parser gives up at about 15 levels
_WORTH_REPEATING = 60  # characters


class Steps:
    """`taken` are the user's own names, which no name of ours may be."""

    def __init__(self, taken: Iterable[str]) -> None:
        folded = [name.casefold() for name in taken]
        self.prefix = "_ls"
        while any(name.startswith(self.prefix) for name in folded):
            self.prefix += "_"
        self.columns: list[dict[str, str]] = []  # for each step, the SQL of each name
        self._names: dict[str, str] = {}
        self._step_of: dict[str, int] = {}

    def name(self, sql: str, hint: str = "") -> str:
        """The working column that holds this. Only the first step can see the table itself."""
        if sql in self._step_of:
            return sql
        if sql not in self._names:
            step = 1 + max(self._step_of.get(token, -1) for token, _ in tokens(sql))
            self._check_size(step)
            words = re.findall(r"[a-z0-9]+", hint.lower())
            name = "_".join([f"{self.prefix}{len(self._names) + 1}", *words])[:40]
            if step == len(self.columns):
                self.columns.append({})
            self.columns[step][name], self._names[sql], self._step_of[name] = sql, name, step
        return self._names[sql]

    def short(self, sql: str) -> str:
        """The same value in a form that may be repeated, and still leave the query linear."""
        return sql if len(sql) <= _WORTH_REPEATING else self.name(sql)

    def tidy(self, sql: str) -> str:
        """Like `short`, but only for the reader's sake, and so only while columns are plenty."""
        return self.short(sql) if len(self._names) < MAX_COLUMNS / 5 else sql

    def shallow(self, sql: str) -> str:
        """The same value in a form that may be nested further."""
        return sql if max(depth for _, depth in tokens(sql)) <= _DEEPEST else self.name(sql)

    def _check_size(self, step: int) -> None:
        if step >= MAX_STEPS or len(self._names) >= MAX_COLUMNS:
            raise LumpsplitError(
                f"The query would pass the limit of {MAX_STEPS} steps or {MAX_COLUMNS:,} working "
                "columns. Split the rulebook, or compute its long formulas in a view."
            )
