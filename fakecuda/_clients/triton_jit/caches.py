"""Keeps what Triton and Inductor store apart from what they store for a GPU.

The folders are ours. The keys differ too, since a program can choose another folder later, or a remote cache.
"""

from __future__ import annotations

import contextlib
import functools
import os
from typing import Any

from fakecuda._compile import text
from fakecuda._settings import settings
from fakecuda._version import __version__


def redirect(variable: str, name: str) -> None:
    """The user's folder is often shared with other machines, or built into an image. It serves if ours cannot."""
    folder = os.path.join(settings.cache_dir, name)
    with contextlib.suppress(OSError):
        os.makedirs(folder, exist_ok=True)
    if os.access(folder, os.W_OK):
        os.environ[variable] = folder


def keep_keys_apart(cache: Any) -> None:
    """The hash of Triton's own files is part of every key, Inductor's too."""
    triton_key = cache.triton_key
    cache.triton_key = lambda: f"{triton_key()}-fakecuda{__version__}"


def key_by_file(jit: Any) -> None:
    """A function's key has its text and its line. So a finding would name the first file that had the same kernel."""
    key_of = jit.JITCallable.cache_key.fget
    jit.JITCallable.cache_key = property(lambda self: _with_file(key_of(self), self.fn.__code__.co_filename))


@functools.lru_cache(maxsize=4096)
def _with_file(key: str, file: str) -> str:
    return text.digest(text.encode(key + file))
