"""Registered objects, and CUDA's rules for mapping them.

A resource keeps its memory while it is registered. So its pointer and its arrays are the same at every mapping, as on a
GPU, and programs rely on that.
"""

from __future__ import annotations

import ctypes
import enum
from collections.abc import Sequence

from fakecuda._runtime import output
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.graphics import objects, opengl
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.memory import allocating
from fakecuda._runtime.memory.allocations import OPENGL_BUFFER, Allocation
from fakecuda._runtime.memory.host_access import device_access
from fakecuda._runtime.memory.spans import Span
from fakecuda._runtime.state import handles, observers, scheduler
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda._runtime.streams.events import Event
from fakecuda._runtime.streams.streams import Stream
from fakecuda._runtime.streams.work import Computation
from fakecuda._runtime.textures.arrays import Array, ArrayFlags, MipmappedArray

READ_ONLY, WRITE_DISCARD = 1, 2  # hints, which change nothing on a GPU either
_SURFACE, _GATHER = 4, 8
_DEVICE_LISTS = range(1, 4)


class _State(enum.Enum):
    UNMAPPED = enum.auto()
    MAPPED = enum.auto()
    LOST = enum.auto()  # after an unmapping with no OpenGL context, a GPU's driver will neither map nor unmap it


class Resource(Handled):
    """It stays until it is unregistered or its context is destroyed."""

    noun = "a graphics resource"
    memory: Allocation

    def __init__(self, context: Context, gl: opengl.OpenGL, source: objects.Buffer | objects.Image) -> None:
        self.context, self.source = context, source
        self._group = opengl.ShareGroup(gl)
        self._state = _State.UNMAPPED
        self._shared: bytes | None = None  # what OpenGL had after the last mapping or unmapping
        self._unmapping: Event | None = None  # the end of the last one
        self._is_detached = self._was_misused = False
        handles.add(self)
        context.owned.add(self)

    def pointer(self) -> tuple[int, int]:
        self._require_mapped()
        raise CudaError(Code.NOT_MAPPED_AS_POINTER, f"{self.source} is an image: ask for its array")

    def mipmapped_array(self) -> MipmappedArray:
        self._require_mapped()
        raise CudaError(Code.NOT_MAPPED_AS_ARRAY, f"{self.source} is not an image: ask for its pointer")

    def array(self, index: int, level: int) -> Array:
        return self.mipmapped_array().level(level)

    def set_map_flags(self, flags: int, most: int = READ_ONLY | WRITE_DISCARD) -> None:
        if flags > most:
            raise invalid_value(f"{flags:#x} is not a flag for mapping")
        self._require_unmapped()

    def unregister(self) -> None:
        refuse_unsafe_call()
        gl = self._group.current()
        self._require_unmapped()
        self._group.forget(gl)
        handles.remove(self)
        self.context.owned.discard(self)
        self.context.default_stream.submit(Computation("unregistering", self._report_stray_writes))
        self._free()

    def _free(self) -> None:
        allocating.free(self.memory)

    def _require_mapped(self) -> None:
        if self._state is not _State.MAPPED:
            raise CudaError(Code.NOT_MAPPED, f"{self.source} is not mapped")

    def _require_unmapped(self) -> None:
        if self._state is not _State.UNMAPPED:
            detail = "is mapped" if self._state is _State.MAPPED else "was unmapped with no OpenGL context"
            raise CudaError(Code.ALREADY_MAPPED, f"{self.source} {detail}")

    def _is_attached(self, gl: opengl.OpenGL) -> bool:
        """CUDA goes on with the storage that it registered."""
        if not (self._is_detached or self.source.is_as_registered(gl)):
            self._is_detached = True
            output.report(f"{self.source} was deleted or given other storage: register it again for CUDA to see that")
        return not self._is_detached

    def _contents(self) -> bytes:
        return bytes((ctypes.c_char * self.source.size).from_address(self.memory.address))

    def _report_stray_writes(self) -> None:
        if not self._was_misused and self._shared is not None and self._contents() != self._shared:
            self._was_misused = True
            output.report(f"CUDA wrote to {self.source} while it was not mapped, and OpenGL has not seen that")

    def _map(self, gl: opengl.OpenGL) -> None:
        """Not stream work: on a GPU nothing is copied, so once OpenGL has finished, any stream may use the memory."""
        data = self.source.read(gl) if self._is_attached(gl) else None
        with device_access():
            self._report_stray_writes()
            if data is not None:
                ctypes.memmove(self.memory.address, data, len(data))
                ctypes.memset(self.memory.address + len(data), 0, self.memory.size - len(data))  # levels that it lacks
        self._shared = data
        if self._unmapping is not None:  # later work must not seem to race with our own copy
            for observer in observers:
                observer.ordered(self._unmapping, None)
        self._announce(_State.MAPPED)

    def _unmap(self, gl: opengl.OpenGL, stream: Stream) -> None:
        """Only this thread can call OpenGL, so it waits. The program has not waited, so the observers are not told."""
        changes = []

        def copy_out() -> None:
            if (data := self._contents()) != self._shared:
                changes.append(data)
                self._shared = data

        work = Computation("unmapping", copy_out, reads=[Span(self.memory.address, self.memory.size)])
        stream.submit(work)
        self._unmapping = Event(self.context)
        self._unmapping.record(stream)
        scheduler.wait([work])
        self._announce(_State.UNMAPPED)
        if changes and self._is_attached(gl):
            self.source.write(gl, changes[0])
            gl.Flush()  # for the other contexts of its group

    def _announce(self, state: _State) -> None:
        self._state = state
        for observer in observers:
            observer.remapped(self.memory, state is _State.MAPPED)


class BufferResource(Resource):
    is_known_by_name = False  # the calls from before CUDA 3.0 have no handles

    def __init__(self, context: Context, name: int, flags: int = 0) -> None:
        gl = opengl.current()
        if flags > WRITE_DISCARD:
            raise invalid_value(f"{flags:#x} is not a flag for registering a buffer")
        refuse_unsafe_call()
        source = objects.Buffer(gl, name)
        self.memory = allocating.allocate(context, source.size, label=OPENGL_BUFFER)
        super().__init__(context, gl, source)

    def pointer(self) -> tuple[int, int]:
        self._require_mapped()
        return self.memory.address, self.memory.size

    def _announce(self, state: _State) -> None:
        """To the observers, it is a block that is lent while it is mapped."""
        super()._announce(state)
        for observer in observers:
            if state is _State.MAPPED:
                observer.lent(self.memory, self.memory.size)
            else:
                observer.returned(self.memory, collected=False)


class _Levels(MipmappedArray):
    def free(self) -> None:
        """Its resource owns it."""


class ImageResource(Resource):
    def __init__(self, context: Context, name: int, target: int, flags: int = 0) -> None:
        gl = opengl.current()
        if flags & ~(READ_ONLY | WRITE_DISCARD | _SURFACE | _GATHER):
            raise invalid_value(f"{flags:#x} is not a set of flags for registering an image")
        source = (objects.Renderbuffer if target == objects.RENDERBUFFER else objects.Image)(gl, name, target)
        width, height, depth = source.levels[0]
        depth, shape = {
            objects.CUBE_MAP: (6, ArrayFlags.CUBEMAP),
            objects.TEXTURE_2D_ARRAY: (depth, ArrayFlags.LAYERED),
            objects.TEXTURE_3D: (depth, 0),
        }.get(target, (0, ArrayFlags.GATHER * bool(flags & _GATHER)))
        shape |= ArrayFlags.SURFACE * bool(flags & _SURFACE)
        self._level_count = len(source.levels)
        whole_chain = 1 if self._level_count == 1 else max(width, height, depth).bit_length()
        self._levels = _Levels(context, source.format.texel, (width, height, depth), whole_chain, shape)
        self._slices: dict[tuple[int, int], Array] = {}
        self.memory = self._levels.allocation
        for observer in observers:  # OpenGL fills it
            observer.shared(self.memory)
        super().__init__(context, gl, source)

    def mipmapped_array(self) -> MipmappedArray:
        self._require_mapped()
        return self._levels

    def array(self, index: int, level: int) -> Array:
        """A layer or a face is a two-dimensional array."""
        whole = self.mipmapped_array().level(level)
        is_stack = whole.flags & (ArrayFlags.LAYERED | ArrayFlags.CUBEMAP)
        if level >= self._level_count or index >= (whole.slices if is_stack else 1):
            raise invalid_value(f"{self.source} has no level {level} with the index {index}")
        if is_stack and (index, level) not in self._slices:
            self._slices[index, level] = whole.slice(index)
        return self._slices[index, level] if is_stack else whole

    def _free(self) -> None:
        MipmappedArray.free(self._levels)


def map_resources(resources: Sequence[Resource], stream: Stream) -> None:
    """All of them, or none."""
    _check_batch(resources, stream)
    contexts = [resource._group.current() for resource in resources if resource._state is _State.UNMAPPED]
    for resource in resources:
        resource._require_unmapped()
    for resource, gl in zip(resources, contexts, strict=True):
        resource._map(gl)


def unmap_resources(resources: Sequence[Resource], stream: Stream) -> None:
    _check_batch(resources, stream)
    for resource in resources:
        resource._require_mapped()
    for resource in resources:
        try:
            gl = resource._group.current()
        except CudaError:
            resource._announce(_State.LOST)
            raise
        resource._unmap(gl, stream)


def _check_batch(resources: Sequence[Resource], stream: Stream) -> None:
    stream.refuse_capture()
    if not resources:
        raise invalid_value("there are no resources")
    if len(set(resources)) < len(resources):
        raise CudaError(Code.INVALID_HANDLE, "a resource is listed twice")
    if any(resource.context is not stream.context for resource in resources):
        raise CudaError(Code.INVALID_CONTEXT, "the resource was registered in another context than the stream's")


def register_by_name(context: Context, name: int) -> BufferResource:
    if _named(context, name):
        raise CudaError(Code.ALREADY_MAPPED, f"OpenGL's buffer {name} is registered already")
    resource = BufferResource(context, name)
    resource.is_known_by_name = True
    return resource


def find_by_name(context: Context, name: int) -> BufferResource:
    if (resource := _named(context, name)) is None:
        raise invalid_value(f"OpenGL's buffer {name} is not registered")
    return resource


def _named(context: Context, name: int) -> BufferResource | None:
    buffers = (each for each in list(context.owned) if isinstance(each, BufferResource) and each.is_known_by_name)
    return next((buffer for buffer in buffers if buffer.source.name == name), None)


def devices_of_opengl(device_list: int) -> list[int]:
    """The first device stands for the one that draws."""
    if device_list not in _DEVICE_LISTS:
        raise invalid_value(f"{int(device_list)} is not a kind of device list")
    opengl.current()
    return [0]
