"""A number in the wrong place is moved in the user's own line."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.demo.shearer import simulate_shift
from lumpsplit.rules.syntax.numbers import written_thresholds
from lumpsplit.workflow.moves import ThresholdMove

RULES = '# 10 A\r\nstate = "on"   if amps > 10  # was 10\r\nstate = "idle" if 10 >= amps\r\n'


@pytest.fixture(scope="module")
def pump():
    rng, is_on = np.random.default_rng(0), np.arange(2_000) // 100 % 2 == 1
    amps = np.where(is_on, rng.normal(30, 2.5, 2_000), rng.normal(10, 2, 2_000)).round(1)
    return pl.DataFrame({"amps": amps, "heat": rng.normal(size=2_000)}), is_on


def moves(frame, rules):
    review = ls.review(frame, rules=ls.Rulebook.parse(rules))
    return review, [each for each in review.recommendations if isinstance(each, ThresholdMove)]


def test_only_the_number_changes_and_the_rows_shown_are_those_that_move(pump):
    frame, is_on = pump
    review, (move,) = moves(frame, RULES)
    after = review.accept(move.id)
    assert review.recommendations == [move] and move.kind == "move" and not move.safe
    assert 17 < move.value < 23
    new = f"{move.value:g}"
    expected = RULES.replace("> 10", f"> {new}").replace("if 10", f"if {new}")
    assert str(after.rulebook) == expected
    assert (after.labels == "on").to_list() == is_on.tolist()
    changed = (after.labels != review.labels).arg_true().to_list()
    assert move.rows()["row"].to_list() == changed
    assert [(p.name, p.rows) for p in move.parts] == [("on", 1_000), ("idle", len(changed))]
    assert not after.recommendations or after.recommendations[0].confidence < 0.5
    assert "> 15 " in str(review.accept(move, thresholds=[15]).rulebook)
    assert move not in review.reject(move).recommendations
    assert review.auto().labels.equals(review.labels)
    assert ls.plot(move).data


@pytest.mark.parametrize(
    "rules",
    [
        'state = "on" if amps > 32\nstate = "idle"',
        'state = "on" if amps > 19\nstate = "idle" if amps < 9',
        'state = "on" if -amps < -11.5\nstate = "idle"',
        'l = "a" if amps * 2 > 20\nl = "b"\nstate = "on" if l == "a"\nstate = "idle"',
        'state = "on" if last_known(amps) > 10\nstate = "idle"',
    ],
)
def test_other_ways_of_writing_it(pump, rules):
    frame, is_on = pump
    review, found = moves(frame, rules)
    assert review.accept(found[0]).labels.to_list() == np.where(is_on, "on", "idle").tolist()


@pytest.mark.parametrize("condition", ["amps > 17", "amps > 37", "amps > 99", "heat > 0"])
def test_a_threshold_stays_at_a_break_an_alarm_or_with_nowhere_to_go(pump, condition):
    assert not moves(pump[0], f'state = "on" if {condition}\nstate = "idle"')[1]


def test_a_threshold_stays_where_other_columns_show_the_break():
    rules = 'state = "stopped" if speed < 1\nstate = "moving" if speed > 12\nstate = "cutting"'
    assert not moves(simulate_shift(3).readings, rules)[1]


def test_thresholds_are_found_where_they_are_written():
    text = 'a = "x > 1" if b - 2 > -3 and c < 4 * d and e == 5 certainty 0.5\na = "y" if -3 < b - 2'
    (found,) = written_thresholds(text)
    assert (str(found.subject), found.value, found.lines) == ("b - 2", -3, (1, 2))
    assert found.moved(text, 7.5) == text.replace("-3", "7.5")


def test_a_valley_that_a_slow_signal_leaves_by_chance_is_no_break():
    ends = [0, 100, 0, 40, 0, 40, 0, 40, 0, 40, 0, 100, 60, 100, 60, 100, 60, 100, 60, 100]
    way = np.cumsum(np.abs(np.diff(ends, prepend=0)))
    position = np.interp(np.linspace(0, way[-1], 4_000), way, ends)
    frame = pl.DataFrame({"position": position + np.random.default_rng(0).normal(0, 0.1, 4_000)})
    rules = 'side = "east" if position > 30\nside = "west"'
    times = pl.datetime_range(datetime(2024, 1, 1), datetime(2025, 1, 1), "1h", eager=True)
    slow = frame.filter(~pl.col("position").is_between(48, 52))
    assert moves(slow, rules)[1]
    assert not moves(slow.with_columns(time=times.head(slow.height)), rules)[1]


@pytest.mark.parametrize("far", [-9999.0, 400.0])
def test_far_readings_do_not_hide_the_near_break(pump, far):
    amps = pump[0]["amps"].clone().scatter(range(0, 2_000, 25), far + np.arange(80) * (far > 0))
    assert 17 < moves(pump[0].with_columns(amps), RULES)[1][0].value < 23


def test_a_rejection_outlasts_a_new_name_and_a_cut_its_spelling(pump):
    review, (move,) = moves(pump[0], RULES.replace(">= amps", ">= AMPS"))
    assert move.threshold.lines == (2, 3)
    renamed = review.reject(move).merge(["on"], "running")
    assert not any(isinstance(each, ThresholdMove) for each in renamed.recommendations)
