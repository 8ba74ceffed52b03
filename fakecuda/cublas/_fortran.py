"""Calls that SciPy's BLAS computes in place, since it takes the same leading dimensions and increments."""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np

from fakecuda._math import Call, DType, Operand, Scalar
from fakecuda._math.lapack import fortran_routine
from fakecuda._runtime.errors import unsupported
from fakecuda.cublas._library import find_handle


def routine(dtype: DType, name: str) -> Callable[..., None]:
    """It takes letters, integers, NumPy scalars and operands, and trusts them all."""
    function = fortran_routine(dtype, name)
    return lambda *arguments: function(*map(_by_reference, arguments))


def _by_reference(argument: Any) -> Any:
    if isinstance(argument, Operand):
        return ctypes.c_void_p(argument.span.address)
    if isinstance(argument, str):
        return argument.encode()
    if isinstance(argument, int):
        return ctypes.byref(ctypes.c_int64(argument))  # little-endian, so it serves either width
    return np.asarray(argument).ctypes.data_as(ctypes.c_void_p)


def require_32_bits(*arguments: object) -> None:
    if any(isinstance(argument, int) and abs(argument) >= 1 << 31 for argument in arguments):
        raise unsupported("this function for dimensions that need 64 bits")


class FortranCall(Call):
    """`run` declares the operands, unless there is nothing to compute."""

    def __init__(self, handle: int, dtype: DType) -> None:
        super().__init__(find_handle(handle))
        self._dtype = dtype
        self._alpha: Scalar | None = None

    def alpha(self, address: int, dtype: DType | None = None) -> Scalar:
        self._alpha = self.scalar("alpha", address, self._dtype if dtype is None else dtype)
        return self._alpha

    def beta(self, address: int, dtype: DType | None = None) -> Scalar:
        return self.scalar("beta", address, self._dtype if dtype is None else dtype)

    def run(self, name: str, *arguments: Any, output: Operand, beta: Scalar | None = None, when: object = True) -> None:
        """The other operands are inputs. The output is read too, unless `beta` is zero."""
        if not (when and output.span.width):
            return
        require_32_bits(*arguments)
        function = routine(self._dtype, name)
        inputs = [self.reads(each) for each in arguments if isinstance(each, Operand) and each is not output]
        self.require_apart(self.writes(output), *inputs)

        def call(alpha: Any = None) -> None:
            values = [argument() if callable(argument) else argument for argument in arguments]
            function(
                *(
                    alpha if alpha and given is self._alpha else value
                    for given, value in zip(arguments, values, strict=True)
                )
            )

        def compute() -> None:
            if beta is None or beta():
                self.reads(output)
            else:
                output.store(0)  # not every BLAS overwrites a NaN
            call()
            if beta and self._alpha and not self._alpha() and beta() != 1:
                # A GPU multiplies the product by its zero all the same, so a NaN in it spreads.
                scaled = output.view().copy()
                call(alpha=self._alpha() + self._alpha().dtype.type(1))
                output.store(scaled + 0 * output.view())

        self.submit(compute)
