"""What advice means: each kind's claim, each guard, and the two promises of `auto`."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

import lumpsplit as ls
from lumpsplit.compare import guards
from tests.optional import optional


def found(review):
    return [(r.kind, r.labels) for r in review.recommendations]


def sure(review):
    return [(r.kind, r.labels) for r in review.recommendations if r.confidence >= 0.9]


def blobs(sizes, seed=0, noise=3):
    rng = np.random.default_rng(seed)
    truth = np.repeat(np.arange(len(sizes)), sizes)
    values = 8 * np.eye(len(sizes), len(sizes) + noise)[truth]
    return values + rng.normal(size=values.shape), truth, rng


def keeps_apart(before, after):
    return len(set(zip(after, before, strict=True))) == len(set(after))


def two_switches():
    values, truth, rng = blobs([800, 400], noise=30)
    cmd, valve = rng.random((2, 1_200)) < 0.5
    frame = pl.DataFrame(values).with_columns(cmd=cmd, valve=valve)
    return frame, np.where(truth == 1, "other", np.where(cmd == valve, "a", "b"))


def opposite_corners():
    values, truth, rng = blobs([800, 400])
    corners = rng.integers(2, size=(1_200, 2))
    values[:, 3:] += 8 * corners * (truth == 0)[:, None]
    return values, np.where(truth == 1, "other", np.where(corners.sum(1) % 2, "a", "b"))


def rare_categories():
    values, truth, rng = blobs([600, 3_000])
    part = np.where(truth == 1, rng.integers(40, size=3_600), 100 + rng.integers(120, size=3_600))
    frame = pl.DataFrame(values).with_columns(part=np.char.add("p", part.astype(str)))
    return frame, np.where(truth == 1, "other", np.where(part % 2, "a", "b"))


def missing_in_one():
    values, truth, rng = blobs([800, 400])
    labels = np.where(truth == 1, "other", rng.choice(["a", "b"], 1_200))
    values[(labels == "a") & (rng.random(1_200) < 0.6), 3] = np.nan
    return values, labels


def faintly_different():
    values, truth, rng = blobs([4_000, 400])
    labels = np.where(truth == 1, "other", rng.choice(["a", "b"], 4_400))
    values[labels == "a", 3] += 0.45
    return values, labels


@pytest.mark.parametrize(
    "table", [two_switches, opposite_corners, rare_categories, missing_in_one, faintly_different]
)
def test_labels_that_the_data_tells_apart_are_not_called_alike(table):
    review = ls.review(*table())
    assert "alike" not in [r.evidence.basis for r in review.recommendations]


def test_filled_values_do_not_give_a_random_cut_away():
    values, truth, rng = blobs([600, 400, 400])
    values[rng.random(values.shape) < 0.3] = np.nan
    labels = np.where(truth == 0, rng.choice(["a", "b"], 1_400), truth.astype(str))
    assert sure(ls.review(values, labels)) == [("merge", ("a", "b"))]


def test_an_exact_boundary_is_reported_with_its_accuracy_and_is_never_safe():
    values, truth, _ = blobs([1_000, 500, 500])
    labels = np.where(truth == 0, np.where(values[:, 4] > 0, "high", "low"), truth.astype(str))
    review = ls.review(values, labels)
    [merge] = review.recommendations
    assert (merge.labels, merge.evidence.basis, merge.safe) == (("high", "low"), "no gap", False)
    assert merge.confidence >= 0.9
    assert f"{merge.evidence.accuracy:.0%}" in merge.evidence.sentence
    assert merge.evidence.accuracy > 0.97
    assert not review.auto().decisions


@pytest.mark.parametrize("distance", [1, 2, 3, 4])
def test_labels_that_only_overlap_get_no_advice(distance):
    values, truth, _ = blobs([1_000, 500])
    values[:500, 3] += distance
    assert found(ls.review(values, np.where(np.arange(1_500) < 500, 2, truth))) == []


def test_half_of_a_small_label_that_lies_within_a_large_one_is_a_move():
    values, truth, _ = blobs([10_300, 300, 1_000])
    labels = np.array(["large", "small", "other"])[truth]
    labels[:300] = "small"
    review = ls.review(values, labels)
    [move] = review.recommendations
    assert (move.kind, move.title) == ("move", "Move 300 rows from “small” to “large”")
    assert not move.safe
    assert not review.auto().decisions
    assert adjusted_rand_score(truth, review.accept(move).labels) == 1


def test_a_threshold_that_cuts_through_idle_rows_gives_a_move():
    rng = np.random.default_rng(0)
    amps = np.concatenate([rng.normal(9, 2, 1_500), rng.normal(30, 2, 1_000)])
    frame = pl.DataFrame({"amps": amps, "oil": rng.normal(size=2_500)})
    book = ls.Rulebook.parse('state = "driving" if amps > 10\nstate = "idle"')
    review = ls.review(frame, rules=book)
    assert found(review) == [("move", ("driving",))]
    assert not review.auto().decisions
    mended = review.accept(review.recommendations[0])
    assert mended.labels.to_list() == ["idle"] * 1_500 + ["driving"] * 1_000


def test_a_factor_that_divides_every_label_is_reported_once():
    values, truth, rng = blobs([400, 400, 400])
    values[:, 4:] += 7 * rng.integers(2, size=(1_200, 1))
    review = ls.review(values, truth)
    assert found(review) == []
    assert sum("One factor" in warning for warning in review.warnings) == 1


def test_where_most_labels_are_coarse_a_clear_valley_still_counts():
    values, truth, _ = blobs([200] * 6)
    assert adjusted_rand_score(truth, ls.review(values, truth // 2).auto().labels) > 0.99


def test_two_codes_for_no_reading_are_no_groups():
    values, truth, rng = blobs([500, 500])
    values[:, 3] = np.where(rng.random(1_000) < 0.2, rng.choice([-999, 999], 1_000), values[:, 3])
    review = ls.review(values, truth)
    assert found(review) == []
    assert "-999 and 999" in review.warnings[0]


def test_a_rare_state_as_wide_as_the_others_is_found_in_many_columns():
    rng = np.random.default_rng(0)
    centres = np.linalg.qr(rng.normal(size=(40, 13)))[0].T * 14 / np.sqrt(2)
    truth = np.append(np.full(200, 12), rng.integers(12, size=199_800))
    review = ls.review(centres[truth] + rng.normal(size=(200_000, 40)), truth % 12)
    assert sure(review) == [("split", ("0",))]
    parts = review.recommendations[0].row_parts
    assert adjusted_rand_score(truth[parts >= 0], parts[parts >= 0]) > 0.98


def test_columns_that_say_nothing_are_called_so_and_merge_nothing():
    rng = np.random.default_rng(0)
    review = ls.review(rng.normal(size=(900, 5)), rng.integers(3, size=900))
    assert "can't tell your labels apart" in repr(review)
    assert not review.auto().decisions


def test_the_verdict_says_what_was_changed():
    values, truth, _ = blobs([300] * 4)
    assert "Your categories fit the data" in repr(ls.review(values, truth))
    after = repr(ls.review(values, np.maximum(truth, 1)).auto())
    assert "Your categories fit" not in after
    assert "1 change made" in after
    assert "Split “1”" in after


def in_time(values):
    return pl.DataFrame(values).with_columns(t=np.arange(len(values)))


def for_despite():
    """A few wild rows cancel the site's shift in the mean, so it isn't taken out."""
    values, truth, _ = blobs([400] * 3)
    far, shifts = np.arange(1_200) % 2 == 0, np.where(np.arange(1_200) % 100, 8, -392)
    values[:, 3:] += (shifts * far * (truth == 0))[:, None]
    return pl.DataFrame(values).with_columns(site=np.where(far, "far", "near")), truth


def for_dropouts():
    values, truth, rng = blobs([600, 600, 600], noise=6)
    values[:, 5:7] += 12
    values[(truth == 0) & (rng.random(1_800) < 0.4), 5:7] = 0
    return values, truth


def cells(sizes):
    """Counts of 100 genes, of which 20 mark each group."""
    rng, truth = np.random.default_rng(1), np.repeat(np.arange(len(sizes)), sizes)
    return rng.poisson(np.where(np.arange(100) // 20 == truth[:, None], 6, 0.5)), truth, rng


def embedded(counts, points):
    return optional("anndata").AnnData(counts.astype(np.float32), obsm={"X_pca": points})


def for_one_marker():
    counts, truth, rng = cells([200, 100, 100])
    counts[:, 99] = 12 * (truth == 0) * (rng.random(400) < 0.5)
    points = np.column_stack([8 * np.eye(3)[truth], counts[:, 99]]) + rng.normal(size=(400, 4))
    return embedded(counts, points), truth


def for_marked_apart():
    counts, truth, rng = cells([400, 100, 100])
    labels = np.where(np.arange(600) < 200, 3, truth)
    counts[:, 99] = 12 * (labels == 3)
    return embedded(counts, 8 * np.eye(3)[truth] + rng.normal(size=(600, 3))), labels


def for_one_word():
    rng = np.random.default_rng(0)
    words = [f"word{n}" for n in range(12)]
    notes = [" ".join(rng.choice(words, 2)) + " urgent" * 6 * (n % 2) for n in range(400)]
    return pl.DataFrame({"note": notes}), ["all"] * 400


def for_drift():
    rng = np.random.default_rng(0)
    on = np.arange(6_000) // 1_500 % 2
    counters = [np.cumsum(on), np.cumsum(on * rng.uniform(2, 3, 6_000))]
    return in_time(np.column_stack([rng.normal(10 * on), *counters])), on


def for_settings():
    rng = np.random.default_rng(0)
    stays = np.arange(6_000) // 50
    on, product = stays % 2, rng.integers(2, size=120)[stays] * (stays % 2)
    return in_time(np.column_stack([rng.normal(10 * on), product, product, product])), on


def for_no_readings():
    on = np.arange(3_000) // 300 % 2
    values = np.random.default_rng(0).normal(20 * on[:, None], size=(3_000, 2))
    read = np.arange(3_000) % 100 // 8 != 10
    values[~read] = np.nan
    return in_time(values), [str(state) if ok else None for state, ok in zip(on, read, strict=True)]


def for_no_valley():
    values, truth, _ = blobs([600] * 4)
    values[truth == 0, 4:] += np.linspace(-5, 5, 600)[:, None]
    return values, truth


def for_bend():
    values, truth, rng = blobs([600] * 2, noise=0)
    angles = rng.uniform(0, 1.4 * np.pi, 600)
    values[truth == 0] += 12 * np.column_stack([np.cos(angles), np.sin(angles)])
    return values, truth


def for_touching():
    values, truth, rng = blobs([2_000, 400, 400], noise=12)
    values[:, :3] -= 6 * np.eye(3)[truth]
    values[truth == 0] += np.outer(rng.uniform(-6, 6, 2_000), np.linspace(-1, 1, 15) ** 2 + 0.5)
    return values, truth


def for_twins():
    values, truth, rng = blobs([300, 300, 300], noise=10)
    copies = values[:300] + rng.normal(0, 0.01, (300, 13))
    return np.vstack([values, copies]), np.append(truth, np.full(300, 3))


def for_unread_text():
    values, truth, rng = blobs([400, 200, 200])
    labels = np.where(truth == 0, rng.choice(["a", "b"], 800), truth.astype(str))
    titles = [f"only{n}" if truth[n] == 0 else f"pump valve{n % 5}" for n in range(800)]
    return pl.DataFrame(values).with_columns(note=pl.Series(titles)), labels


def for_other_words():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 40, (900, 4)) + 60 * np.eye(4, dtype=int)[np.arange(900) // 300 + 1]
    words = ["pump", "valve", "seal", "motor"]
    notes = [" ".join(np.repeat(words, each)) for each in counts]
    first = np.where(counts[:, 2] > counts[:, 3], "a", "b")
    return pl.DataFrame({"note": notes}), np.where(
        np.arange(900) < 300, first, np.arange(900) // 300
    )


def for_few_rows():
    values, truth, _ = blobs([40, 200, 200], seed=1)
    return values, np.where(np.arange(440) < 20, 3, truth)


def for_no_signal():
    rng = np.random.default_rng(1)
    return rng.normal(size=(900, 5)), rng.integers(2, size=900)


def for_continuum():
    values, _, _ = blobs([900, 300], seed=4)
    grades = np.minimum(np.arange(1_200) // 300, 3)
    values[:, 3] += np.array([0, 0, 0.5, 0])[grades]
    return values, grades


def advice_on(guard):
    data, labels = globals()[f"for_{guard.replace(' ', '_')}"]()
    names = getattr(data, "columns", [])
    options = {"time": "t", "important": names[:-1]} if "t" in names else {}
    options |= {"despite": "site"} if "site" in names else {}
    return ls.review(data, labels, text="note" if "note" in names else None, **options)


@pytest.mark.parametrize("guard", guards.SPLIT_GUARDS + guards.MERGE_GUARDS, ids=lambda g: g.name)
def test_each_guard_stops_advice_that_would_be_given_without_it(guard, monkeypatch):
    advice = found if guard.withholds else sure
    review = advice_on(guard.name)
    assert advice(review) == []
    if not guard.withholds:
        [caution] = review.recommendations[0].evidence.cautions
        assert caution.reason in review.recommendations[0].evidence.sentence
    for name in ("SPLIT_GUARDS", "MERGE_GUARDS"):
        monkeypatch.setattr(guards, name, [g for g in getattr(guards, name) if g is not guard])
    assert advice(advice_on(guard.name)) != []


def test_withheld_advice_is_listed_with_its_reason():
    review = advice_on("twins")
    assert [(each.kind, each.labels, each.guard) for each in review.withheld] == [
        ("merge", ("0", "3"), "twins")
    ]
    assert review.withheld[0].reason in " ".join(repr(review).split())


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 10**6))
def test_auto_joins_only_whole_labels_that_have_one_distribution(seed):
    """Each label draws its rows from one or two of five groups, of which some overlap."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(5, 4)) * rng.choice([0.7, 2, 8])
    mixes = [tuple(sorted(set(rng.integers(5, size=rng.integers(1, 3))))) for _ in range(5)]
    labels = np.repeat(np.arange(5), rng.integers(150, 400, 5))
    groups = [rng.choice(mixes[label]) for label in labels]
    after = ls.review(centres[groups] + rng.normal(size=(len(labels), 4)), labels).auto().labels
    for name in after.unique():
        sources = np.unique(labels[(after == name).to_numpy()])
        assert len({mixes[label] for label in sources}) == 1
        # No row has left its own label's other rows for another's: they all came along.
        for label in sources:
            for sibling in after.filter(labels == label).unique():
                assert set(labels[(after == sibling).to_numpy()]) == set(sources)


@pytest.mark.parametrize(
    ("path", "column"),
    [
        ("faults/shuffled_genes.csv.gz", "label"),
        ("faults/long_stays_flags.csv.gz", "state"),
        ("faults/long_stays_hours.csv.gz", "state"),
        ("faults/long_stays_warm.csv.gz", "state"),
        ("tables/diabetes.csv.gz", "class"),
        ("tables/spambase.csv.gz", "class"),
        ("tables/penguins.csv.gz", "class"),
        ("tables/numerals-zer.csv.gz", "class"),
    ],
)
def test_correct_labels_get_nothing_likely(shared, path, column):
    review = ls.review(shared / path, labels=column)
    assert [r.title for r in review.recommendations if r.confidence >= 0.7] == []


def test_spam_is_neither_merged_with_nor_moved_to_other_mail(shared):
    review = ls.review(shared / "tables" / "spambase.csv.gz", labels="class")
    assert {r.kind for r in review.recommendations} <= {"split"}
    assert "accept" not in repr(review)


def test_auto_keeps_an_air_handler_s_states_apart(shared):
    logs = shared / "logs"
    review = ls.review(logs / "air_handler.csv.gz", rules=logs / "air_handler.rules")
    labelled = review.labels.is_not_null()
    assert keeps_apart(review.labels.filter(labelled), review.auto().labels.filter(labelled))
