"""CuPy. It has five copies of NVIDIA's static runtime, and if one of them were left in use, its results would be junk.

| CuPy's module | What takes its place |
|---|---|
| `runtime` | `runtime.pyx`, through `capsules.py` |
| `cub`, `thrust` | `reductions.py` and `sorting.py`, which compute with NumPy |
| `_generator_api` | `generators.py`, which compiles the wheel's own source |
| `jitify` | Nothing, since it calls only NVRTC |

Each of those modules imports nothing of CuPy's at its top, and is itself imported only with the part that it serves.
"""

from __future__ import annotations

import functools
import sys
from importlib import import_module
from types import ModuleType
from typing import Any, NoReturn

from fakecuda._clients import import_hook
from fakecuda._clients.cupy_arrays import compiling, math_libraries

_TOO_LATE = (
    "cupy was imported before fakecuda was installed, and already uses NVIDIA's static runtime. "
    "Call fakecuda.install() before that import, or start the program with `fakecuda run`"
)
_CHANGES = {
    "cupy_backends.cuda.api.runtime": "capsules.replace_functions",
    "cupy.cuda.cub": "reductions.replace_functions",
    "cupy.cuda.thrust": "sorting.replace_functions",
    "cupy.cuda.memory": "pools.lend_arrays",
    "cupy.cuda.function": "launches.watch_arguments",
    "cupy.random._generator_api": "generators.serve",
    "cupyx.jit._compile": "jit_lines.add_while_transpiling",
    "cupyx.jit._interface": "jit_lines.hide_from_program",
}


def serve() -> None:
    if "cupy._core" in sys.modules:
        refuse(_TOO_LATE)
        return
    compiling.prepare()
    math_libraries.prepare()
    import_hook.before_import("cupy.random._generator_api", functools.partial(_run, "generators.export_symbols"))
    for module, change in _CHANGES.items():
        import_hook.after_import(module, functools.partial(_run, change))


def _run(change: str, *theirs: ModuleType) -> None:
    module, _, function = change.partition(".")
    getattr(import_module(f"{__name__}.{module}"), function)(*theirs)


def refuse(reason: str) -> None:
    import_hook.after_import("cupy", functools.partial(_refuse_arrays, reason))


def _refuse_arrays(reason: str, cupy: Any) -> None:
    failure = cupy.cuda.runtime.CUDARuntimeError
    describe = failure.__init__

    def describe_with_reason(error: Any, status: int) -> None:
        describe(error, status)
        error.args = (f"{error} (fakecuda: {reason})",)

    def fail(size: int) -> NoReturn:
        raise failure(100)  # cudaErrorNoDevice

    failure.__init__ = describe_with_reason
    cupy.cuda.set_allocator(fail)
