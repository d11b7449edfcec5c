"""A table in partitions gives what it gives whole, here and through a stand-in for a cluster."""

import pickle
from random import Random

import polars as pl
import pytest

from lumpsplit import LumpsplitError, Rulebook
from lumpsplit.data.partitions import cluster, spill
from lumpsplit.data.partitions.table import partitioned
from tests.rules.generators import random_statements, random_table
from tests.rules.time_interpreter import header_text, random_book, random_log

SEEDS = 4


@pytest.fixture(autouse=True)
def passes(monkeypatch):
    """How many tasks each pass gives the stand-in, which pickles all that a cluster would."""
    sizes = []

    def results_in_order(scheduler, function, calls):
        calls = pickle.loads(pickle.dumps(list(calls)))
        sizes.append(len(calls))
        return (pickle.loads(pickle.dumps(function(*call))) for call in calls)

    monkeypatch.setattr(cluster, "results_in_order", results_in_order)
    monkeypatch.setattr(spill, "BYTES_IN_MEMORY", 500)
    return sizes


def timed_book(random):
    headers, statements = random_book(random)
    return Rulebook.parse(header_text(headers) + str(Rulebook.from_statements(statements)))


def assert_same(book, earlier, frame, table):
    assert book.apply(table).equals(book.apply(frame))
    assert book.why(table).equals(book.why(frame))
    in_parts, whole = (book.audit(each, earlier=earlier) for each in (table, frame))
    assert in_parts == whole
    assert repr(in_parts.details) == repr(whole.details)  # examples may hold NaN


@pytest.mark.parametrize("scheduler", [None, "stand-in"])
@pytest.mark.parametrize("seed", range(SEEDS))
def test_rules_about_time(seed, scheduler):
    random = Random(seed)
    book, earlier = timed_book(random), timed_book(random)
    frame = random_log(random, 40, in_order=seed % 2)
    if seed % 3 == 0:
        frame = frame.sort("m", maintain_order=True)
    assert_same(book, earlier, frame, partitioned(frame, scheduler, rows=random.choice([6, 15])))


@pytest.mark.parametrize("seed", range(SEEDS // 2))
def test_other_rules(seed):
    random = Random(seed)
    book, earlier = (Rulebook.from_statements(random_statements(random)) for _ in range(2))
    frame = random_table(random, 30)
    assert_same(book, earlier, frame, partitioned(frame, rows=11))


def test_only_a_partition_that_a_series_looks_across_waits_for_another(passes):
    book = Rulebook.parse('s = "on" if last_known(x) > 0\ns = "off"')
    frame = pl.DataFrame({"x": [0, 1, None, 0, 1, None, None, None, None, 0, None, 1]})
    labels = book.label(partitioned(frame, "stand-in", rows=2))
    assert (labels == "on").to_list() == [0, 1, 1, 0, 1, 1, 1, 1, 1, 0, 0, 1]
    assert passes == [6, 6, 1]


def test_equal_times_keep_their_order_when_partitions_are_reordered():
    book = Rulebook.parse('time t\ns = "next" if change(n) == 1')
    frame = pl.DataFrame({"t": [5] * 29 + [0], "n": [*range(1, 30), 0]})
    assert book.label(partitioned(frame, rows=4)).to_list() == ["next"] * 29 + [None]


def test_names_that_polars_takes_for_patterns_survive_a_file_and_reordering(tmp_path):
    frame = pl.DataFrame({"^t$": [3.0, 1, 2, 0], "*": [3, 1, 2, 5], "": ["a"] * 4})
    book = Rulebook.parse('time `^t$`\ngroup ``\ns = "up" if change(`*`) > 0')
    frame.write_parquet(tmp_path / "a.parquet")
    assert_same(book, book, frame, partitioned(tmp_path / "a.parquet", rows=2))


def test_labelled_output_is_streamed_and_a_late_mistake_leaves_the_old_file(tmp_path):
    book, out = Rulebook.parse('s = "big" if x > 1'), tmp_path / "out.parquet"
    frame = pl.DataFrame({"x": [0, 2, 3], "S": ["a", "b", "c"]})
    written = book.write(frame.lazy(), out)
    assert (written.rows, written.unlabelled) == (3, 1)
    with pytest.raises(LumpsplitError, match=r"^Line 1: The column x is text"):
        book.write(partitioned(pl.DataFrame({"x": [None, None, "a"]}), rows=1), out)
    assert pl.read_parquet(out).to_dict(as_series=False) == {
        "x": [0, 2, 3],
        "S_before": ["a", "b", "c"],
        "s": [None, "big", "big"],
    }


def test_a_lazy_frame_is_run_only_for_the_columns_that_rules_read():
    lazy = pl.LazyFrame({"x": [1, 2], "word": ["a", "b"]}).with_columns(pl.col("word").cast(int))
    assert Rulebook.parse('s = "a" if X > 1').label(lazy).to_list() == [None, "a"]
    assert Rulebook.parse('s = "a"').label(lazy).to_list() == ["a", "a"]
