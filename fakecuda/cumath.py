"""`pycuda.cumath`: CUDA's math functions on each element of a GPUArray."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from fakecuda import elementwise as elementwise
from fakecuda import gpuarray as gpuarray
from fakecuda.driver import Stream as Stream
from fakecuda.elementwise import _functions
from fakecuda.elementwise._operation import ElementwiseOp
from fakecuda.gpuarray import GPUArray
from fakecuda.gpuarray._base import require_contiguous


def _unary(name: str) -> Callable[..., GPUArray]:
    def function(array: GPUArray, stream_or_out: object = None, **kwargs: Any) -> GPUArray:
        if stream_or_out is not None:
            message = "please use 'out' or 'stream' keyword arguments: PyCUDA ignores this positional one"
            warnings.warn(message, DeprecationWarning, stacklevel=2)
        require_contiguous(array)
        out: GPUArray | None = kwargs.get("out")
        if out is None:
            out = array._new_like_me()
        else:
            layouts = [(each.dtype, each.shape, each.strides) for each in (out, array)]
            assert layouts[0] == layouts[1], "out must have the array's dtype, shape and strides"
        operation = _functions.unary(f"{name}f" if array.dtype == np.float32 else name, array.dtype)
        operation(array, out, over=array, stream=kwargs.get("stream"))
        return out

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"C's `{name}` of each element, in the array's dtype. Takes the keywords `out` and `stream`."
    return function


fabs, ceil, floor, sqrt = map(_unary, ["fabs", "ceil", "floor", "sqrt"])
exp, log, log10 = map(_unary, ["exp", "log", "log10"])
sin, cos, tan, asin, acos, atan = map(_unary, ["sin", "cos", "tan", "asin", "acos", "atan"])
sinh, cosh, tanh = map(_unary, ["sinh", "cosh", "tanh"])


def _on_float32(operation: ElementwiseOp, stream: Stream | None, *inputs: GPUArray) -> list[GPUArray]:
    """Run a kernel whose parameters are `inputs` and then its results, and return those."""
    require_contiguous(*inputs)
    if any(array.dtype != np.float32 for array in inputs):
        name = operation.name.removesuffix("_kernel")
        message = f"cumath.{name} reads every array as float32, on a GPU too, so this result is meaningless"
        warnings.warn(message, RuntimeWarning, stacklevel=3)
    first = inputs[0]
    results = [GPUArray(first.shape, first.dtype) for _ in operation.parameters[len(inputs) :]]
    operation(*inputs, *results, over=first, stream=stream)
    return results


def fmod(arg: GPUArray, mod: GPUArray, stream: Stream | None = None) -> GPUArray:
    """The remainders of `arg / mod`, with the sign of `arg`."""
    return _on_float32(_functions.fmod(), stream, arg, mod)[0]


def ldexp(significand: GPUArray, exponent: GPUArray, stream: Stream | None = None) -> GPUArray:
    """`significand * 2 ** exponent`."""
    return _on_float32(_functions.ldexp(), stream, significand, exponent)[0]


def frexp(arg: GPUArray, stream: Stream | None = None) -> tuple[GPUArray, GPUArray]:
    """The significands and the binary exponents."""
    significand, exponent = _on_float32(_functions.frexp(), stream, arg)
    return significand, exponent


def modf(arg: GPUArray, stream: Stream | None = None) -> tuple[GPUArray, GPUArray]:
    """The fractional parts and the whole parts."""
    whole, fraction = _on_float32(_functions.modf(), stream, arg)
    return fraction, whole
