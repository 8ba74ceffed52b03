"""Numba's CUDA target needs only our libraries to run. This gives its kernels their lines, and a cache of their own."""

from __future__ import annotations

import os
import sys
from typing import Any

from fakecuda._clients import import_hook, numba_lines
from fakecuda._settings import settings
from fakecuda._version import __version__


def serve() -> None:
    import_hook.after_import("numba.cuda.lowering", numba_lines.record_while_lowering)
    import_hook.after_import("numba.cuda.codegen", numba_lines.add_while_linking)
    import_hook.after_import("numba.cuda.dispatcher", _keep_cache_apart)
    _search_for_driver_again()


def _search_for_driver_again() -> None:
    """Numba looks for it on import, which may have come before `install()`."""
    driver: Any = getattr(sys.modules.get("numba.cuda.cudadrv.driver"), "driver", None)
    if getattr(driver, "initialization_error", None):
        driver.__init__()


def _keep_cache_apart(dispatcher: Any) -> None:
    """`cache=True` stores our image where a GPU's cubin would be. The CPU target's cache is left alone."""
    cache, files = dispatcher.CUDACache, dispatcher.CUDACacheImpl
    key_of, name_of = cache._index_key, files.get_filename_base
    users_folder, *other_folders = files._locator_classes

    class OwnFolder(users_folder):  # type: ignore[misc, valid-type]
        """In place of NUMBA_CACHE_DIR, which is often shared with other machines or built into an image."""

        def get_cache_path(self) -> str:
            return os.path.join(settings.cache_dir, "numba", os.path.basename(super().get_cache_path()))

    files._locator_classes = [OwnFolder, *other_folders]
    files.get_filename_base = lambda *arguments: f"{name_of(*arguments)}.fakecuda"
    # A kernel that was decorated before `install()` has its file already, so the key differs too.
    cache._index_key = lambda *arguments: (*key_of(*arguments), f"fakecuda {__version__}")
