"""Large sparse products through cuSPARSE, over SciPy's on the same matrices: `python benchmarks/cusparse.py`."""

from __future__ import annotations

import numpy as np
from cublas import compare, upload
from scipy import sparse

from fakecuda import cusparse

ROWS, COLUMNS = 1_000_000, 8
INT, DOUBLE, ROW_MAJOR = 2, 1, 2
ONE, ZERO = np.ones(1), np.zeros(1)


def measure(name: str, offsets: list[int]) -> None:
    matrix = sparse.diags([1.0] * len(offsets), offsets, (ROWS, ROWS), "csr")
    dense = np.random.default_rng(0).random((ROWS, COLUMNS))
    column, (_, handle), buffer = dense[:, 0].copy(), cusparse.cusparseCreate(), upload(ONE)
    arrays = map(upload, (matrix.indptr, matrix.indices, matrix.data))
    _, a = cusparse.cusparseCreateCsr(ROWS, ROWS, matrix.nnz, *arrays, INT, INT, 0, DOUBLE)
    x, y = (cusparse.cusparseCreateDnVec(ROWS, upload(column), DOUBLE)[1] for _ in range(2))
    b, c = (cusparse.cusparseCreateDnMat(ROWS, COLUMNS, COLUMNS, upload(dense), DOUBLE, ROW_MAJOR)[1] for _ in range(2))
    compare(
        f"SpMV, {name}",
        lambda: cusparse.cusparseSpMV(handle, 0, ONE, a, x, ZERO, y, DOUBLE, 0, buffer),
        lambda: matrix @ column,
    )
    compare(
        f"SpMM, {name}",
        lambda: cusparse.cusparseSpMM(handle, 0, 0, ONE, a, b, ZERO, c, DOUBLE, 0, buffer),
        lambda: matrix @ dense,
    )


if __name__ == "__main__":
    measure("5 in a row", [-1000, -1, 0, 1, 1000])
    measure("15 in a row", [plane + step for plane in (-10_000, -100, 0, 100, 10_000) for step in (-1, 0, 1)])
