"""The internal formats of OpenGL's images that CUDA accepts, by their numbers in OpenGL's registry."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from fakecuda._runtime.textures.arrays import ChannelFormat as Channel
from fakecuda._runtime.textures.arrays import TexelFormat

_TYPES = {
    Channel.SIGNED_INT8: 0x1400,
    Channel.UNSIGNED_INT8: 0x1401,
    Channel.SIGNED_INT16: 0x1402,
    Channel.UNSIGNED_INT16: 0x1403,
    Channel.SIGNED_INT32: 0x1404,
    Channel.UNSIGNED_INT32: 0x1405,
    Channel.FLOAT: 0x1406,
    Channel.HALF: 0x140B,
}


class Format(NamedTuple):
    texel: TexelFormat
    layout: int  # the `format` and the `type` of glTexSubImage
    type: int


class _Family(NamedTuple):
    channels: int
    layout: int
    integer_layout: int
    bytes_: tuple[int, ...]  # the internal formats that have normalised channels of 8 bits
    shorts: int  # and of 16
    halves: int | None
    floats: int
    integers: tuple[int, ...]  # 32 bits unsigned, 16, 8; then signed


def _every_sixth(first: int) -> tuple[int, ...]:
    return tuple(range(first, first + 36, 6))


_RED, _RGBA = (0x1903, 0x8D94), (0x1908, 0x8D99)
_FAMILIES = {
    "red": _Family(
        1, *_RED, (0x1903, 0x8229), 0x822A, 0x822D, 0x822E, (0x8236, 0x8234, 0x8232, 0x8235, 0x8233, 0x8231)
    ),
    "rg": _Family(
        2, 0x8227, 0x8228, (0x8227, 0x822B), 0x822C, 0x822F, 0x8230, (0x823C, 0x823A, 0x8238, 0x823B, 0x8239, 0x8237)
    ),
    "rgba": _Family(4, *_RGBA, (4, 0x1908, 0x8056, 0x8058, 0x8C43), 0x805B, 0x881A, 0x8814, _every_sixth(0x8D70)),
    "rgb": _Family(4, *_RGBA, (3, 0x1907, 0x8051), 0x8054, None, 0x8815, _every_sixth(0x8D71)),  # padded, as on a GPU
    "alpha": _Family(1, 0x1906, 0x8D97, (0x1906, 0x803C), 0x803E, 0x881C, 0x8816, _every_sixth(0x8D72)),
    "intensity": _Family(1, *_RED, (0x8049, 0x804B), 0x804D, 0x881D, 0x8817, _every_sixth(0x8D73)),
    "luminance": _Family(1, *_RED, (1, 0x1909, 0x8040), 0x8042, 0x881E, 0x8818, _every_sixth(0x8D74)),
    "luminance alpha": _Family(2, 0x190A, 0x8D9D, (2, 0x190A, 0x8045), 0x8048, 0x881F, 0x8819, _every_sixth(0x8D75)),
}
_INTEGERS = [Channel[f"{sign}_INT{bits}"] for sign in ("UNSIGNED", "SIGNED") for bits in (32, 16, 8)]


def _members(family: _Family) -> Iterator[tuple[int, Format]]:
    plain = dict.fromkeys(family.bytes_, Channel.UNSIGNED_INT8)
    plain |= {family.shorts: Channel.UNSIGNED_INT16, family.floats: Channel.FLOAT}
    plain |= {family.halves: Channel.HALF} if family.halves else {}
    integers = dict(zip(family.integers, _INTEGERS, strict=True))
    for layout, channels in ((family.layout, plain), (family.integer_layout, integers)):
        for internal, channel in channels.items():
            yield internal, Format(TexelFormat(channel, family.channels), layout, _TYPES[channel])


FORMATS = dict(member for family in _FAMILIES.values() for member in _members(family))
