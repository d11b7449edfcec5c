"""Labelling gives back every cell. Files are written and read here by other libraries."""

import csv
import json
import random
import re
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from lumpsplit import Rulebook, read_table
from lumpsplit.data.io import blocks
from lumpsplit.data.partitions import spill

BOOK = Rulebook.parse('size = "big" if n > 3\nsize = "small"')
FORMATS = ["csv", "tsv", "parquet", "xlsx", "jsonl"]
TEXTS = [
    ["1.1", "1.10", "1.2"],
    ["1.10", "2.25", "-0.50"],
    ["1", "1.0", "-0", "1e3"],
    ["3", "2.5", "0.30000000000000004"],
    ["003.0", "042", "7"],
    ["+4915112345678", "+14155552671"],
    ["12E3", "12000"],
    ["536365", "536366", "C536379"],
    ["0.5", "1.5", "<0.01", "NA", "-", "inf"],
    ["1234567890123456789", "1234567890123456790", "9" * 40],
    ["1.234,5", "-1,5", "$3", "12 %"],
    ["01/02/2024", "03/04/2024", "2024-02-30"],
    ["2024-03-05", "0001-01-01"],
    ["2024-03-05 07:30:00", "2024-03-05 23:30:00"],
    ["2024-03-05 07:30:00+09:00", "2024-03-05T23:30:00Z"],
    ["true", "True", "FALSE"],
    ["idle", "Idle", " idle ", "Total", "e\u0301"],
    [
        'a,"b"',
        "two\nlines",
        "two\r\nlines",
        "tab\there",
        "'quoted'",
        "a; b",
        "=1+1",
        "x;=1",
        "@home",
    ],
]
VALUES = [
    [1, -7, 2**40],
    [0.1 + 0.2, 2.5, 1e-300],
    [True, False],
    [date(2024, 3, 5), date(1999, 12, 31)],
    [datetime(2024, 3, 5, 7, 30), datetime(2024, 3, 5, 7, 30, 0, 500_000)],
    [time(7, 30), time(23, 59, 59)],
    [timedelta(hours=36), timedelta(days=100)],
]


def awkward_table(rng, pools):
    columns = {"n": list(range(12))}
    for at, pool in enumerate(rng.sample(pools, 6)):
        some = rng.sample(pool, rng.randint(1, len(pool))) + [None] * (rng.random() < 0.3)
        columns[f"column {at}"] = [rng.choice(some) for _ in range(12)]
    return columns


def guarded(cell):
    return re.sub(r"(^|;)(?=[=@])", r"\1'", cell) if isinstance(cell, str) else cell


def write(columns, path):
    rows = list(zip(*columns.values(), strict=True))
    if path.suffix == ".parquet":
        pq.write_table(pa.table(columns), path)
    elif path.suffix == ".jsonl":
        path.write_text(
            "".join(json.dumps(dict(zip(columns, r, strict=True))) + "\n" for r in rows)
        )
    elif path.suffix == ".xlsx":
        shown = {date: "d/m/yy", datetime: "d/m/yy h:mm", time: "h:mm", timedelta: "[h]:mm"}
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            styles = {kind: book.add_format({"num_format": text}) for kind, text in shown.items()}
            for down, row in enumerate([list(columns), *rows]):
                for across, cell in enumerate(row):
                    style = styles.get(type(cell))
                    cell = cell / timedelta(days=1) if isinstance(cell, timedelta) else cell
                    sheet.write(down, across, cell, style)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, dialect(path)).writerows([list(columns), *rows])


def dialect(path):
    return "excel-tab" if path.suffix == ".tsv" else "excel"


def read(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pydict()
    if path.suffix == ".jsonl":
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        return {name: [record[name] for record in records] for name in records[0]}
    if path.suffix == ".xlsx":
        sheet = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
        rows = sheet.to_python(empty_as_none=True)
    else:
        with path.open(newline="", encoding="utf-8") as file:
            rows = [[cell or None for cell in row] for row in csv.reader(file, dialect(path))]
    return {name: cells for name, *cells in zip(*rows, strict=True)}


def spellings(value):
    """The texts that a typed value may stand for."""
    if isinstance(value, bool):
        return {str(value), str(value).lower(), str(value).upper()}
    return {str(value), str(value).removesuffix(".0")} if isinstance(value, float) else {str(value)}


def labelled(columns, source, target, folder):
    write(columns, folder / f"in.{source}")
    BOOK.write(folder / f"in.{source}", folder / f"out.{target}")
    found = read(folder / f"out.{target}")
    assert found.pop("size") == ["small"] * 4 + ["big"] * 8
    assert list(found) == list(columns)
    return found


@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_text_comes_out_as_it_went_in(tmp_path, monkeypatch, source, target):
    for seed in range(12):
        if seed == 8:  # from here on in several blocks, which wait on disk
            monkeypatch.setattr(blocks, "BLOCK_BYTES", 400)
            monkeypatch.setattr(spill, "BYTES_IN_MEMORY", 0)
        columns = awkward_table(random.Random(f"{source} {target} {seed}"), TEXTS)
        found = labelled(columns, source, target, tmp_path)
        for name, cells in list(columns.items())[1:]:
            if target in ("csv", "tsv"):
                assert found[name] == [*map(guarded, cells)]
            elif source not in ("csv", "tsv"):
                assert found[name] == cells
            else:
                pairs = set(zip(cells, found[name], strict=True))
                assert all(cell is out or cell in spellings(out) for cell, out in pairs), pairs
                assert len(set(found[name])) == len(set(cells))


@pytest.mark.parametrize("target", ["parquet", "xlsx"])
@pytest.mark.parametrize("source", ["parquet", "xlsx"])
def test_typed_cells_come_out_as_they_went_in(tmp_path, source, target):
    for seed in range(4):
        columns = awkward_table(random.Random(seed), VALUES)
        found = labelled(columns, source, target, tmp_path)
        assert found == (columns if source == "parquet" else read(tmp_path / "in.xlsx"))


@pytest.mark.parametrize("target", ["xlsx", "jsonl"])
@pytest.mark.parametrize("source", ["xlsx", "jsonl"])
def test_numbers_stay_numbers_among_text(tmp_path, source, target):
    columns = {"n": list(range(12)), "lead": [1.234, "2,5", "n/a", 4, True, None] * 2}
    found = labelled(columns, source, target, tmp_path)
    assert found == columns and found["lead"][4] is True


@pytest.mark.parametrize("block", [blocks.BLOCK_BYTES, 100])
@pytest.mark.parametrize(
    "pair", [(1, "1"), (True, 1), (2**53 + 1, 0.5), (10**45, 1), ({"a": "é"}, 2), ([1], 'a"\n')]
)
def test_json_of_mixed_types_comes_out_as_it_went_in(tmp_path, monkeypatch, pair, block):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block)
    columns = {"n": list(range(12)), "größe": [pair[0]] * 6 + [None] + [pair[1]] * 5}
    columns["plain"] = [[1.5], None] * 6
    assert repr(labelled(columns, "jsonl", "jsonl", tmp_path)) == repr(columns)
    for target in ("csv", "parquet", "xlsx"):
        cell = labelled(columns, "jsonl", target, tmp_path)["größe"][0]
        assert cell in (pair[0], json.dumps(pair[0], ensure_ascii=False))


def test_plain_csv_columns_get_their_types(tmp_path):
    cells = {"x": "2.5", "price": "19.90", "on": "True", "at": "2024-03-05 07:30:00"}
    columns = {"n": list(range(12))} | {name: [cell] * 12 for name, cell in cells.items()}
    last = [each[-1] for each in labelled(columns, "csv", "parquet", tmp_path).values()]
    assert repr(last) == repr([11, 2.5, Decimal("19.90"), True, datetime(2024, 3, 5, 7, 30)])


@pytest.mark.parametrize("suffix", ["jsonl", "xlsx"])
def test_files_that_differ_in_type_keep_their_cells(tmp_path, suffix):
    write({"n": [1, 2], "x": [1.234, 2.5], "on": [True, False]}, tmp_path / f"day1.{suffix}")
    write({"n": [3, 4], "x": ["1,234", "2,5"], "on": [2, 3]}, tmp_path / f"day2.{suffix}")
    BOOK.write(tmp_path / "day*", tmp_path / "out.jsonl")
    found = read(tmp_path / "out.jsonl")
    assert repr(found["x"] + found["on"]) == repr([1.234, 2.5, "1,234", "2,5", True, False, 2, 3])
    assert read_table(tmp_path / "day*")["x"].to_list() == [1.234, 2.5] * 2


@pytest.mark.parametrize("cell", [["a", 1], [0.5, 2**53 + 1], [{"a": "x"}, {"a": 1}]])
def test_mixed_types_inside_a_json_value_are_kept(tmp_path, cell):
    columns = {"n": list(range(12)), "x": [cell] * 12}
    assert labelled(columns, "jsonl", "jsonl", tmp_path) == columns


def test_json_has_times_as_they_were_written(tmp_path):
    columns = {"n": list(range(12)), "at": ["2024-03-05T07:30"] * 12}
    assert labelled(columns, "csv", "jsonl", tmp_path) == columns


@pytest.mark.parametrize("target", FORMATS)
def test_long_decimals_keep_their_digits(tmp_path, target):
    ids = [Decimal(12345678901234567891 + at) for at in range(12)]
    found = labelled({"n": list(range(12)), "id": ids}, "parquet", target, tmp_path)
    assert [*map(str, found["id"])] == [*map(str, ids)]


def test_a_dask_frames_decimals_keep_their_digits():
    ids = [Decimal(12345678901234567891 + at) for at in range(12)]
    frame = pa.table({"n": range(12), "id": ids}).to_pandas(types_mapper=pd.ArrowDtype)
    assert BOOK.apply(dd.from_pandas(frame, npartitions=3))["id"].to_list() == ids


def test_long_integers_among_floats_keep_their_digits(tmp_path):
    cells = [2**60 + 1, 2**60, 1.5, None]
    frame = pd.DataFrame({"n": pd.Series(cells, dtype=object), "row": range(4)})
    digits = ["1152921504606846977", "1152921504606846976", "1.5", None]
    assert BOOK.apply(frame)["n"].to_list() == digits
    assert BOOK.label(frame).to_list() == ["big", "big", "small", None]
    one = Rulebook.parse(f'id = "it" if n == {cells[0]}')
    assert one.label(frame).to_list() == ["it", None, None, None]
    for suffix in FORMATS:
        BOOK.write(frame, tmp_path / f"out.{suffix}")
        assert one.label(tmp_path / f"out.{suffix}").to_list() == ["it", None, None, None]
