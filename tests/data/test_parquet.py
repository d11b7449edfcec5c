"""Files from other writers, with types that Polars lacks or reads wrongly."""

import json
from datetime import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lumpsplit as ls
from lumpsplit.data.frames import as_frame
from lumpsplit.data.partitions.table import partitioned

ANY = ls.Rulebook.parse('s = "a"')


def holds(condition, data):
    return ls.Rulebook.parse(f"s = true if {condition}\ns = false").label(data).to_list()


@pytest.mark.parametrize(
    "frequency", ["M", "D", "Q", "Q-MAR", "Y", "Y-JUN", "W", "W-WED", "h", "min"]
)
def test_a_period_is_its_start(tmp_path, frequency):
    periods = pd.period_range("1969-11-20", periods=70, freq=frequency)
    pd.DataFrame({"p": periods}).to_parquet(tmp_path / "a.parquet")
    assert [*map(pd.Timestamp, as_frame(tmp_path / "a.parquet")["p"])] == list(periods.start_time)
    ANY.write(tmp_path / "a.parquet", tmp_path / "b.parquet")
    assert list(pd.read_parquet(tmp_path / "b.parquet")["p"]) == list(periods)


def test_an_offset_of_half_an_hour_is_kept(tmp_path, capfd):
    moments = pd.to_datetime(["2024-03-05 00:10+05:30", "2024-03-05 23:50+05:30"] * 3)
    frame = pd.DataFrame({"t": moments})
    frame.to_parquet(tmp_path / "a.parquet", row_group_size=4)
    for data in (frame, pa.table(frame), partitioned(tmp_path / "a.parquet", rows=3)):
        assert holds("hour(t) == 0 and minute(t) == 10", data) == ["true", "false"] * 3
        assert ANY.apply(data)["t"].to_list() == list(moments)
    assert not capfd.readouterr().err


def test_a_decimal_of_76_digits_is_a_number_and_keeps_them(tmp_path):
    values = [Decimal("1.5"), Decimal("1234567890" * 3 + "." + "1" * 38), None]
    pq.write_table(pa.table({"d": pa.array(values, pa.decimal256(76, 38))}), tmp_path / "a.parquet")
    assert holds("d < 2", tmp_path / "a.parquet") == ["true", "false", None]
    ANY.write(tmp_path / "a.parquet", tmp_path / "b.parquet")
    written = pq.read_table(tmp_path / "b.parquet")["d"].to_pylist()
    assert [cell and Decimal(cell) for cell in written] == values


def test_int96_times_reach_from_year_1_to_9999(tmp_path):
    moments = [datetime(1, 1, 1), datetime(2024, 3, 5, 8), datetime(9999, 12, 31)]
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"t": moments}), tmp_path / "a.parquet", **options)
    assert ls.read_table(tmp_path / "a.parquet")["t"].to_list() == moments


def test_files_with_no_suffix_arrow_json_and_bytes(tmp_path):
    (tmp_path / "hive").mkdir()
    columns = {"j": pa.array(['{"a": 1}'], pa.json_()), "b": [b"\xff\0"], "all": [[b"a"]]}
    pq.write_table(pa.table(columns), tmp_path / "hive" / "000000_0")
    for data in (tmp_path / "hive", tmp_path / "hive" / "000000_0"):
        assert holds('j has "a"', data) == ["true"]
        ANY.write(data, tmp_path / "a.jsonl")
        written = json.loads((tmp_path / "a.jsonl").read_text())
        assert written == {"j": '{"a": 1}', "b": "ff00", "all": '["61"]', "s": "a"}
