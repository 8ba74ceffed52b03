"""Where our libraries are, and what they need to start this very Python inside another program."""

from __future__ import annotations

import os
import sys

from fakecuda._native.errors import NativeError, missing_wheel

LIBRARY_NAME = "libcudart.so.13"


def library_path(variant: str = "by_name") -> str:
    """`by_name` has the usual soname; `by_path` has none, so that programs record where it is."""
    # An editable install keeps its built files apart from its sources.
    packages = [*sys.modules["fakecuda"].__path__, *(os.path.join(entry, "fakecuda") for entry in sys.path)]
    for package in packages:
        if os.path.exists(path := os.path.join(package, "_native", variant, LIBRARY_NAME)):
            return os.path.abspath(path)
    raise NativeError(f"this installation of fakecuda has no {LIBRARY_NAME}; reinstall it")


def header_folder() -> str:
    """Our declarations of the math libraries."""
    return os.path.join(os.path.dirname(os.path.dirname(library_path())), "include")


def linked_libraries() -> list[str]:
    """The path of each library that a program can be linked against."""
    folder = os.path.dirname(library_path("by_path"))
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if not missing_wheel(name)]


def find_libpython() -> str | None:
    import sysconfig

    name = f"libpython{sysconfig.get_config_var('LDVERSION')}.so"
    folder = sysconfig.get_config_var("LIBDIR") or ""
    # Relocated builds (conda's, uv's) may record a folder, or a static library, that is not what they ship.
    folders = (f"{sys.base_prefix}/lib", folder, f"{folder}/{sysconfig.get_config_var('MULTIARCH')}")
    candidates = (os.path.join(place, file) for place in folders for file in (f"{name}.1.0", name))
    return next(filter(os.path.exists, candidates), None)


def require_libpython() -> None:
    if find_libpython() is None:
        version = "{}.{}".format(*sys.version_info)
        raise NativeError(
            f"native programs need a shared libpython{version}.so, and {sys.executable} has none. "
            f"Install it (`apt install libpython{version}`, `dnf install python{version}-libs`, "
            "`conda install libpython`), or use a Python that was built with --enable-shared"
        )


def describe_python() -> str:
    """In the format that csrc/bridge/python.c reads."""
    from importlib.util import find_spec

    from fakecuda._compile import wheel_folders

    # An isolated Python finds its own environment, but not `pip install --user` or PYTHONPATH.
    specs = filter(None, map(find_spec, ("fakecuda", "numpy", "scipy", "zstandard", "lz4")))
    markers = [*(spec.origin for spec in specs if spec.origin), *wheel_folders()]
    folders = dict.fromkeys(os.path.dirname(os.path.dirname(marker)) for marker in markers)
    lines = [find_libpython() or "", sys.executable, *folders]
    if broken := next((line for line in lines if "\n" in line), None):
        raise NativeError(f"a program cannot record {broken!r}: install Python and fakecuda in folders with no newline")
    return "\n".join(lines)
