"""What the server keeps for its pages: reviews, uploads, jobs, the map and colours."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from io import BytesIO
from threading import Barrier, Event
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy.spatial import Delaunay

import lumpsplit as ls
from lumpsplit.app.session.embedding_view import EmbeddingView
from lumpsplit.app.session.jobs import Cancelled, Job, listening
from lumpsplit.app.session.preview import Preview, Unseen, as_shown
from lumpsplit.app.session.shared_review import SharedReview, Stale
from lumpsplit.app.session.store import ReviewStore
from lumpsplit.app.wording import on_screen
from lumpsplit.compare.advice.recommendation import listing
from lumpsplit.explain.scoring import score
from lumpsplit.progress import stage
from lumpsplit.views.palette import palette_for
from lumpsplit.views.wording import with_short_labels


@pytest.fixture(scope="module")
def review(pumps):
    return ls.review(pumps, "state")


@pytest.fixture
def shared(review, tmp_path):
    review.save(tmp_path / "pumps", report=False)
    with closing(SharedReview(tmp_path / "pumps")) as shared:
        yield shared


def test_of_two_decisions_at_once_one_is_saved_and_one_is_told(shared):
    revision, together = shared.latest().revision, Barrier(2)

    def rename(name):
        def step(review):
            together.wait()
            return review.merge(["off"], name)

        return shared.decide(revision, step)

    with ThreadPoolExecutor() as pool:
        results = {name: pool.submit(rename, name) for name in ("a", "b")}
    (saved,) = (name for name, result in results.items() if not result.exception())
    assert any(isinstance(result.exception(), Stale) for result in results.values())
    assert set(ls.load(shared.folder).labels) == {saved, "parked", "running"}


def test_a_decision_that_could_not_be_saved_does_not_count(shared, monkeypatch):
    def full(*_, **__):
        raise ls.LumpsplitError("No space left")

    cache = shared.latest()
    monkeypatch.setattr(ls.Review, "save", full)
    with pytest.raises(ls.LumpsplitError, match="No space"):
        shared.decide(cache.revision, ls.Review.auto)
    assert shared.latest() is cache


def test_opening_a_folder_renews_the_report_that_a_kill_left_out(shared):
    assert "Split" not in (shared.folder / "report.html").read_text()
    shared.latest()
    shared.close()
    assert "Split" in (shared.folder / "report.html").read_text()


def test_an_edit_by_hand_makes_a_page_stale_and_is_kept(shared):
    revision = shared.latest().revision
    (shared.folder / "rulebook.rules").write_text('state: "off" -> "by hand"\n')
    assert not shared.is_at(revision)
    with pytest.raises(Stale):
        shared.decide(revision, ls.Review.auto)
    shared.decide(shared.latest().revision, lambda review: review.merge(["parked"], "p"))
    assert set(ls.load(shared.folder).labels) == {"by hand", "p", "running"}


@pytest.mark.parametrize("stages", [0, 1])
def test_cancelled_work_lets_go_at_once_and_saves_nothing(shared, stages):
    job, revision = Job(), shared.latest().revision
    began, resume, ended, passed = Event(), Event(), Event(), []

    def slow(review):
        stage("Thinking")
        began.set()
        resume.wait()
        for _ in range(stages):
            stage("Thinking more")
            passed.append(True)
        return review.reject(review.recommendations[0])

    def work():
        try:
            shared.decide(revision, slow, commit=job.commit)
        finally:
            ended.set()

    with listening(), ThreadPoolExecutor() as pool:
        result = pool.submit(job.run, work)
        began.wait()
        job.cancel()
        assert (type(result.exception()), job.doing) == (Cancelled, "Thinking")
        resume.set()
        ended.wait()
    assert not passed
    assert not ls.load(shared.folder).decisions


def test_work_that_has_begun_to_save_is_not_called_cancelled():
    job = Job()
    assert job.run(lambda: (job.commit(), job.cancel(), "saved")[-1]) == "saved"


def test_the_store_overwrites_nothing_and_reaches_only_its_own(review, shared, tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "the_table").write_text("mine")
    with closing(ReviewStore(str(home))) as store:
        keys = [store.begin(review, "the table.csv", lambda: None) for _ in range(2)]
        assert keys == ["the_table-2", "the_table-3"]
        assert set(store.reviews()) == set(keys)
        for outside in ("../pumps", str(shared.folder), "", "."):
            with pytest.raises(ls.LumpsplitError, match="no review"):
                store.shared(outside)
    assert (home / "the_table").read_text() == "mine"


@pytest.mark.parametrize("name", ["../../a.csv", "C:\\x\\a.csv", "*.csv", "..", "é" * 999, "a\0b"])
def test_an_upload_is_kept_under_a_harmless_name_until_the_end(name):
    with closing(ReviewStore()) as store:
        given = store.file(store.receive(name, BytesIO(b"x,y\n1,2\n")))
        assert given.frame.rows() == [(1, 2)]
        assert store.without_scratch(str(given.path.resolve())).endswith(given.path.name)
        assert given.path.resolve().parents[1].name.startswith("lumpsplit-")
    assert not given.path.exists()


def test_the_notes_on_a_table_stay_with_it():
    with closing(ReviewStore()) as store, listening():
        given = store.file(store.receive("a.csv", BytesIO(b"x;y\n1,5;2\n2,5;3\n")))
        assert given.frame["x"].to_list() == [1.5, 2.5]
        assert any("1,5" in note for note in given.notes)


def test_the_page_names_its_own_controls_in_place_of_options(pumps, tmp_path):
    (tmp_path / "a.csv").write_text("day,x\n01/02/2024,1\n")
    two_clocks = pumps.with_columns(sent=pl.col("time").reverse())
    book = ls.Rulebook.parse('state: "off" -> "out"')
    for mistake in (
        lambda: ls.review(tmp_path / "a.csv", time="day"),
        lambda: book.label(pumps.drop("state")),
        lambda: book.time_in_states(two_clocks),
    ):
        with pytest.raises(ls.LumpsplitError, match="--") as raised:
            mistake()
        assert not re.search("--|Python", on_screen(str(raised.value)))


def test_a_long_title_keeps_every_label():
    labels = [f"{'long ' * 20}{name}" for name in ("first", "second", "third")]
    title = with_short_labels(f"Merge {listing(labels)}", 30)
    assert re.findall(r"(\w+)”", title) == ["first", "second", "third"]
    assert len(title) < 120


def test_a_review_of_a_large_upload_outlives_the_upload(pumps, tmp_path, monkeypatch):
    monkeypatch.setattr("lumpsplit.workflow.out_of_core.open_table.FEWEST_ROWS", 0)
    monkeypatch.setattr("lumpsplit.workflow.out_of_core.open_table.MOST_CELLS", 0)
    pumps.write_parquet(upload := BytesIO())
    with closing(ReviewStore(str(tmp_path))) as store:
        given = store.file(store.receive("pumps.parquet", BytesIO(upload.getvalue())))
        key = store.begin(ls.review(given.source, "state"), given.path.name, lambda: None)
    assert ls.load(tmp_path / key).data.equals(pumps)


def test_a_lasso_takes_the_rows_inside_and_a_search_leaves_the_last_alone(review):
    embedding_view = EmbeddingView.of(review.data, review.overview().kinds)
    for corners in np.random.default_rng(0).uniform(-0.2, 1.2, (20, 3, 2)):
        inside = Delaunay(corners).find_simplex(embedding_view.points) >= 0
        assert np.array_equal(embedding_view.enclosed(*corners.T.tolist()), inside)
    fast = (review.data["speed"] > 60).to_numpy()
    assert embedding_view.profile(fast).traits[0].column == "speed"
    kinds = embedding_view.kinds
    assert score(embedding_view.marking(fast, kinds), review.data, fast).f1 == 1
    assert "speed" not in str(embedding_view.marking(fast, {"current": kinds["current"]}))
    counts, simpler = embedding_view.counts, embedding_view.searched(0, 2.5, 5, afresh=True)
    assert simpler.counts.attributes < counts.attributes
    assert simpler.before == counts == embedding_view.counts


def test_a_map_says_that_it_is_not_the_one_on_a_page(shared):
    first = shared.embedding_view()
    shared.keep(hurried := first.searched(900, 1.6, 0, afresh=True))
    assert shared.embedding_view_at(hurried.revision).exclus.timed_out_
    with pytest.raises(Stale, match="searched again"):
        shared.embedding_view_at(first.revision)


def test_a_preview_holds_for_another_new_name_but_not_for_other_rows(review):
    def top(speed, name):
        return lambda review: review.split_off(f"speed > {speed}", name)

    digest = Preview(review, top(80, "a")(review)).digest
    assert "b" in as_shown(top(80, "b"), digest)(review).labels
    for step in (top(79, "a"), top(80, "off")):
        with pytest.raises(Unseen):
            as_shown(step, digest)(review)


def test_a_label_keeps_its_colour_through_decisions_renaming_and_undo(shared):
    cache = first = shared.latest()
    for step, renamed in [
        (lambda review: review.accept(review.recommendations[0]), []),
        (lambda review: review.accept(review.recommendations[0]), []),
        (ls.Review.undo, []),
        (ls.Review.undo, []),
        (lambda review: review.merge(["off"], "out"), [("off", "out")]),
    ]:
        cache = shared.decide(cache.revision, step, renamed)
        colours = {name: cache.palette[name] for name in cache.sizes}
        assert len(set(colours.values())) == len(colours)
        assert colours == {name: first.palette[name.replace("out", "off")] for name in colours}
    with closing(SharedReview(shared.folder)) as restarted:
        assert restarted.latest().palette.items() >= colours.items()


def test_with_more_labels_than_colours_those_of_one_card_still_differ():
    labels = [f"label {n}" for n in range(40)]
    card = SimpleNamespace(kind="merge", labels=labels[::12], names=("all",))
    palette = palette_for(labels, [card], {})
    assert len({palette[label] for label in card.labels}) == 4
    assert palette_for(labels[::-1], [card], palette) == palette
