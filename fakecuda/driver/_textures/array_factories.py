"""CUDA arrays made from NumPy's arrays and from GPUArrays."""

from __future__ import annotations

from typing import Any

import numpy as np

from fakecuda.driver._errors import LogicError
from fakecuda.driver._memory.box_copies import Memcpy2D, Memcpy3D
from fakecuda.driver._textures.arrays import Array, ArrayDescriptor, ArrayDescriptor3D, array3d_flags, array_format

_FORMATS = {
    "uint8": array_format.names["UNSIGNED_INT8"],
    "uint16": array_format.names["UNSIGNED_INT16"],
    "uint32": array_format.names["UNSIGNED_INT32"],
    "int8": array_format.names["SIGNED_INT8"],
    "int16": array_format.names["SIGNED_INT16"],
    "int32": array_format.names["SIGNED_INT32"],
    "float32": array_format.names["FLOAT"],
}
_WORDS_OF_WIDE_TYPES = {"float64": 2, "complex64": 2, "complex128": 4}  # pycuda-helpers.hpp puts them together again


def dtype_to_array_format(dtype: Any) -> array_format:
    for name, channel_format in _FORMATS.items():
        if dtype == getattr(np, name):
            return array_format._of(channel_format)
    raise TypeError(f"cannot convert dtype '{dtype}' to array format")


def _is_row_major(order: str) -> bool:
    if order not in ("C", "F"):
        raise LogicError("order must be either F or C")
    return order == "C"


def _texel(dtype: Any, allow_wide: bool) -> tuple[array_format, int]:
    if allow_wide and dtype.name in _WORDS_OF_WIDE_TYPES:
        return dtype_to_array_format(np.int32), _WORDS_OF_WIDE_TYPES[dtype.name]
    return dtype_to_array_format(dtype), 1


def _filled(source: Any, pitch: int, texel: tuple[array_format, int], extent: tuple[int, ...], flags: int = 0) -> Array:
    """A new array with the rows of `source`, a host array or a device pointer, which lie `pitch` bytes apart."""
    copy: Memcpy2D | Memcpy3D
    descriptor: ArrayDescriptor | ArrayDescriptor3D
    if len(extent) == 3:
        copy, descriptor = Memcpy3D(), ArrayDescriptor3D()
        copy.src_height, copy.depth = extent[1:]
        descriptor.depth, descriptor.flags = extent[2], flags
    else:
        copy, descriptor = Memcpy2D(), ArrayDescriptor()
    descriptor.width, descriptor.height = extent[:2]
    descriptor.format, descriptor.num_channels = texel
    array = Array(descriptor)
    (copy.set_src_device if isinstance(source, int) else copy.set_src_host)(source)
    copy.set_dst_array(array)
    copy.width_in_bytes, copy.src_pitch, copy.height = pitch, pitch, extent[1]
    if isinstance(copy, Memcpy2D):
        copy(aligned=True)
    else:
        copy()
    return array


def matrix_to_array(matrix: Any, order: str, allow_double_hack: bool = False) -> Array:
    """With the order "C" a kernel reads `matrix[y, x]` at (x, y), and with "F" `matrix[x, y]`."""
    rows = np.ascontiguousarray(matrix if _is_row_major(order.upper()) else matrix.T)
    height, width = rows.shape
    texel = _texel(rows.dtype, allow_double_hack and rows.dtype == np.float64)
    return _filled(rows, width * rows.itemsize, texel, (width, height))


def make_multichannel_2d_array(ndarray: Any, order: str) -> Array:
    """The shape is (height, width, channels) with the order "C", and (channels, width, height) with "F"."""
    pixels = ndarray if _is_row_major(order.upper()) else ndarray.T
    height, width, channels = pixels.shape
    return _filled(ndarray, pixels.strides[0], (dtype_to_array_format(pixels.dtype), channels), (width, height))


def _from_strided(source: Any, like: Any, order: str, for_surfaces: bool) -> Array:
    """As in PyCUDA, the order picks the stride between rows but does not swap the axes."""
    is_row_major, extent = _is_row_major(order), tuple(int(size) for size in reversed(like.shape))
    if len(extent) not in (2, 3):
        raise LogicError(f"a CUDA array is made from 2 or 3 dimensions, not {len(extent)}")
    pitch = int(like.strides[0 if is_row_major and len(extent) == 2 else 1])
    flags = array3d_flags.SURFACE_LDST * bool(for_surfaces)
    if for_surfaces and len(extent) == 2:
        extent, flags = (*extent, 1), flags | array3d_flags.ARRAY3D_LAYERED
    return _filled(source, pitch, _texel(like.dtype, allow_wide=True), extent, flags)


def np_to_array(nparray: Any, order: str, allowSurfaceBind: bool = False) -> Array:
    return _from_strided(nparray, nparray, order, allowSurfaceBind)


def gpuarray_to_array(gpuarray: Any, order: str, allowSurfaceBind: bool = False) -> Array:
    return _from_strided(int(gpuarray.ptr), gpuarray, order, allowSurfaceBind)
