"""Makes NVRTC accept what nvcc accepts, and mean the same by it: a prelude, stand-in headers, and workarounds."""

from __future__ import annotations

import os
from functools import cache

from fakecuda._compile import text

INCLUDE_FOLDER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "include")


@cache
def fingerprint() -> str:
    """Changes with any header or workaround, and with it every cache key."""
    contents = []
    for folder, subfolders, names in os.walk(os.path.dirname(INCLUDE_FOLDER)):
        subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
        for name in sorted(names):
            with open(os.path.join(folder, name), "rb", buffering=0) as file:
                contents.append(file.read())
    return text.digest(b"".join(contents))
