"""Why a native program cannot be built or started."""

from __future__ import annotations

from fakecuda._errors import UsageError
from fakecuda._native import absent


class NativeError(UsageError):
    """The message says what to do about it."""


def missing_wheel(library: str) -> str | None:
    """What to install before our library of this file name can work. Until then it is not offered."""
    if not library.startswith("libnvJitLink"):
        return None
    from fakecuda._compile.wheels import NVJITLINK_LIBRARY, wheel_file

    return None if wheel_file(NVJITLINK_LIBRARY) else "nvidia-nvjitlink==13.0.*"


def refuse_missing_library(name: str, *, is_linking: bool) -> None:
    """The linker finds an empty library for each of the toolkit's that we lack; a built program needs the real one."""
    if wheel := missing_wheel(f"lib{name}"):
        raise NativeError(f"-l{name} needs NVIDIA's library, which fakecuda's wraps: pip install '{wheel}'")
    if title := absent.title_outside_toolkit(name) if is_linking else absent.title_of(name):
        raise NativeError(
            f"fakecuda does not provide {title} (-l{name}). If the program never calls it, link without -l{name}"
        )
