"""Puts our libcudart in the place of the static runtime inside cuda.bindings, which cannot start on our driver.

Every caller gets the runtime's functions from the capsules that the Cython module `cyruntime` publishes. That is a
convention and no promise, so a function is served only if its capsule has the signature that ours has.
"""

from __future__ import annotations

import ctypes
import functools
import os
import re
from typing import Any

from fakecuda._clients import cython_capsules
from fakecuda._clients.table import RUNTIME
from fakecuda._runtime import Code, CudaError
from fakecuda.cudart._library import library

_PER_THREAD_VARIABLE = "CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM"
_SAME_FUNCTIONS = {"getLocalRuntimeVersion": "cudaRuntimeGetVersion"}
_CYTHON_TYPES = {
    "size_t": "unsigned long",
    "unsigned PY_LONG_LONG": "unsigned long long",
    "GLuint": "unsigned int",
    "GLenum": "unsigned int",
}
_DECORATION = re.compile(r"\b(const|struct|union|enum)\b|\b__pyx_t_\w+_9cyruntime_|\*")


def replace_functions(capsules: dict[str, object]) -> None:
    runtime = ctypes.CDLL(RUNTIME)
    suffixes = ("_ptds", "_ptsz", "") if int(os.environ.get(_PER_THREAD_VARIABLE, 0)) else ("",)
    for published, capsule in capsules.items():
        name, signature = _SAME_FUNCTIONS.get(published, published), cython_capsules.signature(capsule)
        ours = _our_types(name)
        if ours == _types_in(signature):
            function = next(runtime[name + suffix] for suffix in suffixes if hasattr(runtime, name + suffix))
        elif not signature.startswith("cudaError_t ("):
            continue  # it cannot fail, so it needs no driver: make_cudaExtent, for one
        elif ours is None:
            function = _refusal(name, "fakecuda does not implement this function")
        else:
            function = _refusal(name, f"this cuda.bindings declares it as `{signature}`, which fakecuda does not know")
        cython_capsules.point_to(capsule, ctypes.cast(function, ctypes.c_void_p))


def _our_types(name: str) -> list[tuple[str, int]] | None:
    """The base type and the count of pointers, for the result and each parameter."""
    if name not in library.types.header.functions:
        return None
    result, parameters = library.types.header.functions[name]
    return [(base.removeprefix("struct "), pointers) for _, base, pointers, _ in (result, *parameters)]


def _types_in(signature: str) -> list[tuple[str, int]]:
    result, _, parameters = signature.removesuffix(")").partition("(")
    spellings = {**_CYTHON_TYPES, **library.types.header.renames}
    types = []
    for text in [result, *([] if parameters == "void" else parameters.split(","))]:
        base = _DECORATION.sub("", text).strip()
        types.append((spellings.get(base, base), text.count("*")))
    return types


@functools.cache  # which keeps it alive
def _refusal(name: str, reason: str) -> Any:
    """A C function that ignores its arguments, and fails as the runtime's own do."""
    return ctypes.CFUNCTYPE(ctypes.c_int)(lambda: int(library.fail(name, CudaError(Code.NOT_SUPPORTED, reason))))
