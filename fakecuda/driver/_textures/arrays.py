"""CUDA arrays, their descriptors, and one-dimensional copies to and from them."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime
from fakecuda._runtime import Span
from fakecuda._runtime.memory.transfers import Direction
from fakecuda._runtime.textures import arrays
from fakecuda.driver._context_stack import owning_context
from fakecuda.driver._conversions import Uncopyable, address, host_span, instance, unsigned
from fakecuda.driver._enums import Enum
from fakecuda.driver._errors import reported_as
from fakecuda.driver._streams import runtime_stream


class array_format(Enum):
    pass


array_format._define(dict(arrays.ChannelFormat.__members__))


class array_cubemap_face(Enum):
    POSITIVE_X = 0
    NEGATIVE_X = 1
    POSITIVE_Y = 2
    NEGATIVE_Y = 3
    POSITIVE_Z = 4
    NEGATIVE_Z = 5


class array3d_flags:
    ARRAY3D_LAYERED = ARRAY3D_2DARRAY = int(arrays.ArrayFlags.LAYERED)
    SURFACE_LDST = int(arrays.ArrayFlags.SURFACE)
    CUBEMAP = int(arrays.ArrayFlags.CUBEMAP)
    TEXTURE_GATHER = int(arrays.ArrayFlags.GATHER)


setattr(array3d_flags, "2DARRAY", array3d_flags.ARRAY3D_LAYERED)


class _Descriptor(Uncopyable):
    width = height = num_channels = 0
    format = array_format(0)

    def __setattr__(self, name: str, value: object) -> None:
        if name == "format":
            value = array_format._of(instance(value, array_format))
        elif hasattr(type(self), name):
            value = unsigned(value, 32 if name in ("num_channels", "flags") else 64)
        super().__setattr__(name, value)

    def _texel_format(self) -> arrays.TexelFormat:
        return arrays.TexelFormat(int(self.format), self.num_channels)

    def _describe(self, array: arrays.Array) -> None:
        self.width, self.height = array.extent[:2]
        self.format, self.num_channels = array_format(array.format.channel), array.format.channels


class ArrayDescriptor(_Descriptor):
    pass


class ArrayDescriptor3D(_Descriptor):
    depth = flags = 0


class Array(Uncopyable):
    _runtime: arrays.Array
    _owns = False

    def __init__(self, descriptor: ArrayDescriptor | ArrayDescriptor3D, /) -> None:
        texel_format = instance(descriptor, _Descriptor)._texel_format()
        is_3d = isinstance(descriptor, ArrayDescriptor3D)
        depth, flags = (descriptor.depth, descriptor.flags) if isinstance(descriptor, ArrayDescriptor3D) else (0, 0)
        with reported_as("cuArray3DCreate" if is_3d else "cuArrayCreate"):
            extent = descriptor.width, descriptor.height, depth
            self._runtime = arrays.Array(owning_context(), texel_format, extent, flags)
        self._owns = True

    @classmethod
    def _borrowed(cls, array: arrays.Array) -> Array:
        view = cls.__new__(cls)
        view._runtime = array
        return view

    def __del__(self) -> None:
        if self._owns:
            self._runtime.collect()

    @property
    def handle(self) -> int:
        return self._runtime.handle

    def free(self) -> None:
        if self._owns:
            self._owns = False
            self._runtime.collect()

    def get_descriptor(self) -> ArrayDescriptor:
        descriptor = ArrayDescriptor()
        with reported_as("cuArrayGetDescriptor"):
            self._runtime.check()
        descriptor._describe(self._runtime)
        return descriptor

    def get_descriptor_3d(self) -> ArrayDescriptor3D:
        descriptor = ArrayDescriptor3D()
        with reported_as("cuArray3DGetDescriptor"):
            self._runtime.check()
        descriptor._describe(self._runtime)
        descriptor.depth, descriptor.flags = self._runtime.extent[2], int(self._runtime.flags)
        return descriptor


def _in_array(ary: Array, index: int, size: int) -> Span:
    return instance(ary, Array)._runtime.first_row(unsigned(index, 32), unsigned(size))


def _on_device(devptr: Any, size: int) -> Span:
    return Span(address(devptr), unsigned(size))


def memcpy_dtoa(ary: Array, index: int, src: Any, len: int) -> None:
    with reported_as("cuMemcpyDtoA"):
        _runtime.copy(
            runtime_stream(None), _in_array(ary, index, len), _on_device(src, len), Direction.DEVICE_TO_DEVICE
        )


def memcpy_atod(dest: Any, ary: Array, index: int, len: int) -> None:
    with reported_as("cuMemcpyAtoD"):
        _runtime.copy(
            runtime_stream(None), _on_device(dest, len), _in_array(ary, index, len), Direction.DEVICE_TO_DEVICE
        )


def memcpy_atoa(dest: Array, dest_index: int, src: Array, src_index: int, len: int) -> None:
    with reported_as("cuMemcpyAtoA"):
        _runtime.copy(runtime_stream(None), _in_array(dest, dest_index, len), _in_array(src, src_index, len))


def py_memcpy_htoa(ary: Array, index: int, src: Any) -> None:
    source = host_span(src)
    with reported_as("cuMemcpyHtoA"):
        _runtime.copy(runtime_stream(None), _in_array(ary, index, source.width), source, owner=src)


def py_memcpy_atoh(dest: Any, ary: Array, index: int) -> None:
    destination = host_span(dest, writable=True)
    with reported_as("cuMemcpyAtoH"):
        _runtime.copy(runtime_stream(None), destination, _in_array(ary, index, destination.width), owner=dest)
