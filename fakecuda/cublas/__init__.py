"""cuBLAS, in the manner of `fakecuda.cudart`: `status, handle = cublasCreate()`. Programs load it as libcublas."""

from fakecuda.cublas import _api  # noqa: F401
from fakecuda.cublas._library import library as _library

__getattr__ = _library.module_attribute
