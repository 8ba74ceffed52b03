"""The compiled form of a module, which users store where they would store a cubin.

Format 2: `MAGIC`, a 32-bit version, the whole size in 64 bits (both little-endian), then zlib-compressed JSON: a list
with the fields of each `Image` that was linked, where `ptxas_options` is stored as "assembler_options". Format 1 has no
size, and the fields of one image in place of the list.
A reader ignores fields that it does not know, so only a change of meaning needs a new version.
"""

from __future__ import annotations

import json
import struct
import zlib
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from fakecuda._compile.errors import ImageError

MAGIC = b"\x89fakecuda\r\n\0"
MAX_EXPANDED_BYTES = 256 << 20
_PIECE_BYTES = 8 << 20
_VERSION = 2
FORMAT_1_HEADER = struct.Struct(f"<{len(MAGIC)}sI")
_HEADER = struct.Struct(FORMAT_1_HEADER.format + "Q")

_Field = TypeVar("_Field")


class KernelResources(NamedTuple):
    """What ptxas needed for one kernel."""

    registers: int
    stack_bytes: int
    shared_bytes: int = 0


class Image(NamedTuple):
    ptx: str
    sources: Mapping[str, str] = {}  # the user's text, by its name in the PTX's `.file` directives
    kernels: Mapping[str, KernelResources] = {}  # empty if ptxas did not run
    architecture: int | None = None  # as asked for, such as 90
    ptxas_options: tuple[str, ...] = ()
    deprecations: tuple[str, ...] = ()  # what the source uses that CUDA 13 has removed
    frames: Mapping[str, int] = {}  # the bytes of stack that ptxas gave each function
    cubin_for: int | None = None  # if it stands for a cubin, whose machine code suits one generation of cards
    log: str = ""  # the compiler's warnings; not stored

    def to_bytes(self) -> bytes:
        return pack([self])


def pack(images: Sequence[Image]) -> bytes:
    body = zlib.compress(json.dumps([_to_fields(image) for image in images]).encode(), 1)
    return _HEADER.pack(MAGIC, _VERSION, _HEADER.size + len(body)) + body


def stored_size(head: bytes) -> int | None:
    """The whole size of the image that starts with `head`. Format 1 does not say."""
    if len(head) < _HEADER.size or not head.startswith(MAGIC):
        raise ImageError("the image is truncated" if head.startswith(MAGIC) else "the data is not a fakecuda image")
    _, version, size = _HEADER.unpack_from(head)
    if version > _VERSION:
        raise ImageError(f"the image has format {version} and this release reads {_VERSION}: upgrade fakecuda")
    return max(int(size), _HEADER.size) if version == _VERSION else None


def unpack(data: bytes) -> list[Image]:
    size = stored_size(data)
    expanded = _expand(data[FORMAT_1_HEADER.size :] if size is None else data[_HEADER.size : size])
    try:
        fields = json.loads(expanded)
        first, *others = [fields] if size is None else fields
        return [_from_fields(each) for each in (first, *others)]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise ImageError(f"the image is damaged: {error!r}") from None


def _to_fields(image: Image) -> dict[str, Any]:
    fields = image._asdict() | {"kernels": dict(image.kernels)}
    del fields["log"]
    fields["assembler_options"] = fields.pop("ptxas_options")
    return fields


def _expand(compressed: bytes) -> bytes:
    """A large image is measured first, so that one past the limit is refused in little memory."""
    stream, size, piece = zlib.decompressobj(), 0, b""
    try:
        while not stream.eof:
            piece = stream.decompress(stream.unconsumed_tail if size else compressed, _PIECE_BYTES)
            size += len(piece)
            if size > MAX_EXPANDED_BYTES:
                raise ImageError(f"the image expands to more than the limit of {MAX_EXPANDED_BYTES >> 20} MiB")
            if not piece and not stream.eof:
                raise ImageError("the image is truncated")
        return piece if size == len(piece) else zlib.decompressobj().decompress(compressed)
    except zlib.error as error:
        raise ImageError(f"the image is damaged: {error}") from None


def _from_fields(fields: dict[str, Any]) -> Image:
    architecture, cubin_for = fields["architecture"], fields.get("cubin_for")
    return Image(
        ptx=_expect(str, fields["ptx"]),
        sources={name: _expect(str, source) for name, source in fields["sources"].items()},
        kernels={
            name: KernelResources(*(_expect(int, count) for count in counts))
            for name, counts in fields["kernels"].items()
        },
        architecture=None if architecture is None else _expect(int, architecture),
        ptxas_options=tuple(_expect(str, option) for option in fields["assembler_options"]),
        deprecations=tuple(_expect(str, message) for message in fields["deprecations"]),
        frames={name: _expect(int, size) for name, size in fields.get("frames", {}).items()},
        cubin_for=None if cubin_for is None else _expect(int, cubin_for),
    )


def _expect(kind: type[_Field], value: object) -> _Field:
    if not isinstance(value, kind):
        raise TypeError(f"{type(value).__name__} where {kind.__name__} belongs")
    return value
