"""cuda.bindings. Its driver, NVRTC and nvJitLink modules load our libraries by soname, and need nothing more."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from fakecuda._clients import import_hook, libraries
from fakecuda._clients.table import DRIVER
from fakecuda._native import unserved_packages


def refuse(reason: str) -> None:
    libraries.hide([DRIVER], reason)
    # Releases before 13.4 open the driver from C, where hiding it has no effect.
    unserved_packages.add("cuda.bindings", functools.partial(libraries.say_once, reason))


def serve() -> None:
    if reason := libraries.why_hidden(DRIVER):  # a client that stands on this one is turned off
        refuse(reason)
    if reason := libraries.why_no_nvjitlink():
        import_hook.after_import("cuda.pathfinder", functools.partial(_hide_nvjitlink, reason))
    if runtime := sys.modules.get("cuda.bindings.runtime"):
        # Only when it is used, since PyTorch and Numba import it in any case.
        for name, value in list(vars(runtime).items()):
            if name.startswith("cuda") and callable(value) and not isinstance(value, type):
                setattr(runtime, name, _too_late(value))
    else:
        import_hook.after_import("cuda.bindings.cyruntime", _serve_runtime)


def _hide_nvjitlink(reason: str, pathfinder: Any) -> None:
    """cuda.core links through the driver only if the library is not found, and not if a toolkit's fails to load."""
    load = pathfinder.load_nvidia_dynamic_lib

    @functools.wraps(load)
    def load_others(libname: str) -> Any:
        if libname == "nvJitLink":
            raise pathfinder.DynamicLibNotFoundError(reason)
        return load(libname)

    pathfinder.load_nvidia_dynamic_lib = load_others


def _serve_runtime(module: ModuleType) -> None:
    from fakecuda._clients.runtime_capsules import replace_functions

    replace_functions(module.__pyx_capi__)


def _too_late(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def explain_and_call(*arguments: Any, **options: Any) -> Any:
        libraries.say_too_late("cuda.bindings.runtime", "NVIDIA's static runtime")
        return function(*arguments, **options)

    return explain_and_call
