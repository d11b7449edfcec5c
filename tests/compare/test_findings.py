"""What a review recommends, on tables whose true groups are known."""

import numpy as np
import polars as pl
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine, make_circles, make_moons, make_s_curve
from sklearn.metrics import adjusted_rand_score, v_measure_score

import lumpsplit as ls
from benchmarks.faults.planting import plant
from benchmarks.faults.scoring import f1, run
from benchmarks.faults.tables import synthetic_table
from lumpsplit.compare.scoring import WORTH_SHOWING


def blobs(sizes, width=4, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    centres = np.linalg.qr(rng.normal(size=(width + len(sizes), len(sizes))))[0].T * 8
    values = centres[truth] + rng.normal(size=(len(truth), centres.shape[1]))
    return pl.DataFrame({f"x{i}": column for i, column in enumerate(values.T)}), truth, rng


def found(review):
    return [(r.kind, r.labels) for r in review.recommendations]


def test_finds_most_planted_faults_and_leaves_clean_tables_alone():
    tables = {seed: synthetic_table(seed, rows=1_000) for seed in range(7_000, 7_016)}
    faulty = [run(plant(t, s, fold=True, cut=True), peers=False) for s, t in tables.items()]
    clean = [run(plant(t, s, fold=False, cut=False), peers=False) for s, t in tables.items()]
    assert f1(faulty, "lumpsplit") >= 0.9
    assert sum(bool(outcome.recommendations["lumpsplit"]) for outcome in clean) <= 1


def test_one_recommendation_has_three_parts_or_three_labels():
    frame, truth, rng = blobs([200, 200, 200, 300, 200], seed=1)
    labels = np.array(["folded", "folded", "folded", "", "fine"])[truth]
    labels[truth == 3] = rng.choice(["a", "b", "c"], 300)
    review = ls.review(frame, labels)
    merge, split = review.recommendations
    assert (merge.labels, merge.evidence.basis) == (("a", "b", "c"), "alike")
    assert (split.labels, len(split.parts)) == (("folded",), 3)
    assert min(merge.evidence.knac_score, split.evidence.knac_score) > 0.8
    assert v_measure_score(truth, review.auto().labels) > 0.97


def test_labels_that_are_alike_rank_above_labels_with_no_gap():
    frame, truth, rng = blobs([2_000, 200, 200])
    labels = np.where(frame["x0"] > frame["x0"][:2_000].median(), "high", "low").astype(object)
    labels[truth == 1], labels[truth == 2] = rng.choice(["a", "b"], 200), "fine"
    review = ls.review(frame, labels)
    assert [r.evidence.basis for r in review.recommendations] == ["alike", "no gap"]


def test_a_part_that_belongs_with_another_label_moves_there():
    frame, truth, rng = blobs([400, 400, 300])
    labels = np.array(["a", "b", "c"])[truth]
    labels[(truth == 1) & (rng.random(len(truth)) < 0.4)] = "a"
    review = ls.review(frame, labels)
    (split,) = review.recommendations
    assert {part.name: part.joins for part in split.parts} == {"a": False, "b": True}
    assert (
        review.accept(split).labels.to_numpy() == np.array(["a", "b", "c"])[truth]
    ).mean() > 0.99


def test_a_few_wrong_labels_are_no_reason_to_split():
    frame, truth, rng = blobs([3_000, 3_000, 150])
    labels = np.where(rng.random(len(truth)) < 0.02, rng.integers(3, size=len(truth)), truth)
    assert found(ls.review(frame, labels)) == []


@pytest.mark.parametrize("levels", [[False, True], [0, 1], [10, 20, 50], ["n", "s", "e"]])
def test_a_lone_switch_is_no_reason_to_split(levels):
    frame, truth, rng = blobs([2_000, 2_000])
    assert found(ls.review(frame.with_columns(switch=rng.choice(levels, 4_000)), truth)) == []


def test_a_stepped_reading_with_jitter_is_no_reason_to_split():
    frame, truth, rng = blobs([2_000, 2_000])
    reading = 1_000 * rng.integers(-3, 4, 4_000) + rng.choice([-10, 0, 10], 4_000)
    assert found(ls.review(frame.with_columns(reading=reading), truth)) == []


def test_switches_that_move_together_are_a_reason():
    frame, truth, rng = blobs([1_000, 1_000])
    on = (truth == 0) & (rng.random(2_000) < 0.5)
    review = ls.review(frame.with_columns(pump=on, valve=on, mode=np.where(on, "a", "b")), truth)
    assert found(review) == [("split", ("0",))]
    assert adjusted_rand_score(truth + 2 * on, review.auto().labels) == 1


def test_labels_that_differ_in_one_switch_are_never_merged_unasked():
    frame, truth, rng = blobs([1_000, 500])
    side = rng.choice(["left", "right"], 1_500)
    review = ls.review(frame.with_columns(side=side), np.where(truth == 0, side, "other"))
    assert not review.auto().decisions


def test_labels_that_mingle_but_differ_get_no_advice():
    values = np.random.default_rng(0).normal(size=(4_000, 3)) + np.repeat([[0], [1.1]], 2_000, 0)
    assert found(ls.review(values, np.repeat(["healthy", "ill"], 2_000))) == []


def test_a_narrow_empty_gap_keeps_labels_apart():
    values = np.random.default_rng(0).random((3_000, 2)) + np.repeat([[0, 0], [1.1, 0]], 1_500, 0)
    assert found(ls.review(values, np.repeat(["a", "b"], 1_500))) == []


@pytest.mark.parametrize(
    "shape",
    [
        make_moons(1_000, noise=0.06, random_state=0),
        make_circles(1_000, noise=0.04, factor=0.4, random_state=0),
    ],
)
def test_curved_classes_are_parted_from_each_other_but_not_cut(shape):
    values, truth = shape
    assert found(ls.review(values, truth)) == []
    (split,) = ls.review(values, ["all"] * 1_000).recommendations
    assert adjusted_rand_score(truth, split.row_parts) > 0.98


def test_a_gap_hidden_under_a_load_gets_a_weighted_rule():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=2_000)
    load = rng.normal(0, 30, 2_000)
    values = np.column_stack([load + 9 * truth, 2 * load, -load]) + rng.normal(size=(2_000, 3))
    review = ls.review(values, ["running"] * 2_000)
    assert "*" in str(review.recommendations[0].rules[0])
    assert adjusted_rand_score(truth, review.auto().labels) > 0.98


def test_copies_of_rows_are_no_evidence():
    values = np.repeat(np.random.default_rng(0).normal(size=(40, 6)), 25, axis=0)
    assert found(ls.review(values, ["one"] * 1_000)) == []


def test_a_drifting_sensor_is_no_reason_to_split():
    alarms = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        drift = rng.normal(size=(3_000, 2)).cumsum(0)
        frame = pl.DataFrame({"t": range(3_000), "a": drift[:, 0], "b": drift[:, 1]})
        alarms += bool(ls.review(frame, ["on"] * 3_000, time="t").auto().decisions)
    assert alarms <= 1


def test_rows_with_gaps_get_stand_in_rules_and_never_a_guess():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=3_000)
    values = rng.normal(size=(3_000, 2)) + truth[:, None] * [10, 8]
    values[rng.random(values.shape) < 0.15] = np.nan
    labels = ls.review(values, ["all"] * 3_000).auto().labels.to_numpy()
    blank = np.isnan(values).all(1)
    assert set(labels[blank]) == {"all"}
    assert adjusted_rand_score(truth[~blank], labels[~blank]) > 0.98


def test_leftover_rows_that_lack_a_column_are_not_merged_into_a_label_that_has_it():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=3_000)
    values = rng.normal(size=(3_000, 2)) + np.outer(truth, [10, 0])
    values[(truth != 1) & (rng.random(3_000) < 0.1), 0] = np.nan
    labels = ls.review(values, np.where(truth == 1, "middle", "ends")).auto().labels
    assert ((labels == "middle").to_numpy() == (truth == 1)).all()


def test_counts_cover_all_rows_though_the_search_samples():
    frame, truth, _ = blobs([40_000, 2_000, 30_000])
    review = ls.review(frame, np.where(truth == 2, "b", "a"))
    (split,) = review.recommendations
    rows = split.rows()
    assert sorted(rows["part"].value_counts()["count"]) == pytest.approx([2_000, 40_000], abs=20)
    assert sum(part.rows for part in split.parts) == 42_000
    for part, rule in zip(split.parts, split.rules, strict=True):
        picked = ls.Rulebook.parse(str(rule)).label(rows).is_not_null()
        assert part.precision == pytest.approx((rows["part"] == part.name).filter(picked).mean())
        assert part.coverage == pytest.approx(picked.filter(rows["part"] == part.name).mean())


def test_typical_rows_lie_deeper_than_borderline_ones():
    values = np.random.default_rng(0).normal(size=(600, 1)) + np.repeat([[-4], [4]], 300, 0)
    examples = ls.review(values, ["all"] * 600).recommendations[0].examples()
    depth = examples.group_by("example").agg(pl.col("x0").abs().mean()).sort("example")["x0"]
    assert depth[0] < 2 < 3.5 < depth[1]


def test_given_clusters_supply_the_proposals_and_the_evidence_judges_them():
    frame, truth, rng = blobs([300, 300, 300])
    labels = np.where(truth == 2, "b", "a")
    too_many = KMeans(7, random_state=0)
    for proposals in ({"clusters": truth}, {"method": too_many}, {"method": "kmeans"}):
        (split,) = ls.review(frame, labels, **proposals).recommendations
        assert (split.labels, len(split.parts)) == (("a",), 2)
    for blind in (labels, rng.integers(3, size=900)):
        assert found(ls.review(frame, labels, clusters=blind)) == []


def test_order_units_and_names_change_nothing():
    frame, truth, rng = blobs([200, 200, 300, 200])
    labels = np.array(["a", "a", "b", "d"])[truth]
    labels[(truth == 2) & (rng.random(900) < 0.5)] = "c"
    expected = ls.review(frame, labels)
    order = rng.permutation(900)
    shuffled = ls.review(frame[order, ::-1], labels[order])
    assert [r.id for r in shuffled.recommendations] == [r.id for r in expected.recommendations]
    rescaled = ls.review(frame.with_columns(pl.col("x0") * 1e6 + 5, pl.col("x1") / 1e4), labels)
    assert found(rescaled) == found(expected)
    renamed = ls.review(frame, [{"a": "z", "b": "y", "c": "x", "d": "w"}[name] for name in labels])
    assert found(renamed) == [("merge", ("x", "y")), ("split", ("z",))]


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_real_classes_that_touch_are_left_alone_by_auto(load):
    assert not ls.review(*load(return_X_y=True)).auto().decisions


def test_the_catalogue(shared):
    folder = shared / "catalogue"
    review = ls.review(
        folder / "amazon.csv", "amazon_category_and_sub_category", text="description"
    )
    first = {label.split(" > ")[-1] for label in review.recommendations[0].labels}
    assert first == {"Hand Puppets", "Fluffy", "Teddybears"}
    splits = [r.labels[0] for r in review.recommendations if r.kind == "split"]
    assert "Figures & Playsets > Science Fiction & Fantasy" in splits[:3]
    truth = pl.read_csv(folder / "amazon_truth.csv").to_series()
    assert v_measure_score(truth, review.accept(review.recommendations[0]).labels) > 0.98


def test_auto_improves_the_rough_rules_of_a_rig(shared):
    log = ls.read_table(shared / "logs" / "genesis.csv")
    early, late = log[:9_732].drop("Label"), log[9_732:]
    review = ls.review(early, rules=shared / "logs" / "genesis_rough.rules", time="Timestamp")
    labels = review.auto().rulebook.label(late).fill_null("")
    assert adjusted_rand_score(late["Label"], labels) > 0.55


def two_labels(rows):
    return np.repeat([0, 1], rows), np.random.default_rng(0)


def test_whole_numbers_are_no_reason_to_split():
    labels, rng = two_labels(1_000)
    readings = np.round(rng.normal(size=(2_000, 2)) + 6 * labels[:, None])
    counts = rng.poisson(np.where(labels, 30, 8)[:, None], (2_000, 5)) * 1.0
    counts[rng.random(counts.shape) < 0.03] = np.nan
    jittered = np.round(3 * readings) + rng.normal(0, 0.02, (2_000, 2)) * (
        rng.random((2_000, 2)) < 0.5
    )
    for values in (readings, counts, jittered):
        assert found(ls.review(values, labels)) == []


def test_labels_far_apart_on_a_coarse_grid_are_not_merged():
    labels = np.repeat(range(4), 200)
    values = np.round(np.random.default_rng(0).normal(0, 0.4, (800, 2)) + np.outer(labels, [4, 0]))
    assert found(ls.review(values, labels)) == []


def test_a_calm_label_within_a_shaking_one_is_not_merged():
    labels, rng = two_labels(500)
    values = rng.normal(size=(1_000, 3)) * np.where(labels, 20, 1)[:, None]
    assert not ls.review(values, labels).auto().decisions


def test_more_columns_than_rows_make_no_gaps():
    labels = np.repeat(range(3), 100)
    values = np.random.default_rng(2).normal(size=(300, 500))
    values[:, :3] += 6 * np.eye(3)[labels]
    assert [r for r in ls.review(values, labels).recommendations if r.kind == "split"] == []


def test_a_lone_word_is_no_reason_to_split():
    labels, rng = two_labels(200)
    words = ["pump", "valve", "ok", "checked", "noise", "fine", "leak", "shift", "oil", "belt"]
    notes = [" ".join(rng.choice(words, 6)) for _ in labels]
    assert (
        found(ls.review(pl.DataFrame({"u": rng.normal(10 * labels), "note": notes}), labels)) == []
    )


@pytest.mark.parametrize("seed", range(4))
def test_an_s_curve_is_one_group(seed):
    labels = np.repeat([0, 1], 500)
    values = make_s_curve(1_000, noise=0.15, random_state=seed)[0][:, [0, 2]] + 10 * labels[:, None]
    assert all(r.confidence < WORTH_SHOWING for r in ls.review(values, labels).recommendations)


def test_a_code_for_no_reading_is_no_group():
    frame, truth, rng = blobs([500, 500])
    review = ls.review(
        frame.with_columns(x0=np.where(rng.random(1_000) < 0.04, -999, frame["x0"])), truth
    )
    assert found(review) == []
    assert "-999" in review.warnings[0]


@pytest.mark.parametrize(
    "name", ["flame", "jain", "spiral", "r15", "aggregation", "seeds", "ecoli"]
)
def test_auto_merges_no_true_classes(shared, name):
    review = ls.review(shared / "shapes" / f"{name}.csv", labels="label")
    assert [d.summary for d in review.auto().decisions if d.kind == "merge"] == []


def test_a_sensor_that_rests_at_two_values_parts_two_labels():
    labels, rng = two_labels(1_000)
    light = np.where(rng.random(2_000) < 0.6, 0, rng.gamma(2, 20, 2_000)) + 430 * labels
    values = np.column_stack([light, rng.normal(size=2_000)])
    assert [r for r in ls.review(values, labels).recommendations if r.kind == "merge"] == []


def test_doubtful_merges_do_not_chain_across_a_rig(shared):
    log = ls.read_table(shared / "logs" / "genesis.csv")[:9_732].drop("Label")
    rules = shared / "logs" / "genesis_rough.rules"
    review = ls.review(log, rules=rules, time="Timestamp", random_state=50_007)
    assert {r.kind for r in review.recommendations} == {"split"}
