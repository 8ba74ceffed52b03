"""The packages whose native code is to find no GPU, so that they go on with their CPU back ends.

They open libcuda by themselves, and may share a process with a client that we serve. So the caller decides the answer.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib.util import find_spec

_folders: dict[str, Callable[[], None] | None] = {}


def add(package: str, explain: Callable[[], None] | None = None) -> None:
    """`explain` runs whenever it is refused."""
    spec = find_spec(package)
    for folder in (spec and spec.submodule_search_locations) or ():
        _folders[os.path.join(os.path.realpath(folder), "")] = explain


def is_calling() -> bool:
    """Whether one of them made the call that this thread is serving."""
    if not _folders:
        return False
    from fakecuda._compile.locations.native_callers import calling_files

    for path in map(os.path.realpath, calling_files()):
        for folder in filter(path.startswith, _folders):
            if explain := _folders[folder]:
                explain()
            return True
    return False


def refuse_if_calling() -> None:
    """For the functions that a package calls first, to learn whether there is a GPU."""
    from fakecuda._runtime import Code, CudaError

    if is_calling():
        raise CudaError(Code.NO_DEVICE)
