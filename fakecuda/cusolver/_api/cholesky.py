"""Cholesky factors, and inverses of triangles."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from fakecuda._math import Operand, Values, vector
from fakecuda._math.lapack import Lapack
from fakecuda.cusolver._dense import Action, DenseCall, destroy, mirrored, routine


def _factor_past_nans(lapack: Lapack, uplo: str, a: Values) -> int:
    """Where it fails, a GPU takes the root all the same. Programs that do not read `info` look for that NaN."""
    info = lapack("potrf", uplo, len(a), a)
    if info:
        a[info - 1, info - 1] = np.sqrt(a[info - 1, info - 1].real)
    return info


def factor(lapack: Lapack, uplo: str, a: Values) -> int:
    info = _factor_past_nans(lapack, uplo, a)
    first_nan = np.flatnonzero(np.isnan(a.diagonal()[: info or None]))  # which OpenBLAS does not notice
    return int(first_nan[0]) + 1 if first_nan.size else info


def _triangle(call: DenseCall) -> tuple[str, int, Operand]:
    uplo, n = call.uplo(), call.size("n")
    return uplo, n, call.matrix("A", n, n).triangle(uplo == "L")


def _listed(call: DenseCall, first: Operand, count: int) -> Callable[[], Iterator[Operand]]:
    """The matrices of a batch, where the argument is an array of pointers on the device."""
    pointers = call.reads(vector(first.name, first.address, np.uint64, count))
    return lambda: (first._replace(address=address) for address in pointers.view().tolist())


def _fill_other_triangle(call: DenseCall, a: Operand, uplo: str) -> None:
    """The batched routines of a GPU work on the whole matrix."""
    whole = call.writes(a._replace(rows_in_use=None)).view()
    np.copyto(whole, mirrored(whole, uplo), where=~a.mask())


@routine("{X}potrf", "Xpotrf", needs_info=True)
def potrf(call: DenseCall) -> Action:
    uplo, _, a = _triangle(call)
    call.updates(a)
    return lambda: factor(call.lapack, uplo, a.view())


@routine("{X}potrs", "Xpotrs")
def potrs(call: DenseCall) -> Action:
    uplo, n, a = _triangle(call)
    nrhs = call.size("nrhs")
    b = call.updates(call.matrix("B", n, nrhs))
    call.reads(a)
    return lambda: call.lapack("potrs", uplo, n, nrhs, a, b)


@routine("{X}potrfBatched", blame=lambda position: position if position < 6 else None)
def potrf_batched(call: DenseCall) -> Action:
    uplo, _, first = _triangle(call)
    matrices = _listed(call, first, call.batch(1))

    def factor_one(a: Operand) -> int:
        view = call.updates(a).view()
        info = _factor_past_nans(call.lapack, uplo, view)
        if info:
            lower = view if uplo == "L" else view.T
            for row in range(info, len(view)):  # a GPU goes on, and the NaN spreads
                lower[row, info - 1 : row + 1] = np.nan
        if uplo == "U":
            _fill_other_triangle(call, a, uplo)
        return info

    return lambda: [factor_one(a) for a in matrices()]


@routine("{X}potrsBatched", blame=lambda position: position)
def potrs_batched(call: DenseCall) -> Action:
    uplo, n, first = _triangle(call)
    first_b, count = call.matrix("B", n, call.size("nrhs", 1, 1)), call.size("batchSize", 1)
    factors, right_sides = _listed(call, first, count), _listed(call, first_b, count)

    def solve() -> None:
        for a, b in zip(factors(), right_sides(), strict=True):
            call.lapack("potrs", uplo, n, 1, call.reads(a), call.updates(b))
            _fill_other_triangle(call, a, uplo)

    return solve


@routine("{X}potri")
def potri(call: DenseCall) -> Action:
    uplo, n, a = _triangle(call)
    call.updates(a)

    def invert() -> None:
        if call.lapack("potri", uplo, n, a):  # a GPU divides by the zero, and reports nothing
            destroy(a)

    return invert


@routine("{X}lauum")
def lauum(call: DenseCall) -> Action:
    uplo, n, a = _triangle(call)
    call.updates(a)
    return lambda: call.lapack("lauum", uplo, n, a)


@routine("Xtrtri", counts_types=True)
def trtri(call: DenseCall) -> Action:
    uplo, n, a = _triangle(call)
    is_unit = call.choice("diag", {0: False, 1: True})
    call.reads(a.triangle(uplo == "L", not is_unit))
    call.writes(a)

    def invert() -> int:
        if is_unit:
            np.fill_diagonal(a.view(), 1)
        if info := call.lapack("trtri", uplo, "N", n, a):
            destroy(a)
        return info

    return invert
