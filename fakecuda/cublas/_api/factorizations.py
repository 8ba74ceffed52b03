"""LU and QR of batches of small matrices, and the solves that use them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fakecuda._math import Address, Call, DType, Failure, Operand, Values, host_array, matrix, scipy, vector
from fakecuda._math.batches import PointerArray, parts, pointer_array
from fakecuda._runtime import Code, CudaError, invalid_value
from fakecuda._runtime.errors import not_supported
from fakecuda.cublas._library import Status, find_handle, forms

_LARGEST_DIRECT_INVERSE = 32


def _lapack(dtype: DType, name: str) -> Any:
    return scipy("linalg.lapack").get_lapack_funcs(name, dtype=dtype)


def _matrices(name: str, address: int, dtype: DType, rows: int, columns: int, ld: int, count: int) -> PointerArray:
    return pointer_array(address, count, matrix(name, 0, dtype, rows, columns, ld))


def _submit(call: Call, batches: list[PointerArray], action: Callable[..., object]) -> None:
    """The action gets the range of a part's items, and then its operands, which it declares."""
    if all(0 not in batch.shape for batch in batches):
        for batch in batches:
            call.reads(batch.pointers)
        call.submit(lambda: [action(items, *operands) for items, operands in parts(*batches)])


def _check_arguments(info: int, *checks: tuple[int, str, bool]) -> None:
    """The host's `info` gets minus the number of the first one that is wrong."""
    number, name = next(((number, name) for number, name, is_right in checks if not is_right), (0, ""))
    host_array("info", info, np.int32, 1)[0] = -number
    if number:
        raise invalid_value(f"{name} is out of range")


def _first_zeros(factors: Values) -> Any:
    """On each diagonal, counted from 1; or 0."""
    zeros = np.diagonal(factors, axis1=-2, axis2=-1) == 0
    return np.where(zeros.any(-1), zeros.argmax(-1) + 1, 0)


def _eliminate(matrices: Values, pivots: Values | None) -> None:
    """LU as LAPACK does not do it: with no pivoting or by the modulus, and only as far as the first zero pivot."""
    everyone, is_regular = np.arange(len(matrices)), np.ones(len(matrices), bool)
    for k in range(matrices.shape[-1]):
        if pivots is not None:
            rows = k + np.where(is_regular, abs(matrices[:, k:, k]).argmax(-1), 0)
            pivots[:, k] = rows + 1
            matrices[everyone, rows], matrices[:, k] = matrices[:, k].copy(), matrices[everyone, rows]
        is_regular &= matrices[:, k, k] != 0
        chosen = slice(None) if is_regular.all() else is_regular
        matrices[chosen, k + 1 :, k] /= matrices[chosen, k, k][:, None]
        matrices[chosen, k + 1 :, k + 1 :] -= matrices[chosen, k + 1 :, k, None] * matrices[chosen, k, None, k + 1 :]


def _pivots(address: int, n: int, count: int) -> Operand | None:
    return vector("the pivots", address, np.int32, n).batched(count, n) if address else None


def _swaps(pivots: Operand | None, items: slice, factors: Operand) -> Iterator[Values]:
    """For each matrix, counted from 0. LAPACK would follow a wrong one out of the matrix."""
    count, n, _ = factors.shape
    swaps = pivots.view()[items] - 1 if pivots else np.tile(np.arange(n, dtype=np.int32), (count, 1))
    if not 0 <= swaps.min() <= swaps.max() < n:
        raise CudaError(Code.ILLEGAL_ADDRESS, f"a pivot is not a row from 1 to {n}")
    return iter(swaps)


@forms("cublas{X}getrfBatched")
def getrf(dtype: DType, handle: int, n: int, A: Address, lda: int, P: Address, info: Address, batchCount: int) -> None:
    call, a = Call(find_handle(handle)), _matrices("A", A, dtype, n, n, lda, batchCount)
    pivots, factorize = _pivots(P, n, batchCount), _lapack(dtype, "getrf")
    infos = call.writes(vector("info", info, np.int32, batchCount)) if n and (P or info) else None
    if pivots:
        call.writes(pivots)

    def compute(items: slice, batch: Operand) -> None:
        matrices = call.updates(batch).view()
        if pivots is None or dtype.kind == "c":
            _eliminate(matrices, pivots.view()[items] if pivots else None)
        else:
            for values, rows in zip(matrices, pivots.view()[items], strict=True):
                factors, swaps, is_singular = factorize(values)
                if is_singular:
                    _eliminate(values[None], rows[None])
                else:
                    values[...], rows[...] = factors, swaps + 1
        if infos:
            infos.view()[items] = _first_zeros(matrices)

    _submit(call, [a], compute)


@forms("cublas{X}getrsBatched")
def getrs(
    dtype: DType, handle: int, trans: int, n: int, nrhs: int, A: Address, lda: int, P: Address, B: Address, ldb: int,
    info: Address, batchCount: int,
) -> None:  # fmt: skip
    call, least, solve = Call(find_handle(handle)), max(n, 1), _lapack(dtype, "getrs")
    sizes = (2, "n", n >= 0), (3, "nrhs", nrhs >= 0), (5, "lda", lda >= least), (8, "ldb", ldb >= least)
    _check_arguments(info, (1, "trans", 0 <= trans <= 2), *sizes)
    if n and nrhs and batchCount <= 0:
        raise Failure(Status.CUBLAS_STATUS_EXECUTION_FAILED, f"the batch count is {batchCount}")
    if pivots := _pivots(P, n, batchCount):
        call.reads(pivots)

    def compute(items: slice, a: Operand, b: Operand) -> None:
        problems = zip(call.reads(a).view(), _swaps(pivots, items, a), call.updates(b).view(), strict=True)
        for factors, swaps, values in problems:
            values[...] = solve(factors, swaps, values, trans=int(trans))[0]

    batches = [_matrices("A", A, dtype, n, n, lda, batchCount), _matrices("B", B, dtype, n, nrhs, ldb, batchCount)]
    _submit(call, batches, compute)


@forms("cublas{X}getriBatched")
def getri(
    dtype: DType, handle: int, n: int, A: Address, lda: int, P: Address, C: Address, ldc: int, info: Address,
    batchCount: int, *, is_factorized: bool = True,
) -> None:  # fmt: skip
    call, factorize, solve = Call(find_handle(handle)), _lapack(dtype, "getrf"), _lapack(dtype, "getrs")
    batches = [_matrices("A", A, dtype, n, n, lda, batchCount), _matrices("C", C, dtype, n, n, ldc, batchCount)]
    infos = call.writes(vector("info", info, np.int32, batchCount if n else 0))
    if pivots := _pivots(P, n, batchCount):
        call.reads(pivots)

    def compute(items: slice, a: Operand, c: Operand) -> None:
        if a.address == c.address and is_factorized:
            raise CudaError(Code.ILLEGAL_ADDRESS, "C is A, and the inverse cannot be computed in place")
        matrices, identity, zeros = call.reads(a).view(), np.eye(n, dtype=dtype), infos.view()[items]
        zeros[...] = _first_zeros(matrices)
        problems = zip(matrices, _swaps(pivots, items, a), call.writes(c).view(), strict=True)
        for index, (factors, swaps, inverse) in enumerate(problems):
            if not is_factorized:
                factors, swaps, zeros[index] = factorize(factors)
            inverse[...] = solve(factors, swaps, identity)[0]

    _submit(call, batches, compute)


@forms("cublas{X}matinvBatched")
def matinv(
    dtype: DType, handle: int, n: int, A: Address, lda: int, C: Address, ldc: int, info: Address, batchCount: int
) -> None:
    if n > _LARGEST_DIRECT_INVERSE:
        raise invalid_value(f"n is {n}, and above {_LARGEST_DIRECT_INVERSE} it takes getrfBatched and getriBatched")
    getri(dtype, handle, n, A, lda, 0, C, ldc, info, batchCount, is_factorized=False)


@forms("cublas{X}geqrfBatched")
def geqrf(
    dtype: DType, handle: int, m: int, n: int, A: Address, lda: int, tau: Address, info: Address, batchCount: int
) -> None:
    call, factorize = Call(find_handle(handle)), _lapack(dtype, "geqrf")
    sizes = (1, "m", m >= 0), (2, "n", n >= 0), (4, "lda", lda >= max(m, 1)), (7, "the batch count", batchCount >= 0)
    _check_arguments(info, *sizes)

    def compute(items: slice, a: Operand, scales: Operand) -> None:
        for values, factors in zip(call.updates(a).view(), call.writes(scales).view(), strict=True):
            values[...], factors[...], _, _ = factorize(values)

    taus = pointer_array(tau, batchCount, vector("tau", 0, dtype, min(m, n)))
    _submit(call, [_matrices("A", A, dtype, m, n, lda, batchCount), taus], compute)


@forms("cublas{X}gelsBatched")
def gels(
    dtype: DType, handle: int, trans: int, m: int, n: int, nrhs: int, A: Address, lda: int, C: Address, ldc: int,
    info: Address, devInfoArray: Address, batchCount: int,
) -> None:  # fmt: skip
    call, solve = Call(find_handle(handle)), _lapack(dtype, "gels")
    sizes = (1, "m", m >= 0), (2, "nrhs", nrhs >= 0), (3, "n", n >= 0), (5, "lda", lda >= max(m, 1))
    _check_arguments(info, *sizes, (7, "ldc", ldc >= max(m, 1)), (8, "the batch count", batchCount >= 0))
    if trans or m < n:
        raise not_supported("it solves only overdetermined systems that are not transposed")
    infos = call.writes(vector("devInfoArray", devInfoArray, np.int32, batchCount)) if devInfoArray else None

    def compute(items: slice, a: Operand, c: Operand) -> None:
        for values, sides in zip(call.updates(a).view(), call.updates(c).view(), strict=True):
            values[...], sides[...], _ = solve(values, sides)
        if infos:
            infos.view()[items] = _first_zeros(a.view())

    batches = [_matrices("A", A, dtype, m, n, lda, batchCount), _matrices("C", C, dtype, m, nrhs, ldc, batchCount)]
    _submit(call, batches, compute)
