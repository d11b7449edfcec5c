import subprocess
import sys
from datetime import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

from lumpsplit.data.frames import as_frame, as_series
from lumpsplit.errors import LumpsplitError

COLUMNS = {"a": [1.5, 2.5], "b": ["Idle ", "idle"]}


@pytest.mark.parametrize("make", [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table])
def test_frames_are_taken_without_cleaning(make):
    assert_frame_equal(as_frame(make(COLUMNS)), pl.DataFrame(COLUMNS))


def test_a_path_is_read(tmp_path):
    (tmp_path / "a.csv").write_text("a;b\n1,5;x\n")
    assert as_frame(tmp_path / "a.csv").rows() == [(1.5, "x")]


def test_categories_become_text_and_decimals_floats():
    frame = pl.DataFrame({"a": ["x"], "b": ["y"], "c": [Decimal("1.5")]})
    frame = frame.cast({"a": pl.Categorical, "b": pl.Enum(["y"])})
    assert as_frame(frame).dtypes == [pl.String, pl.String, pl.Float64]


def test_awkward_pandas_columns():
    frame = pd.DataFrame(
        {
            0: [1, "a", None],
            "kind": pd.Categorical(["x", None, "y"]),
            "count": pd.array([1, None, 2]),
            "number": pd.Series([1, 2.5, np.nan], dtype=object),
            "at": np.array(["2024-01-02", "NaT", "2024-01-03"], dtype="M8[s]"),
            "band": pd.cut([1, 2, 3], [0, 2, 4]),
        }
    )
    assert as_frame(frame).to_dict(as_series=False) == {
        "0": ["1", "a", None],
        "kind": ["x", None, "y"],
        "count": [1, None, 2],
        "number": [1.0, 2.5, None],
        "at": [datetime(2024, 1, 2), None, datetime(2024, 1, 3)],
        "band": ["(0, 2]", "(0, 2]", "(2, 4]"],
    }


def test_pandas_needs_no_pyarrow():
    code = (
        "import sys; sys.modules['pyarrow'] = None\n"
        "import pandas as pd; from lumpsplit.data.frames import as_frame\n"
        "frame = pd.DataFrame({'a': ['x', None], 'b': pd.Categorical(['y', 'y'])})\n"
        "assert as_frame(frame).rows() == [('x', 'y'), (None, 'y')]"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (np.array([[1, 2], [3, 4]]), {"x0": [1, 3], "x1": [2, 4]}),
        (np.array([1.5, 2.5]), {"x0": [1.5, 2.5]}),
        ([[1, "a"], [2.5, "b"]], {"x0": [1.0, 2.5], "x1": ["a", "b"]}),
        ([{"a": 1}, {"b": "x"}], {"a": [1, None], "b": [None, "x"]}),
    ],
)
def test_arrays_and_rows(data, expected):
    assert_frame_equal(as_frame(data), pl.DataFrame(expected))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "called 'a'"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), "called '1'"),
        (pa.table([[1], [2]], names=["a", "a"]), "called 'a'"),
        (np.zeros((2, 2, 2)), "3 dimensions"),
        ([[1, 2], [3]], "differ in length"),
        (None, "not a table"),
    ],
)
def test_what_is_no_table_is_refused(data, cause):
    with pytest.raises(LumpsplitError, match=cause):
        as_frame(data)


@pytest.mark.parametrize(
    "values",
    [
        ["a", None, "b"],
        np.array(["a", np.nan, "b"], dtype=object),
        np.array([["a"], [None], ["b"]]),
        pd.Series(["a", None, "b"], index=[5, 1, 3], dtype="category"),
        pl.Series("other", ["a", None, "b"], dtype=pl.Categorical),
        pd.Categorical(["a", None, "b"]),
        pa.array(["a", None, "b"]),
    ],
)
def test_one_value_per_row(values):
    series = as_series(values, "label")
    assert (series.name, series.dtype, series.to_list()) == ("label", pl.String, ["a", None, "b"])


def test_two_values_per_row_are_refused():
    with pytest.raises(LumpsplitError, match="one value per row"):
        as_series(np.eye(2), "label")
