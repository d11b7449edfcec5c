import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from scipy.stats import entropy

import lumpsplit as ls
from tests.cluster.exclus import paper


def by_name(profile):
    return {trait.name: trait for trait in profile.traits}


def test_numbers_are_measured_by_equation_1_with_the_floor_of_their_steps():
    steps = np.repeat(np.arange(10) * 0.5, 30)
    trait = ls.profile({"level": steps}, steps < 1)["selected"].traits[0]
    assert trait.blur**2 == pytest.approx(0.5**2 / 12, rel=0.02)
    assert trait.information == pytest.approx(paper.information(steps, steps < 1, trait.blur**2))
    assert (trait.mean, trait.deviation) == pytest.approx((0.25, 0.25))
    assert (trait.overall_mean, trait.overall_deviation) == pytest.approx((2.25, steps.std()))


def test_categories_gaps_and_words():
    frame, groups = paper.mixed_table()
    rows, shares = (groups == 1).sum(), np.bincount(groups) / len(groups)
    traits = by_name(ls.profile(frame, groups, max_attributes=20)["1"])
    for name, level in [
        ("site", "south"),
        ("missing values in probe", "missing"),
        ('note has "noisy"', "yes"),
    ]:
        assert traits[name].information == pytest.approx(rows * entropy([0, 1, 0], shares))
        assert (traits[name].levels[0], traits[name].shares[0]) == (level, 1)
    assert {trait.column for trait in traits.values()} == {"flow", "site", "probe", "note"}


def test_a_category_of_many_levels_states_two():
    inside, outside = np.array([60, 30, 4, 3, 3]), np.array([10, 20, 60, 50, 60])
    colours = np.repeat(list("abcde") * 2, [*inside, *outside])
    trait = ls.profile({"colour": colours}, np.arange(300) < 100)["selected"].traits[0]
    stated = [list("abcde").index(level) for level in trait.levels]
    pooled = [[*c[stated], c.sum() - c[stated].sum()] for c in (inside, inside + outside)]
    assert trait.levels[0] == "a"
    assert trait.information == pytest.approx(100 * entropy(*pooled))


def test_one_wild_reading_does_not_explain_every_group():
    frame, groups = paper.mixed_table()
    wild = np.append(-9999, np.random.default_rng(1).normal(size=299))
    profiles = ls.profile({"flow": frame["flow"], "wild": wild}, groups)
    assert [profile.traits[0].name for profile in profiles.values()] == ["flow"] * 3


def test_labels_in_every_form_agree_and_never_explain_themselves():
    frame, _ = paper.mixed_table()
    named = ls.profile(frame, "site", ignore="note")
    assert named == ls.profile(frame, frame["site"], ignore=["note"])
    assert named == ls.profile(frame.drop("site", "note").to_pandas(), frame["site"].to_list())
    some = ls.profile(frame, frame["site"].clone().scatter(0, None))
    assert "site" not in some.to_frame()["column"]
    assert list(named) == ["east", "north", "south"]
    assert set(named.to_frame()["column"]) == {"flow", "probe"}
    assert "probe" not in by_name(named["east"])  # its values are noise


def test_unlabelled_rows_count_only_among_all_rows():
    frame, groups = paper.mixed_table()
    only = ls.profile(frame, ["a" if group == 2 else None for group in groups])
    assert list(only) == ["a"]
    assert only["a"].traits == ls.profile(frame, groups == 2)["selected"].traits
    assert only["a"].share == pytest.approx((groups == 2).mean())


def test_a_recommendation_is_profiled_by_its_parts():
    rng = np.random.default_rng(0)
    x, y = (np.repeat([[0, 0], [12, 0], [0, 12]], 100, axis=0) + rng.normal(size=(300, 2))).T
    frame = pl.DataFrame({"x": x, "y": y, "kind": ["wide"] * 200 + ["other"] * 100})
    split = ls.review(frame, labels="kind").recommendations[0]
    within, against_all = ls.profile(split), ls.profile(frame, split)
    assert list(within) == list(against_all) == [part.name for part in split.parts]
    assert all(list(by_name(part)) == ["x"] and part.share == 0.5 for part in within.values())
    assert all(set(by_name(part)) == {"x", "y"} for part in against_all.values())
    assert ls.profile(split.rows(), "part") == within


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        (None, {}, "no labels"),
        ("sight", {}, "site"),
        ([1, 2], {}, "2 labels for 300 rows"),
        ([False] * 300, {}, "selection is empty"),
        ([None] * 300, {}, "0 different labels"),
        ("site", {"max_attributes": 0}, "max_attributes"),
        ("site", {"ignore": ["flow", "probe", "note"]}, "No column is left"),
    ],
)
def test_mistakes(labels, settings, message):
    with pytest.raises(ls.LumpsplitError, match=message):
        ls.profile(paper.mixed_table()[0], labels, **settings)


def test_needs_no_scikit_learn():
    code = "import sys, lumpsplit.explain.profiles; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
