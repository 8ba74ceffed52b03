"""CuPy compiles with our NVRTC and nvcc, against the wheels' headers, into a cache of its own."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import re
from typing import Any

from fakecuda._clients import import_hook
from fakecuda._compile import text
from fakecuda._compile.file_names import CLIENT_SOURCES, EMPTY_FOLDER, PACKAGE_FOLDER, STRING_SOURCE
from fakecuda._compile.locations.callers import callers
from fakecuda._compile.wheels import compiler_version, wheel_file
from fakecuda._settings import settings
from fakecuda._version import __version__

_KERNEL_NAME = re.compile(r"__global__\s+(?:\w+\s*\([^()]*\)\s*|void\s+)+(\w+)")
_RUNS_USERS_KERNELS = re.compile(r"cupyx\.(jit|profiler|time|scipy\.ndimage\._filters(_generic)?$)|cupy\._functional")


def prepare() -> None:
    folder = os.path.join(settings.cache_dir, "cupy")
    with contextlib.suppress(OSError):
        os.makedirs(folder, exist_ok=True)
    if os.access(folder, os.W_OK):  # CuPy fails if it cannot write
        os.environ["CUPY_CACHE_DIR"] = folder
    import_hook.after_import("cupy._environment", _use_wheels)
    import_hook.after_import("cupy.cuda.compiler", _keep_cache_apart)
    import_hook.after_import("cupy.cuda.compiler", _name_sources)
    import_hook.after_import("cupy.cuda.compiler", _fit_nvcc_calls)


def headers_folder() -> str:
    return os.path.dirname(wheel_file("include/cuda_runtime.h") or "")


def _use_wheels(environment: Any) -> None:
    """A toolkit on the machine may be of another version, and its nvcc makes machine code."""
    environment._cuda_path = os.path.dirname(headers_folder())
    nvcc = os.path.join(PACKAGE_FOLDER, "_stand_ins", "bin", "nvcc")
    environment._nvcc_path = "nvcc" if " " in nvcc else nvcc  # CuPy splits it at spaces, and it is first on PATH


def _keep_cache_apart(compiler: Any) -> None:
    """The keys differ too, for a program that chooses a folder or a back end itself."""
    their_key = compiler._get_cupy_cache_key
    compiler._get_cupy_cache_key = lambda: f"{their_key()} fakecuda {__version__} {settings.debug}"
    # To learn the compiler's version, CuPy would compile an empty file in every process, even with all else cached.
    compiler._preprocess = lambda source, options, arch, backend: compiler_version()
    compiler._nvrtc_version = tuple(map(int, compiler_version().split(".")[:2]))


def _fit_nvcc_calls(compiler: Any) -> None:
    """Our nvcc has a CCCL that CuPy's cannot be mixed with, and loading an image links it with the device's runtime."""
    run_nvcc = compiler.compile_using_nvcc

    @functools.wraps(run_nvcc)
    def run_once(source: str, options: tuple[str, ...] = (), *rest: Any, **keywords: Any) -> Any:
        keywords.pop("separate_compilation", None)
        return run_nvcc(source, tuple(word for word in options if "/cupy/_cccl/" not in word), *rest, **keywords)

    compiler.compile_using_nvcc = run_once


def _name_sources(compiler: Any) -> None:
    """CuPy names each by a hash, in a folder that it has removed. Our name tells the user's kernels from its own."""
    create = compiler._NVRTCProgram.__init__

    @functools.wraps(create)
    def create_named(program: Any, src: str, name: str = "default_program", *rest: Any, **options: Any) -> None:
        if re.search(r"^$|/[0-9a-f]{40}\.cubin\.cu$", name):
            kernels = _KERNEL_NAME.findall(src)
            is_own = kernels and (_is_called_by_cupy() or _has_cupys_names(kernels))
            name = f"{CLIENT_SOURCES}{kernels[0]}.cu" if is_own else f"{EMPTY_FOLDER}/{STRING_SOURCE}"
        create(program, src, name, *rest, **options)

    compiler._NVRTCProgram.__init__ = create_named


def _is_called_by_cupy() -> bool:
    frame, modules = inspect.currentframe(), []
    while frame and (module := frame.f_globals.get("__name__", "")).partition(".")[0] in ("fakecuda", "cupy", "cupyx"):
        modules += [module] * (module not in (__name__, "cupy.cuda.compiler"))
        frame = frame.f_back
    return bool(modules) and not any(map(_RUNS_USERS_KERNELS.match, modules))


def _has_cupys_names(kernels: list[str]) -> bool:
    """For what its compiled modules ask for, since those leave no frame. A user may choose such a name too."""
    if not all(name.startswith(("cupy_", "cupyx_")) for name in kernels):
        return False
    calling = list(dict.fromkeys(file for file, _ in callers()))
    return not any(kernels[0] in (text.read_if_possible(file) or "") for file in calling)
