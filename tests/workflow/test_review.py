import numpy as np
import polars as pl
import pytest

import lumpsplit as ls


def kinds(review):
    return [recommendation.kind for recommendation in review.recommendations]


def test_accepting_applies_rules_and_leaves_the_old_review_alone(review, pumps):
    merge, split = review.recommendations
    done = review.accept(merge.id, names=["idle"])
    done = done.accept(done.recommendations[0].id, names=["slow", "fast"])
    expected = np.array(["idle", "slow", "fast"])[np.digitize(pumps["speed"], [20, 60])]
    assert done.labels.to_list() == expected.tolist()
    assert ls.Rulebook.parse(str(done.rulebook)).label(pumps).equals(done.labels)
    assert done.recommendations == []
    assert review.recommendations == [merge, split]


def test_undo_takes_back_each_step_of_auto(review):
    done = review.auto()
    assert [decision.automatic for decision in done.decisions] == [True, True]
    assert done.undo().undo().rulebook == review.rulebook
    with pytest.raises(ls.LumpsplitError, match="no decision"):
        review.undo()


def test_a_stale_id_is_refused(review):
    merge = review.recommendations[0]
    with pytest.raises(ls.LumpsplitError, match="no open recommendation"):
        review.accept(merge.id).accept(merge.id)


@pytest.mark.parametrize("names", [["one"], ["a", "b", "c"], ["a", " "]])
def test_wrong_names_are_refused(review, names):
    with pytest.raises(ls.LumpsplitError, match="name"):
        review.accept(review.recommendations[1], names=names)


def test_a_rejection_outlasts_other_decisions_and_new_names_but_not_new_rows(review):
    rejected = review.reject(review.recommendations[1])
    assert kinds(rejected) == ["merge"]
    assert kinds(rejected.auto()) == []
    assert kinds(rejected.merge(["running"], "on")) == ["merge"]
    changed = rejected.edit('state: "running" -> "overload" if current > 27')
    assert ("running",) in [r.labels for r in changed.recommendations]


def test_a_merge_by_hand_is_not_recommended_away(pumps):
    labels = np.digitize(pumps["speed"], [20, 60])
    merged = ls.review(pumps.drop("state"), labels).merge([1, 2.0], "running")
    assert set(merged.labels) == {"0", "running"}
    assert merged.recommendations == []


def test_naming_a_part_after_a_label_moves_it_there(review, pumps):
    moved = review.accept(review.recommendations[1], names=["off", "running"])
    assert ((moved.labels == "running") == (pumps["speed"] > 60)).all()


def test_uncovered_rows_are_a_group_that_a_split_can_name(pumps):
    book = ls.Rulebook.parse('mode = "idle" if speed < 20\nmode = "never" if speed < -99')
    review = ls.review(pumps.drop("state"), rules=book)
    assert "uncovered" in review.warnings[0]
    assert "Line 2 never wins" in review.warnings[1]
    (split,) = review.recommendations
    assert split.labels == (None,)
    assert set(review.accept(split, ["slow", "fast"]).labels) == {"idle", "slow", "fast"}

    one_group = review.edit('mode = "idle" if speed < 20\nmode = "slow" if speed < 60')
    named = one_group.accept(one_group.recommendations[0], ["fast"])
    assert ((named.labels == "fast") == (pumps["speed"] >= 60)).all()


def test_undecidable_rows_take_no_part_and_get_no_label(pumps):
    frame = pumps.drop("state").with_columns(pl.when(pl.col("current") < 24).then("speed"))
    review = ls.review(frame, rules=ls.Rulebook.parse('mode = "idle" if speed < 20'))
    assert any("undecidable" in warning for warning in review.warnings)
    assert review.auto().labels.is_null().equals(frame["speed"].is_null(), check_names=False)


def test_ids_constants_and_copies_of_the_labels_are_left_out(pumps):
    frame = pumps.with_row_index("n").with_columns(
        code=pl.format("P-{}", "n"), site=pl.lit("north"), blank=None, State_before="state"
    )
    overview = ls.review(frame, labels="state").overview()
    assert list(overview.kinds) == ["current", "speed"]
    assert set(overview.left_out) == {"n", "code", "site", "blank", "state", "State_before"}


def test_clusters_give_the_true_groups_in_input_order(review, pumps):
    truth = np.digitize(pumps["speed"], [20, 60])
    assert pl.DataFrame({"a": truth, "b": review.clusters}).n_unique() == 3


def test_standalone_needs_no_label_column(review, pumps):
    done = review.auto()
    book = done.standalone()
    assert book.accuracy > 0.98
    assert (book.label(pumps.drop("state")) == done.labels).mean() > 0.99


def test_says_when_there_are_too_few_rows_to_tell():
    review = ls.review(np.arange(12.0).reshape(6, 2) ** 2, list("aaabbb"))
    assert review.recommendations == []
    assert "too few rows" in review.warnings[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": "stat"}, "Did you mean 'state'"),
        ({"labels": ["a", "b"]}, "2 labels for 900 rows"),
        ({"labels": "state", "rules": "x.rules"}, "not both"),
        ({"labels": "state", "method": "magic"}, "no method 'magic'"),
        ({"labels": "state", "ignore": ["speed", "current"]}, "No column is left"),
        ({"labels": "state", "random_state": -1}, "random_state"),
    ],
)
def test_mistakes_are_named(pumps, arguments, message):
    with pytest.raises(ls.LumpsplitError, match=message):
        ls.review(pumps, **arguments)


@pytest.mark.parametrize("seed", range(40))
def test_any_small_awkward_table_gives_a_result_or_a_message(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.choice([2, 3, 9, 17, 40, 120]))
    makers = [
        lambda: rng.normal(size=rows) + 9 * rng.integers(2, size=rows),
        lambda: rng.choice([0.0, 1e30, -5, np.inf, np.nan], rows),
        lambda: rng.integers(2, size=rows) > 0,
        lambda: rng.choice(["a", "b", None], rows).tolist(),
        lambda: [" ".join(rng.choice(["red", "big", "toy", "car", "the"], 5)) for _ in range(rows)],
        lambda: np.where(rng.random(rows) < 0.9, np.nan, 1 + rng.random(rows)),
    ]
    frame = pl.DataFrame({f"c{n}": makers[n]() for n in rng.permutation(6)[: rng.integers(1, 5)]})
    labels = rng.choice(["x", "y", "z", None][: rng.integers(1, 5)], rows).tolist()
    try:
        review = ls.review(frame, labels).auto()
    except ls.LumpsplitError as error:
        assert "No column is left" in str(error)
    else:
        assert review.rulebook.label(review.data).equals(review.labels)
        assert review.clusters.len() == rows
        assert all(0 < r.confidence <= 1 for r in review.recommendations)


def test_auto_leaves_a_hand_edit_alone(review):
    edited = review.auto().edit(
        f'{review.auto().rulebook}state: "off + parked" -> "warm" if current > 1\n'
    )
    assert kinds(edited) == ["merge"]
    assert edited.auto().rulebook == edited.rulebook


def test_a_column_passed_as_the_labels_is_no_evidence(review, pumps):
    passed = ls.review(pumps, labels=pumps["state"])
    assert [r.confidence for r in passed.recommendations] == [
        r.confidence for r in review.recommendations
    ]
