"""cuBLASLt, in the manner of `fakecuda.cudart`. Programs load it as libcublasLt."""

from fakecuda.cublas.lt import _api, _descriptors  # noqa: F401
from fakecuda.cublas.lt._library import library as _library

__getattr__ = _library.module_attribute
