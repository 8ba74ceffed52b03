"""The 128 opaque bytes of a tensor map, as the driver encodes them and `tensormap.replace` edits them.

The layout is our own. Kernels build a map from zeros, so zero is the default of each field, and counts are less one.
"""

from __future__ import annotations

import ctypes
from enum import IntEnum

MAP_BYTES, MAX_RANK = 128, 5


class Element(IntEnum):
    """As `tensormap.replace.elemtype` numbers them."""

    U8 = 0
    U16 = 1
    U32 = 2
    S32 = 3
    U64 = 4
    S64 = 5
    F16 = 6
    F32 = 7
    F32_FTZ = 8
    F64 = 9
    BF16 = 10
    TF32 = 11
    TF32_FTZ = 12

    @property
    def size(self) -> int:
        return int(self.name.removesuffix("_FTZ").lstrip("USBTF")) // 8

    @property
    def is_float(self) -> bool:
        return self >= Element.F16


class TensorMap(ctypes.Structure):
    _fields_ = (
        ("address", ctypes.c_uint64),
        ("last_axis", ctypes.c_uint8),
        ("element", ctypes.c_uint8),
        ("unused", ctypes.c_uint16),  # CUTLASS and Triton clear a bit here, to work around a bug of NVIDIA's driver
        ("interleave", ctypes.c_uint8),
        ("swizzle", ctypes.c_uint8),
        ("fills_with_nan", ctypes.c_uint8),
        ("is_im2col", ctypes.c_uint8),
        ("strides", ctypes.c_uint64 * MAX_RANK),
        ("last_indices", ctypes.c_uint32 * MAX_RANK),
        ("last_in_box", ctypes.c_uint8 * MAX_RANK),
        ("skipped", ctypes.c_uint8 * MAX_RANK),  # by an element stride
        ("last_pixel", ctypes.c_uint16),
        ("lower_corner", ctypes.c_int16 * 3),
        ("upper_corner", ctypes.c_int16 * 3),
    )
