"""cuSOLVER, in the manner of `fakecuda.cudart`: `status, handle = cusolverDnCreate()`. Programs load libcusolver."""

from fakecuda.cusolver import _api  # noqa: F401
from fakecuda.cusolver._library import library as _library

__getattr__ = _library.module_attribute
