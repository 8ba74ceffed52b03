"""cuRAND's host API, in the manner of `fakecuda.cudart`. Programs load it as libcurand."""

from fakecuda.curand import _api  # noqa: F401
from fakecuda.curand._library import library as _library

__getattr__ = _library.module_attribute
