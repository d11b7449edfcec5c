"""The sampled path, with its sizes lowered, against the path in memory and counts by hand."""

import os
import shutil
from datetime import datetime

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls
from lumpsplit.cli import main
from lumpsplit.data.io.parquet import ParquetRows
from lumpsplit.views.text.records import review_record
from lumpsplit.workflow.out_of_core import full_views, open_table, sampling

ROWS, RARE = 40_000, 60
RULES = """time at
fill load 30
state = "stalling" if held_for(speed < 20) > 300
state = "idle" if speed < 20
state = "working" if load > 5
"""


@pytest.fixture(scope="module", autouse=True)
def small_sizes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(open_table, "MOST_CELLS", 1)
        patch.setattr(open_table, "FEWEST_ROWS", 10_000)
        patch.setattr(open_table, "_ROWS_AT_ONCE", 1 << 14)
        patch.setattr(sampling, "ROWS", (4_000, 4_000))
        yield


@pytest.fixture(scope="module")
def log():
    """ "run" hides two speeds and one jam, and "off" and "parked" are one state."""
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.integers(3, size=ROWS // 25), 25)
    truth[31_000 : 31_000 + RARE] = 3
    noise = {f"noise{n}": rng.normal(size=ROWS) for n in range(8)}
    return pl.DataFrame(
        {
            "at": np.datetime64(datetime(2024, 1, 1)) + np.arange(ROWS) * np.timedelta64(5, "s"),
            "number": np.arange(ROWS),
            "speed": np.array([0, 40, 80, 40])[truth] + rng.normal(0, 3, ROWS),
            "load": np.array([1, 20, 22, 70])[truth] + rng.normal(0, 2, ROWS),
            **noise,
            "state": np.where(truth > 0, "run", rng.choice(["off", "parked"], ROWS)),
            "truth": np.array(["still", "slow", "fast", "jam"])[truth],
        }
    )


@pytest.fixture(scope="module")
def files(log, tmp_path_factory):
    folder = tmp_path_factory.mktemp("project") / "log"
    for month, part in enumerate(log.iter_slices(15_000)):
        (folder / f"month={month}").mkdir(parents=True)
        part.write_parquet(folder / f"month={month}" / "rows.parquet")
    return folder


@pytest.fixture(scope="module")
def large(files):
    return ls.review(files, labels="state", ignore=["truth", "month"])


def split_of(review):
    return next(each for each in review.recommendations if each.kind == "split")


def test_it_advises_as_a_review_in_memory_does(large, log, monkeypatch):
    monkeypatch.setattr(open_table, "FEWEST_ROWS", ROWS)
    small = ls.review(log, labels="state", ignore="truth")

    def advice(review):
        return [(r.kind, r.labels, sorted(p.rows for p in r.parts)) for r in review.recommendations]

    assert large.overview().extent.searched < ROWS / 4
    assert advice(large) == advice(small)
    moving = log.filter(state="run")["truth"].value_counts()["count"]
    assert sorted(part.rows for part in split_of(large).parts) == sorted(moving)
    assert large.labels.equals(small.labels, check_names=True)
    assert large.overview().left_out["number"] == "it numbers the rows"


def test_rows_examples_and_scores_are_those_of_the_whole_table(large, log):
    for found, record in zip(
        large.recommendations, review_record(large.overview())["recommendations"], strict=True
    ):
        rows, examples = found.rows(), found.examples()
        assert rows["row"].equals(log.filter(pl.col("state").is_in(found.labels))["number"])
        assert rows[log.columns].equals(log[rows["row"]])
        assert examples[log.columns].equals(log[examples["row"]])
        assert record["parts"][0]["typical"][0] == examples["row"][0]
        for part, rule in zip([p for p in found.parts if p.condition], found.rules, strict=True):
            holds = ls.Rulebook.from_statements([rule]).label(rows).is_not_null()
            hits = (holds & (rows["part"] == part.name)).sum()
            assert (part.precision, part.coverage) == (hits / holds.sum(), hits / part.rows)
    jam = min(split_of(large).parts, key=lambda part: part.rows).name
    assert large.accept(split_of(large)).labels.eq(jam).equals(log["truth"] == "jam")


def test_clusters_and_the_timeline_cover_every_row(large, log, monkeypatch):
    assert log.group_by(large.clusters).agg(pl.col("truth").n_unique())["truth"].max() == 1
    wanted = ls.timeline(log, "state").time_in_states()
    assert large.timeline().time_in_states().equals(wanted)
    monkeypatch.setattr(full_views, "MOST_ROWS_DRAWN", ROWS // 4)
    thinned = large.merge(["off"], "Off")
    assert thinned.timeline().time_in_states()["rows"].equals(wanted["rows"])
    assert "25.0% of the rows" in thinned.warnings[-1]


def test_rules_about_time_are_right_in_a_shuffled_log_with_gaps(log):
    gaps = pl.Series(np.random.default_rng(1).random(ROWS) < 0.3)
    data = log.with_columns(log["load"].set(gaps, None)).drop("state", "truth", "number")
    data, book = data.sample(fraction=1, shuffle=True, seed=0), ls.Rulebook.parse(RULES)
    review, audit = ls.review(data, rules=book), book.audit(data)
    assert review.labels.equals(book.label(data))
    assert f"{audit.undecidable:,} of 40,000 rows" in " ".join(review.warnings)
    found = split_of(review)
    after, rows = review.accept(found).labels, found.rows()
    sent = rows.group_by("part").agg(right=(pl.lit(after).gather("row") == pl.col("part")).mean())
    assert len(found.parts) == 3
    assert found.fidelity == pytest.approx(sent["right"].mean())


@pytest.mark.parametrize("given", ["hidden", "named", "none"])
def test_a_scattered_state_is_found(log, given):
    data = log.sample(fraction=1, shuffle=True, seed=0)
    labels = {"hidden": data["truth"].replace("jam", "slow"), "named": data["truth"], "none": None}
    review = ls.review(data.drop("at", "state", "truth"), labels[given])
    assert len(review.recommendations) == (given == "hidden")
    assert not any("too few" in warning for warning in review.warnings)
    ends = review.auto().labels
    assert (ends == ends.filter(data["truth"] == "jam")[0]).equals(data["truth"] == "jam")


def test_pairs_and_clusters_go_by_the_tables_own_rows(log):
    slow, fast = (log.filter(truth=name)["number"][-1] for name in ("slow", "fast"))
    data = log.drop("truth", "at")
    review = ls.review(data, "state", clusters=log["truth"], must_link=[(slow, fast)])
    assert review.clusters.equals(log["truth"])
    assert split_of(review).breaks == ((slow, fast),)
    apart = review.pair(slow - 1, fast - 1, together=False)
    assert any(f"rows {min(slow, fast) - 1} and" in warning for warning in apart.warnings)


def test_later_steps_read_only_a_few_columns(large, tmp_path, monkeypatch):
    large.save(tmp_path / "r")
    widths, read = [], ParquetRows.read

    def counted(self, columns=None):
        widths.append(len(self.schema if columns is None else columns))
        return read(self, columns)

    monkeypatch.setattr(ParquetRows, "read", counted)
    opened = ls.load(tmp_path / "r")
    assert [r.id for r in opened.recommendations] == [r.id for r in large.recommendations]
    opened.accept(split_of(opened)).save(tmp_path / "r")
    assert 0 < max(widths) <= 9
    page = (tmp_path / "r" / "report.html").read_text()
    assert "40,000 rows" in page
    assert (
        f">{opened.accept(split_of(opened)).recommendations[0].examples()['row'][0]}</td>" in page
    )


def test_a_folder_finds_its_data_and_says_when_that_has_changed(files, tmp_path):
    shutil.copytree(files, tmp_path / "a" / "log")
    first = ls.review(f"{tmp_path}/a/log/*/*.parquet", "state", ignore=["truth", "month"])
    first.save(tmp_path / "a" / "r", report=False)
    assert not (tmp_path / "a" / "r" / "table.parquet").exists()
    shutil.copytree(tmp_path / "a" / "r", tmp_path / "alone")
    assert ls.load(tmp_path / "alone").labels.equals(first.labels)

    (tmp_path / "a").rename(tmp_path / "b")
    file = tmp_path / "b" / "log" / "month=1" / "rows.parquet"
    os.utime(file, (0, 0))
    shutil.copy(file, file.with_name("later.parquet"))
    moved = ls.load(tmp_path / "b" / "r")
    assert moved.labels.equals(first.labels)
    with pytest.raises(ls.LumpsplitError, match=r"is gone: there is no .*month=0"):
        ls.load(tmp_path / "alone")

    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)
    for step in (lambda: ls.load(tmp_path / "b" / "r"), lambda: moved.merge(["off"], "x").labels):
        with pytest.raises(ls.LumpsplitError, match="has changed since"):
            step()


def test_a_frame_is_copied_into_the_folder_and_is_never_overwritten(log, tmp_path):
    data = log.drop("truth", "at")
    ls.review(data, "state").save(tmp_path / "a", report=False)
    (tmp_path / "a").rename(tmp_path / "b")
    ls.load(tmp_path / "b").save(tmp_path / "c", report=False)
    shutil.rmtree(tmp_path / "b")
    assert ls.load(tmp_path / "c").data.equals(data)
    unseen = np.setdiff1d(range(ROWS), pl.read_parquet(tmp_path / "c" / "rows.parquet")["row"])[0]
    other = ls.review(data.with_columns(data["noise0"].clone().scatter(int(unseen), 0.0)), "state")
    with pytest.raises(ls.LumpsplitError, match="another review"):
        other.save(tmp_path / "c", report=False)


def test_show_writes_the_report_that_a_kill_left_out(review, tmp_path):
    review.save(tmp_path / "r", report=False)
    page = tmp_path / "r" / "report.html"
    for _ in ("a notice", "missing"):
        with pytest.raises(SystemExit, match="0"):
            main(["show", str(tmp_path / "r")])
        assert review.recommendations[0].id in page.read_text()
        page.unlink()


def test_a_cluster_gives_the_same_review(large, files):
    distributed = pytest.importorskip("distributed")
    frames = pytest.importorskip("dask.dataframe")
    workers = distributed.LocalCluster(
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with workers, distributed.Client(workers, set_as_default=False) as client:
        for data in (files, frames.from_pandas(large.data.to_pandas(), npartitions=3)):
            there = ls.review(data, "state", ignore=["truth", "month"], scheduler=client)
            assert [r.parts for r in there.recommendations] == [
                r.parts for r in large.recommendations
            ]
