"""Puts our functions in the place of those of CuPy's module `runtime`, which call NVIDIA's static runtime.

CuPy's other modules get them from the capsules that it publishes. That is a convention and no promise, so CuPy is
served only if every capsule has the signature that ours has.
"""

from __future__ import annotations

import re
from typing import Any

from fakecuda import cudart
from fakecuda._clients import cython_capsules
from fakecuda._clients.cupy_arrays import runtime as ours
from fakecuda._clients.cupy_arrays.releases import build_version, unknown

_OBJECT, _OPTIONAL_ARGUMENTS = r"struct __pyx_obj_\w+", r"__pyx_opt_args_\w+"


def replace_functions(theirs: Any) -> None:
    capsules = {name: each for name, each in theirs.__pyx_capi__.items() if "(" in cython_capsules.signature(each)}
    for name, capsule in capsules.items():
        if name not in ours.__pyx_capi__ or _signature(capsule) != _signature(ours.__pyx_capi__[name]):
            raise unknown(f"its runtime has `{name}` as `{cython_capsules.signature(capsule)}`")
    functions = [name for name, value in vars(theirs).items() if type(value) is type(theirs.getDevice)]
    functions = [name for name in functions if not name.startswith(("__pyx", "_export"))]
    if missing := [name for name in functions if not hasattr(ours, name)]:
        raise unknown(f"its runtime has `{missing[0]}`")
    ours.attach(theirs, build_version())
    for name, capsule in capsules.items():
        cython_capsules.point_to(capsule, cython_capsules.address(ours.__pyx_capi__[name]))
    for name in functions:
        setattr(theirs, name, getattr(ours, name))
    theirs.CUDARuntimeError.__init__ = _describe_error


def _signature(capsule: object) -> str:
    """Without the names that Cython makes from the module's own."""
    return re.sub(_OPTIONAL_ARGUMENTS, "", re.sub(_OBJECT, "PyObject", cython_capsules.signature(capsule)))


def _describe_error(error: Any, status: int) -> None:
    name, text = (describe(status)[1].decode() for describe in (cudart.cudaGetErrorName, cudart.cudaGetErrorString))
    RuntimeError.__init__(error, f"{name}: {text}")
    error.status = status
