"""The types of a matrix product, and the precision that a GPU computes it in."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

import numpy as np

from fakecuda._math import BFLOAT16, DType, Values
from fakecuda._math.elements import complex_of
from fakecuda._runtime import Device
from fakecuda._runtime.errors import not_supported
from fakecuda.cublas._library import types

Compute = types.cublasComputeType_t
HALF, FLOAT, DOUBLE, COMPLEX, DOUBLE_COMPLEX, INT8, INT32 = map(np.dtype, ("f2", "f4", "f8", "c8", "c16", "i1", "i4"))
# By the family of the compute type: the types of A and of C, and then that of alpha and beta.
_SCALE_TYPES: dict[str, dict[tuple[DType, DType], DType]] = {
    "16F": {(HALF, HALF): HALF},
    "32F": {
        **{(each, FLOAT): FLOAT for each in (FLOAT, HALF, BFLOAT16, INT8)},
        **{(each, each): FLOAT for each in (HALF, BFLOAT16)},
        **{(each, COMPLEX): COMPLEX for each in (COMPLEX, complex_of(INT8))},
    },
    "64F": {(each, each): each for each in (DOUBLE, DOUBLE_COMPLEX)},
    "32I": {(INT8, INT32): INT32},
}
_FAMILIES = {0: "32F", 4: "32F", 1: "64F", 5: "64F", 2: "16F", 10: "32I"}  # by cudaDataType
_TENSOR_OP_MATH, _PEDANTIC_MATH, _TF32_MATH = 1, 2, 3
_TERMS_OF_AN_MMA = 16
_EXACT_INT8_TERMS = 1024  # their sum fits in a float
_TILE = 1 << 15  # elements; the sums of a tile stay in the cache


class Arithmetic(NamedTuple):
    scale: DType
    inputs: str = ""  # "tf32" or "half", if tensor cores round them first
    half_terms: int = 0  # if the sum is a half: how many terms are added between its roundings

    def multiply(self, a: Values, b: Values, out: Values | None = None) -> Values:
        """Of matrices or batches. The result is column-major, and is in `out` if that suits."""
        if a.dtype == INT8:
            exact = FLOAT if a.shape[-1] <= _EXACT_INT8_TERMS else DOUBLE
            sums = Arithmetic(exact).multiply(a.astype(exact), b.astype(exact))
            return sums.astype(np.int64 if self.scale == INT32 else FLOAT, copy=False)
        if self.half_terms:
            return _with_half_sums(a, b, self.half_terms)
        if self.inputs and 1 not in (*a.shape[-2:], b.shape[-1]):  # a vector does not go to the tensor cores
            a, b = (_rounded(each, self.inputs) for each in (a, b))
        target = out.swapaxes(-1, -2) if out is not None and out.dtype == a.dtype else None
        product: Values = np.matmul(b.swapaxes(-1, -2), a.swapaxes(-1, -2), out=target).swapaxes(-1, -2)
        return product if out is None or target is None else out


def compute_name(compute: int, math_mode: int = 0) -> str:
    """Such as "32F_FAST_TF32". Older programs give a data type in its place."""
    if compute in _FAMILIES:
        return _FAMILIES[compute] + "_PEDANTIC" * (math_mode & 3 == _PEDANTIC_MATH)
    if not isinstance(compute, Compute) and compute not in list(Compute):
        raise not_supported(f"{compute} is not a compute type")
    name: str = Compute(compute).name.removeprefix("CUBLAS_COMPUTE_")
    return name


def native_compute(dtype: DType) -> int:
    """For the functions that have a type in their name."""
    return {"e": 2, "d": 1, "D": 1}.get(dtype.char, 0)


def arithmetic_for(device: Device, compute: int, a: DType, b: DType, c: DType, math_mode: int = 0) -> Arithmetic:
    name = compute_name(compute, math_mode)
    if a != b or (scale := _SCALE_TYPES[name[:3]].get((a, c))) is None:
        shown = ", ".join(each.names[0] if each == BFLOAT16 and each.names else str(each) for each in (a, b, c))
        raise not_supported(f"CUBLAS_COMPUTE_{name} has no product whose A, B and C are {shown}")
    if name.startswith("16F"):
        return Arithmetic(scale, half_terms=1 if "PEDANTIC" in name else _TERMS_OF_AN_MMA)
    if a not in (FLOAT, COMPLEX) or "PEDANTIC" in name:
        return Arithmetic(scale)
    allows_half = name == "32F_FAST_16F" or (math_mode & 3 == _TENSOR_OP_MATH and a == FLOAT)
    if device.profile.compute_capability < (8, 0):
        return Arithmetic(scale, "half" * allows_half)
    allows_tf32 = allows_half or "FAST" in name or math_mode & 3 == _TF32_MATH
    return Arithmetic(scale, "tf32" * (allows_tf32 and os.environ.get("NVIDIA_TF32_OVERRIDE") != "0"))


def _rounded(values: Values, precision: str) -> Any:
    if values.dtype == COMPLEX:
        rounded = np.empty_like(values)
        rounded.real, rounded.imag = _rounded(values.real, precision), _rounded(values.imag, precision)
        return rounded
    if precision == "half":
        return values.astype(HALF).astype(FLOAT)
    bits = values.view(np.uint32)
    kept: Any = bits >> 13
    kept &= 1
    kept += bits
    kept += 0xFFF
    kept &= 0xFFFFE000
    rounded = kept.view(FLOAT)
    np.copyto(rounded, values, where=np.isnan(values))
    return rounded


def _with_half_sums(a: Values, b: Values, terms: int) -> Values:
    sums = np.zeros((*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), b.shape[-1], a.shape[-2]), FLOAT)
    left, right = np.ascontiguousarray(b.swapaxes(-1, -2)), np.ascontiguousarray(a.swapaxes(-1, -2))
    rows = max(1, _TILE * sums.shape[-2] // max(sums.size, 1))
    for row in range(0, sums.shape[-2], rows):
        tile = sums[..., row : row + rows, :]
        scratch = np.empty(tile.shape, FLOAT)
        for k in range(0, a.shape[-1], terms):
            tile += np.matmul(left[..., row : row + rows, k : k + terms], right[..., k : k + terms, :], out=scratch)
            _round_to_half(tile, scratch)
    return sums.swapaxes(-1, -2)


def _round_to_half(values: Values, scratch: Values) -> None:
    """Several times faster than two casts: adding a number whose last place is the half's makes the processor round."""
    exponents = np.bitwise_and(values.view(np.uint32), 0x7F800000, out=scratch.view(np.uint32))
    np.clip(exponents, np.uint32(113 << 23), np.uint32(143 << 23), out=exponents)
    scratch *= np.float32(1.5 * 2**13)
    values += scratch
    values -= scratch
    values *= np.float32(2.0**112)  # it overflows where a half does
    values *= np.float32(2.0**-112)
