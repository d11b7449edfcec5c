"""Read `X` and `y` as scikit-learn expects, while keeping each column's own type."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator
from sklearn.utils import get_tags
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from lumpsplit.data.frames import as_frame, as_series
from lumpsplit.data.kinds import is_pattern
from lumpsplit.data.labels import as_labels
from lumpsplit.data.matrices import Matrix, Narrowing, as_matrix
from lumpsplit.errors import LumpsplitError


def read_features(
    estimator: BaseEstimator,
    X: Any,
    *,
    reset: bool,
    narrow: Callable[[Matrix], Narrowing | None] | None = None,
) -> pl.DataFrame:
    """`X` as a frame. With `reset` its width and names are noted; without, they are checked.

    `narrow` chooses what stands for a sparse `X` that is too wide to be dense, now and later.
    """
    is_array = isinstance(X, np.ndarray | list | tuple) or issparse(X)
    try:
        if is_array:
            sparse = get_tags(estimator).input_tags.sparse and "csr"
            checked = check_array(
                X, sparse, dtype=None, ensure_all_finite=False, estimator=estimator
            )
        matrix = as_matrix(checked) if issparse(X) else None
        if reset:
            estimator._narrowing = narrow(matrix) if narrow and matrix else None
        if narrowing := getattr(estimator, "_narrowing", None):
            if matrix is None:
                matrix = as_matrix(csr_array(check_array(X)))
            assert matrix is not None
            validate_data(estimator, matrix.stored, reset=reset, skip_check_array=True)
            return narrowing(matrix)
        frame = matrix.frame(matrix.names) if matrix else as_frame(X)
        made_up = frame.columns == [f"x{index}" for index in range(frame.width)]
        named = hasattr(X, "columns") or not (is_array or made_up)
        validate_data(
            estimator,
            frame if named else np.empty((0, frame.width)),
            reset=reset,
            skip_check_array=True,
        )
    except ValueError as error:
        raise LumpsplitError(str(error)) from error
    if frame.is_empty():
        raise LumpsplitError(f"X is empty: {frame.height} rows and {frame.width} columns.")
    for name in filter(is_pattern, frame.columns):
        raise LumpsplitError(f"The column name {name!r} reads as a pattern. Rename the column.")
    return frame


def read_classes(
    estimator: BaseEstimator, y: Any, n_rows: int
) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The sorted classes in the type of `y`, and each row's index in them, or -1."""
    if y is None:
        name = type(estimator).__name__
        raise LumpsplitError(f"{name} requires y to be passed, but the target y is None.")
    if len(getattr(y, "shape", ())) == 2 and y.shape[1] == 1:
        y = column_or_1d(y, warn=True)
    values = as_series(y, "y")
    if values.len() != n_rows:
        raise LumpsplitError(f"y has {values.len()} labels for {n_rows} rows. Give one per row.")
    labels = as_labels(values)
    labelled = labels.is_not_null()
    # Texts that differ only in the spaces around them print as one label, so they are one class.
    known = (labels if values.dtype == pl.String else values).filter(labelled)
    if known.is_empty():
        raise LumpsplitError("y has no labels: every value is missing, NaN or infinity.")
    if known.dtype.is_float() and (known % 1 != 0).any():
        raise LumpsplitError("y is continuous, but classes are needed. Bin it, or pass it as text.")
    codes = np.full(n_rows, -1)
    codes[labelled.to_numpy()] = known.rank("dense").to_numpy() - 1
    classes = known.unique().sort().to_numpy(writable=True)
    return classes.astype(y.dtype) if isinstance(y, np.ndarray) else classes, codes
