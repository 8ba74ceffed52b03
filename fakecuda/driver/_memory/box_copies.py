"""Copies of rectangles and boxes, described by setting fields."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from fakecuda import _runtime
from fakecuda._runtime import Span, invalid_value
from fakecuda._runtime.memory.spans import Extent, PitchedPointer
from fakecuda._runtime.memory.transfers import Direction, copy_peer
from fakecuda.driver._constants import memory_type
from fakecuda.driver._contexts import Context
from fakecuda.driver._conversions import Uncopyable, address, host_span, instance, unsigned
from fakecuda.driver._errors import reported_as
from fakecuda.driver._streams import Stream, runtime_stream
from fakecuda.driver._textures.arrays import Array


class _End:
    """The source or the destination."""

    x_in_bytes = y = z = lod = pitch = height = device = 0
    memory_type = memory_type(0)
    host: Any = None
    array: Array | None = None

    def set_host(self, buffer: Any, kind: int, writable: bool) -> None:
        host_span(buffer, writable, contiguous=kind == memory_type.UNIFIED)
        self.memory_type, self.host = memory_type._of(kind), buffer

    def set_device(self, devptr: Any) -> None:
        self.memory_type, self.device = memory_type._of(memory_type.DEVICE), address(devptr)

    def set_array(self, array: Array) -> None:
        self.memory_type, self.array = memory_type._of(memory_type.ARRAY), instance(array, Array)

    @property
    def is_on_host(self) -> bool:
        return self.memory_type in (memory_type.HOST, memory_type.UNIFIED) and self.host is not None

    def span(self, extent: Extent) -> Span:
        origin = self.x_in_bytes, self.y, self.z
        if self.memory_type == memory_type.ARRAY and self.array is not None:
            return self.array._runtime.box(origin, extent)
        if self.is_on_host:
            start = host_span(self.host, contiguous=False).address
            span = PitchedPointer(start, self.pitch, self.height).box(origin, extent)
            _check_inside(span, self.host)
            return span
        if self.memory_type not in (memory_type.DEVICE, memory_type.UNIFIED):
            raise invalid_value("the copy's source and destination must both be set")
        return PitchedPointer(self.device, self.pitch, self.height).box(origin, extent)


def _check_inside(span: Span, buffer: Any) -> None:
    """On a GPU this mistake corrupts the host's memory. A copy may reach past a view, within its array."""
    while hasattr(getattr(buffer, "base", None), "strides"):
        buffer = buffer.base
    whole = Span.of(buffer) if hasattr(buffer, "__array_interface__") else host_span(buffer, contiguous=False)
    if (excess := span.address + span.extent - whole.address - whole.extent) > 0:
        raise invalid_value(f"the copy ends {excess} bytes past its host buffer of {whole.extent} bytes")


class _Field:
    """An attribute that is checked when it is set. `src_y` is kept as `y` of the source, and so on."""

    def __init__(self, convert: Callable[[Any], int] = unsigned) -> None:
        self._convert = convert

    def __set_name__(self, owner: type, name: str) -> None:
        is_of_an_end = name.startswith(("src_", "dst_"))
        self._holder, self._name = (f"_{name[:3]}", name[4:]) if is_of_an_end else ("_extent", name)

    def __get__(self, copy: object, owner: type) -> Any:
        return self if copy is None else getattr(getattr(copy, self._holder), self._name)

    def __set__(self, copy: object, value: object) -> None:
        setattr(getattr(copy, self._holder), self._name, self._convert(value))


class _Extent:
    width_in_bytes = height = depth = 0


def _memory_type(value: object) -> int:
    return instance(value, memory_type)


class _Copy(Uncopyable):
    src_x_in_bytes = _Field()
    src_y = _Field()
    src_pitch = _Field()
    src_device = _Field(address)
    src_memory_type = _Field(_memory_type)
    dst_x_in_bytes = _Field()
    dst_y = _Field()
    dst_pitch = _Field()
    dst_device = _Field(address)
    dst_memory_type = _Field(_memory_type)
    width_in_bytes = _Field()
    height = _Field()

    def __init__(self) -> None:
        self._src, self._dst, self._extent = _End(), _End(), _Extent()

    def set_src_host(self, buffer: Any, /) -> None:
        self._src.set_host(buffer, memory_type.HOST, writable=False)

    def set_dst_host(self, buffer: Any, /) -> None:
        self._dst.set_host(buffer, memory_type.HOST, writable=True)

    def set_src_unified(self, buffer: Any, /) -> None:
        self._src.set_host(buffer, memory_type.UNIFIED, writable=False)

    def set_dst_unified(self, buffer: Any, /) -> None:
        self._dst.set_host(buffer, memory_type.UNIFIED, writable=True)

    def set_src_device(self, devptr: Any, /) -> None:
        self._src.set_device(devptr)

    def set_dst_device(self, devptr: Any, /) -> None:
        self._dst.set_device(devptr)

    def set_src_array(self, array: Array, /) -> None:
        self._src.set_array(array)

    def set_dst_array(self, array: Array, /) -> None:
        self._dst.set_array(array)

    def _run(self, routine: str, depth: int, stream: Stream | None) -> None:
        with reported_as(routine if stream is None else f"{routine}Async"):
            queue = runtime_stream(None if stream is None else instance(stream, Stream))
            queue.context.check()
            shape = self._extent.width_in_bytes, self._extent.height, depth
            if 0 in shape:
                return
            ends = self._dst.span(shape), self._src.span(shape)
            direction = Direction.between(not self._src.is_on_host, not self._dst.is_on_host)
            copy = copy_peer if isinstance(self, Memcpy3DPeer) else _runtime.copy
            copy(queue, *ends, direction, asynchronous=stream is not None, owner=(self._src.host, self._dst.host))


class Memcpy2D(_Copy):
    def __call__(self, aligned: bool | Stream) -> None:
        """`copy(aligned=True)` copies now, and `copy(stream)` in that stream."""
        if isinstance(aligned, Stream):
            self._run("cuMemcpy2D", 1, aligned)
        else:
            is_aligned = aligned is not None and instance(aligned, int)
            self._run("cuMemcpy2D" if is_aligned else "cuMemcpy2DUnaligned", 1, None)


class _Copy3D(_Copy):
    src_z = _Field()
    src_lod = _Field()
    src_height = _Field()
    dst_z = _Field()
    dst_lod = _Field()
    dst_height = _Field()
    depth = _Field()


_NOW: Any = object()


def _chosen(stream: Stream) -> Stream | None:
    """PyCUDA takes a stream or no argument, and refuses None."""
    return None if stream is _NOW else instance(stream, Stream)


class Memcpy3D(_Copy3D):
    def __call__(self, stream: Stream = _NOW, /) -> None:
        self._run("cuMemcpy3D", self._extent.depth, _chosen(stream))


class Memcpy3DPeer(_Copy3D):
    def set_src_context(self, ctx: Context, /) -> None:
        instance(ctx, Context)

    def set_dst_context(self, ctx: Context, /) -> None:
        instance(ctx, Context)

    def __call__(self, stream: Stream = _NOW, /) -> None:
        self._run("cuMemcpy3DPeer", self._extent.depth, _chosen(stream))
