"""Finds the extent of code that a program passes by its address alone."""

from __future__ import annotations

import contextlib
import ctypes
import os
import zlib

from fakecuda._compile.errors import ImageError
from fakecuda._compile.images import elf, fatbin, image

_WRAPPER_MAGIC = bytes.fromhex("b1436246")  # of the struct by which nvcc's host code points to a fat binary
_HEAD_BYTES = 64
_PIECE_BYTES = 1 << 16


def image_at(address: int) -> bytes:
    """The bytes of one of our images, a cubin, a fat binary or PTX text, for `read_images`."""
    head = _read(address, _HEAD_BYTES)
    if head.startswith(_WRAPPER_MAGIC):
        address = int.from_bytes(head[8:16], "little")
        head = _read(address, _HEAD_BYTES)
    if not head:
        raise ImageError(f"there is no memory at {address:#x}, where the code should be")
    if head.startswith(image.MAGIC):
        return _read(address, image.stored_size(head) or _size_of_format_1(address))
    if head.startswith(fatbin.MAGIC):
        return _read(address, fatbin.container_size(head))
    if head.startswith(elf.MAGIC):
        return _read(address, elf.file_size(_read(address, elf.end_of_tables(head))))
    pieces = []
    while (piece := _read(address, _PIECE_BYTES)) and b"\0" not in piece:
        pieces.append(piece)
        address += len(piece)
    return b"".join(pieces) + piece.partition(b"\0")[0]


def _size_of_format_1(address: int) -> int:
    """It has no length, but its compressed stream marks its own end."""
    stream, size, expanded = zlib.decompressobj(), image.FORMAT_1_HEADER.size, 0
    with contextlib.suppress(zlib.error):  # the reader says what is wrong
        while not stream.eof and expanded <= image.MAX_EXPANDED_BYTES and (piece := _read(address + size, 1 << 12)):
            size += len(piece)
            expanded += len(stream.decompress(piece))
    return size - len(stream.unused_data)


def _read(address: int, size: int) -> bytes:
    """As much as is readable. The operating system copies it, so a damaged length cannot crash the process."""
    if size > fatbin.MAX_CONTAINER_BYTES:
        raise ImageError(f"the code claims {size} bytes; the limit is {fatbin.MAX_CONTAINER_BYTES}")
    with open(os.memfd_create("image"), "w+b", buffering=0) as file:
        with contextlib.suppress(OSError):
            while (done := file.tell()) < size:
                # A page at a time, since a longer copy may stop anywhere before a fault.
                count = min(size - done, 4096 - (address + done) % 4096)
                file.write((ctypes.c_char * count).from_address(address + done))
        file.seek(0)
        return file.readall()
