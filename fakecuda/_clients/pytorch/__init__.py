"""PyTorch's CUDA build. Its `torch.cuda`, allocator, streams, autograd and autocast run as they are, on our libcudart.

Its own kernels are machine code, so each is replaced by the CPU kernel of the same operator, working on device memory.
This module is imported before PyTorch, and the others after it.
"""

from __future__ import annotations

import functools
import os
import sys
from importlib import import_module
from typing import Any, NoReturn

from fakecuda._clients import import_hook, libraries
from fakecuda._clients.pytorch import builds
from fakecuda._clients.triton_jit import inductor


def serve() -> None:
    cuda_version = builds.cuda_version()
    if cuda_version is None:
        libraries.say_once(builds.CPU_ONLY)
    elif (sonames := builds.LIBRARIES.get(cuda_version.partition(".")[0])) is None:
        _say_and_refuse(f"PyTorch sees no GPU, since it was built for CUDA {cuda_version}: {builds.ADVICE}")
    elif "torch" in sys.modules:
        libraries.say_too_late("torch", "NVIDIA's libcudart")
        refuse("PyTorch was imported before fakecuda was installed")
    else:
        libraries.preload(sonames)
        _spare_nvidias_copies(sonames)
        inductor.serve()
        import_hook.after_import("torch", _adapt)


def _spare_nvidias_copies(sonames: list[str]) -> None:
    """PyTorch first loads the wheels' libraries by their paths. They would never be called, and they are vast."""
    import ctypes

    library: Any = ctypes.CDLL
    load = library.__init__

    def load_ours(self: object, path: Any, *arguments: Any, **options: Any) -> None:
        name = os.path.basename(str(path))
        load(self, name if name in sonames else path, *arguments, **options)

    library.__init__ = load_ours
    import_hook.before_import("torch._C", lambda: setattr(library, "__init__", load))


def _adapt(torch: Any) -> None:
    if missing := builds.missing_parts(torch):
        _say_and_refuse(f"PyTorch {torch.__version__} sees no GPU, since it lacks {missing}: {builds.ADVICE}")
    else:
        import_module("fakecuda._clients.pytorch.overrides").install()


def _say_and_refuse(reason: str) -> None:
    libraries.say_once(reason)
    refuse(reason)


def refuse(reason: str) -> None:
    import_hook.after_import("torch", functools.partial(_hide_devices, reason))


def _hide_devices(reason: str, torch: Any) -> None:
    if getattr(getattr(torch, "version", None), "cuda", None) is None:
        return

    def fail() -> NoReturn:
        raise RuntimeError(f"fakecuda: {reason}")

    torch._C._cuda_init = fail
    torch._C._cuda_getDeviceCount = lambda: 0
    torch.cuda._device_count_nvml = lambda: 0  # it asks NVML through ctypes, where we cannot tell who is calling
