"""The packages whose native code is to find no GPU, so that they go on with their CPU back ends.

They open libcuda by themselves, and may share a process with a client that we serve. So the caller decides the answer.
"""

from __future__ import annotations

import os

_folders: set[str] = set()


def add(folder: str) -> None:
    _folders.add(os.path.join(os.path.realpath(folder), ""))


def is_calling() -> bool:
    """Whether one of them made the call that this thread is serving."""
    if not _folders:
        return False
    from fakecuda._compile.locations.native_callers import calling_files

    return any(os.path.realpath(path).startswith(tuple(_folders)) for path in calling_files())


def refuse_if_calling() -> None:
    """For the functions that a package calls first, to learn whether there is a GPU."""
    from fakecuda._runtime import Code, CudaError

    if is_calling():
        raise CudaError(Code.NO_DEVICE)
