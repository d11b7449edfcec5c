from collections import Counter
from random import Random

import polars as pl
import pytest

from lumpsplit.rules import model
from lumpsplit.rules.engine import labelling
from lumpsplit.rules.engine.evaluation import holds
from lumpsplit.rules.printing import show
from lumpsplit.rules.rulebook import Rulebook
from tests.rules.generators import random_condition, random_statements, random_table
from tests.rules.interpreter import evaluate, run


@pytest.mark.parametrize("seed", range(10))
def test_conditions_agree_with_the_interpreter(seed):
    random = Random(seed)
    for _ in range(10):
        frame = random_table(random, random.choice([0, 1, 40, 40, 40]))
        for _ in range(15):
            condition = random_condition(random, 3)
            expected = [evaluate(condition, row) for row in frame.iter_rows(named=True)]
            assert holds(condition, frame).to_list() == expected, show(condition)


@pytest.mark.parametrize("seed", range(60))
def test_rulebooks_agree_with_the_interpreter(seed, monkeypatch):
    monkeypatch.setattr(labelling, "_ROWS_AT_ONCE", 23)
    random = Random(seed)
    statements = random_statements(random)
    book = Rulebook.from_statements(statements)
    reasons = {line: f"line {line}: {show(each)}" for line, each in enumerate(statements, 1)}
    reasons["input"] = "input column given"
    conditional = {
        line
        for line, each in enumerate(statements, 1)
        if isinstance(each, model.Rule) and each.condition and each.target == book.target
    }
    for n_rows in (50, random.randrange(3)):
        frame = random_table(random, n_rows)
        rows = [run(statements, row) for row in frame.iter_rows(named=True)]
        labelled = book.apply(frame)
        for target in book.targets:
            assert labelled[target].to_list() == [results[target][0] for results, *_ in rows]
        only_inputs = pl.DataFrame({name: frame[name] for name in (*book.inputs, "time")})
        assert book.label(only_inputs).equals(labelled[book.target], check_names=True)
        deciders = [results[book.target][1] for results, *_ in rows]
        assert book.why(frame).to_list() == [reasons.get(each, each) for each in deciders]

        audit = book.audit(frame)
        held = Counter(line for _, lines, _ in rows for line in lines)
        won = Counter(line for *_, lines in rows for line in lines)
        assert [(each.line, each.holds, each.wins) for each in audit.statements] == [
            (line, held[line], won[line]) for line in range(1, len(statements) + 1)
        ]
        assert audit.rows == n_rows
        assert audit.uncovered == deciders.count("uncovered")
        assert audit.undecidable == deciders.count("undecidable")
        assert audit.overlapping == sum(len(conditional & set(lines)) > 1 for _, lines, _ in rows)
