"""SciPy sparse matrices, read without importing SciPy."""

from __future__ import annotations

from typing import Any

import numpy as np

from alsoliked.arrays import INDEX, Array, Rows
from alsoliked.errors import DataError, LimitError
from alsoliked.limits import MAX_ROWS


def is_matrix(data: Any) -> bool:
    return hasattr(data, "tocsr") and hasattr(data, "nnz")


def entries_of(matrix: Any) -> tuple[Rows, Array]:
    """Each row's columns that are neither 0 nor NaN, and their values.

    The caller's matrix is left as it is.
    """
    if len(matrix.shape) != 2:
        raise DataError("A sparse matrix must have two dimensions: users x items.")
    if max(*matrix.shape, matrix.nnz) > MAX_ROWS:
        raise LimitError(f"A matrix may have up to {MAX_ROWS:,} rows, columns and entries.")
    matrix = matrix.tocsr()
    start = matrix.indptr.astype(np.int64)
    indices = matrix.indices[: start[-1]]
    indices = (
        indices.view(INDEX) if indices.itemsize == 4 else indices.clip(-1, MAX_ROWS).astype(INDEX)
    )
    # SciPy does not check these, and neither do the kernels.
    outside = len(indices) and indices.max() >= matrix.shape[1]
    if outside or start[0] or len(indices) != start[-1] or (start[1:] < start[:-1]).any():
        raise DataError("The sparse matrix is malformed: its indices do not fit its shape.")
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
        return entries_of(matrix)
    rows = Rows(start, np.require(indices, requirements=["C", "W"]))
    values = matrix.data[: start[-1]]
    if (values > 0).all():
        return rows, values
    filled = (values < 0) | (values > 0)
    return rows.keep(filled), values[filled]
