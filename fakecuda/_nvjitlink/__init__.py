"""libnvJitLink.so.13: NVIDIA's linker, whose cubins also hold the PTX of all that it linked.

The real library judges every option and input, and gives the logs and the kernels' registers.
"""

from __future__ import annotations

import ctypes
from pathlib import Path

from fakecuda._abi import Pointer
from fakecuda._abi.wrapping import give, give_size, read_strings, wrapper_of
from fakecuda._compile import ImageError, text
from fakecuda._compile.compilers.in_process import nvjitlink
from fakecuda._nvjitlink.links import Link
from fakecuda._runtime import invalid_value
from fakecuda._timing import timed

library = wrapper_of(
    nvjitlink, __name__, invalid_input="NVJITLINK_ERROR_INVALID_INPUT", internal_error="NVJITLINK_ERROR_INTERNAL"
)
api = library.api

_links: dict[int, Link] = {}  # by the real library's handle


def _link(handle: int) -> Link:
    if handle not in _links:
        raise invalid_value(f"{handle:#x} is not a linker")
    return _links[handle]


@api
def nvJitLinkCreate(handle: Pointer, count: int, options: Pointer) -> int:
    words, made = read_strings(options, count), ctypes.c_size_t()
    words += [b"-no-cache"] * (b"-no-cache" not in words)  # its cache needs NVIDIA's driver
    status = nvjitlink.call("nvJitLinkCreate", made if handle else None, len(words), words)
    if made.value:  # even after a failure, for the log
        handle.write([made.value])
        _links[made.value] = Link(made.value, words)
    return status


@api
def nvJitLinkDestroy(handle: Pointer) -> int:
    if handle:
        _links.pop(handle[0], None)
    return nvjitlink.call("nvJitLinkDestroy", handle)


@api
def nvJitLinkAddData(handle: int, kind: int, data: int, size: int, name: bytes | None) -> int:
    if not (handle and data):
        return nvjitlink.call("nvJitLinkAddData", handle, kind, data, size, name)
    return _add(_link(handle), kind, ctypes.string_at(data, size), name)


@api
def nvJitLinkAddFile(handle: int, kind: int, path: bytes | None) -> int:
    if not handle or path is None:
        return nvjitlink.call("nvJitLinkAddFile", handle, kind, path)
    try:
        data = Path(text.decode(path)).read_bytes()
    except OSError:  # for the real library to refuse in its own words
        return nvjitlink.call("nvJitLinkAddFile", handle, kind, path)
    return _add(_link(handle), kind, data, path)


def _add(link: Link, kind: int, data: bytes, name: bytes | None) -> int:
    try:
        return link.add(kind, data, name)
    except ImageError as error:
        raise link.refusal(f"{text.decode(name or b'an input')}: {error}") from None


@api
def nvJitLinkComplete(handle: int) -> int:
    if not handle:
        return nvjitlink.call("nvJitLinkComplete", handle)
    link = _link(handle)
    try:
        with timed("compiling"):
            return link.complete()
    except ImageError as error:
        raise link.refusal(str(error)) from None


def _serve(output: str, attribute: str) -> None:
    """A link's own version of an output, where it has one."""

    def own(handle: int) -> bytes:
        return getattr(_links.get(handle), attribute, b"")

    def get_size(handle: int, size: Pointer) -> int:
        return give_size(data, size) if (data := own(handle)) else nvjitlink.call(f"{output}Size", handle, size)

    def get(handle: int, buffer: int) -> int:
        return give(data, buffer) if (data := own(handle)) else nvjitlink.call(output, handle, buffer)

    library.implementations |= {f"{output}Size": get_size, output: get}


_serve("nvJitLinkGetLinkedCubin", "cubin")
_serve("nvJitLinkGetErrorLog", "error_log")
library.implementations |= {
    f"__{name}_13_0": function for name, function in library.implementations.items() if not name.startswith("__")
}
