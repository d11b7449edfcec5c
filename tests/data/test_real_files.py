from datetime import datetime

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lumpsplit as ls
from lumpsplit.data.io.reading import read_table


def test_every_way_of_saving_gives_the_original(shared):
    original = pl.read_csv(shared / "saved-as/original.csv", try_parse_dates=True)
    for file in (shared / "saved-as").iterdir():
        reviewed = ls.review(file, labels="state")
        table = reviewed.data.rename(str.lower).with_columns(state=reviewed.labels)
        assert_frame_equal(table, original, check_exact=True)


def test_clean_real_files_are_unchanged(shared):
    files = [shared / "logs/genesis.csv", shared / "catalogue/amazon.csv"]
    for file in [*files, *shared.glob("shapes/*"), *shared.glob("symbolic/*")]:
        assert_frame_equal(read_table(file), pl.read_csv(file, infer_schema_length=None))


@pytest.mark.parametrize(
    ("name", "shape", "column", "last"),
    [
        ("steel.csv", (35040, 11), "date", datetime(2018, 12, 31)),
        ("occupancy.txt", (8143, 8), "date", datetime(2015, 2, 10, 9, 33)),
        ("skab.csv", (1145, 11), "anomaly", 0),
        ("fd002.txt.gz", (33991, 26), "x0", 259),
    ],
)
def test_real_logs(shared, name, shape, column, last):
    table = read_table(shared / "logs" / name)
    assert (table.shape, table[column][-1]) == (shape, last)
    assert pl.String not in table.dtypes[:8]
