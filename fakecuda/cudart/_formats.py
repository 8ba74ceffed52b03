"""A cudaChannelFormatDesc as the runtime's texel format, and back."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import Struct
from fakecuda._runtime.errors import Code, CudaError, unsupported
from fakecuda._runtime.textures.arrays import ChannelFormat, TexelFormat
from fakecuda.cudart._types import types

_SIGNED, _UNSIGNED, _FLOAT, _NONE = range(4)  # cudaChannelFormatKind
_CHANNEL_OF_KIND_AND_BITS = {
    (_UNSIGNED, 8): ChannelFormat.UNSIGNED_INT8,
    (_UNSIGNED, 16): ChannelFormat.UNSIGNED_INT16,
    (_UNSIGNED, 32): ChannelFormat.UNSIGNED_INT32,
    (_SIGNED, 8): ChannelFormat.SIGNED_INT8,
    (_SIGNED, 16): ChannelFormat.SIGNED_INT16,
    (_SIGNED, 32): ChannelFormat.SIGNED_INT32,
    (_FLOAT, 16): ChannelFormat.HALF,
    (_FLOAT, 32): ChannelFormat.FLOAT,
}


def texel_format(description: Struct) -> TexelFormat:
    if description.f > _NONE and isinstance(description.f, types.cudaChannelFormatKind):
        raise unsupported(f"the texel format {description.f.name}")
    bits = [description.x, description.y, description.z, description.w]
    channel = _CHANNEL_OF_KIND_AND_BITS.get((description.f, bits[0]))
    count = bits.count(bits[0])
    if channel is None or count == 3 or any(bits[count:]):
        detail = f"channels of {bits} bits: a texel has 1, 2 or 4 equal ones, of 8, 16 or 32 bits"
        raise CudaError(Code.INVALID_CHANNEL_DESCRIPTOR, detail)
    return TexelFormat(channel, count)


def describe(texel: TexelFormat) -> Any:
    kind, bits = next(key for key, channel in _CHANNEL_OF_KIND_AND_BITS.items() if channel == texel.channel)
    return types.cudaChannelFormatDesc(f=kind, **dict.fromkeys("xyzw"[: texel.channels], bits))
