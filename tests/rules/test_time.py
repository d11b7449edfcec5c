import pickle
from datetime import datetime, timedelta
from random import Random

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lumpsplit import LumpsplitError, Rulebook
from lumpsplit.rules import model
from lumpsplit.rules.engine.labelling import decide_in
from lumpsplit.rules.syntax.parsing import parse_condition
from lumpsplit.rules.temporal.history import History
from lumpsplit.rules.temporal.past import BackInTime, Memory, Ordering, Past
from tests.rules.time_interpreter import header_text, random_book, random_log, run_log


def book_of(headers, statements):
    return Rulebook.parse(header_text(headers) + str(Rulebook.from_statements(statements)))


def in_batches(book, batches):
    memory, labels = Memory(), []
    for batch in batches:
        past = Past(batch, book.ordering, memory)
        labels += decide_in(book.labellers, batch, past)[book.target].labels().to_list()
        memory = pickle.loads(pickle.dumps(memory))
    return labels


def computed(text, frame):
    history = History(frame, Past(frame, Ordering()))
    history.add(parse_condition(text))
    return history.columns[text]


@pytest.mark.parametrize("seed", range(80))
def test_random_rulebooks_agree_with_the_definitions(seed):
    random = Random(seed)
    headers, statements = random_book(random)
    book = book_of(headers, statements)
    assert [*book.rules, *book.amendments] == sorted(
        statements, key=lambda each: isinstance(each, model.Amendment)
    )
    for n_rows in (40, random.randrange(3)):
        frame = random_log(random, n_rows)
        expected, labelled = run_log(headers, statements, frame), book.apply(frame)
        for target, ends in expected.items():
            assert labelled[target].to_list() == [e if isinstance(e, str) else None for e in ends]
        unlabelled = [why for why in book.why(frame) if why in ("uncovered", "undecidable")]
        assert unlabelled == [end[0] for end in expected[book.target] if isinstance(end, tuple)]


@pytest.mark.parametrize("seed", range(80))
def test_batches_give_the_labels_of_the_whole(seed):
    random = Random(seed)
    book, frame = book_of(*random_book(random)), random_log(random, 40, in_order=True)
    cuts = sorted(random.choices(range(41), k=random.choice([1, 4, 12])))
    batches = [frame[start:end] for start, end in zip([0, *cuts], [*cuts, 40], strict=True)]
    assert in_batches(book, batches) == book.label(frame).to_list()


def test_a_batch_that_goes_back_in_time_is_refused():
    book = Rulebook.parse('time t\ns = "up" if change(t) > 0')
    with pytest.raises(BackInTime):
        in_batches(book, [pl.DataFrame({"t": [1, 5]}), pl.DataFrame({"t": [4, 6]})])


@pytest.mark.parametrize("rows", [2, 13, 64, 1000])
def test_windows_match_pandas_far_from_zero(rows):
    x = np.random.default_rng(rows).normal(size=3000)
    x[::7] = np.nan
    frame, windows = pl.DataFrame({"x": x + 1e6}), pd.Series(x).rolling(rows, min_periods=1)
    means, spreads = (computed(f"rolling_{what}(x, {rows})", frame) for what in ("mean", "spread"))
    np.testing.assert_allclose(means.to_numpy() - 1e6, windows.mean(), atol=1e-8)
    np.testing.assert_allclose(spreads.to_numpy(), windows.std(), atol=1e-8)


def test_a_stuck_sensor_has_exactly_its_value_and_no_spread():
    frame = pl.DataFrame({"x": [1e9, -3.3, *[0.1] * 10, None, 0.1]})
    assert computed("rolling_mean(x, 10)", frame)[-3:].to_list() == [0.1] * 3
    assert computed("rolling_spread(x, 10)", frame)[-3:].to_list() == [0] * 3


def test_the_night_when_clocks_go_back_is_ordered_by_instants():
    instants = pl.Series([datetime(2024, 10, 27, 0, 50) + timedelta(minutes=m) for m in (0, 15)])
    frame = pl.DataFrame({"t": instants.dt.convert_time_zone("Europe/Warsaw")})
    book = Rulebook.parse('time t\ns = "late" if held_for(true) == 900 and previous(t) < t')
    assert book.label(frame).to_list() == [None, "late"]


def test_a_kept_label_is_put_down_to_the_line_that_kept_it():
    book = Rulebook.parse('s = "on" if x > 5\ns = "off" if x < 1\ns = previous(s)')
    frame = pl.DataFrame({"x": [3, 6, 3, 0, 3]})
    assert book.label(frame).to_list() == [None, "on", "on", "off", "off"]
    assert [why[:6] for why in book.why(frame)] == [
        "uncove",
        "line 1",
        "line 3",
        "line 2",
        "line 3",
    ]


def test_order_lines_are_added_once_and_only_where_needed():
    book, ordering = Rulebook.parse('time t\ns = "a"'), Ordering("t", "the machine", 20)
    plain = book.amended([model.Amendment("s", ("a",), "b")], None, ordering)
    timed = book.amended([model.Amendment("s", (None,), model.KEEP)], None, ordering)
    assert plain.ordering == Ordering("t")
    assert timed.ordering == ordering
    assert timed.inputs == ("t", "the machine")
    assert timed.amended(timed.amendments, None, Ordering("u", None, 5)).ordering == ordering


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('s = "a" if rolling_mean(x) > 1', "whole number of rows"),
        ('s = "a" if previous(x, -1) > 1', "from 1 to 100,000"),
        ('s = "a" if change(x, 1.5) > 1', "whole number"),
        ('s = "a" if last_known(x, x) > 1', "length of time"),
        ('s = "a" if held_for(x > 1, 5)', "one condition"),
        ('s = "a" if held_for(x) > 1', "Line 1: The column x is a number"),
        ('s = "a" if previous(w) > 1', r"previous\(w\) is text"),
        ("s = previous(x)", r"write previous\(s\)"),
        ("s = abs(x)", "quoted text"),
        ("s = idle", 'as in "idle"'),
        ("s = idle if x > 1", 'as in "idle"'),
        ('hole 5\ns = "a"', "`time` line"),
        ('time x\nhole long\ns = "a"', "length of time"),
        ("time w\ns = previous(s)", "neither dates nor numbers"),
        ("time nothing\ns = previous(s)", "need the `time` column"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(LumpsplitError, match=message):
        Rulebook.parse(text).label(pl.DataFrame({"x": [1, 2], "w": ["a", "b"]}))


def test_a_fill_line_gives_conditions_the_last_known_value():
    book = Rulebook.parse('x = "big" if X > 5\nx = "small"\ns = "on" if x == "big"\ns = "off"')
    frame = pl.DataFrame({"t": [0, 1, 2, 3, 4, 99], "X": [None, 7, None, None, 1, None]})
    filled = book.filled({"X": 1}, Ordering("t", None, 20))
    assert str(filled).startswith(str(book))
    assert filled.label(frame).to_list() == [None, "on", "on", None, "off", None]
    assert filled.apply(frame)["X_before"].equals(frame["X"])
    assert Rulebook.parse(f"{book}\nfill x").label(frame).to_list()[1:] == ["on"] * 3 + ["off"] * 2
