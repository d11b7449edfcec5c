import csv
import zipfile
from datetime import UTC, date, datetime, timedelta
from itertools import product

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from lumpsplit.data.io.formulas import escape_formulas, unescape_formulas
from lumpsplit.data.io.reading import read_table
from lumpsplit.data.io.writing import replacing, write_table
from lumpsplit.errors import LumpsplitError

RISKY = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "{=1+1}", "'=x", "'quoted'", "-1", 'a,"b"\nc']


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "parquet", "xlsx", "jsonl", "CSV"])
def test_a_table_comes_back_as_written(tmp_path, suffix):
    rows = range(len(RISKY))
    table = pl.DataFrame(
        {
            "=text": RISKY,
            "x": [None if at == 3 else -at / 8 for at in rows],
            "long": [2**60 + at for at in rows],
            "code": [f"00{at}" for at in rows],
            "flag": [at % 2 == 0 for at in rows],
            "at": [datetime(2024, 1, 2, at, 30) for at in rows],
            "day": [date(2024, 1, 1 + at) for at in rows],
        }
    )
    write_table(table, tmp_path / f"out.{suffix}")
    assert_frame_equal(read_table(tmp_path / f"out.{suffix}"), table, check_exact=True)


def test_csv_holds_no_formula_and_numbers_stay_numbers(tmp_path):
    write_table(pl.DataFrame({"=a": ["=1+1", "\t=1", "-1"], "b": [-1, -2, -3]}), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        rows = list(csv.reader(file))
    assert rows == [["'=a", "b"], ["'=1+1", "-1"], ["'\t'=1", "-2"], ["-1", "-3"]]


def test_a_workbook_holds_no_formula_or_link(tmp_path):
    write_table(pl.DataFrame({"=a": [*RISKY, "https://example.org"]}), tmp_path / "a.xlsx")
    with zipfile.ZipFile(tmp_path / "a.xlsx") as book:
        sheet = book.read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet
    assert b"hyperlink" not in sheet


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_types_that_no_cell_holds_become_text(tmp_path, suffix):
    table = pl.DataFrame(
        {"a": [[1, 2]], "b": [timedelta(hours=1)], "c": [datetime(2024, 1, 2, 3, tzinfo=UTC)]}
    )
    write_table(table, tmp_path / f"a.{suffix}")
    assert read_table(tmp_path / f"a.{suffix}").row(0) == (
        "[1, 2]",
        timedelta(hours=1),
        datetime(2024, 1, 2, 3, tzinfo=UTC),
    )


@pytest.mark.parametrize(
    ("values", "name", "cause"),
    [
        ([1], "a.doc", "format"),
        (range(1_048_576), "a.xlsx", "1,048,575 rows"),
        (["x" * 40_000], "a.xlsx", "32,767 characters"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, values, name, cause):
    with pytest.raises(LumpsplitError, match=cause):
        write_table(pl.DataFrame({"a": values}), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_file_is_replaced_only_on_success(tmp_path):
    file = tmp_path / "a.txt"
    file.write_text("old")
    file.chmod(0o600)
    mode = file.stat().st_mode
    with pytest.raises(LumpsplitError, match=r"a\.txt: No space"), replacing(file) as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "old")
    with replacing(file) as temporary:
        temporary.write_text("new")
        assert file.read_text() == "old"
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "new")
    assert file.stat().st_mode == mode


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(LumpsplitError, match="not a file"), replacing(tmp_path):
        pass


@pytest.mark.parametrize(
    ("text", "guarded"),
    [
        (" =1+1", "' =1+1"),
        ("\N{FULLWIDTH EQUALS SIGN}1+1", "'\N{FULLWIDTH EQUALS SIGN}1+1"),
        ("x;=1", "x;'=1"),
        ('x; "@A1;-2+3', "x;' \"@A1;'-2+3"),
        ("x\n=1+1", "x\n'=1+1"),
        *((text, text) for text in ["+4915112345678", "-1,5", "1;-2", "list:\n- one", "a=1"]),
    ],
)
def test_csv_holds_no_formula_in_disguise(tmp_path, text, guarded):
    write_table(pl.DataFrame({"a": [text], "b": [1]}), tmp_path / "a.csv")
    assert pl.read_csv(tmp_path / "a.csv", infer_schema=False)["a"].item() == guarded


def test_reading_undoes_the_guard():
    cells = pl.Series(["".join(each) for each in product("'\"; \n=-1a", repeat=5)])
    assert unescape_formulas(escape_formulas(cells)).equals(cells)
