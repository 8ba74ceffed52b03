"""Makes this process use our libraries, which a change of LD_LIBRARY_PATH after its start cannot do."""

from __future__ import annotations

import functools
import os
import sys

TYPE_CHECKING = False  # `typing` would slow every program that imports ctypes
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_MATH_FAMILIES = ("libcublas.", "libcublasLt.", "libcufft.", "libcurand.", "libcusolver.", "libcusparse.")
_FAMILIES = ("libcuda.", "libcudart.", "libnvrtc.", "libnvJitLink.", "libnvidia-ml.", *_MATH_FAMILIES)
_hidden: dict[str, str] = {}  # the reason, by family


@functools.cache
def _our_libraries() -> dict[str, str]:
    """The path for each soname, and the newest for each name with no version."""
    from fakecuda._native.errors import missing_wheel
    from fakecuda._native.installation import library_path

    folder = os.path.dirname(library_path())
    names = (name for name in sorted(os.listdir(folder)) if name.startswith(_FAMILIES) and not missing_wheel(name))
    paths = {name: os.path.join(folder, name) for name in names}
    return {**{f"{_family(name)}.so": path for name, path in paths.items()}, **paths}


def _family(name: str) -> str:
    return os.path.basename(name).partition(".")[0]


def why_no_nvjitlink() -> str | None:
    if "libnvJitLink.so" in _our_libraries():
        return None
    return "nvidia-nvjitlink is not installed, and a toolkit's would make machine code"


def preload(sonames: Iterable[str]) -> None:
    """A loaded library answers for its soname, before any run path or NVIDIA's wheels are searched."""
    import ctypes  # its first import runs `redirect_ctypes`, which must exist by then

    for soname in sonames:
        if soname in _our_libraries() and _family(soname) not in _hidden:
            ctypes.CDLL(_our_libraries()[soname], os.RTLD_GLOBAL)


def load_for_soname(soname: str) -> Any:
    """For a client's module that is linked against it. An ImportError says why that would not get ours."""
    import ctypes

    from fakecuda._native.errors import missing_wheel

    if soname not in _our_libraries():
        wheel = missing_wheel(soname)
        reason = f"needs another package for {soname}: pip install '{wheel}'" if wheel else f"does not provide {soname}"
        raise ImportError(f"fakecuda {reason}")
    ours = ctypes.CDLL(_our_libraries()[soname], os.RTLD_GLOBAL)
    dlopen = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int)(("dlopen", ctypes.CDLL(None)))
    if dlopen(soname.encode(), os.RTLD_LAZY | os.RTLD_NOLOAD) != ours._handle:
        raise ImportError(f"fakecuda cannot replace NVIDIA's {soname}, which another package has already loaded")
    return ours


def hide(sonames: Iterable[str], reason: str) -> None:
    """From now on `ctypes` fails to load these, as on a machine with no driver."""
    for soname in sonames:
        _hidden.setdefault(_family(soname), reason)


def why_hidden(soname: str) -> str | None:
    return _hidden.get(_family(soname))


def loaded_from_elsewhere(sonames: Iterable[str]) -> list[str]:
    families, ours = set(map(_family, sonames)), set(map(os.path.realpath, _our_libraries().values()))
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        paths = {line.rstrip("\n").split(maxsplit=5)[-1] for line in maps}
    return sorted(path for path in paths - ours if _family(path) in families)


@functools.cache
def say_once(message: str) -> None:
    print(f"fakecuda: {message}", file=sys.stderr, flush=True)


def say_too_late(module: str, in_use: str) -> None:
    say_once(
        f"{module} was imported before fakecuda was installed, and already uses {in_use}, so it does not run on "
        "fakecuda. Call fakecuda.install() before that import, or start the program with `fakecuda run`"
    )


def redirect_ctypes(ctypes: Any) -> None:
    """`CDLL("libcuda.so.1")` gives ours. cuda.pathfinder and pynvml load their libraries that way too."""
    load = ctypes.CDLL.__init__

    @functools.wraps(load)
    def load_ours(self: object, name: Any, *arguments: Any, **options: Any) -> None:
        text = "" if name is None else os.fsdecode(name)
        if _family(text) == "libnvJitLink" and (reason := why_no_nvjitlink()):
            raise OSError(f"{text}: {reason}")
        if text.startswith(_FAMILIES):
            if reason := _hidden.get(_family(text)):
                say_once(reason)
                raise OSError(f"{text}: {reason}")
            name = _our_libraries().get(text, name)
        load(self, name, *arguments, **options)

    ctypes.CDLL.__init__ = load_ours


def redirect_find_library(util: Any) -> None:
    """`ctypes.util.find_library("cuda")` gives the soname of ours. Scripts ask it whether there is a driver."""
    find = util.find_library

    @functools.wraps(find)
    def find_ours(name: str) -> str | None:
        file = f"lib{name}.so"
        if not file.startswith(_FAMILIES) or file not in _our_libraries():
            return find(name)  # type: ignore[no-any-return]
        return None if _family(file) in _hidden else os.path.basename(_our_libraries()[file])

    util.find_library = find_ours
