"""What the math libraries share: handles, operands, and calls that NumPy or SciPy computes as work in a stream."""

from fakecuda._abi import Address
from fakecuda._math.calls import Call, Scalar, host_array
from fakecuda._math.elements import BFLOAT16, DType, Values, dtype_of, narrow, real_dtype, widen
from fakecuda._math.handles import LibraryHandle, find_stream
from fakecuda._math.library import Failure, MathLibrary, scipy
from fakecuda._math.operands import Operand, matrix, vector

__all__ = [
    "BFLOAT16",
    "Address",
    "Call",
    "DType",
    "Failure",
    "LibraryHandle",
    "MathLibrary",
    "Operand",
    "Scalar",
    "Values",
    "dtype_of",
    "find_stream",
    "host_array",
    "matrix",
    "narrow",
    "real_dtype",
    "scipy",
    "vector",
    "widen",
]
