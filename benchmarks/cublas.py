"""Large products through cuBLAS, over SciPy's BLAS on the same matrices: `python benchmarks/cublas.py`.

Each time is the best of several alternating runs, in processor time.
"""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import blas

from fakecuda import cublas, cudart

SIZE = 1536
REPEATS = 3
TARGET = 1.5


def seconds(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    cudart.cudaDeviceSynchronize()
    return time.process_time() - start


def upload(values: Any) -> int:
    _, pointer = cudart.cudaMalloc(values.nbytes)
    cudart.cudaMemcpy(pointer, values, values.nbytes, cudart.cudaMemcpyKind.cudaMemcpyDefault)
    return pointer


def compare(name: str, ours: Callable[[], Any], theirs: Callable[[], object]) -> None:
    assert not ours()[0]
    cudart.cudaDeviceSynchronize()
    own, other = np.min([(seconds(ours), seconds(theirs)) for _ in range(REPEATS)], axis=0)
    print(f"  {name:<16} {own / other:5.2f}{'' if own / other <= TARGET else f'  above {TARGET}'}")


def measure(letter: str, dtype: str) -> None:
    n, (_, handle), one, zero = SIZE, cublas.cublasCreate(), np.ones(1, dtype), np.zeros(1, dtype)
    x, y = (np.asfortranarray(each, dtype) for each in np.random.default_rng(0).random((2, n, n)))
    a, b, c = ((upload(each), n) for each in (x, y, y))
    gemm, syrk = (getattr(cublas, f"cublas{letter}{name}") for name in ("gemm", "syrk"))
    their_gemm, their_syrk = blas.get_blas_funcs(("gemm", "syrk"), (x,))

    def product(name: str, beta: Any) -> None:
        compare(name, lambda: gemm(handle, 0, 0, n, n, n, one, *a, *b, beta, *c), lambda: their_gemm(1, x, y))

    product(f"{letter}gemm", zero)
    product(f"{letter}gemm, beta 1", one)
    compare(f"{letter}syrk", lambda: syrk(handle, 0, 0, n, n, one, *a, zero, *c), lambda: their_syrk(1, x))
    if letter == "S":
        cublas.cublasSetMathMode(handle, cublas.cublasMath_t.CUBLAS_TF32_TENSOR_OP_MATH)
        product("Sgemm in TF32", zero)
        half, scalars = (upload(x.astype("f2")), n), (np.float16(1), np.float16(0))
        typed = half[0], 2, n
        compare(
            "GemmEx of halves",
            lambda: cublas.cublasGemmEx(handle, 0, 0, n, n, n, one, *typed, *typed, zero, c[0], 0, n, 68, -1),
            lambda: their_gemm(1, x, y),
        )
        compare(
            "Hgemm",
            lambda: cublas.cublasHgemm(handle, 0, 0, n, n, n, scalars[0], *half, *half, scalars[1], *c),
            lambda: their_gemm(1, x, y),
        )


if __name__ == "__main__":
    for letter, dtype in (("S", "f4"), ("D", "f8"), ("C", "c8")):
        measure(letter, dtype)
