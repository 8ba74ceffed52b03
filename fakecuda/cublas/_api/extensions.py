"""Sums and scalings of matrices, and packing, which BLAS lacks."""

from __future__ import annotations

from fakecuda._math import Address, Call, DType, matrix, vector
from fakecuda._runtime import invalid_value
from fakecuda.cublas._library import find_handle, forms
from fakecuda.cublas._operands import applied, mode, packed, transposed, triangle


@forms("cublas{X}geam")
def geam(
    dtype: DType, handle: int, transa: int, transb: int, m: int, n: int, alpha: Address, A: Address, lda: int,
    beta: Address, B: Address, ldb: int, C: Address, ldc: int,
) -> None:  # fmt: skip
    call, c, terms = Call(find_handle(handle)), matrix("C", C, dtype, m, n, ldc), []
    for name, address, ld, operation, scale_name, scale_address in (
        ("A", A, lda, mode("transa", transa), "alpha", alpha),
        ("B", B, ldb, mode("transb", transb), "beta", beta),
    ):
        source, scale = (
            transposed(name, address, dtype, operation, m, n, ld),
            call.scalar(scale_name, scale_address, dtype),
        )
        if address == C and (operation != "N" or ld != ldc):
            raise invalid_value(f"C can be {name} only if that is not transposed, and has its leading dimension")
        if not call.has_device_scalars and scale():
            call.reads(source)
        terms.append((scale, operation, source))
    call.writes(c)
    if not call.has_device_scalars:
        call.require_apart(c, *(source for scale, _, source in terms if scale()), may_coincide=True)

    def compute() -> None:
        products = [
            scale() * applied(operation, (call.reads(source) if call.has_device_scalars else source).load())
            for scale, operation, source in terms
            if scale()
        ]
        c.store(sum(products[1:], products[0]) if products else 0)

    call.submit(compute)


@forms("cublas{X}dgmm")
def dgmm(
    dtype: DType, handle: int, side: int, m: int, n: int, A: Address, lda: int, x: Address, incx: int,
    C: Address, ldc: int,
) -> None:  # fmt: skip
    call, is_left = Call(find_handle(handle)), mode("side", side) == "L"
    a, c = matrix("A", A, dtype, m, n, lda), matrix("C", C, dtype, m, n, ldc)
    if m and n:
        diagonal = call.reads(vector("x", x, dtype, m if is_left else n, incx))
        call.require_apart(call.writes(c), call.reads(a), may_coincide=True)
        call.require_apart(c, diagonal)
        call.submit(lambda: c.store(a.load() * (diagonal.load()[:, None] if is_left else diagonal.load())))


@forms("cublas{X}tpttr")
def tpttr(dtype: DType, handle: int, uplo: int, n: int, AP: Address, A: Address, lda: int) -> None:
    call = Call(find_handle(handle))
    target = call.writes(triangle("A", A, dtype, uplo, n, lda))
    source = call.reads(packed("AP", AP, dtype, n), may_be_unwritten=True)

    def compute() -> None:
        target.view().T[target.mask().T] = source.view()

    call.submit(compute)


@forms("cublas{X}trttp")
def trttp(dtype: DType, handle: int, uplo: int, n: int, A: Address, lda: int, AP: Address) -> None:
    call = Call(find_handle(handle))
    source = call.reads(triangle("A", A, dtype, uplo, n, lda), may_be_unwritten=True)
    target = call.writes(packed("AP", AP, dtype, n))
    call.submit(lambda: target.store(source.view().T[source.mask().T]))
