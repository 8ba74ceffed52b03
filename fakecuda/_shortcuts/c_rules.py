"""CUDA C's conversions and integer division, where they differ from NumPy's."""

from __future__ import annotations

from typing import Any, TypeAlias

import numpy as np

from fakecuda._shortcuts import loops

DType: TypeAlias = "np.dtype[Any]"
Values: TypeAlias = "np.ndarray[Any, Any]"

PIECE = 1 << 18  # elements that are computed at a time, so that a temporary array is small

_NUMBERS = frozenset(map(np.dtype, "?bBhHiIlLfdFD"))


def are_numbers(*dtypes: DType) -> bool:
    """Whether each is one of C's arithmetic types or a `pycuda::complex`."""
    return _NUMBERS.issuperset(dtypes)


def are_real(*dtypes: DType) -> bool:
    return all(dtype in _NUMBERS and dtype.kind != "c" for dtype in dtypes)


def are_floats(*dtypes: DType) -> bool:
    return all(dtype in _NUMBERS and dtype.kind == "f" for dtype in dtypes)


def real_part(dtype: DType) -> DType:
    """The type of a complex number's parts; a real type is its own."""
    return np.dtype(dtype.char.lower()) if dtype.kind == "c" else dtype


def promoted(first: DType, second: DType) -> DType:
    """The type in which C operates on two real numbers: its usual arithmetic conversions."""
    return max(np.dtype(np.int32), first, second, key=lambda t: (t.kind == "f", t.itemsize, t.kind == "u"))


def convert(values: Any, dtype: DType) -> Any:
    """A cast of an array or a NumPy scalar, which is not copied if it has that type already."""
    if values.dtype == dtype:
        return values
    if not _is_clamped(values.dtype, dtype):
        return values.astype(dtype)
    whole = np.empty(values.shape, dtype)
    assign(whole, values)
    return whole


def assign(target: Values, values: Values) -> None:
    """`target[i] = values[i]`, for a dense target of the same shape."""
    if not _is_clamped(values.dtype, target.dtype):
        np.copyto(target, values, casting="unsafe")
    elif target.itemsize < 4:
        np.copyto(target, convert(values, np.dtype(f"{target.dtype.kind}4")), casting="unsafe")
    else:
        name = "from float" if values.itemsize == 4 else "from double"
        loops.run(name, target.size, np.ascontiguousarray(values), target.view(target.dtype.str))  # "q" as "l"


def _is_clamped(source: DType, target: DType) -> bool:
    """The GPU clamps a float to an integer register's range; narrower types then keep its low bits."""
    return source.kind == "f" and target.kind in "iu"


def divide(x: Any, y: Any, out: Values) -> None:
    """`out = x / y`, all of one integer type, rounded towards zero."""
    by_zero = None if np.all(y) else np.where(y == 0, _quotient_by_zero(x, out.dtype), 0)
    if out.itemsize < 8 or -(2**52) < int(x.min()) <= int(x.max()) < 2**52:
        # Exact, since a double has room for the dividend, and several times faster than integer division.
        np.divide(x, y, out=out, dtype=np.float64, casting="unsafe")
    else:
        np.floor_divide(x - np.fmod(x, y) if out.dtype.kind == "i" else x, y, out=out)
    if by_zero is not None:
        np.copyto(out, by_zero, where=by_zero != 0, casting="unsafe")


def _quotient_by_zero(x: Any, dtype: DType) -> Any:
    """All ones, but the compiler divides 64-bit operands in 32 bits if they fit."""
    ones = ~np.zeros((), dtype)
    return np.where(x >> dtype.type(32) == 0, dtype.type(0xFFFFFFFF), ones) if dtype.itemsize == 8 else ones
