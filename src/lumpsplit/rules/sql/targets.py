"""One target's rules and amendments, as a few CASE expressions that follow one another."""

from collections import defaultdict
from collections.abc import Sequence

from lumpsplit.rules import model
from lumpsplit.rules.literals import accent_forms
from lumpsplit.rules.sql.conditions import SqlConditions
from lumpsplit.rules.sql.inputs import Inputs
from lumpsplit.rules.sql.series import Series
from lumpsplit.rules.sql.syntax import case, chain, when
from lumpsplit.rules.syntax.parsing import Line, blaming
from lumpsplit.rules.tables import Table


class SqlTarget:
    """While it is worked out, null is uncovered, and spare texts stand for the other states."""

    def __init__(
        self,
        table: Table,
        inputs: Inputs,
        conditions: SqlConditions,
        series: Series,
        file: str | None,
    ) -> None:
        self._table, self._inputs, self._conditions = table, inputs, conditions
        self._series, self._file, self._engine = series, file, inputs.engine
        values = (line.statement.value for line in table.lines)
        self._values = list(dict.fromkeys(value for value in values if isinstance(value, str)))
        self._sources = {source for line in table.amendments for source in line.statement.sources}
        # Only an amendment of the uncovered rows can tell the undecidable ones from them.
        tells_apart = bool(table.rules) and None in self._sources
        self._undecidable = self._spare("undecidable") if tells_apart else None

    @property
    def labels(self) -> Sequence[str] | None:
        """The values that it can take, unless they come from the data."""
        return self._values if self._table.rules else None

    def column(self) -> str:
        """The working column with its labels."""
        label = self._by_rules() if self._table.rules else self._given()
        for lines in _rounds(self._table.amendments):
            label = self._name(self._amended(label, lines))
        if self._undecidable is not None:
            label = self._name(f"NULLIF({label}, {self._undecidable})")
        return label

    def _given(self) -> str:
        # SQLite holds true and false as 1 and 0.
        are_truths = bool(self._sources & {"true", "false"}) and not self._sources & {"0", "1"}
        return self._inputs.label(self._table.target, are_truths)

    def _by_rules(self) -> str:
        engine, keep = self._engine, self._spare("previous")
        arms, otherwise, keeping = [], None, None
        for line in self._table.rules:
            with blaming(self._file, line):
                value = line.statement.value
                text = keep if value is model.KEEP else engine.quote(value)
                keeping = keeping or (line if value is model.KEEP else None)
                if line.statement.condition is None:
                    otherwise = otherwise or text
                    continue
                truth = self._conditions.truth(line.statement.condition)
                ending = when(truth, text, self._undecidable)
                arms.append((f"COALESCE({truth}, {engine.true})", ending, line.number))
        label = self._name(_case(arms, otherwise) if arms else f"CAST({otherwise} AS TEXT)")
        if keeping is None:
            return label
        with blaming(self._file, keeping):
            earlier, found = self._series.carried(label, f"{label} IS NULL OR {label} <> {keep}")
        ends = [(found, earlier), (f"NOT {self._series.is_timed}", self._undecidable or "NULL")]
        return self._name(when(f"{label} = {keep}", case(ends), label))

    def _amended(self, label: str, lines: Sequence[Line[model.Amendment]]) -> str:
        arms = []
        for line in lines:
            with blaming(self._file, line):
                matches, value = self._matches(label, line.statement), line.statement.value
                if value is not model.KEEP:
                    arms.append((matches, self._engine.quote(value), line.number))
                    continue
                matched = self._engine.steps.name(f"COALESCE({matches}, {self._engine.false})")
                earlier, found = self._series.carried(label, f"NOT {matched}")
                arms.append((f"{matched} AND {found}", earlier, line.number))
        return _case(arms, label)

    def _matches(self, label: str, amendment: model.Amendment) -> str:
        named = (each for each in amendment.sources if each is not None)
        texts = [self._engine.quote(form) for each in named for form in accent_forms(each)]
        listed = [f"{label} IN ({', '.join(texts)})"] if texts else []
        listed += [f"{label} IS NULL"] if None in amendment.sources else []
        tests = [chain("OR", listed)]
        if amendment.condition is not None:
            tests.append(self._conditions.truth(amendment.condition))
        return chain("AND", tests)

    def _name(self, sql: str) -> str:
        return self._engine.steps.name(sql, self._table.target)

    def _spare(self, word: str) -> str:
        text = f"?{word}"
        while text in self._values or text in self._sources:
            text += "?"
        return self._engine.quote(text)


def _case(arms: Sequence[tuple[str, str, int]], otherwise: str | None) -> str:
    lines = [f"WHEN {test} -- line {number}\n      THEN {value}" for test, value, number in arms]
    lines += [] if otherwise is None else [f"ELSE {otherwise}"]
    return "\n    ".join(["CASE", *lines]) + "\n  END"


def _rounds(amendments: Sequence[Line[model.Amendment]]) -> list[list[Line[model.Amendment]]]:
    """The amendments in as few rounds as can be, such that a row meets at most one in each."""
    rounds: list[list[Line[model.Amendment]]] = []
    ready: dict[object, int] = defaultdict(int)  # the first round that may take a label
    taken: dict[object, int] = defaultdict(int)  # the last round that took it
    floor = 0
    for line in amendments:
        sources, value = line.statement.sources, line.statement.value
        at = max(floor, taken[value], *(max(ready[each], taken[each]) for each in sources))
        if value is model.KEEP:  # it reads and gives any label, so it has a round to itself
            at, floor = len(rounds), len(rounds) + 1
        if at == len(rounds):
            rounds.append([])
        rounds[at].append(line)
        ready[value] = max(ready[value], at + 1)
        taken.update(dict.fromkeys(sources, at))
    return rounds
