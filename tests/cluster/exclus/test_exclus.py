import pickle
import sys

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.random_projection import GaussianRandomProjection
from sklearn.utils.estimator_checks import check_estimator

import lumpsplit as ls
from lumpsplit import ExClus, LumpsplitError
from lumpsplit.cluster.exclus import mapping
from tests.cluster.exclus import paper


@pytest.fixture(autouse=True)
def without_pacmap(monkeypatch):
    """Results must not depend on which extras are installed."""
    monkeypatch.setitem(sys.modules, "pacmap", None)


@pytest.fixture
def published(shared):
    def read(name):
        files = (shared / "embeddings" / f"{name}_{part}.csv" for part in ("data", "embedding"))
        return [pl.read_csv(file, infer_schema_length=None) for file in files]

    return read


def test_is_an_estimator():
    check_estimator(ExClus(linkage="ward"))


@pytest.mark.parametrize(
    ("name", "least"),
    [("german", 3.73), ("cytometry2500", 20.86), ("adult2500", 13.72), ("adult30000", 110.9)],
)
def test_interestingness_on_the_papers_sets(published, name, least):
    frame, points = published(name)
    found = ExClus(linkage="single", **paper.PUBLISHED).fit(frame, embedding=points)
    again = paper.interestingness(
        frame.to_numpy(), found.labels_, found.attributes_, 250, 1.6, 1e-5
    )
    assert again >= least
    assert found.interestingness_ == pytest.approx(again, rel=1e-9)
    assert all(found.attributes_)
    if frame.height < 10_000:
        assert paper.are_branches_less_branches(found.labels_, paper.branches(points, "single"))


@pytest.mark.parametrize("name", ["adult2500", "adult30000"])
def test_adult_is_explained_by_gender_income_and_ethnicity(published, name):
    frame, points = published(name)
    found = ExClus().fit(frame, embedding=points)
    leading = {frame.columns[own[0]].split()[0] for own in found.attributes_}
    assert leading == {"gender", "income", "ethnicity"}


def test_german_districts_have_cities_and_an_east(published):
    frame, points = published("german")
    labels = ExClus().fit_predict(frame, embedding=points)
    medians = frame.group_by(pl.Series("cluster", labels)).median()
    assert ((medians["Pop. Density"] > 1_000) & (medians["Agricult. workf."] < 1)).sum() == 1
    assert (medians["LEFT 2009"] > 25).sum() == 1


@pytest.mark.parametrize(("columns", "count"), [(2, 2), (6, 4), (20, 8), (60, 3)])
def test_defaults_find_the_blobs_on_a_map(columns, count):
    table, points, groups = paper.blobs(600, columns, count, seed=1)
    found = ExClus().fit(table, embedding=points)
    assert adjusted_rand_score(groups, found.labels_) > 0.95
    assert max(map(len, found.attributes_)) <= 5
    assert (np.diff(np.bincount(found.labels_)) <= 0).all()


def test_stray_points_make_a_cluster_only_if_allowed():
    table, points, _ = paper.blobs()
    table[:2], points[:2] = 1e3, [[90, 90], [91, 90]]
    sizes = [
        np.bincount(ExClus(min_cluster_size=least).fit_predict(table, embedding=points)).min()
        for least in (1, None)
    ]
    assert sizes[0] <= 2 < 5 <= sizes[1]


@pytest.mark.parametrize("own_map", [True, False])
def test_units_and_row_order_change_nothing(own_map):
    table, points, _ = paper.blobs()
    table = table.round()
    order = np.random.default_rng(0).permutation(len(table))
    other = (table * [1e-9, 2.54, 1e12, 1, 1e200, 1.8] + [0, 0, 0, 1e6, 0, 32])[order]
    first = ExClus().fit(table, embedding=points if own_map else None)
    second = ExClus().fit(other, embedding=points[order] if own_map else None)
    assert (first.labels_[order] == second.labels_).all()
    assert first.attributes_ == second.attributes_
    assert first.interestingness_ == pytest.approx(second.interestingness_)


def test_detail_and_number_of_clusters():
    rng = np.random.default_rng(0)
    table = rng.uniform(size=(800, 2))
    counts = [ExClus(detail=detail).fit(table).n_clusters_ for detail in (0.4, 1, 3)]
    assert counts[0] < counts[1] < counts[2]
    assert [ExClus(n_clusters=k).fit(table).n_clusters_ for k in (1, 2, 9)] == [1, 2, 9]


def test_refine_splits_and_merges_from_the_present_clusters():
    table, points, _ = paper.blobs(count=6)
    found = ExClus(250, 1.6, "ward", 1e-5).fit(table, embedding=points + table[:, :2])
    for alpha, beta, change in [(1e5, 1.6, 1), (5, 2, -1)]:
        count = found.n_clusters_
        before = paper.interestingness(table, found.labels_, found.attributes_, alpha, beta, 1e-5)
        assert found.refine(alpha, beta) is found
        after = paper.interestingness(table, found.labels_, found.attributes_, alpha, beta, 1e-5)
        assert before < after == pytest.approx(found.interestingness_)
        assert np.sign(found.n_clusters_ - count) == change
    assert found.refine(n_clusters=7).n_clusters_ == 7
    assert found.refine(detail=2).get_params()["alpha"] is found.n_clusters is None
    fresh = ExClus(900, 1.5, "ward", 1e-5).fit(table, embedding=found.embedding_)
    reopened = pickle.loads(pickle.dumps(found))
    assert (reopened.recalculate(900, 1.5).labels_ == fresh.labels_).all()


def test_no_time_at_all_still_gives_one_split():
    table, points, _ = paper.blobs()
    model = ExClus(time_limit=0).fit(table, embedding=points)
    assert (model.n_clusters_, model.timed_out_) == (2, True)
    assert not model.refine(time_limit=None).timed_out_


@pytest.mark.parametrize("mapper", ["auto", GaussianRandomProjection(3, random_state=0)])
@pytest.mark.parametrize("landmarks", [120, 10_000])
def test_raw_columns_need_no_map(mapper, landmarks, monkeypatch):
    monkeypatch.setattr(mapping, "_MOST_LANDMARKS", landmarks)
    frame, groups = paper.mixed_table()
    found = ExClus(mapper=mapper).fit(frame)
    assert adjusted_rand_score(groups, found.labels_) > 0.9
    assert set(found.left_out_) == {"id", "fixed"}
    assert {column for own in found.attributes_ for column in own} <= {1, 2, 3, 4}
    assert (found.predict(frame) == found.labels_).mean() > 0.95


def test_pacmap_draws_the_map_where_installed(monkeypatch, caplog):
    monkeypatch.undo()
    pytest.importorskip("pacmap")
    table, _, groups = paper.blobs(150)
    first, second = ExClus().fit(table), ExClus(mapper="pacmap").fit(table * 2.54)
    assert adjusted_rand_score(groups, first.labels_) == 1
    assert (first.embedding_ == second.embedding_).all()
    assert not caplog.records


def test_clusters_start_a_review_and_become_rules():
    table, points, _ = paper.blobs()
    labels = ExClus().fit_predict(table, embedding=points)
    rulebook = ls.review(table, clusters=labels).auto().rulebook
    assert adjusted_rand_score(labels, rulebook.label(table).fill_null("")) > 0.95


@pytest.mark.parametrize(
    ("points", "message"),
    [
        (np.zeros((399, 2)), "399 rows and the table 400"),
        (np.zeros((400, 9)), "9 columns"),
        (np.where(np.arange(800).reshape(400, 2) == 15, np.nan, 0), "missing.* first in row 7"),
        (pl.DataFrame({"x": [None, *range(399)], "y": range(400)}), "missing.* first in row 0"),
        (pl.DataFrame({"x": ["a"] * 400}), "'x' is not numbers"),
    ],
)
def test_a_bad_map_is_refused(points, message):
    with pytest.raises(LumpsplitError, match=message):
        ExClus().fit(paper.blobs()[0], embedding=points)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("alpha", -1),
        ("alpha", "high"),
        ("beta", np.nan),
        ("epsilon", 0),
        ("linkage", "median"),
        ("min_cluster_size", 0.5),
        ("n_clusters", 0),
        ("detail", None),
        ("mapper", "umap"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(LumpsplitError, match=name):
        ExClus(**{name: value}).fit(paper.blobs()[0])


def test_other_mistakes():
    table = paper.blobs()[0]
    with pytest.raises(LumpsplitError, match="No column"):
        ExClus().fit(np.ones((30, 2)))
    with pytest.raises(LumpsplitError, match=r"pip install .*\[maps\]"):
        ExClus(mapper="pacmap").fit(table)
    found = ExClus().fit(table)
    with pytest.raises(LumpsplitError, match="linkage can't be changed"):
        found.refine(linkage="ward")
    with pytest.raises(LumpsplitError, match="alpha"):
        found.refine(-1)
    assert found.alpha is None
