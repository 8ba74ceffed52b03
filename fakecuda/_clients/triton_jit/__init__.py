"""Triton. Its compiler, its ptxas and its launcher run as they are, on our libcuda, and its cubins carry our image."""

from __future__ import annotations

import functools
import os
from typing import Any

from fakecuda._clients import import_hook, libraries
from fakecuda._clients.triton_jit import autotuning, caches, timing
from fakecuda._native.installation import library_path


def serve() -> None:
    os.environ["TRITON_LIBCUDA_PATH"] = os.path.dirname(library_path())
    caches.redirect("TRITON_CACHE_DIR", "triton")
    import_hook.after_import("triton.runtime.cache", caches.keep_keys_apart)
    import_hook.after_import("triton.runtime.jit", caches.key_by_file)
    import_hook.after_import("triton.backends.nvidia.compiler", _add_images)
    import_hook.after_import("triton.runtime.autotuner", autotuning.replace_timing)
    import_hook.after_import("triton.testing", timing.shorten_benchmarks)


def _add_images(compiler: Any) -> None:
    """With the image in the cubin any loader works, such as Inductor's, which reads the file."""
    make_cubin = compiler.CUDABackend.make_cubin

    @functools.wraps(make_cubin)
    def make_cubin_with_image(backend: Any, ptx: str, *arguments: Any, **options: Any) -> bytes:
        from fakecuda._compile.images.triton import with_image

        return with_image(make_cubin(backend, ptx, *arguments, **options), ptx)

    compiler.CUDABackend.make_cubin = make_cubin_with_image


def refuse(reason: str) -> None:
    import_hook.after_import("triton.backends.nvidia.driver", functools.partial(_deactivate, reason))


def _deactivate(reason: str, driver: Any) -> None:
    def is_active() -> bool:
        libraries.say_once(f"{reason}. With TRITON_INTERPRET=1 it runs its kernels on the CPU")
        return False

    driver.CudaDriver.is_active = staticmethod(is_active)
