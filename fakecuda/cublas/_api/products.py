from __future__ import annotations

from fakecuda._math import Address, Call, DType, Values, matrix
from fakecuda.cublas._library import find_handle, forms


def _applied(operation: int, values: Values) -> Values:
    return values if not operation else values.T if operation == 1 else values.T.conj()


@forms("cublas{X}gemm")
def gemm(
    dtype: DType, handle: int, transa: int, transb: int, m: int, n: int, k: int,
    alpha: Address, A: Address, lda: int, B: Address, ldb: int, beta: Address, C: Address, ldc: int,
) -> None:  # fmt: skip
    call = Call(find_handle(handle))
    scale, weight = call.scalar("alpha", alpha, dtype), call.scalar("beta", beta, dtype)
    a = call.reads(matrix("A", A, dtype, *((k, m) if transa else (m, k)), lda))
    b = call.reads(matrix("B", B, dtype, *((n, k) if transb else (k, n)), ldb))
    c = call.writes(matrix("C", C, dtype, m, n, ldc))

    def compute() -> None:
        product = scale() * (_applied(transa, a.load()) @ _applied(transb, b.load()))
        c.store(product + weight() * call.reads(c).load() if weight() else product)

    call.submit(compute)
