"""cuSPARSE, in the manner of `fakecuda.cudart`: `status, handle = cusparseCreate()`. Programs load libcusparse."""

from fakecuda.cusparse import _api  # noqa: F401
from fakecuda.cusparse._library import library as _library

__getattr__ = _library.module_attribute
