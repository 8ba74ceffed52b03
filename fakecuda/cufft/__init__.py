"""cuFFT, in the manner of `fakecuda.cudart`: `status, plan = cufftCreate()`. Programs load it as libcufft."""

from fakecuda.cufft import _api  # noqa: F401
from fakecuda.cufft._library import library as _library

__getattr__ = _library.module_attribute
