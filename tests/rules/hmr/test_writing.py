import math
from random import Random
from urllib.parse import parse_qsl

import numpy as np
import polars as pl
import pytest

from lumpsplit import LumpsplitError, Rulebook
from lumpsplit.rules.hmr.reading import rules_of_hmr
from tests.rules.hmr.engine import Engine
from tests.rules.hmr.sayable import random_book, random_table


def engine_labels(text, table):
    """Each target's labels from a caller who follows the model's preface."""
    engine, random = Engine(text), Random(0)
    notes = {}
    for name, fields in engine.attributes.items():
        pairs = fields.get("desc", "").strip("'").removeprefix("lumpsplit: ")
        notes[name] = {"name": name} | dict(parse_qsl(pairs, keep_blank_values=True))
    inputs = [name for name, fields in engine.attributes.items() if fields["comm"] == "in"]

    def symbol(name, value):
        if value in (None, "") or (isinstance(value, float) and not math.isfinite(value)):
            return None
        if not isinstance(value, str):
            return float(value)
        listed = [item[0][1:-1] for item in engine.domain(name)]
        symbols = {notes[name].get(f"means.{each}", each): each for each in listed}
        return symbols.get(value, notes[name]["other"])

    labels = {name: [] for name in notes if name not in inputs}
    for row in table.iter_rows(named=True):
        result = engine.run(
            {name: symbol(name, row[notes[name]["name"]]) for name in inputs}, random
        )
        assert not engine.tied
        for name, found in labels.items():
            value, note = result[name], notes[name]
            is_other = value is not None and value == note.get("other")
            found.append(row[note["name"]] if is_other else note.get(f"means.{value}", value))
    return {notes[name]["name"]: found for name, found in labels.items()}


def check(book, table, like=None):
    text = book.to_hmr(like=like)
    back = Rulebook.parse(rules_of_hmr(text))
    expected, by_engine, again = book.apply(table), engine_labels(text, table), back.apply(table)
    assert back.target == book.target
    for target in book.targets:
        assert by_engine[target] == expected[target].to_list(), f"{book}\n{text}"
        assert again[target].to_list() == expected[target].to_list(), f"{book}\n{back}"
    return text


@pytest.mark.parametrize("seed", range(30))
def test_the_engine_and_a_round_trip_give_the_rulebooks_labels(seed):
    random = Random(seed)
    book, table = random_book(random), random_table(random, 40)
    check(book, table, like=table.head(9) if seed % 3 == 0 else None)


def test_a_small_rulebook_is_one_table_with_its_own_names():
    book = Rulebook.parse('s = "off" if abs(speed) < 1\ns = "cut" if amps > 7.5\ns = "move"')
    assert [line for line in book.to_hmr().splitlines() if line.startswith(("xs", "xr"))] == [
        "xschm s: [speed, amps] ==> [s].",
        "xrule s/1: [speed gt -1, speed lt 1] ==> [s set 'off'].",
        "xrule s/2: [speed lte -1, amps gt 7.5] ==> [s set 'cut'].",
        "xrule s/3: [speed gte 1, amps gt 7.5] ==> [s set 'cut'].",
        "xrule s/4: [speed lte -1, amps lte 7.5] ==> [s set 'move'].",
        "xrule s/5: [speed gte 1, amps lte 7.5] ==> [s set 'move'].",
    ]


def test_a_long_decision_list_grows_in_proportion():
    """Multiplied out, its last rule alone would be 3⁴⁰ conjunctions."""
    rules = [f's = "s{i % 7}" if a{i} > 0.6 and b{i} > 0.6 and c{i} > 0.6' for i in range(40)]
    values = np.random.default_rng(0).random((25, 120))
    values[values < 0.05] = np.nan
    table = pl.DataFrame(values, schema=[f"{each}{i}" for each in "abc" for i in range(40)])
    text = check(Rulebook.parse("\n".join([*rules, 's = "rest"'])), table)
    assert text.count("\nxrule") < 15 * len(rules)


@pytest.mark.parametrize(
    "text",
    [
        "label kind",
        's = "always"',
        's = "never" if x > 3 and x < 2\nt = "a" if s is missing',
        'size = 3 if x > 1\nsize = "big"\ns = "a" if size > 2\ns = "b"',
        'on = true if x > 1\non = false\ns = "a" if on\ns = "b"',
        'kind: "a" -> "true"\ns = "a" if kind\ns = "b" if kind == "c"',
        'kind: "a" -> "b"\nkind: "b" -> "c" if kind == "b"',
        's = "a" if y == 0\ns = "b" if y in (0, 1, 2)',
        's = "a" if y != 0\ns = "b" if y >= 0 and y <= 0',
        's = "a" if x > 2 * (1 - 0.5) and 1 < 2',
        'kind: "a" -> "b"\ns = "a" if kind != ""',
        's = "a" if X > 1\ns = "b" if x < 1',
    ],
)
def test_corners(text):
    table = pl.DataFrame(
        {"x": [0, 1, 2, None], "y": [-0.0, None, 2.0, 0.0], "kind": ["a", "b", "c", None]}
    )
    book = Rulebook.parse(text)
    back = Rulebook.parse(rules_of_hmr(book.to_hmr()))
    assert back.apply(table).equals(book.apply(table))
    check(book, table.with_columns(X=pl.col("x")))


def test_an_earlier_target_hides_a_column_in_any_letter_case():
    table = pl.DataFrame({"x": [0, 2], "load": ["a", "b"]})
    check(Rulebook.parse('Load = "a" if x > 1\ns = "yes" if load == "a"'), table, like=table)


def test_a_label_that_is_amended_twice_over_takes_no_other_label_with_it():
    table = pl.DataFrame({"kind": ["a", "b", "b (amended)", " b (amended)"]})
    back = Rulebook.parse(
        rules_of_hmr(Rulebook.parse('kind: "b" -> "c"\nkind: "a" -> "b"').to_hmr())
    )
    assert back.label(table).to_list() == ["b", "c", "b (amended)", "b (amended)"]


def test_like_puts_every_value_in_the_domain():
    book = Rulebook.parse('s = "a" if mode is missing\ns = "b"\nkind: 1 -> 2')
    engine = Engine(book.to_hmr(like={"mode": ["wash", None], "kind": [1.0, 7.0]}))
    result = engine.run({"mode": "wash", "kind_before": "7"}, Random(0))
    assert (result["s"], result["kind"]) == ("b", "7")


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ('s = "b" if note has "fox"', 'note has "fox"'),
        ('s = "b" if shared_words(note, "red fox") > 1', "shared_words"),
        ('s = "b" if rolling_mean(x, 3) > 1', "rolling_mean"),
        ('s: "unreached" -> "b" if previous(x) > 1', r"previous\(x\)"),
        ("s = previous(s)", r"previous\(s\)"),
        ('s = "b" if x / y > 1', "x / y"),
        ('s = "b" if x == 1234567890123456789', "1234567890123456789"),
        ('s = "b" if x < y', "x < y"),
        ('s = "b" if 1 / x > 1', "1 / x"),
        ('s = "b" if log(x) > 1', r"log\(x\)"),
        ('s = "b" if note < "m"', 'note < "m"'),
        ('s = "b" if note == other', "note == other"),
        ('s = "b" if day > date("2024-03-05")', "2024-03-05"),
        ('s = "b" if x == "one"', "holds numbers"),
    ],
)
def test_what_hmr_cannot_say_is_refused_with_its_line(statement, words):
    with pytest.raises(LumpsplitError, match=f"Line 3: .*{words}"):
        Rulebook.parse(f's = "a" if x > 0\n\n{statement}').to_hmr()


def test_limits():
    with pytest.raises(LumpsplitError, match="limit of 10,000"):
        Rulebook.parse("label id").to_hmr(like={"id": list(range(10_001))})
    nested = "x"
    for power in range(12):
        nested = f"abs({nested} - {2 ** (12 - power)})"
    with pytest.raises(LumpsplitError, match="too intricate"):
        Rulebook.parse(f's = "a" if {nested} < 0.5').to_hmr()
