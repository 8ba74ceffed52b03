"""`cudaDataType` as NumPy's dtypes. A type that NumPy lacks is a record, which `widen` and `narrow` convert."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fakecuda._runtime.errors import unsupported

DType = np.dtype[Any]
Values = NDArray[Any]

BFLOAT16: DType = np.dtype([("bfloat16", np.uint16)])
_BFLOAT16_NAN = 0x7FFF
E4M3: DType = np.dtype([("e4m3", np.uint8)])
E5M2: DType = np.dtype([("e5m2", np.uint8)])
FLOAT8_TYPES = (E4M3, E5M2)
_FLOAT8_NAN, _FLOAT8_SIGN = 0x7F, 0x80


def complex_of(part: Any) -> DType:
    return np.dtype([("real", part), ("imag", part)])


_DTYPES: dict[int, Any] = {
    **{0: np.float32, 1: np.float64, 2: np.float16, 14: BFLOAT16, 28: E4M3, 29: E5M2},
    **{4: np.complex64, 5: np.complex128, 6: complex_of(np.float16), 15: complex_of(BFLOAT16), 7: complex_of(np.int8)},
    **{3: np.int8, 8: np.uint8, 20: np.int16, 22: np.uint16, 10: np.int32, 12: np.uint32, 24: np.int64, 26: np.uint64},
}


def dtype_of(data_type: int) -> DType:
    if data_type not in _DTYPES:
        raise unsupported(f"the data type {getattr(data_type, 'name', data_type)}")
    dtype: DType = np.dtype(_DTYPES[data_type])
    return dtype


def real_dtype(dtype: DType) -> DType:
    """The type of a complex type's parts; any other type itself."""
    if dtype.kind == "c":
        return np.dtype(dtype.char.lower())
    return dtype["real"] if dtype.names == ("real", "imag") else dtype


@functools.cache
def _float8_values(dtype: DType) -> Values:
    """By their codes. Each type is a half with fewer bits, and E4M3 has numbers in place of the infinities."""
    codes = np.arange(256, dtype=np.uint16)
    if dtype == E5M2:
        return (codes << 8).view(np.float16).astype(np.float32)
    values = (codes >> 7 << 15 | (codes & 0x7F) << 7).view(np.float16).astype(np.float32) * 256
    return np.where(codes & 0x7F == _FLOAT8_NAN, np.float32("nan"), values)


def _float8_codes(values: Values, dtype: DType) -> Values:
    """Saturated."""
    positive = _float8_values(dtype)[:_FLOAT8_SIGN]
    finite = positive[np.isfinite(positive)]
    below, above = (np.searchsorted((finite[:-1] + finite[1:]) / 2, abs(values), side) for side in ("left", "right"))
    codes = np.where(below % 2, above, below) | np.signbit(values) * _FLOAT8_SIGN
    return np.where(np.isnan(values), _FLOAT8_NAN, codes)


def widen(stored: Values) -> Values:
    """Values to compute with. Types narrower than float32 are copied into that; any other array is itself."""
    if stored.dtype == np.float16:
        return stored.astype(np.float32)
    if stored.dtype.names is None:
        return stored
    if stored.dtype == BFLOAT16:
        bits = stored["bfloat16"].astype(np.uint32)
        bits <<= 16
        return bits.view(np.float32)
    if stored.dtype in FLOAT8_TYPES:
        return _float8_values(stored.dtype)[stored.view(np.uint8)]
    values = np.empty_like(stored, np.complex64)
    values.real, values.imag = widen(stored["real"]), widen(stored["imag"])
    return values


def narrow(values: Any, dtype: DType) -> Values:
    """Rounded to the nearest, ties to even."""
    values = np.asarray(values)
    if dtype.names is None:
        return np.asarray(values.astype(dtype, copy=False))
    stored = np.empty_like(values, dtype)
    if dtype == BFLOAT16:
        bits = values.astype(np.float32, copy=False).view(np.uint32)
        stored["bfloat16"] = np.where(np.isnan(values), _BFLOAT16_NAN, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    elif dtype in FLOAT8_TYPES:
        stored[dtype.names[0]] = _float8_codes(values, dtype)
    else:
        stored["real"], stored["imag"] = (narrow(part, dtype["real"]) for part in (values.real, values.imag))
    return np.asarray(stored)
