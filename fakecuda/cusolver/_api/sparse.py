"""cusolverSp's solvers of a square CSR system on the device. SuperLU computes them, in an order of its own."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Call, Values, scipy, vector
from fakecuda._math.arguments import Arguments, by_name
from fakecuda._math.sparse import base_of_general, csr_matrix
from fakecuda.cusolver._library import SparseHandle, library

_SYMMETRIC = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "options": {"SymmetricMode": True}}
_LARGEST_DENSE = 4096
_ASYMMETRY = 1e-4  # which rounding cannot explain


def _factors(matrix: Any, **options: Any) -> Any:
    try:
        return scipy("sparse.linalg").splu(matrix.tocsc(), **options)
    except RuntimeError:  # it is exactly singular
        return None


def _first(is_bad: Values) -> int:
    return int(is_bad.argmax()) if is_bad.any() else -1


def _by_qr(matrix: Any, b: Values, tolerance: float, reorders: bool) -> tuple[Any, int]:
    """SciPy has no sparse QR. So R is only computed, densely, where LU's pivots suggest that it may be singular."""
    factors, order = _factors(matrix), len(b)
    pivots = abs(factors.U.diagonal()) if factors else np.zeros(order)
    if pivots.min() <= tolerance * order and order <= _LARGEST_DENSE:
        singularity = _first(
            abs(scipy("linalg").qr(matrix.toarray(), mode="r", check_finite=False)[0].diagonal()) <= tolerance
        )
    else:
        singularity = _first(pivots <= tolerance)
    return (factors.solve(b), singularity) if factors else (np.nan, singularity % order)


def _by_cholesky(matrix: Any, b: Values, tolerance: float, reorders: bool) -> tuple[Any, int]:
    """Without pivoting, U's diagonal is the square of the Cholesky factor's."""
    sparse = scipy("sparse")
    whole = sparse.tril(matrix) + sparse.tril(matrix, -1).conj().T
    if reorders and abs(whole - matrix).max() > _ASYMMETRY * abs(whole).max():
        # A GPU takes the lower triangle after it has reordered, and so solves another system or finds none.
        return np.nan, 0
    factors = _factors(whole, **_SYMMETRIC)
    if not factors or (factors.perm_r != factors.perm_c).any():
        return np.nan, max(0, _first(whole.diagonal().real <= 0))
    squares = factors.U.diagonal().real[factors.perm_c]
    return factors.solve(b) if (squares > 0).all() else np.nan, _first(~(np.sqrt(squares) > tolerance))


def _solve(method: Any, given: Arguments) -> None:
    call, order = Call(rt.by_handle(SparseHandle, given.handle)), given.m
    base = base_of_general(given.descrA)
    if min(order, given.nnz) <= 0 or not 0 <= given.reorder <= 3:
        raise rt.invalid_value("m and nnz must be positive, and reorder must be from 0 to 3")
    scipy("sparse.linalg")
    arrays = given.csrRowPtr, given.csrColInd, given.csrVal
    a = csr_matrix("A", (order, order), given.nnz, arrays, given.dtype, base).read_by(call)
    b, x = call.reads(vector("b", given.b, given.dtype, order)), call.writes(vector("x", given.x, given.dtype, order))
    singularity = call.result("singularity", given.singularity, np.int32, on_device=False)

    def solve() -> None:
        solution, position = method(a.load(), b.view(), max(0, given.tol), given.reorder > 0)
        x.store(solution)
        singularity.store(position)

    call.submit(solve)


by_name(library, "cusolverSp{X}csrlsvqr", functools.partial(_solve, _by_qr))
by_name(library, "cusolverSp{X}csrlsvchol", functools.partial(_solve, _by_cholesky))
