"""CUDA arrays: the opaque memory behind textures and surfaces. Ours is rows and slices with no padding."""

from __future__ import annotations

import enum
import math
from typing import NamedTuple, TypeVar

from fakecuda._hardware import DeviceProfile
from fakecuda._runtime.context.contexts import Context
from fakecuda._runtime.context.features import require_architecture
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.handles import Handled
from fakecuda._runtime.memory import allocating
from fakecuda._runtime.memory.allocations import CUDA_ARRAY, Allocation
from fakecuda._runtime.memory.spans import Extent, Span
from fakecuda._runtime.state import handles
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call


class ChannelFormat(enum.IntEnum):
    UNSIGNED_INT8 = 1
    UNSIGNED_INT16 = 2
    UNSIGNED_INT32 = 3
    SIGNED_INT8 = 8
    SIGNED_INT16 = 9
    SIGNED_INT32 = 10
    HALF = 16
    FLOAT = 32


class ArrayFlags(enum.IntFlag):
    LAYERED = 1
    SURFACE = 2
    CUBEMAP = 4
    GATHER = 8
    SPARSE = 0x40
    DEFERRED_MAPPING = 0x80
    VIDEO_ENCODE_DECODE = 0x100


UNSIGNED, SIGNED, FLOATING = range(3)
_KIND_AND_BYTES: dict[int, tuple[int, int]] = {
    ChannelFormat.UNSIGNED_INT8: (UNSIGNED, 1),
    ChannelFormat.UNSIGNED_INT16: (UNSIGNED, 2),
    ChannelFormat.UNSIGNED_INT32: (UNSIGNED, 4),
    ChannelFormat.SIGNED_INT8: (SIGNED, 1),
    ChannelFormat.SIGNED_INT16: (SIGNED, 2),
    ChannelFormat.SIGNED_INT32: (SIGNED, 4),
    ChannelFormat.HALF: (FLOATING, 2),
    ChannelFormat.FLOAT: (FLOATING, 4),
}
_OLDER_NAMES = {
    "MAXIMUM_TEXTURE2D_LAYERED_WIDTH": "MAXIMUM_TEXTURE2D_ARRAY_WIDTH",
    "MAXIMUM_TEXTURE2D_LAYERED_HEIGHT": "MAXIMUM_TEXTURE2D_ARRAY_HEIGHT",
    "MAXIMUM_TEXTURE2D_LAYERED_LAYERS": "MAXIMUM_TEXTURE2D_ARRAY_NUMSLICES",
}


class TexelFormat(NamedTuple):
    channel: int  # a ChannelFormat
    channels: int

    def check(self) -> None:
        if self.channel not in _KIND_AND_BYTES:
            raise invalid_value(f"{int(self.channel)} is not a format of 8-, 16- or 32-bit integers, halves or floats")
        if self.channels not in (1, 2, 4):
            raise invalid_value(f"a texel has 1, 2 or 4 channels, not {self.channels}")

    @property
    def kind(self) -> int:
        return _KIND_AND_BYTES[self.channel][0]

    @property
    def channel_bytes(self) -> int:
        return _KIND_AND_BYTES[self.channel][1]

    @property
    def size(self) -> int:
        return self.channel_bytes * self.channels


class _Shaped(Handled):
    """What an array and a mipmapped array have in common. An extent is 0 in a dimension that is not used."""

    noun = "an array"
    _allocation: Allocation

    def __init__(self, context: Context, texel_format: TexelFormat, extent: Extent, flags: int) -> None:
        refuse_unsafe_call()
        self.context = context
        self.format = texel_format
        self.extent = extent
        self.flags = flags
        handles.add(self)

    @property
    def dimensions(self) -> int:
        """Layers and the faces of a cube are not a dimension."""
        is_stack = self.flags & (ArrayFlags.LAYERED | ArrayFlags.CUBEMAP)
        return 1 if not self.extent[1] else 2 if is_stack or not self.extent[2] else 3

    @property
    def allocation(self) -> Allocation:
        return self._allocation

    def check(self) -> None:
        self.context.check()
        if self._allocation.freed:
            raise CudaError(Code.INVALID_HANDLE, "the array has been freed")

    def free(self) -> None:
        refuse_unsafe_call()
        self.check()
        self.context.owned.discard(self)
        allocating.free(self._allocation)

    def collect(self) -> None:
        """Free from a finaliser."""
        self.context.owned.discard(self)
        allocating.collect(self._allocation)

    def _check_shape(self, mipmapped: bool) -> None:
        self.format.check()
        width, height, depth = self.extent
        layered, cubemap = self.flags & ArrayFlags.LAYERED, self.flags & ArrayFlags.CUBEMAP
        if self.flags & ~sum(ArrayFlags):
            raise invalid_value(f"{int(self.flags):#x} is not a set of flags for an array")
        if self.flags & (ArrayFlags.SPARSE | ArrayFlags.DEFERRED_MAPPING):
            raise CudaError(Code.NOT_SUPPORTED, "fakecuda does not implement sparse arrays or deferred mapping")
        if width < 1 or (layered and not depth) or (depth and not height and not layered):
            raise invalid_value(f"{self.extent} is not the extent of {'a layered' if layered else 'an'} array")
        if cubemap and (width != height or (depth % 6 if layered else depth != 6)):
            raise invalid_value(f"a cubemap has square faces, six to a layer, and not the extent {self.extent}")
        if self.flags & ArrayFlags.GATHER and (depth or not height):
            raise invalid_value("only a two-dimensional array can have the flag for texture gather")
        choices = self._largest_extents(self.context.device.profile, mipmapped)
        if not any(all(size <= most for size, most in zip(self.extent, choice, strict=True)) for choice in choices):
            raise invalid_value(f"the extent {self.extent} is past the device's limit of {choices[0]}")

    def _largest_extents(self, profile: DeviceProfile, mipmapped: bool) -> list[Extent]:
        def limits(shape: str, *names: str, use: str = "") -> Extent:
            use = use or ("SURFACE" if self.flags & ArrayFlags.SURFACE else "TEXTURE")
            keys = (name and f"MAXIMUM_{use}{shape}_{name}" for name in names)
            width, height, depth = (key and profile[_OLDER_NAMES.get(key, key)] for key in keys)
            return width or 0, height or 0, depth or 0

        height = "HEIGHT" if self.extent[1] else ""
        if self.flags & ArrayFlags.CUBEMAP:
            if not self.flags & ArrayFlags.LAYERED:
                return [(*limits("CUBEMAP", "WIDTH", "WIDTH", "")[:2], 6)]
            side, _, layers = limits("CUBEMAP_LAYERED", "WIDTH", "", "LAYERS")
            return [(side, side, layers)]
        if self.flags & ArrayFlags.LAYERED:
            return [limits(f"{self.dimensions}D_LAYERED", "WIDTH", height, "LAYERS")]
        if self.dimensions == 3:
            names = ("WIDTH", "HEIGHT", "DEPTH")
            alternate = limits("3D", *(f"{name}_ALTERNATE" for name in names), use="TEXTURE")
            return [limits("3D", *names)] + [alternate] * (not self.flags & ArrayFlags.SURFACE)
        if special := "_GATHER" if self.flags & ArrayFlags.GATHER else "_MIPMAPPED" * mipmapped:
            return [limits(f"{self.dimensions}D{special}", "WIDTH", height, "", use="TEXTURE")]
        return [limits(f"{self.dimensions}D", "WIDTH", height, "")]


class Array(_Shaped):
    """It stays until it is freed or its context is destroyed."""

    def __init__(self, context: Context, texel_format: TexelFormat, extent: Extent, flags: int = 0) -> None:
        super().__init__(context, texel_format, extent, flags)
        self._check_shape(mipmapped=False)
        self._allocation = allocating.allocate(context, self.size, label=CUDA_ARRAY, arena=context.array_arena)
        self.address = self._allocation.address
        context.owned.add(self)

    @property
    def pitch(self) -> int:
        return self.extent[0] * self.format.size

    @property
    def rows(self) -> int:
        return self.extent[1] or 1

    @property
    def slices(self) -> int:
        return self.extent[2] or 1

    @property
    def size(self) -> int:
        return self.pitch * self.rows * self.slices

    def box(self, origin: Extent, extent: Extent) -> Span:
        """One end of a copy. The first number of `origin` and of `extent` counts bytes."""
        self.check()
        whole = (self.pitch, self.rows, self.slices)
        if math.prod(extent) and any(
            start + count > most for start, count, most in zip(origin, extent, whole, strict=True)
        ):
            raise invalid_value(f"{extent} (bytes, rows, slices) from {origin} reach outside the array's {whole}")
        address = self.address + origin[0] + self.pitch * (origin[1] + self.rows * origin[2])
        return Span.box(address, extent[0], extent[1], self.pitch, extent[2], self.pitch * self.rows)

    def slice(self, index: int) -> Array:
        """A layer or a face, as a two-dimensional array over the same memory."""
        flags = self.flags & ~(ArrayFlags.LAYERED | ArrayFlags.CUBEMAP)
        part = _Part(self.context, self.format, (*self.extent[:2], 0), flags)
        part.address, part._allocation = self.address + index * part.size, self._allocation
        return part

    def first_row(self, offset: int, size: int) -> Span:
        """One end of a one-dimensional copy."""
        return Span(self.box((offset, 0, 0), (size, 1, 1)).address, size)


class _Part(Array):
    """A level or a slice of another array, which owns its memory."""

    def __init__(self, context: Context, texel_format: TexelFormat, extent: Extent, flags: int) -> None:
        _Shaped.__init__(self, context, texel_format, extent, flags)

    def free(self) -> None:
        refuse_unsafe_call()
        self.check()


class MipmappedArray(_Shaped):
    noun = "a mipmapped array"

    def __init__(
        self, context: Context, texel_format: TexelFormat, extent: Extent, levels: int, flags: int = 0
    ) -> None:
        super().__init__(context, texel_format, extent, flags)
        require_architecture(context.device.profile, 30, "mipmapped arrays")
        self._check_shape(mipmapped=True)
        count = max(1, min(levels, max(extent[: self.dimensions]).bit_length()))
        self.levels: list[Array] = [_Part(context, texel_format, self._halved(n), flags) for n in range(count)]
        self._allocation = allocating.allocate(
            context, sum(level.size for level in self.levels), label=CUDA_ARRAY, arena=context.array_arena
        )
        address = self._allocation.address
        for level in self.levels:
            level.address, level._allocation = address, self._allocation
            address += level.size
        context.owned.add(self)

    def _halved(self, times: int) -> Extent:
        width, height, depth = (
            max(size >> times, 1) if axis < self.dimensions else size for axis, size in enumerate(self.extent)
        )
        return width, height, depth

    def level(self, number: int) -> Array:
        self.check()
        if not 0 <= number < len(self.levels):
            raise invalid_value(f"there is no level {number} in an array of {len(self.levels)}")
        return self.levels[number]


_Found = TypeVar("_Found", bound=_Shaped)


def find_array(handle: int) -> Array:
    return _find(Array, handle)


def find_mipmapped_array(handle: int) -> MipmappedArray:
    return _find(MipmappedArray, handle)


def _find(kind: type[_Found], handle: int) -> _Found:
    array = handles.find(kind, handle)
    if array._allocation.freed:
        raise CudaError(Code.INVALID_HANDLE, f"the array {handle:#x} has been freed")
    return array
