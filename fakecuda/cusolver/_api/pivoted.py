"""The LU and LDL factors, and their solvers. LAPACK trusts pivots, so they are checked."""

from __future__ import annotations

import itertools

import numpy as np

from fakecuda._math import Operand, Values
from fakecuda._math.lapack import Lapack
from fakecuda._math.sparse import bad_indices, checked_indices
from fakecuda._runtime.errors import unsupported
from fakecuda.cusolver._dense import Action, DenseCall, routine


def _factor_without_pivots(lapack: Lapack, a: Values) -> None:
    half = min(a.shape) // 2
    if half:
        _factor_without_pivots(lapack, a[:, :half])
        lapack("trtrs", "L", "N", "U", half, a.shape[1] - half, a[:half, :half], a[:half, half:])
        a[half:, half:] -= a[half:, :half] @ a[:half, half:]
        _factor_without_pivots(lapack, a[half:, half:])
    elif a.size and a[0, 0]:
        a[1:, 0] /= a[0, 0]


@routine("{X}getrf", "Xgetrf", needs_info=True)
def getrf(call: DenseCall) -> Action:
    m, n = call.size("m"), call.size("n")
    a = call.updates(call.matrix("A", m, n))
    ipiv = call.writes(call.vector("ipiv", min(m, n), call.index)) if call.given.ipiv else None

    def factor() -> int:
        if ipiv is None:
            _factor_without_pivots(call.lapack, a.view())
            return int(next(iter(np.flatnonzero(a.view().diagonal() == 0) + 1), 0))
        pivots = np.empty(min(m, n), np.int32)
        info = call.lapack("getrf", m, n, a, pivots)
        ipiv.store(pivots)
        return info

    return factor


@routine("{X}getrs", "Xgetrs", blame=lambda position: None)
def getrs(call: DenseCall) -> Action:
    trans, n, nrhs = call.choice("trans", dict(enumerate("NTC"))), call.size("n"), call.size("nrhs")
    a, b = call.reads(call.matrix("A", n, n)), call.updates(call.matrix("B", n, nrhs))
    ipiv = call.reads(call.vector("ipiv", n, call.index)) if call.given.ipiv else None

    def solve() -> int:
        pivots = np.arange(n) if ipiv is None else checked_indices(ipiv, 1, n)
        return call.lapack("getrs", trans, n, nrhs, a, (pivots + 1).astype(np.int32), b)

    return solve


@routine("{X}laswp")
def laswp(call: DenseCall) -> Action:
    given = call.given
    if min(given.n, given.k2 - given.k1 + 1, abs(given.incx)) <= 0:
        return lambda: None
    rows, step = range(call.size("k1", 1) - 1, given.k2), abs(given.incx)
    first_row = call.matrix("A", 1, given.n)
    ipiv = call.vector("ipiv", len(rows), np.int32)
    ipiv = call.reads(ipiv._replace(address=ipiv.address + rows[0] * ipiv.dtype.itemsize, strides=(step,)))

    def swap() -> None:
        swaps = list(zip(rows, checked_indices(ipiv, 1, given.lda).tolist(), strict=True))
        a = call.updates(first_row._replace(shape=(max(map(max, swaps)) + 1, given.n))).view()
        for row, other in swaps if given.incx > 0 else reversed(swaps):
            a[[row, other]] = a[[other, row]]

    return swap


def _block_pivots(call: DenseCall, n: int) -> Operand:
    if n and not call.given.ipiv:
        raise unsupported("an LDL factorization without pivots")
    return call.vector("ipiv", n, call.index)


@routine("{X}sytrf", iterates=True)
def sytrf(call: DenseCall) -> Action:
    uplo, n = call.uplo(), call.size("n")
    a, ipiv = call.updates(call.matrix("A", n, n).triangle(uplo == "L")), call.writes(_block_pivots(call, n))
    call.size("lwork", 1)
    return lambda: call.lapack("sytrf", uplo, n, a, ipiv, call.work, hermitian=False)


@routine("Xsytrs", iterates=True, counts_types=True)
def sytrs(call: DenseCall) -> Action:
    uplo, n, nrhs = call.uplo(), call.size("n"), call.size("nrhs")
    a, ipiv = call.reads(call.matrix("A", n, n).triangle(uplo == "L")), call.reads(_block_pivots(call, n))
    b = call.updates(call.matrix("B", n, nrhs))

    def solve() -> int:
        pivots = ipiv.view().tolist()
        is_unpaired = (pivot < 0 and len(list(run)) % 2 for pivot, run in itertools.groupby(pivots))
        if not all(0 < abs(pivot) <= n for pivot in pivots) or any(is_unpaired):
            raise bad_indices("ipiv does not hold the pivots of sytrf, as 64-bit integers")
        return call.lapack("sytrs", uplo, n, nrhs, a, np.array(pivots, np.int32), b, hermitian=False)

    return solve
