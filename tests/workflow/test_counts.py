"""What a recommendation counts, against the labels that accepting it gives."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.explain.partition import PartStep
from lumpsplit.rules.syntax.parsing import parse_condition
from lumpsplit.workflow.out_of_core import open_table, sampling
from lumpsplit.workflow.thresholds import thresholds_of, with_thresholds


def three_speeds(rows):
    """ "on" hides three speeds. Some of its rows have no readings, and some look like "off"."""
    rng = np.random.default_rng(0)
    state = rng.integers(4, size=rows)
    values = np.array([[0, 0], [30, 20], [60, 20], [90, 20]])[state] + rng.normal(0, 2, (rows, 2))
    values[rng.random(rows) < 0.02] = np.nan
    is_on = (state > 0) | (rng.random(rows) < 0.005)
    return pl.DataFrame(values, ["speed", "load"]).with_columns(state=np.where(is_on, "on", "off"))


@pytest.fixture(scope="module", params=["in memory", "sampled"])
def review(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "sampled":
            patch.setattr(open_table, "MOST_CELLS", 1)
            patch.setattr(open_table, "FEWEST_ROWS", 1_000)
            patch.setattr(open_table, "_ROWS_AT_ONCE", 1 << 11)
            patch.setattr(sampling, "ROWS", (1_500, 1_500))
        found = ls.review(three_speeds(5_000), "state")
        assert bool(found.recommendations[0].behind) == (request.param == "sampled")
        return found


def assert_recounted(split, before, after):
    belongs = split.rows().select("row", "part")
    assert belongs["row"].equals(before.eq(split.labels[0]).arg_true())
    given = after[belongs["row"]]
    for part in split.parts:
        hits = ((given == part.name) & (belongs["part"] == part.name)).sum()
        assert part.rows == (given == part.name).sum()
        assert part.precision == hits / part.rows
        assert part.coverage == hits / (belongs["part"] == part.name).sum()
    assert split.kept == (~given.is_in(split.names)).sum()


@pytest.mark.parametrize("values", [None, [31, 88]])
def test_counts_are_those_after_accepting(review, values):
    split = review.recommendations[0]
    shown = with_thresholds(split, values) if values else split
    assert len(shown.parts) == 3
    assert shown.kept > 0
    assert_recounted(shown, review.labels, review.accept(split, thresholds=values).labels)


def test_a_part_that_keeps_the_label_keeps_the_rows_that_a_later_rule_covers_too(review):
    tests = map(parse_condition, ["speed <= 45", "speed <= 75", "speed > 75"])
    split = replace(review.recommendations[0], steps=tuple(map(PartStep, range(3), tests)))
    split = replace(split, names=("on", "middle", "fast")).counted()
    labels = review.rulebook.amended(split.amendments()).label(review.data)
    assert [part.rows for part in split.parts] == [labels.eq(name).sum() for name in split.names]
    assert split.kept == 0


def test_the_decision_says_when_a_name_joins_a_label(review):
    after = review.accept(review.recommendations[0], ["off", "middle", "fast"])
    assert after.decisions[-1].summary.endswith("joining the rows that “off” already had")


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"thresholds": [75, 45]}, "speed cross: 75 must be below 45"),
        ({"thresholds": [45, 500]}, "would get no rows"),
        ({"names": ["slow", "fast", "fast"]}, "“fast” is given to two parts"),
    ],
)
def test_parts_that_would_not_come_about_are_refused(review, choices, message):
    split = review.recommendations[0]
    assert [each.subject for each in thresholds_of(split)] == ["speed", "speed"]
    with pytest.raises(ls.LumpsplitError, match=message):
        review.accept(split, **choices)
