"""Leads CuPy to our math libraries, each when it is first used, and refuses the libraries that we do not have."""

from __future__ import annotations

import functools
from typing import Any, NoReturn

from fakecuda._clients import import_hook, libraries
from fakecuda._clients.cupy_arrays.compiling import headers_folder
from fakecuda._clients.cupy_arrays.releases import build_version

_LIBS = "cupy_backends.cuda.libs"
# The modules that are linked against each library, and its sonames' numbers for CUDA 12 and 13.
_LINKED = {
    "cublas": ([f"{_LIBS}.cublas"], 12, 13),
    "cufft": (["cupy.cuda.cufft"], 11, 12),
    "curand": ([f"{_LIBS}.curand"], 10, 10),
    "cusolver": ([f"{_LIBS}.cusolver", "cupyx.cusolver", "cupyx._cusolver"], 11, 12),
    "cusparse": ([f"{_LIBS}.cusparse"], 12, 12),
    "nvrtc": (["cupy.cuda.jitify"], 12, 13),
}
_ABSENT = {"cudnn": "cuDNN", "cusparselt": "cuSPARSELt", "cutensor": "cuTENSOR", "nccl": "NCCL"}


def prepare() -> None:
    for name, (modules, _, _) in _LINKED.items():
        for module in modules:
            import_hook.before_import(module, functools.partial(_load, name))
    for name in _ABSENT:
        import_hook.before_import(f"{_LIBS}.{name}", functools.partial(_refuse, name))
    import_hook.after_import("cupy._environment", _stop_preloading)
    import_hook.after_import("cuda.pathfinder", _redirect_pathfinder)
    import_hook.after_import("cupy.fft._callback", _refuse_static_callbacks)


def _load(name: str) -> Any:
    _, for_12, for_13 = _LINKED[name]
    return libraries.load_for_soname(f"lib{name}.so.{for_12 if build_version() < 13000 else for_13}")


def _refuse(name: str) -> NoReturn:
    raise ImportError(f"fakecuda does not provide {_ABSENT[name]}")


def _stop_preloading(environment: Any) -> None:
    """NVIDIA's cuTENSOR would bring their cuBLAS with it, and installing the missing library would be no help."""
    environment._preload_library = environment._preload_warning = lambda *arguments: None


def _redirect_pathfinder(pathfinder: Any) -> None:
    """It would load NVIDIA's wheels if ours were not loaded yet, and all that their libraries need in any case."""
    load, find_headers = pathfinder.load_nvidia_dynamic_lib, getattr(pathfinder, "find_nvidia_header_directory", None)

    @functools.wraps(load)
    def load_ours(libname: str) -> Any:
        if libname.lower() in _ABSENT:
            raise pathfinder.DynamicLibNotFoundError(f"fakecuda does not provide {_ABSENT[libname.lower()]}")
        if libname not in _LINKED or libname == "nvrtc":
            return load(libname)
        try:
            library = _load(libname)
        except ImportError as error:
            raise pathfinder.DynamicLibNotFoundError(str(error)) from None
        return pathfinder.LoadedDL(library._name, False, library._handle, "fakecuda")

    pathfinder.load_nvidia_dynamic_lib = load_ours
    if find_headers:
        pathfinder.find_nvidia_header_directory = lambda libname: (
            headers_folder() if libname == "cudart" else find_headers(libname)
        )


def _refuse_static_callbacks(callbacks: Any) -> None:
    def refuse(*arguments: object, **options: object) -> NoReturn:
        raise NotImplementedError("fakecuda does not provide cuFFT's callbacks")

    callbacks._CallbackManager = refuse
