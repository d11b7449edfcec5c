"""The decisions that a user makes up: other thresholds, a rule of their own, pairs."""

from itertools import combinations

import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.rules.model import Column, Compare, Constant
from lumpsplit.workflow.thresholds import Entry, thresholds_of, typed_threshold, with_thresholds


@pytest.fixture(scope="module")
def split(review):
    return next(each for each in review.recommendations if each.kind == "split")


def test_a_moved_threshold_is_counted_and_applied(pumps, review, split):
    assert [each.subject for each in thresholds_of(split)] == ["speed"]
    speeds = pumps["speed"].filter(split.row_parts >= 0)
    slow, fast = with_thresholds(split, [80]).parts
    assert slow.precision == pytest.approx((speeds < 60).sum() / (speeds <= 80).sum())
    assert fast.coverage == pytest.approx((speeds > 80).sum() / (speeds > 60).sum())
    assert with_thresholds(split, [80]).fidelity == pytest.approx((1 + fast.coverage) / 2)
    labels = review.accept(split.id, ["slow", "fast"], thresholds=[80]).labels
    assert (labels == "fast").to_list() == (pumps["speed"] > 80).to_list()


@pytest.mark.parametrize("values", [[], [1, 2], [None], [float("nan")], ["6"]])
def test_thresholds_must_be_one_number_each(review, split, values):
    with pytest.raises(ls.LumpsplitError, match="threshold"):
        review.accept(split.id, thresholds=values)


def test_a_typed_threshold_may_have_a_decimal_comma_unless_that_is_ambiguous():
    assert list(map(typed_threshold, ["4,5", " -0,125", "1e3", "1.500"])) == [4.5, -0.125, 1e3, 1.5]
    for text in ("1,500", "1,2,3", "1,200.5", "", "six"):
        with pytest.raises(ls.LumpsplitError):
            typed_threshold(text)


def test_auto_takes_the_users_own_names_and_thresholds(pumps, review, split):
    own = {split.labels: Entry(["slow", "fast"], [61])}
    labels = review.auto(entries=lambda each: own.get(each.labels, Entry())).labels
    assert (labels == "fast").to_list() == (pumps["speed"] > 61).to_list()


def test_an_edit_cannot_order_the_rows_by_a_column_that_is_not_there(pumps):
    log = ls.review(pumps.with_row_index("second"), "state", time="second")
    with pytest.raises(ls.LumpsplitError, match="Did you mean 'second'"):
        log.edit("time secnd\nlabel state")
    assert log.edit("time SECOND\nlabel state").recommendations


def test_a_rule_of_ones_own_takes_rows_from_any_label_and_is_not_argued_with(pumps, review):
    after = review.split_off(Compare("<", Column("speed"), Constant(40.0)), "low")
    expected = pl.when(pl.col("speed") < 40).then(pl.lit("low")).otherwise("state")
    assert after.labels.to_list() == pumps.select(expected).to_series().to_list()
    after = review.split_off("speed > 80", "top")
    assert not any("top" in each.labels for each in after.recommendations if each.kind == "merge")
    with pytest.raises(ls.LumpsplitError, match="No row"):
        review.split_off(Compare(">", Column("speed"), Constant(999.0)), "none")


def test_a_pair_is_saved_steers_the_clusters_and_can_be_undone(review, split, tmp_path):
    slow, fast = (part.typical[0] for part in split.parts)
    review.pair(slow, fast, together=True).save(tmp_path)
    paired = ls.load(tmp_path)
    assert paired.clusters[slow] == paired.clusters[fast]
    assert paired.recommendation(split.id).breaks == (tuple(sorted((slow, fast))),)
    assert "break 1 of your pairs" in paired.accept(split.id).warnings[0]
    assert not paired.undo().recommendation(split.id).breaks
    paired.undo().save(tmp_path)
    assert not ls.load(tmp_path).decisions


def test_pairs_that_make_no_sense_are_refused(review):
    chained = review.pair(0, 1, together=True).pair(1, 2, together=True)
    for first, second, cause in [(0, 2, "impossible"), (3, 3, "Both"), (0, 900, "no row 900")]:
        with pytest.raises(ls.LumpsplitError, match=cause):
            chained.pair(first, second, together=False)
    with pytest.raises(ls.LumpsplitError, match="already"):
        chained.pair(1, 0, together=True)


@pytest.mark.parametrize("labels", ["state", None])
def test_a_pair_changes_only_the_cluster_that_breaks_it(pumps, labels, monkeypatch, tmp_path):
    monkeypatch.setattr("lumpsplit.workflow.pairs._ROWS_TO_FIT", 200)
    review = ls.review(pumps if labels else pumps.drop("state"), labels)
    clusters = review.clusters
    first, second, third = (clusters == clusters[0]).arg_true()[:3]
    other = (clusters != clusters[0]).arg_max()

    held = review.pair(first, other, together=False).pair(first, third, together=True)
    assert held.clusters.equals(clusters)
    assert held.decisions[-1].summary.endswith("changed no cluster")

    parted = held.pair(first, second, together=False)
    moved = parted.clusters != clusters
    assert parted.clusters[first] == parted.clusters[third] != parted.clusters[second]
    assert parted.clusters.n_unique() == clusters.n_unique() + 1
    assert set(clusters.filter(moved)) == {clusters[0]}
    assert f"moved {moved.sum()} rows" in parted.decisions[-1].summary

    joined = parted.pair(second, other, together=True)
    assert joined.clusters[second] == joined.clusters[other]
    assert (joined.clusters != parted.clusters).sum() == 1
    joined.save(tmp_path, report=False)
    assert ls.load(tmp_path).clusters.equals(joined.clusters)


def test_three_rows_of_one_cluster_can_all_be_kept_apart(review):
    rows = (review.clusters == review.clusters[0]).arg_true()[:3].to_list()
    for pair in combinations(rows, 2):
        review = review.pair(*pair, together=False)
    assert review.clusters.gather(rows).n_unique() == 3
