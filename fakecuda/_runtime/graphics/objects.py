"""Reading and writing all the bytes of an OpenGL object. The program's bindings and modes stay as they were."""

from __future__ import annotations

import contextlib
import ctypes
import math
from collections.abc import Iterator
from typing import NamedTuple

from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.graphics.formats import FORMATS
from fakecuda._runtime.graphics.opengl import OpenGL
from fakecuda._runtime.memory.spans import Extent

TEXTURE_2D, TEXTURE_3D, RECTANGLE, CUBE_MAP, TEXTURE_2D_ARRAY = 0x0DE1, 0x806F, 0x84F5, 0x8513, 0x8C1A
RENDERBUFFER = 0x8D41
_BINDINGS = {TEXTURE_2D: 0x8069, TEXTURE_3D: 0x806A, RECTANGLE: 0x84F6, CUBE_MAP: 0x8514, TEXTURE_2D_ARRAY: 0x8C1D}
_FACES = range(0x8515, 0x851B)
_COPY_READ, _COPY_WRITE, _BUFFER_SIZE, _STREAM_READ, _STREAM_DRAW, _MAP_READ = 0x8F36, 0x8F37, 0x8764, 0x88E1, 0x88E0, 1
_LEVEL_SIZES, _LEVEL_FORMAT = (0x1000, 0x1001, 0x8071), 0x1003
_RENDERBUFFER_BINDING, _RENDERBUFFER_SAMPLES = 0x8CA7, 0x8CAB
_RENDERBUFFER_WIDTH, _RENDERBUFFER_HEIGHT, _RENDERBUFFER_FORMAT = 0x8D42, 0x8D43, 0x8D44
_MIN_FILTER, _MAG_FILTER, _NEAREST = 0x2801, 0x2800, 0x2600
_PIXEL_BUFFERS = ((0x88EB, 0x88ED), (0x88EC, 0x88EF))  # for packing and unpacking: the target, and its binding
# For packing and for unpacking: no swapped bytes, longer rows, higher images, skips or alignment.
_TIGHT = dict.fromkeys((0xD00, 0xD02, 0xD03, 0xD04, 0xCF0, 0xCF2, 0xCF3, 0xCF4, *range(0x806B, 0x806F)), 0)
_TIGHT |= {0xD05: 1, 0xCF5: 1}
# What glPixelTransfer can do to texels in a compatibility profile: no scales, biases or colour maps.
_UNCHANGED = dict.fromkeys((0xD14, 0xD18, 0xD1A, 0xD1C), 1) | dict.fromkeys((0xD15, 0xD19, 0xD1B, 0xD1D, 0xD10), 0)
_PROFILE_MASK, _COMPATIBILITY, _PIXEL_MODE_BIT = 0x9126, 2, 0x20
_BUFFER_MAPPED, _BUFFER_ACCESS_FLAGS, _MAP_PERSISTENT = 0x88BC, 0x911F, 0x40


def _check_name(name: int, exists: bool, what: str) -> None:
    if not name:
        raise invalid_value(f"0 is not the name of {what}")
    if not exists:
        raise CudaError(Code.INVALID_HANDLE, f"{name} is not the name of {what} in the current OpenGL context")


class Buffer:
    """Its bytes go through a buffer of ours, since its own storage may forbid mapping and updates."""

    def __init__(self, gl: OpenGL, name: int) -> None:
        _check_name(name, gl.IsBuffer(name), "a buffer")
        self.name = name
        self.size = self._size_now(gl)
        if not self.size:
            raise CudaError(Code.OUT_OF_MEMORY, f"{self} has no storage: call glBufferData first")

    def __str__(self) -> str:
        return f"OpenGL's buffer {self.name}"

    def _size_now(self, gl: OpenGL) -> int:
        size = ctypes.c_int64()
        with gl.bound("Buffer", _COPY_READ, _COPY_READ, self.name):
            gl.GetBufferParameteri64v(_COPY_READ, _BUFFER_SIZE, ctypes.byref(size))
        return size.value

    def is_as_registered(self, gl: OpenGL) -> bool:
        return bool(gl.IsBuffer(self.name)) and self._size_now(gl) == self.size

    @contextlib.contextmanager
    def _staged(self, gl: OpenGL, data: bytes | None) -> Iterator[None]:
        """Copies the data to the buffer, or with none the buffer to ours."""
        start, size = ctypes.c_ssize_t(0), ctypes.c_ssize_t(self.size)
        with (
            gl.temporary("Buffer") as staging,
            gl.bound("Buffer", _COPY_READ, _COPY_READ, self.name),
            gl.bound("Buffer", _COPY_WRITE, _COPY_WRITE, staging),
        ):
            is_mapped, access = (
                gl.integer("GetBufferParameteriv", _COPY_READ, key) for key in (_BUFFER_MAPPED, _BUFFER_ACCESS_FLAGS)
            )
            if is_mapped and not access & _MAP_PERSISTENT:  # OpenGL would not copy it
                code = Code.UNMAP_FAILED if data else Code.MAP_FAILED
                raise CudaError(code, f"{self} is mapped by OpenGL: call glUnmapBuffer first")
            gl.BufferData(_COPY_WRITE, size, data, _STREAM_DRAW if data else _STREAM_READ)
            source, destination = (_COPY_WRITE, _COPY_READ) if data else (_COPY_READ, _COPY_WRITE)
            gl.CopyBufferSubData(source, destination, start, start, size)
            yield

    def read(self, gl: OpenGL) -> bytes:
        with self._staged(gl, None):
            address = gl.MapBufferRange(_COPY_WRITE, ctypes.c_ssize_t(0), ctypes.c_ssize_t(self.size), _MAP_READ)
            if not address:
                raise CudaError(Code.MAP_FAILED, f"OpenGL could not copy the {self.size} bytes of {self}")
            return bytes((ctypes.c_char * self.size).from_address(address))

    def write(self, gl: OpenGL, data: bytes) -> None:
        with self._staged(gl, data):
            pass


class _Storage(NamedTuple):
    internal_format: int
    levels: list[Extent]  # the depth is 1 in two dimensions, even for a cube


class Image:
    """A texture. Its bytes are its levels in order, each with its slices or faces in order."""

    noun = "texture"

    def __init__(self, gl: OpenGL, name: int, target: int) -> None:
        gl.require("images", (3, 2))
        self.name, self.target = name, target
        self._check_exists(gl)
        self._storage = self._storage_now(gl)
        internal_format, self.levels = self._storage
        if not self.levels:
            raise invalid_value(f"{self} has no storage")
        if internal_format not in FORMATS:
            raise invalid_value(f"{self} has the internal format {internal_format:#x}, which CUDA cannot use")
        self.format = FORMATS[internal_format]
        self.size = sum(size for _, _, _, size in self._parts())

    def __str__(self) -> str:
        return f"OpenGL's {self.noun} {self.name}"

    def is_as_registered(self, gl: OpenGL) -> bool:
        return bool(getattr(gl, f"Is{self.noun.title()}")(self.name)) and self._storage_now(gl) == self._storage

    def _check_exists(self, gl: OpenGL) -> None:
        if self.target not in _BINDINGS:
            raise invalid_value(f"{self.target:#x} is not a target whose images CUDA can use")
        _check_name(self.name, gl.IsTexture(self.name), "a texture")
        with self._as_texture(gl):
            if gl.integer("GetIntegerv", _BINDINGS[self.target]) != self.name:
                raise invalid_value(f"{self} was not made for the target {self.target:#x}")

    def _as_texture(self, gl: OpenGL, is_written: bool = False) -> contextlib.AbstractContextManager[None]:
        return gl.bound("Texture", self.target, _BINDINGS[self.target], self.name)

    def _storage_now(self, gl: OpenGL) -> _Storage:
        """Up to the first level that is missing, or that does not continue the chain."""
        target = _FACES[0] if self.target == CUBE_MAP else self.target

        def describe(level: int) -> list[int]:
            return [gl.integer("GetTexLevelParameteriv", target, level, key) for key in (*_LEVEL_SIZES, _LEVEL_FORMAT)]

        with self._as_texture(gl):
            width, height, depth, internal_format = describe(0)
            halved = 3 if self.target == TEXTURE_3D else 2
            count = min(width, 1) if self.target == RECTANGLE else max((width, height, depth)[:halved]).bit_length()
            levels: list[Extent] = []
            for level in range(count if width else 0):
                extent = max(width >> level, 1), max(height >> level, 1), max(depth >> level * (halved == 3), 1)
                if describe(level) != [*extent, internal_format]:
                    break
                levels.append(extent)
        return _Storage(internal_format, levels)

    def _parts(self) -> Iterator[tuple[int, int, Extent, int]]:
        """What one call transfers: its target, level, extent and bytes."""
        targets = {CUBE_MAP: _FACES, RENDERBUFFER: [TEXTURE_2D]}.get(self.target, [self.target])
        for level, extent in enumerate(self.levels):
            for target in targets:
                yield target, level, extent, math.prod(extent) * self.format.texel.size

    def read(self, gl: OpenGL) -> bytes:
        parts = []
        with _tightly_packed(gl), self._as_texture(gl):
            for target, level, _, size in self._parts():
                parts.append(ctypes.create_string_buffer(size))
                gl.GetTexImage(target, level, self.format.layout, self.format.type, parts[-1])
        return b"".join(parts)

    def write(self, gl: OpenGL, data: bytes) -> None:
        start = 0
        with _tightly_packed(gl), self._as_texture(gl, is_written=True):
            for target, level, extent, size in self._parts():
                texels = self.format.layout, self.format.type, data[start : start + size]
                if target in (TEXTURE_3D, TEXTURE_2D_ARRAY):
                    gl.TexSubImage3D(target, level, 0, 0, 0, *extent, *texels)
                else:
                    gl.TexSubImage2D(target, level, 0, 0, *extent[:2], *texels)
                start += size


class Renderbuffer(Image):
    """Its bytes go through a texture of ours."""

    noun = "renderbuffer"

    def _check_exists(self, gl: OpenGL) -> None:
        gl.require("renderbuffers", (4, 3))
        _check_name(self.name, gl.IsRenderbuffer(self.name), "a renderbuffer")
        if self._parameters(gl, _RENDERBUFFER_SAMPLES) != [0]:
            raise invalid_value(f"{self} is multisampled")

    def _parameters(self, gl: OpenGL, *keys: int) -> list[int]:
        with gl.bound("Renderbuffer", RENDERBUFFER, _RENDERBUFFER_BINDING, self.name):
            return [gl.integer("GetRenderbufferParameteriv", RENDERBUFFER, key) for key in keys]

    def _storage_now(self, gl: OpenGL) -> _Storage:
        width, height, internal = self._parameters(gl, _RENDERBUFFER_WIDTH, _RENDERBUFFER_HEIGHT, _RENDERBUFFER_FORMAT)
        return _Storage(internal, [(width, height, 1)] if width and height else [])

    @contextlib.contextmanager
    def _as_texture(self, gl: OpenGL, is_written: bool = False) -> Iterator[None]:
        internal_format, (extent,) = self._storage
        with gl.temporary("Texture") as staging, gl.bound("Texture", TEXTURE_2D, _BINDINGS[TEXTURE_2D], staging):
            gl.TexImage2D(TEXTURE_2D, 0, internal_format, *extent[:2], 0, self.format.layout, self.format.type, None)
            for key in (_MIN_FILTER, _MAG_FILTER):  # or it is incomplete, and cannot be copied
                gl.TexParameteri(TEXTURE_2D, key, _NEAREST)
            ours, theirs = (staging, TEXTURE_2D, 0, 0, 0, 0), (self.name, RENDERBUFFER, 0, 0, 0, 0)
            if not is_written:
                gl.CopyImageSubData(*theirs, *ours, *extent)
            yield
            if is_written:
                gl.CopyImageSubData(*ours, *theirs, *extent)


@contextlib.contextmanager
def _tightly_packed(gl: OpenGL) -> Iterator[None]:
    with contextlib.ExitStack() as undo:
        for target, binding in _PIXEL_BUFFERS:
            undo.enter_context(gl.bound("Buffer", target, binding, 0))
        for mode, value in _TIGHT.items():
            if (earlier := gl.integer("GetIntegerv", mode)) != value:
                undo.callback(gl.PixelStorei, mode, earlier)
                gl.PixelStorei(mode, value)
        if gl.integer("GetIntegerv", _PROFILE_MASK) & _COMPATIBILITY:
            gl.PushAttrib(_PIXEL_MODE_BIT)
            undo.callback(gl.PopAttrib)
            for mode, value in _UNCHANGED.items():
                gl.PixelTransferi(mode, value)
        yield
