"""Runs PyCUDA, Numba and other CUDA code, unmodified, on machines with no GPU.

PYTEST_DONT_REWRITE: pytest would otherwise warn when this package, which has a plugin, was imported before it.
"""

from __future__ import annotations

from fakecuda._install import install as install

# There is no __all__: as with PyCUDA, `from pycuda import *` gives the submodules that have been imported.

# The release of PyCUDA that this package stands in for.
VERSION = (2026, 1)
VERSION_STATUS = ""
VERSION_TEXT = "2026.1"


def __getattr__(name: str) -> object:
    """These are imported on first use, to keep start-up short."""
    value: object
    match name:
        case "__version__":
            from fakecuda._version import __version__ as value
        case "check":
            from fakecuda._checker.session import check as value
        case "configure":
            from fakecuda._settings import configure as value
        case "profile":
            from fakecuda._profiler import profile as value
        case "_driver":  # tracebacks show `pycuda._driver.LogicError`, so programs catch it by that name
            import fakecuda._driver as value
        case _:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return value
