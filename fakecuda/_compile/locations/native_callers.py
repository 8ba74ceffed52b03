"""Which line of a native program led to a call into fakecuda, by its stack and its debugging information."""

from __future__ import annotations

import ctypes
import functools
import itertools
import linecache
import os
import re
import subprocess
import threading
from collections.abc import Iterator
from typing import NamedTuple

from fakecuda._compile.locations.library_files import is_library_file

_MOST_FRAMES = 96
_MOST_PROGRAM_FRAMES = 24  # Thrust's calls are deep
_RTLD_DL_LINKMAP = 2
_BRIDGE = "/libfakecuda_bridge."
_ENTRY = re.compile(rf"{_BRIDGE}|/fakecuda/.*/host_access\.")  # by a call, or by a segmentation fault

_libc = ctypes.CDLL(None)


class _LinkMap(ctypes.Structure):
    _fields_ = (("load_bias", ctypes.c_uint64), ("path", ctypes.c_char_p))


class _Frame(NamedTuple):
    function: str
    file: str
    line: int


def native_stack() -> bytes:
    addresses = (ctypes.c_uint64 * _MOST_FRAMES)()
    return ctypes.string_at(addresses, 8 * _libc.backtrace(addresses, _MOST_FRAMES))


def calling_files() -> Iterator[str]:
    """The programs and libraries whose code led to the present call into the bridge, back to any Python code."""
    python = _file_at(ctypes.cast(ctypes.pythonapi.Py_IsInitialized, ctypes.c_void_p).value or 0)
    paths = (_file_at(address - 1) for address in memoryview(native_stack()).cast("Q"))
    from_bridge = itertools.dropwhile(lambda path: _BRIDGE not in path, paths)
    return itertools.takewhile(lambda path: path != python, from_bridge)


@functools.lru_cache(maxsize=4096)
def _file_at(address: int) -> str:
    """The loader searches a library's whole symbol table each time."""
    path, _ = _place(address)
    return os.path.realpath(path) if path.startswith("/proc/") else path


@functools.lru_cache(maxsize=4096)
def users_line(stack: bytes) -> tuple[str, int] | None:
    """None if the program has no line information, or binutils' addr2line is not installed."""
    places = [_place(address - 1) for address in memoryview(stack).cast("Q")]
    entry = max((depth for depth, (path, _) in enumerate(places) if _ENTRY.search(path)), default=None)
    if entry is None:
        return None
    outer = places[entry + 1 :]
    if _BRIDGE in places[entry][0]:  # its caller is the stub of one of our libraries
        outer = [place for place in outer if place[0] != outer[0][0]]
    elif len(outer) > 1:  # after the signal's frame comes the faulting instruction itself, and no return address
        outer[1] = outer[1][0], outer[1][1] + 1
    frames: list[_Frame] = []
    for path, group in itertools.groupby(outer[:_MOST_PROGRAM_FRAMES], key=lambda place: place[0]):
        frames += _resolve(path, [offset for _, offset in group])
    users = (frame for frame in _outside_stubs(frames) if frame.line and _is_users(frame.file))
    return next(((frame.file, frame.line) for frame in users), None)


def _outside_stubs(frames: list[_Frame]) -> list[_Frame]:
    """A launch goes through nvcc's stubs, and then has a frame with the kernel's own name and line."""
    # The names of inlined functions are often wrong, but their files are not.
    stubs = [
        depth
        for depth, frame in enumerate(frames)
        if "__device_stub_" in frame.function or frame.file.endswith(".cudafe1.stub.c")
    ]
    if not stubs:
        return frames
    outside = frames[stubs[-1] + 1 :]
    text = linecache.getline(outside[0].file, outside[0].line) if outside else ""
    is_jumped_over = ("<<<" in text or ">>>(" in text) and "__global__" not in text
    return outside if is_jumped_over else outside[1:]


def _is_users(file: str) -> bool:
    return os.path.isabs(file) and not file.endswith(".cudafe1.cpp") and not is_library_file(file)


def _place(address: int) -> tuple[str, int]:
    """The file that holds some code, and the code's address in that file."""
    unused, link_map = (ctypes.c_uint64 * 4)(), ctypes.POINTER(_LinkMap)()
    if not _libc.dladdr1(ctypes.c_uint64(address), unused, ctypes.byref(link_map), _RTLD_DL_LINKMAP):
        return "", 0
    program = f"/proc/{threading.get_native_id()}/exe"  # the process's own link goes when its main thread ends
    return os.fsdecode(link_map.contents.path) or program, address - link_map.contents.load_bias


def _resolve(path: str, offsets: list[int]) -> list[_Frame]:
    if os.path.basename(path).startswith(("libc.so", "libstdc++.so")):
        return []
    command = ["addr2line", "--functions", "--inlines", "-e", path, *map(hex, offsets)]
    try:
        lines = os.fsdecode(subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout).splitlines()
    except OSError:
        return []
    frames = []
    for function, place in zip(lines[::2], lines[1::2], strict=False):
        file, _, line = place.partition(" (discriminator")[0].rpartition(":")
        frames.append(_Frame(function, file, int(line) if line.isdecimal() else 0))
    return frames
