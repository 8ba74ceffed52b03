"""The calling thread's OpenGL context. A program that has one has loaded a library for it, so none is loaded here."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import re
from collections.abc import Callable, Iterator
from typing import Any

from fakecuda._runtime.errors import Code, CudaError, unsupported

# A library, and its functions that give the current context and the address of a function.
_PLATFORMS = (
    ("libEGL.so.1", "eglGetCurrentContext", "eglGetProcAddress"),
    ("libGLX.so.0", "glXGetCurrentContext", "glXGetProcAddressARB"),
    ("libGL.so.1", "glXGetCurrentContext", "glXGetProcAddressARB"),
    ("libOSMesa.so.8", "OSMesaGetCurrentContext", "OSMesaGetProcAddress"),
)
_VERSION = 0x1F02
_SYNC_GPU_COMMANDS_COMPLETE = 0x9117


class OpenGL:
    """`gl.BindBuffer(...)` calls glBindBuffer. Give an argument that is wider than an int as a ctypes value.

    Nothing here calls glGetError, since the errors are the program's to read.
    """

    def __init__(self, address_of: Callable[[bytes], int]) -> None:
        self._address_of = address_of

    def __getattr__(self, name: str) -> Any:
        result = ctypes.c_bool if name.startswith("Is") else ctypes.c_void_p
        return vars(self).setdefault(name, ctypes.CFUNCTYPE(result)(self._address_of(f"gl{name}".encode())))

    @property
    def description(self) -> str:
        return ctypes.string_at(self.GetString(_VERSION)).decode(errors="replace")

    def require(self, what: str, desktop: tuple[int, int], embedded: tuple[int, int] | None = None) -> None:
        """The oldest versions of OpenGL and of OpenGL ES with which we can do it."""
        text = self.description
        version = tuple(map(int, re.findall(r"\d+", text)[:2]))
        if (needed := embedded if text.startswith("OpenGL ES") else desktop) is None or version < needed:
            raise unsupported(f"{what} in a context of {text}: it needs OpenGL {desktop[0]}.{desktop[1]}")

    def integer(self, query: str, *arguments: int) -> int:
        value = ctypes.c_int()
        getattr(self, query)(*arguments, ctypes.byref(value))
        return value.value

    @contextlib.contextmanager
    def bound(self, kind: str, target: int, binding: int, name: int) -> Iterator[None]:
        """The program's own object is bound again afterwards. `binding` is the query that names it."""
        bind, earlier = getattr(self, f"Bind{kind}"), self.integer("GetIntegerv", binding)
        bind(target, name)
        try:
            yield
        finally:
            bind(target, earlier)

    @contextlib.contextmanager
    def temporary(self, kind: str) -> Iterator[int]:
        name = self.integer(f"Gen{kind}s", 1)
        try:
            yield name
        finally:
            getattr(self, f"Delete{kind}s")(1, ctypes.byref(ctypes.c_uint(name)))


@functools.cache
def _platform(library: str, current: str, lookup: str) -> tuple[Callable[[], int | None], OpenGL]:
    loaded = ctypes.CDLL(library, os.RTLD_NOLOAD)
    address_of = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)((lookup, loaded))
    return ctypes.CFUNCTYPE(ctypes.c_void_p)((current, loaded)), OpenGL(address_of)


def current() -> OpenGL:
    for names in _PLATFORMS:
        with contextlib.suppress(OSError):
            current_context, gl = _platform(*names)
            if current_context():
                return gl
    raise CudaError(Code.INVALID_GRAPHICS_CONTEXT, "no OpenGL context is current in this thread")


class ShareGroup:
    """The contexts in which a name means the same object as in the current one.

    OpenGL cannot be asked for them, but only they know a fence of ours.
    """

    def __init__(self, gl: OpenGL) -> None:
        gl.require("interoperability", (3, 2), (3, 0))
        self._fence = ctypes.c_void_p(gl.FenceSync(_SYNC_GPU_COMMANDS_COMPLETE, 0))

    def current(self) -> OpenGL:
        if not (gl := current()).IsSync(self._fence):
            detail = "the current OpenGL context shares no objects with the one in which this was registered"
            raise CudaError(Code.INVALID_GRAPHICS_CONTEXT, detail)
        return gl

    def forget(self, gl: OpenGL) -> None:
        gl.DeleteSync(self._fence)
