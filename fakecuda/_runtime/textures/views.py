"""Resource views: another format for an array's texels, and a part of its levels and layers."""

from __future__ import annotations

import itertools
from typing import NamedTuple

from fakecuda._runtime.errors import invalid_value, unsupported
from fakecuda._runtime.memory.spans import Extent
from fakecuda._runtime.textures.arrays import Array, ArrayFlags, ChannelFormat, MipmappedArray, TexelFormat

_FACES = 6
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
# By CUresourceViewFormat.
_FORMATS = dict(enumerate(itertools.starmap(TexelFormat, itertools.product(_CHANNELS, (1, 2, 4))), start=1))
_BLOCK_COMPRESSED_FORMATS = range(0x19, 0x23)


class ViewDescription(NamedTuple):
    """What a program asks for. The levels and the layers are each the first and the last."""

    format: int = 0  # a CUresourceViewFormat
    extent: Extent = (0, 0, 0)
    levels: tuple[int, int] = (0, 0)
    layers: tuple[int, int] = (0, 0)


class View(NamedTuple):
    """What a texture sees of its array."""

    format: TexelFormat
    levels: range
    slices: range | None  # of a layered array


def view_of(array: Array | MipmappedArray, description: ViewDescription) -> View:
    number, extent, levels, layers = description
    if number in _BLOCK_COMPRESSED_FORMATS:
        raise unsupported("block-compressed textures")
    if (texel := _FORMATS.get(number)) is None:
        raise invalid_value(f"a view needs a format, and {int(number)} is none")
    if texel.size != array.format.size:
        raise invalid_value(f"the view has texels of {texel.size} bytes, and its array of {array.format.size}")
    if extent != array.extent:
        raise invalid_value(f"the view has the extent {extent}, and its array {array.extent}")
    faces = _FACES if array.flags & ArrayFlags.CUBEMAP else 1
    is_layered = array.flags & ArrayFlags.LAYERED
    seen = _part("layers", *layers, extent[2] // faces if is_layered else None)
    return View(
        texel,
        _part("levels", *levels, len(array.levels) if isinstance(array, MipmappedArray) else None),
        range(faces * seen.start, faces * seen.stop) if is_layered else None,
    )


def _part(what: str, first: int, last: int, count: int | None) -> range:
    """A GPU accepts a part that reaches past the end of an array that has any."""
    if first > last or (last and count is None):
        raise invalid_value(f"the view has the {what} from {first} to {last}, and its array has {count or 'none'}")
    final = (count or 1) - 1
    return range(min(first, final), min(last, final) + 1)
