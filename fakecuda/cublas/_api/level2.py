"""Functions of a matrix and vectors, but for the general product."""

from __future__ import annotations

from fakecuda._math import Address, DType, Operand, matrix, real_dtype
from fakecuda.cublas._accumulation import accumulation
from fakecuda.cublas._fortran import FortranCall
from fakecuda.cublas._library import forms
from fakecuda.cublas._operands import band, half_band, mode, packed, strided, triangle


def _symmetry(dtype: DType) -> str:
    return "h" if dtype.kind == "c" else "s"


@forms("cublas{X}gbmv")
def gbmv(
    dtype: DType, handle: int, trans: int, m: int, n: int, kl: int, ku: int, alpha: Address, A: Address, lda: int,
    x: Address, incx: int, beta: Address, y: Address, incy: int,
) -> None:  # fmt: skip
    call, a = FortranCall(handle, dtype), band(A, dtype, m, n, kl, ku, lda)
    source, target = strided("x", x, dtype, m if trans else n, incx), strided("y", y, dtype, n if trans else m, incy)
    head, weight = (mode("trans", trans), m, n, kl, ku, call.alpha(alpha)), call.beta(beta)
    call.run("gbmv", *head, a, lda, source, incx, weight, target, incy, output=target, beta=weight, when=m and n)


def _symmetric_product(
    name: str, handle: int, uplo: int, sizes: tuple[int, ...], alpha: int, a: Operand, lda: tuple[int, ...],
    x: int, incx: int, beta: int, y: int, incy: int,
) -> None:  # fmt: skip
    call = FortranCall(handle, a.dtype)
    source, target = strided("x", x, a.dtype, sizes[0], incx), strided("y", y, a.dtype, sizes[0], incy)
    head, weight = (mode("uplo", uplo), *sizes, call.alpha(alpha)), call.beta(beta)
    call.run(name, *head, a, *lda, source, incx, weight, target, incy, output=target, beta=weight)


@forms("cublas{X}symv", name="symv")
@forms("cublas{X}hemv", name="hemv")
def symv(
    dtype: DType, handle: int, uplo: int, n: int, alpha: Address, A: Address, lda: int,
    x: Address, incx: int, beta: Address, y: Address, incy: int, *, name: str,
) -> None:  # fmt: skip
    a = triangle("A", A, dtype, uplo, n, lda if n else 1)
    _symmetric_product(name, handle, uplo, (n,), alpha, a, (lda,), x, incx, beta, y, incy)


@forms("cublas{X}{s|h}bmv")
def sbmv(
    dtype: DType, handle: int, uplo: int, n: int, k: int, alpha: Address, A: Address, lda: int,
    x: Address, incx: int, beta: Address, y: Address, incy: int,
) -> None:  # fmt: skip
    a = half_band(A, dtype, uplo, n, k, lda)
    _symmetric_product(_symmetry(dtype) + "bmv", handle, uplo, (n, k), alpha, a, (lda,), x, incx, beta, y, incy)


@forms("cublas{X}{s|h}pmv")
def spmv(
    dtype: DType, handle: int, uplo: int, n: int, alpha: Address, A: Address,
    x: Address, incx: int, beta: Address, y: Address, incy: int,
) -> None:  # fmt: skip
    a = packed("AP", A, dtype, n)
    _symmetric_product(_symmetry(dtype) + "pmv", handle, uplo, (n,), alpha, a, (), x, incx, beta, y, incy)


def _triangular(
    name: str, handle: int, modes: tuple[int, int, int], sizes: tuple[int, ...], a: Operand, lda: tuple[int, ...],
    x: int, incx: int,
) -> None:  # fmt: skip
    call, values = FortranCall(handle, a.dtype), strided("x", x, a.dtype, sizes[0], incx)
    call.run(name, *map(mode, ("uplo", "trans", "diag"), modes), *sizes, a, *lda, values, incx, output=values)


@forms("cublas{X}trmv", name="trmv")
@forms("cublas{X}trsv", name="trsv")
def trmv(
    dtype: DType, handle: int, uplo: int, trans: int, diag: int, n: int, A: Address, lda: int, x: Address, incx: int,
    *, name: str,
) -> None:  # fmt: skip
    _triangular(name, handle, (uplo, trans, diag), (n,), triangle("A", A, dtype, uplo, n, lda, diag), (lda,), x, incx)


@forms("cublas{X}tbmv", name="tbmv")
@forms("cublas{X}tbsv", name="tbsv")
def tbmv(
    dtype: DType, handle: int, uplo: int, trans: int, diag: int, n: int, k: int, A: Address, lda: int,
    x: Address, incx: int, *, name: str,
) -> None:  # fmt: skip
    _triangular(name, handle, (uplo, trans, diag), (n, k), half_band(A, dtype, uplo, n, k, lda, diag), (lda,), x, incx)


@forms("cublas{X}tpmv", name="tpmv")
@forms("cublas{X}tpsv", name="tpsv")
def tpmv(
    dtype: DType, handle: int, uplo: int, trans: int, diag: int, n: int, A: Address, x: Address, incx: int,
    *, name: str,
) -> None:  # fmt: skip
    _triangular(name, handle, (uplo, trans, diag), (n,), packed("AP", A, dtype, n), (), x, incx)


@forms("cublas{X}ger{|u}", suffix="u")
@forms("cublas{X}gerc", suffix="c")
def ger(
    dtype: DType, handle: int, m: int, n: int, alpha: Address, x: Address, incx: int, y: Address, incy: int,
    A: Address, lda: int, *, suffix: str,
) -> None:  # fmt: skip
    call, a = FortranCall(handle, dtype), matrix("A", A, dtype, m, n, lda)
    vectors = strided("x", x, dtype, m, incx), incx, strided("y", y, dtype, n, incy), incy
    call.run("ger" + suffix * (dtype.kind == "c"), m, n, call.alpha(alpha), *vectors, a, lda, output=a)


@forms("cublas{X}syr", name="syr")
@forms("cublas{X}her", name="her")
def syr(
    dtype: DType, handle: int, uplo: int, n: int, alpha: Address, x: Address, incx: int, A: Address, lda: int,
    *, name: str,
) -> None:  # fmt: skip
    call, a = FortranCall(handle, dtype), triangle("A", A, dtype, uplo, n, lda)
    scale = call.alpha(alpha, real_dtype(dtype) if name == "her" else dtype)
    call.run(name, mode("uplo", uplo), n, scale, strided("x", x, dtype, n, incx), incx, a, lda, output=a)


@forms("cublas{X}{s|h}pr")
def spr(dtype: DType, handle: int, uplo: int, n: int, alpha: Address, x: Address, incx: int, A: Address) -> None:
    call, a = FortranCall(handle, dtype), packed("AP", A, dtype, n)
    scale, source = call.alpha(alpha, real_dtype(dtype)), strided("x", x, dtype, n, incx)
    call.run(_symmetry(dtype) + "pr", mode("uplo", uplo), n, scale, source, incx, a, output=a)


@forms("cublas{X}syr2", name="syr2")
@forms("cublas{X}her2", name="her2")
def syr2(
    dtype: DType, handle: int, uplo: int, n: int, alpha: Address, x: Address, incx: int, y: Address, incy: int,
    A: Address, lda: int, *, name: str,
) -> None:  # fmt: skip
    call, a = FortranCall(handle, dtype), triangle("A", A, dtype, uplo, n, lda)
    scale, first, second = call.alpha(alpha), strided("x", x, dtype, n, incx), strided("y", y, dtype, n, incy)
    if name == "her2" or dtype.kind != "c":
        call.run(name, mode("uplo", uplo), n, scale, first, incx, second, incy, a, lda, output=a)
    else:  # which Fortran's BLAS lacks
        call.submit(
            accumulation(call, scale, (first, second), lambda u, v, _: u[:, None] * v + v[:, None] * u, lambda: 1, a)
        )


@forms("cublas{X}{s|h}pr2")
def spr2(
    dtype: DType, handle: int, uplo: int, n: int, alpha: Address, x: Address, incx: int, y: Address, incy: int,
    A: Address,
) -> None:  # fmt: skip
    call, a = FortranCall(handle, dtype), packed("AP", A, dtype, n)
    vectors = strided("x", x, dtype, n, incx), incx, strided("y", y, dtype, n, incy), incy
    call.run(_symmetry(dtype) + "pr2", mode("uplo", uplo), n, call.alpha(alpha), *vectors, a, output=a)
