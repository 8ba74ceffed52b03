"""Files in memory that other processes open through /proc.

They have no name in any folder, so nothing is left behind, and Linux lets only the same user open them.
"""

from __future__ import annotations

import os


def create(name: str, size: int = 0) -> int:
    """The descriptor of a file of zeros."""
    import ctypes

    # Not os.memfd_create, which conda's Python lacks.
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), 1)  # MFD_CLOEXEC
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    try:
        os.fchmod(descriptor, 0o600)
        os.ftruncate(descriptor, size)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def name_of(process: int | str, descriptor: int | str) -> str | None:
    """None if the process has ended, or has no such file open."""
    try:
        target = os.readlink(f"/proc/{process}/fd/{descriptor}")
    except (FileNotFoundError, ProcessLookupError):
        return None
    return target.removeprefix("/memfd:").removesuffix(" (deleted)") if target.startswith("/memfd:") else None


def reopen(process: int, descriptor: int | str, name: str) -> int:
    """Raises FileNotFoundError unless the file has this name, so a stale descriptor never leads to another."""
    if name_of(process, descriptor) == name:
        own = os.open(f"/proc/{process}/fd/{descriptor}", os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        if name_of("self", own) == name:
            return own
        os.close(own)
    raise FileNotFoundError(name)
