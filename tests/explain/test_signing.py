"""Rules that a person would sign: plain first, on the signal that defines a part."""

import re

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.data.kinds import kind_of
from lumpsplit.explain.measures import tests_in as conditions_in
from lumpsplit.explain.partition import assign_parts, learn_forms
from lumpsplit.explain.search.marker import Preferences
from lumpsplit.explain.search.shortest import RuleSearch
from lumpsplit.rules.printing import show
from lumpsplit.rules.tree import columns_in

ROWS = 1_200
PARTS = np.arange(ROWS) % 2


def forms_of(columns, parts=PARTS, **preferences):
    frame = pl.DataFrame(columns)
    kinds = {column.name: kind_of(column) for column in frame}
    return frame, learn_forms(frame, kinds, parts, Preferences(**preferences))


def read_by(steps):
    return {name for _, condition in steps for name in columns_in(condition)}


def test_a_wide_margin_beats_a_proxy_that_fits_a_few_more_rows():
    rng = np.random.default_rng(0)
    signal = 9.0 * PARTS + rng.normal(0, 0.1, ROWS)
    signal[:6:2] = 9
    _, (plain,) = forms_of({"proxy": PARTS + rng.random(ROWS), "signal": signal})
    assert read_by(plain) == {"signal"}


def test_rest_is_told_from_charge_by_the_current(shared):
    log = ls.read_table(shared / "logs" / "battery.csv.gz").filter(pl.col("truth") != "discharge")
    log = log.sample(1_500, seed=0)
    # Clustering puts the first moments of a charge, at a low voltage, with the rest.
    parts = ((log["truth"] == "charge") & (log["volts"] > 3.46)).to_numpy().astype(int)
    assert read_by(forms_of(log.drop("time", "truth"), parts)[1][0]) == {"amps"}


def test_a_column_that_the_users_rules_read_wins_where_it_does_nearly_as_well():
    rng = np.random.default_rng(0)
    columns = {"a": rng.normal(12 * PARTS), "b": rng.normal(8 * PARTS)}
    assert read_by(forms_of(columns, prefer=["b"])[1][0]) == {"b"}
    assert read_by(forms_of(columns, prefer=["a"])[1][0]) == {"a"}


def test_a_column_that_drifts_towards_its_threshold_loses():
    rng = np.random.default_rng(0)
    times = rng.permutation(ROWS)
    columns = {"drifting": 1.55 * PARTS + times / ROWS, "steady": rng.normal(5.8 * PARTS)}
    assert read_by(forms_of(columns)[1][0]) == {"drifting"}
    assert read_by(forms_of(columns, times=times)[1][0]) == {"steady"}


@pytest.mark.parametrize("sites", [2, 4])
def test_a_despite_column_only_shifts_a_threshold(sites):
    rng = np.random.default_rng(0)
    site = rng.integers(sites, size=ROWS)
    columns = {"x": rng.normal(8 * PARTS + 7 * site), "site": [f"site {n}" for n in site]}
    frame, forms = forms_of(columns, despite=["site"])
    assert (assign_parts(frame, forms[-1]) == PARTS).mean() > 0.99
    _, alone = forms_of(
        {"x": rng.normal(PARTS), "site": np.array(["a", "b"])[PARTS]}, despite=["site"]
    )
    assert read_by(alone[0] + alone[-1]) == {"x"}


def test_plain_rules_come_first_and_exact_ones_second():
    values = np.random.default_rng(0).normal(size=(ROWS, 12)) + 2 * PARTS[:, None]
    review = ls.review(values, ["all"] * ROWS)
    (split,) = review.recommendations
    assert all(len(conditions_in(rule.condition)) <= 3 for rule in split.rules)
    assert "*" not in str(split.rules[0])
    assert "*" in str(split.exact.rules[0])
    assert 0.9 < split.fidelity < split.exact.fidelity
    labels = review.accept(split.exact).labels
    assert labels.equals(review.accept(split.id, exact=True).labels)
    assert labels.equals(review.auto().labels)
    assert split.exact.id in repr(review)
    assert [part.rows for part in split.exact.parts] == [labels.eq(n).sum() for n in split.names]


@pytest.mark.parametrize("readable", [["noise0"], [f"noise{n}" for n in range(200)]])
def test_columns_that_say_nothing_give_a_low_fidelity(readable):
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(size=400) for name in readable}
    frame = pl.DataFrame({"x": rng.normal(9 * PARTS[:400]), **columns})
    (split,) = ls.review(frame, ["all"] * 400, judge_by="x", explain_by=readable).recommendations
    assert (split.exact or split).fidelity < 0.7
    assert not split.safe
    assert read_by(split.steps) <= set(readable)


def test_no_column_to_read_gives_no_rule():
    assert learn_forms(pl.DataFrame({"x": PARTS}), {}, PARTS, Preferences()) == [[]]


def test_no_threshold_lies_within_a_rounding_error():
    values = np.repeat([4.0, 4.086, 4.086000000000003, 4.2], [50, 3, 3, 50])
    frame = pl.DataFrame({"x": values})
    found = RuleSearch(frame, {"x": kind_of(frame["x"])}).best(values > 4.086)
    assert not re.search(r"\d{6}", show(found))
