"""Numba's CUDA target needs only our libraries to run. This gives its kernels their lines, and a cache of their own."""

from __future__ import annotations

import gc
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
    if dispatcher := sys.modules.get("numba.cuda.dispatcher"):
        _catch_up(dispatcher)


def _catch_up(dispatcher: Any) -> None:
    """Numba was imported before `install()`: it has missed the driver, and its kernels have chosen their files."""
    if dispatcher.driver.driver.initialization_error:
        dispatcher.driver.driver.__init__()
    for cache in gc.get_objects():
        if type(cache) is dispatcher.CUDACache:
            cache.__init__(cache._py_func)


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
    cache._index_key = lambda *arguments: (*key_of(*arguments), __version__, settings.debug)
