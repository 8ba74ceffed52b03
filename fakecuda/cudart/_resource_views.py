"""A cudaResourceViewDesc: another format for an array's texels, and a part of its levels and layers."""

from __future__ import annotations

import itertools

from fakecuda._abi import Struct
from fakecuda._runtime.errors import invalid_value, unsupported
from fakecuda._runtime.textures.arrays import ChannelFormat, TexelFormat
from fakecuda._runtime.textures.objects import LinearMemory, PitchedMemory, Resource, View, view_of
from fakecuda.cudart._errors import check_member
from fakecuda.cudart._types import types

_CHANNELS = (
    ChannelFormat.UNSIGNED_INT8,
    ChannelFormat.SIGNED_INT8,
    ChannelFormat.UNSIGNED_INT16,
    ChannelFormat.SIGNED_INT16,
    ChannelFormat.UNSIGNED_INT32,
    ChannelFormat.SIGNED_INT32,
    ChannelFormat.HALF,
    ChannelFormat.FLOAT,
)
# By cudaResourceViewFormat.
_FORMATS = dict(enumerate(itertools.starmap(TexelFormat, itertools.product(_CHANNELS, (1, 2, 4))), start=1))


def read_view(resource: Resource, description: Struct | None) -> View | None:
    if description is None or isinstance(resource, LinearMemory | PitchedMemory):  # a GPU ignores theirs
        return None
    check_member(description.format, types.cudaResourceViewFormat)
    if not description.format:
        raise invalid_value("a view needs a format")
    if description.format not in _FORMATS:
        raise unsupported("block-compressed textures")
    return view_of(
        resource,
        _FORMATS[description.format],
        (description.width, description.height, description.depth),
        (description.firstMipmapLevel, description.lastMipmapLevel),
        (description.firstLayer, description.lastLayer),
    )
