"""Functions of symmetric, Hermitian and triangular matrices."""

from __future__ import annotations

from typing import Any

import numpy as np

from fakecuda._math import Address, DType, Operand, Values, dtype_of, matrix, real_dtype
from fakecuda._math.batches import PointerArray, parts, pointer_array
from fakecuda._runtime.errors import not_supported
from fakecuda.cublas._accumulation import Batch, accumulation, declare
from fakecuda.cublas._fortran import FortranCall, require_32_bits, routine
from fakecuda.cublas._library import forms
from fakecuda.cublas._operands import applied, mode, transposed, triangle


def _operation(name: str, trans: int) -> str:
    """cuBLAS takes either kind of transpose for the one that the symmetry calls for."""
    return "N" if mode("trans", trans) == "N" else "C" if name.startswith("he") else "T"


@forms("cublas{X}syrk", name="syrk")
@forms("cublas{X}herk", name="herk")
def syrk(
    dtype: DType, handle: int, uplo: int, trans: int, n: int, k: int, alpha: Address, A: Address, lda: int,
    beta: Address, C: Address, ldc: int, *, name: str,
) -> None:  # fmt: skip
    call, operation, scalars = FortranCall(handle, dtype), _operation(name, trans), dtype
    if name == "herk":
        scalars = real_dtype(dtype)
    a, c = transposed("A", A, dtype, operation, n, k, lda), triangle("C", C, dtype, uplo, n, ldc)
    scale, weight = call.alpha(alpha, scalars), call.beta(beta, scalars)
    call.run(name, mode("uplo", uplo), operation, n, k, scale, a, lda, weight, c, ldc, output=c, beta=weight)


@forms("cublas{X}syrkEx", "cublas{X}syrk3mEx", name="syrk")
@forms("cublas{X}herkEx", "cublas{X}herk3mEx", name="herk")
def syrk_ex(
    dtype: DType, handle: int, uplo: int, trans: int, n: int, k: int, alpha: Address, A: Address, Atype: int, lda: int,
    beta: Address, C: Address, Ctype: int, ldc: int, *, name: str,
) -> None:  # fmt: skip
    if not dtype_of(Atype) == dtype_of(Ctype) == dtype:
        raise not_supported("A and C must be CUDA_C_32F")
    syrk(dtype, handle, uplo, trans, n, k, alpha, A, lda, beta, C, ldc, name=name)


@forms("cublas{X}syr2k", name="syr2k")
@forms("cublas{X}her2k", name="her2k")
@forms("cublas{X}syrkx", name="syrkx")
@forms("cublas{X}herkx", name="herkx")
def syr2k(
    dtype: DType, handle: int, uplo: int, trans: int, n: int, k: int, alpha: Address, A: Address, lda: int,
    B: Address, ldb: int, beta: Address, C: Address, ldc: int, *, name: str,
) -> None:  # fmt: skip
    call, operation, is_hermitian = FortranCall(handle, dtype), _operation(name, trans), name.startswith("he")
    a, b = transposed("A", A, dtype, operation, n, k, lda), transposed("B", B, dtype, operation, n, k, ldb)
    c = triangle("C", C, dtype, uplo, n, ldc)
    scale, weight = call.alpha(alpha), call.beta(beta, real_dtype(dtype) if is_hermitian else dtype)
    if name.endswith("2k"):
        head = mode("uplo", uplo), operation, n, k
        call.run(name, *head, scale, a, lda, b, ldb, weight, c, ldc, output=c, beta=weight)
        return

    def product(first: Values, second: Values, _: object) -> Any:
        return applied(operation, first) @ applied("C" if is_hermitian else "T", applied(operation, second))

    accumulate = accumulation(call, scale, (a, b), product, weight, c, tests_alpha=False)

    def compute() -> None:
        accumulate()
        if is_hermitian and n and (weight() != 1 or (k and scale())):
            np.fill_diagonal(c.view().imag, 0)

    call.submit(compute)


@forms("cublas{X}symm", name="symm")
@forms("cublas{X}hemm", name="hemm")
def symm(
    dtype: DType, handle: int, side: int, uplo: int, m: int, n: int, alpha: Address, A: Address, lda: int,
    B: Address, ldb: int, beta: Address, C: Address, ldc: int, *, name: str,
) -> None:  # fmt: skip
    call, a = FortranCall(handle, dtype), triangle("A", A, dtype, uplo, n if side else m, lda)
    b, c = matrix("B", B, dtype, m, n, ldb), matrix("C", C, dtype, m, n, ldc)
    head, weight = (mode("side", side), mode("uplo", uplo), m, n, call.alpha(alpha)), call.beta(beta)
    call.run(name, *head, a, lda, b, ldb, weight, c, ldc, output=c, beta=weight)


def _triangular(name: str, handle: int, modes: tuple[int, ...], alpha: int, a: Batch, b: Batch, c: Batch) -> None:
    """C = alpha * B, and then the routine works on C in place."""
    dtype = (a.item if isinstance(a, PointerArray) else a).dtype
    call, letters = FortranCall(handle, dtype), list(map(mode, ("side", "uplo", "trans", "diag"), modes))
    if 0 in c.shape:
        return
    require_32_bits(*c.shape, *(each.strides[-1] for each in (a, c) if isinstance(each, Operand)))
    scale, function = call.alpha(alpha), routine(dtype, name)
    for batch, writes in ((a, False), (b, False), (c, True)):
        declare(call, batch, writes)
    if isinstance(a, Operand) and isinstance(b, Operand) and isinstance(c, Operand):
        call.require_apart(c, a)
        call.require_apart(c, b, may_coincide=True)

    def compute() -> None:
        for _, (factors, sources, targets) in parts(a, b, c):
            if isinstance(a, PointerArray):
                call.reads(factors)
                call.updates(targets)
            if scale() != 1 or sources != targets:
                targets.store(scale() * sources.load())
            (_, m, n), lda, ldc = targets.shape, factors.strides[-1], targets.strides[-1]
            for factor, target in zip(factors.items(), targets.items(), strict=True):
                function(*letters, m, n, dtype.type(1), factor, lda, target, ldc)

    call.submit(compute)


@forms("cublas{X}trmm")
def trmm(
    dtype: DType, handle: int, side: int, uplo: int, trans: int, diag: int, m: int, n: int, alpha: Address,
    A: Address, lda: int, B: Address, ldb: int, C: Address, ldc: int,
) -> None:  # fmt: skip
    a = triangle("A", A, dtype, uplo, n if side else m, lda, diag)
    b, c = matrix("B", B, dtype, m, n, ldb), matrix("C", C, dtype, m, n, ldc)
    _triangular("trmm", handle, (side, uplo, trans, diag), alpha, *(each.batched(1, 0) for each in (a, b, c)))


@forms("cublas{X}trsm")
def trsm(
    dtype: DType, handle: int, side: int, uplo: int, trans: int, diag: int, m: int, n: int, alpha: Address,
    A: Address, lda: int, B: Address, ldb: int,
) -> None:  # fmt: skip
    a, b = triangle("A", A, dtype, uplo, n if side else m, lda, diag), matrix("B", B, dtype, m, n, ldb).batched(1, 0)
    _triangular("trsm", handle, (side, uplo, trans, diag), alpha, a.batched(1, 0), b, b)


@forms("cublas{X}trsmBatched")
def trsm_batched(
    dtype: DType, handle: int, side: int, uplo: int, trans: int, diag: int, m: int, n: int, alpha: Address,
    A: Address, lda: int, B: Address, ldb: int, batchCount: int,
) -> None:  # fmt: skip
    require_32_bits(lda, ldb)
    a = pointer_array(A, batchCount, triangle("A", 0, dtype, uplo, n if side else m, lda, diag))
    b = pointer_array(B, batchCount, matrix("B", 0, dtype, m, n, ldb))
    _triangular("trsm", handle, (side, uplo, trans, diag), alpha, a, b, b)
