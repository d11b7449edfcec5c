import gzip
import logging
import random
from datetime import date

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from lumpsplit.data.frames import as_frame
from lumpsplit.data.io import blocks
from lumpsplit.data.io.reading import read_table
from lumpsplit.data.io.writing import write_batches
from lumpsplit.data.partitions import spill
from lumpsplit.data.partitions.table import partitioned
from lumpsplit.errors import LumpsplitError

TABLE = pl.DataFrame(
    {"n": range(50), "x": np.linspace(0, 1, 50), "word": ["a", None, "=b", "c", "d"] * 10}
)
# What a column mostly holds, and what may turn up once, late in the file.
CELLS = [
    (["1", "22", "333"], ["2.5", "007", "error", "NA", "1,5", "$3"]),
    (["1.25", "7.5", ""], ["1,234.5", "3,5", "n/a", "word"]),
    (["1.234", "2.500"], ["1.234,5", "1.5"]),
    (["01/02/2024", "03/04/2024"], ["13/02/2024", "02/13/2024", "2024-02-30", "?"]),
    (["2024-01-02", "2024-01-03"], ["2024-01-02 03:04:05", "soon"]),
    (["idle", "idle", "Idle", "running"], ["IDLE", "Zürich", "two\nlines", 'a "b"', "'=1+1"]),
    (["true", "FALSE"], ["maybe", "-"]),
    ([""], ["1", "word"]),
]


@pytest.fixture(autouse=True)
def no_room_in_memory(monkeypatch):
    monkeypatch.setattr(spill, "BYTES_IN_MEMORY", 0)


def awkward_file(rng):
    separator, chosen = rng.choice(",;\t"), rng.sample(CELLS, 3)
    rows = [[str(at), *(rng.choice(usual) for usual, _ in chosen)] for at in range(60)]
    for at, (_, rare) in enumerate(chosen, 1):
        if rng.random() < 0.7:
            rows[rng.randrange(40, 60)][at] = rng.choice(rare)
    header = ["n", "a", "b", "c"]
    if rng.random() < 0.5:
        rows.insert(45, rng.choice([header, [""] * 4, ["1", "2"], ["1"] * 5]))
    rows = [
        *rng.choice([[], [["Report"]]]),
        header,
        *rows,
        *rng.choice([[], [["Total"] + [""] * 3]]),
    ]

    def spell(cell):
        return '"' + cell.replace('"', '""') + '"' if set(cell) & {separator, '"', "\n"} else cell

    text = "".join(separator.join(map(spell, row)) + "\n" for row in rows)
    content = text.encode(rng.choice(["utf-8", "utf-8", "utf-16", "cp1252"]))
    return gzip.compress(content) if rng.random() < 0.2 else content


def outcome(read, path, caplog):
    caplog.clear()
    try:
        table = read(path)
    except LumpsplitError as error:
        return str(error)
    return table.schema, table.rows(), caplog.messages


@pytest.mark.parametrize("seed", range(16))
def test_a_file_in_blocks_is_the_file_read_at_once(tmp_path, monkeypatch, caplog, seed):
    caplog.set_level(logging.INFO, logger="lumpsplit")
    path = tmp_path / "log.csv"
    path.write_bytes(awkward_file(random.Random(seed)))
    at_once = outcome(read_table, path, caplog)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 500)
    assert outcome(lambda path: partitioned(path).collect(), path, caplog) == at_once


def test_json_lines_in_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 200)
    (tmp_path / "a.jsonl").write_text('{"a": 1}\n' * 50 + '{"b": "x", "a": 1.5}\n')
    table = partitioned(tmp_path / "a.jsonl")
    assert len(table) > 1
    assert table.collect().rows() == [(1.0, None)] * 50 + [(1.5, "x")]


@pytest.mark.parametrize("kind", ["frame", "lazy", "file", "glob", "folder", "dask"])
def test_every_source_gives_its_rows_in_order(tmp_path, kind):
    TABLE.write_parquet(tmp_path / "whole.pq")
    (tmp_path / "parts").mkdir()
    for at, part in enumerate([*TABLE.iter_slices(4), TABLE.clear()]):
        part.write_parquet(tmp_path / "parts" / f"{at}.parquet")
    sources = {
        "frame": TABLE,
        "lazy": TABLE.lazy(),
        "file": tmp_path / "whole.pq",
        "glob": tmp_path / "parts" / "*.parquet",
        "folder": tmp_path / "parts",
        "dask": dd.from_pandas(TABLE.to_pandas(), npartitions=8),
    }
    table = partitioned(sources[kind], rows=7)
    assert (table.schema, table.rows) == (TABLE.schema, 50)
    assert max(table.sizes) <= 7
    assert_frame_equal(table.collect(["word", "n"]), TABLE["word", "n"])
    assert [batch.height for batch in table.batches([])] == table.sizes
    assert table.take([49, 0, 8, 8], ["n"])["n"].to_list() == [0, 8, 49]
    sums = table.map(lambda rows, times: rows["n"].sum() * times, ["n"], [2] * len(table))
    assert sum(sums) == 2 * sum(range(50))


def test_folders_name_columns_and_unfinished_work_is_left_out(tmp_path):
    for folder, x in [
        ("machine=007/day=2024-01-10/n=10", 1),
        ("machine=7/day=2024-01-02/n=2", 2.5),
        ("machine=a%2Fb/day=__HIVE_DEFAULT_PARTITION__/n=2", 3),
        ("_temporary", 4),
    ]:
        (tmp_path / "site=x" / folder).mkdir(parents=True)
        pl.DataFrame({"x": [x]}).write_parquet(tmp_path / "site=x" / folder / "0.parquet")
    rows = [(2.5, "7", date(2024, 1, 2), 2), (1.0, "007", date(2024, 1, 10), 10)]
    assert read_table(tmp_path / "site=x").rows() == [*rows, (3.0, "a/b", None, 2)]
    assert read_table(tmp_path / "site=x" / "machine=*7" / "**" / "*.parquet").rows() == rows
    (tmp_path / "site=x" / "_delta_log").mkdir()
    with pytest.raises(LumpsplitError, match="Delta"):
        read_table(tmp_path / "site=x")


def test_a_file_that_changes_between_passes_is_refused(tmp_path):
    TABLE.write_parquet(tmp_path / "a.parquet")
    table = partitioned(tmp_path / "a.parquet")
    TABLE.head(3).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(LumpsplitError, match=r"a\.parquet.*changed"):
        table.collect()


def test_a_dask_frame_that_misstates_a_type_is_refused():
    parts = [
        pd.DataFrame({"x": [1, 2]}),
        pd.DataFrame({"x": [np.nan, 3]}),
        pd.DataFrame({"x": [0.5]}),
    ]
    frame = dd.from_map(lambda at: parts[at], range(3), meta=parts[0], enforce_metadata=False)
    assert partitioned(frame.partitions[:2]).collect()["x"].to_list() == [1, 2, None, 3]
    with pytest.raises(LumpsplitError, match="'x' is Int64, but a partition holds Float64"):
        partitioned(frame)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.parquet", "a.jsonl", "a.xlsx"])
def test_batches_are_written_whole_or_not_at_all(tmp_path, name):
    def failing():
        yield TABLE
        raise LumpsplitError("The input is bad.")

    write_batches([TABLE.clear(), *TABLE.iter_slices(7)], tmp_path / name)
    with pytest.raises(LumpsplitError, match=r"^The input is bad\.$"):
        write_batches(failing(), tmp_path / name)
    assert_frame_equal(as_frame(tmp_path / name), TABLE)
    assert [file.name for file in tmp_path.iterdir()] == [name]


def test_formulas_in_later_batches_are_escaped(tmp_path):
    write_batches([pl.DataFrame({"a": [text]}) for text in ("x", "=1+1")], tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "a\nx\n'=1+1\n"
