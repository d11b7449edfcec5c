"""Read AnnData's files, and add columns of labels to their `obs`."""

import os
import shutil
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from lumpsplit.data.io.paths import expanded, naming
from lumpsplit.errors import LumpsplitError
from lumpsplit.extras import require


def is_h5ad(data: object) -> bool:
    return isinstance(data, str | os.PathLike) and Path(data).suffix.lower() == ".h5ad"


def read_h5ad(path: str | os.PathLike[str]) -> Any:
    anndata = require("anndata", "cells", "Reading .h5ad")
    with naming(path), warnings.catch_warnings(action="ignore"):  # of repeated names, old formats
        expanded(path).open("rb").close()
        try:
            return anndata.read_h5ad(expanded(path))
        except (OSError, KeyError, TypeError, ValueError) as error:
            raise LumpsplitError(f"It is no valid AnnData ({error}). Save it again.") from error


def add_to_obs(cells: Any, renamed: Mapping[str, str], labels: Sequence[pl.Series]) -> None:
    """Of an AnnData, in place."""
    added = {column.name: _categorical(column) for column in labels}
    cells.obs = cells.obs.rename(columns=renamed).assign(**added)


def copy_with_obs(
    cells: Any, file: Path, renamed: Mapping[str, str], labels: Sequence[pl.Series]
) -> None:
    """Write an AnnData, or copy its file, and add to that `obs`. Nothing else is rewritten."""
    io, h5py = (require(name, "cells", "Writing .h5ad") for name in ("anndata.io", "h5py"))
    if is_h5ad(cells):
        shutil.copyfile(expanded(cells), file)
    else:
        io.write_h5ad(file, cells, convert_strings_to_categoricals=False)
    with h5py.File(file, "r+") as opened:
        obs = opened["obs"]
        if not isinstance(obs, h5py.Group):
            raise LumpsplitError(f"{cells} is in a format before AnnData 0.7. Save it again.")
        for old in renamed.keys() & obs.keys():
            obs.move(old, renamed[old])
        for column in labels:
            io.write_elem(obs, column.name, _categorical(column))
        order = [renamed.get(name, name) for name in obs.attrs["column-order"]]
        obs.attrs["column-order"] = [*order, *(column.name for column in labels)]


def _categorical(labels: pl.Series) -> Any:
    import pandas as pd  # comes with AnnData

    # As objects, since older AnnData can't write the text type of pandas 3.
    names = pd.Index(labels.drop_nulls().unique().sort().to_list(), dtype=object)
    return pd.Categorical.from_codes((labels.rank("dense").fill_null(0).cast(int) - 1), names)
