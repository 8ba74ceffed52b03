"""`pycuda.gpuarray`: NumPy-like arrays in device memory."""

import numpy as np

from fakecuda import driver as drv
from fakecuda import elementwise
from fakecuda.characterize import has_double_support
from fakecuda.compyte.array import get_common_dtype
from fakecuda.elementwise._grid import splay
from fakecuda.gpuarray._array import GPUArray
from fakecuda.gpuarray._copies import memcpy_discontig
from fakecuda.gpuarray._creation import arange, empty_like, ones, ones_like, to_gpu, to_gpu_async, zeros, zeros_like
from fakecuda.gpuarray._indexing import multi_put, multi_take, multi_take_put, take
from fakecuda.gpuarray._layout import compact_strides
from fakecuda.gpuarray._reduction.functions import (
    all,
    any,
    dot,
    max,
    min,
    subset_dot,
    subset_max,
    subset_min,
    subset_sum,
    sum,
)
from fakecuda.gpuarray._selection import if_positive, logical_and, logical_not, logical_or, maximum, minimum, where
from fakecuda.gpuarray._shapes import concatenate, reshape, stack, transpose
from fakecuda.gpuarray._vectors import vec

empty = GPUArray

# PyCUDA's private names that libraries use.
_compact_strides = compact_strides
_get_common_dtype = get_common_dtype
_memcpy_discontig = memcpy_discontig

__all__ = [
    "GPUArray",
    "all",
    "any",
    "arange",
    "concatenate",
    "dot",
    "empty",
    "empty_like",
    "if_positive",
    "logical_and",
    "logical_not",
    "logical_or",
    "max",
    "maximum",
    "min",
    "minimum",
    "multi_put",
    "multi_take",
    "multi_take_put",
    "ones",
    "ones_like",
    "reshape",
    "splay",
    "stack",
    "subset_dot",
    "subset_max",
    "subset_min",
    "subset_sum",
    "sum",
    "take",
    "to_gpu",
    "to_gpu_async",
    "transpose",
    "vec",
    "where",
    "zeros",
    "zeros_like",
]
# PyCUDA's module imports these, and programs take them from it.
__all__ += ["drv", "elementwise", "has_double_support", "np"]
