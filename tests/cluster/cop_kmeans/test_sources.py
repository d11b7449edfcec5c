import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import lumpsplit as ls

DATA = pl.DataFrame({"name": ["a", "b", "c", "d", "e", "e", None], "code": range(10, 17)})


def read(tmp_path, text, id_column=None):
    (tmp_path / "pairs.csv").write_text(text)
    return ls.read_pairs(tmp_path / "pairs.csv", DATA, id_column)


@pytest.mark.parametrize(
    ("text", "id_column"),
    [
        ("i,j,type\n0,1,ML\n3,1,CL\n", None),
        ("I,J,Type\na,b,must-link\nd,b,Cannot link\n", "name"),
        ("i,j,type,why\n10,11,ml,twins\n13,11,cl,\n", "code"),
    ],
)
def test_reads_pairs_by_row_number_or_id(tmp_path, text, id_column):
    pairs = read(tmp_path, text, id_column)
    assert (pairs.must_link.tolist(), pairs.cannot_link.tolist()) == ([[0, 1]], [[3, 1]])


@pytest.mark.parametrize("id_column", [None, "name"])
def test_a_table_may_hold_no_pairs(id_column):
    assert not ls.read_pairs(pl.DataFrame({"i": [], "j": [], "type": []}), DATA, id_column)


@pytest.mark.parametrize(
    ("text", "id_column", "message"),
    [
        ("a,b,type\n0,1,ML\n", None, r"no column 'i' in .*pairs\.csv"),
        ("i,j,type,weight\n0,1,ML,2\n", None, "'weight'"),
        ("i,j,type\n0,1,ML\n1,2,same\n", None, "Pair 2 .* 'same' under 'type'"),
        ("i,j,type\n0,7,ML\n", None, "'7' under 'j'.* 0 to 6"),
        ("i,j,type\n0,1.5,ML\n", None, "'1.5'"),
        ("i,j,type\n0,1,CL\n0,,ML\n", None, "Pair 2 .* nothing under 'j'"),
        ("i,j,type\na,b,ML\n", None, "id column"),
        ("i,j,type\na,z,ML\n", "name", "'z'.* column 'name'"),
        ("i,j,type\na,b,CL\na,,ML\n", "name", "nothing under 'j'"),
        ("i,j,type\na,e,ML\n", "name", "Several rows"),
        ("i,j,type\na,b,ML\n", "nme", "Did you mean 'name'"),
        ("i,j,type\nb,b,CL\n", "name", r"\(b, b\) keeps a row from itself"),
        ("i,j,type\na,b,ML\nc,b,ML\na,c,CL\n", "name", r"\(a, c\).* \(a, b\), \(c, b\)"),
    ],
)
def test_bad_pairs_are_refused_by_name(tmp_path, text, id_column, message):
    with pytest.raises(ls.LumpsplitError, match=message):
        read(tmp_path, text, id_column)


def test_broken_pairs_leave_out_rows_with_no_label():
    pairs = ls.Pairs(np.array([[0, 1], [2, 0], [0, 3]]), np.array([[1, 0], [1, 2], [3, 4]]))
    broken = ls.broken_pairs(pairs, ["x", "x", "y", None, None])
    assert (broken.must_link.tolist(), broken.cannot_link.tolist()) == ([[2, 0]], [[1, 0]])


def test_partial_labels_are_kept():
    pairs = ls.pairs_from_labels(["x", None, "y", "x", "z", "y", None])
    labels = ls.COPKMeans(3).fit_predict(np.arange(7.0)[:, None], **vars(pairs))
    assert (labels[0], labels[2]) == (labels[3], labels[5])
    assert len(set(labels[[0, 2, 4]])) == 3
    assert len(pairs) == 5


def test_groups_go_together_or_apart():
    groups = [7, 8, 7, None, 7, None]
    pairs = ls.pairs_from_groups(groups) + ls.pairs_from_groups(groups, apart=True)
    assert pairs.must_link.tolist() == [[0, 2], [0, 4]]
    assert pairs.cannot_link.tolist() == [[0, 2], [0, 4], [2, 4]]


def test_reading_pairs_loads_no_heavy_library():
    code = (
        "import sys, lumpsplit as ls; ls.read_pairs; print({'sklearn', 'numba'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
