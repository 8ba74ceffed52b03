"""OpenGL's buffers, textures and renderbuffers as device memory. An OpenGL context must be current."""

from __future__ import annotations

import contextlib
import sys
import warnings
from collections.abc import Iterator

from fakecuda import _runtime
from fakecuda._runtime.graphics import opengl, resources
from fakecuda._runtime.state import scheduler
from fakecuda.driver import Array, Context, Device, Stream
from fakecuda.driver._context_stack import owning_context
from fakecuda.driver._conversions import Uncopyable, instance, unsigned
from fakecuda.driver._enums import Enum
from fakecuda.driver._errors import failure, reported_as
from fakecuda.driver._streams import runtime_stream

__all__ = [
    "BufferObject",
    "BufferObjectMapping",
    "RegisteredBuffer",
    "RegisteredImage",
    "RegisteredMapping",
    "graphics_map_flags",
    "init",
    "make_context",
]


class graphics_map_flags(Enum):
    NONE = 0
    READ_ONLY = resources.READ_ONLY
    WRITE_DISCARD = resources.WRITE_DISCARD


_NO_FLAGS = graphics_map_flags(0)


def make_context(dev: Device, flags: int = 0) -> Context:
    """Create a context, and make it current."""
    with reported_as("cuGLCtxCreate"):
        opengl.current()
    return instance(dev, Device).make_context(flags)


def init() -> None:
    with reported_as("cuGLInit"):
        _runtime.current_context()
        opengl.current()
    _deprecated("init()", "make_context()")


def _deprecated(old: str, new: str) -> None:
    warnings.warn(f"pycuda.gl.{old} is deprecated: use {new}", DeprecationWarning, stacklevel=3)


@contextlib.contextmanager
def _cleaning_up(routine: str) -> Iterator[None]:
    """PyCUDA only warns if giving something back fails."""
    try:
        yield
    except _runtime.CudaError as error:
        _runtime.output.report(f"{routine} failed: {error}")


def _may_finalize(resource: resources.Resource) -> bool:
    """Giving it back waits for the device, which a finaliser that interrupts the runtime cannot."""
    is_inside_runtime = scheduler.is_locked_by_caller or scheduler.caller_is_running_work
    return not (sys.is_finalizing() or resource.context.destroyed or is_inside_runtime)


class _Registered(Uncopyable):
    _runtime: resources.Resource
    _is_registered = False

    def __del__(self) -> None:
        if self._is_registered and _may_finalize(self._runtime):
            self.unregister()

    def unregister(self) -> None:
        if not self._is_registered:
            raise failure("registered_object::unregister", _runtime.Code.INVALID_HANDLE)
        self._is_registered = False
        with _cleaning_up("cuGraphicsUnregisterResource"):
            self._runtime.unregister()

    def _resource(self) -> resources.Resource:
        return _runtime.by_handle(resources.Resource, self._runtime.handle)


class _Mapping(Uncopyable):
    """It is unmapped when the last reference to it goes."""

    _is_mapped = False

    def __init__(self, registered: _Registered, stream: Stream | None) -> None:
        self._registered, self._stream = registered, stream
        with reported_as("cuGraphicsMapResources"):
            resources.map_resources([registered._resource()], runtime_stream(stream))
        self._is_mapped = True

    def __del__(self) -> None:
        if self._is_mapped and _may_finalize(self._registered._runtime):
            self._unmap(self._stream)

    def _unmap(self, stream: Stream | None) -> None:
        if not self._is_mapped:
            raise failure("registered_mapping::unmap", _runtime.Code.INVALID_HANDLE)
        resource, self._is_mapped = self._registered._runtime, False
        with _cleaning_up("cuGraphicsUnmapResources"):
            queue = resource.context.default_stream if stream is None else runtime_stream(stream)
            resources.unmap_resources([resource], queue)


class RegisteredMapping(_Mapping):
    def unmap(self, stream: Stream | None = None) -> None:
        """In the stream that mapped it, unless another is given."""
        self._unmap(stream or self._stream)

    def device_ptr_and_size(self) -> tuple[int, int]:
        with reported_as("cuGraphicsResourceGetMappedPointer"):
            return self._registered._resource().pointer()

    def array(self, index: int, level: int) -> Array:
        with reported_as("cuGraphicsSubResourceGetMappedArray"):
            return Array._borrowed(self._registered._resource().array(unsigned(index, 32), unsigned(level, 32)))


class _RegisteredObject(_Registered):
    def gl_handle(self) -> int:
        return self._runtime.source.name

    def map(self, stream: Stream | None = None) -> RegisteredMapping:
        return RegisteredMapping(self, stream)


class RegisteredBuffer(_RegisteredObject):
    def __init__(self, bufobj: int, flags: graphics_map_flags = _NO_FLAGS, /) -> None:
        name, hint = unsigned(bufobj, 32), int(instance(flags, graphics_map_flags))
        with reported_as("cuGraphicsGLRegisterBuffer"):
            self._runtime = resources.BufferResource(owning_context(), name, hint)
        self._is_registered = True


class RegisteredImage(_RegisteredObject):
    def __init__(self, bufobj: int, target: int, flags: graphics_map_flags = _NO_FLAGS, /) -> None:
        name, hint = unsigned(bufobj, 32), int(instance(flags, graphics_map_flags))
        with reported_as("cuGraphicsGLRegisterImage"):
            self._runtime = resources.ImageResource(owning_context(), name, unsigned(target, 32), hint)
        self._is_registered = True


class BufferObjectMapping(_Mapping):
    def __init__(self, registered: _Registered) -> None:
        super().__init__(registered, None)
        self._pointer, self._size = registered._runtime.pointer()

    def unmap(self) -> None:
        self._unmap(None)

    def device_ptr(self) -> int:
        return self._pointer

    def size(self) -> int:
        return self._size


class BufferObject(_Registered):
    def __init__(self, bufobj: int, /) -> None:
        with reported_as("cuGLRegisterBufferObject"):
            self._runtime = resources.register_by_name(owning_context(), unsigned(bufobj, 32))
        self._is_registered = True
        _deprecated("BufferObject", "RegisteredBuffer")

    def handle(self) -> int:
        return self._runtime.source.name

    def map(self) -> BufferObjectMapping:
        return BufferObjectMapping(self)
