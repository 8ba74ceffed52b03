"""CuPy contains several copies of NVIDIA's static runtime. If only some calls reached us, its sums would be zero."""

from __future__ import annotations

import functools
import sys
from typing import Any, NoReturn

from fakecuda._clients import import_hook

_GPU_USERS = ("numba.cuda", "cuda.core")


def refuse(reason: str) -> None:
    # A program that has found a GPU takes any CuPy that it can import for a working one.
    if "cupy" not in sys.modules and (user := next((name for name in _GPU_USERS if name in sys.modules), None)):
        message = f"fakecuda: {reason}, so it is hidden from programs that have imported {user}"
        raise ModuleNotFoundError(f"{message}. If the program only needs to import it, do that first", name="cupy")
    import_hook.after_import("cupy", functools.partial(_refuse_arrays, reason))


def _refuse_arrays(reason: str, cupy: Any) -> None:
    def fail(*arguments: object, **options: object) -> NoReturn:
        no_device = cupy.cuda.runtime.CUDARuntimeError(100)
        no_device.args = (f"{no_device} (fakecuda: {reason})",)
        raise no_device

    cupy.cuda.set_allocator(fail)
