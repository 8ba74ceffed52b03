"""Recognises the bytes that a program asks to load as a module."""

from __future__ import annotations

from collections.abc import Sequence

from fakecuda._compile import text
from fakecuda._compile.errors import ImageError, MachineCodeError
from fakecuda._compile.images.image import MAGIC, Image, pack, unpack

ARCHIVE_MAGIC = b"!<arch>\n"
LTO_IR_MAGIC = bytes.fromhex("ed434e7f")
IMAGE_SECTION = ".fakecuda"


def image_at(address: int) -> bytes:
    """The bytes of the code that a program passes with no length, for `read_images`."""
    from fakecuda._compile.images import addresses

    return addresses.image_at(address)


def as_cubin(images: Sequence[Image], machine_code: bytes = b"") -> bytes:
    """For a client that asked for a cubin, and may look at it: an ELF file with our image in a section."""
    from fakecuda._compile.images import elf

    return elf.with_section(machine_code or elf.empty_cubin(), IMAGE_SECTION, pack(images))


def read_images(data: bytes) -> list[Image]:
    """The images in one of our own, in a fat binary, in a cubin that carries its PTX, or in PTX text."""
    if data.startswith(MAGIC):
        return unpack(data)
    from fakecuda._compile.images import cubin, elf, fatbin
    from fakecuda._compile.locations.recorded_sources import sources_of, with_sources

    if data.startswith(fatbin.MAGIC):
        return fatbin.read_images(data)
    if stored := elf.read_sections(data, [IMAGE_SECTION]):
        return unpack(stored[IMAGE_SECTION])
    if data.startswith(elf.MAGIC + b"\2"):
        return cubin.read_images(data)
    if data.startswith(ARCHIVE_MAGIC):
        raise MachineCodeError("the module is an archive of machine code, and fakecuda runs PTX: use `nvcc --ptx`")
    if data.startswith(LTO_IR_MAGIC):
        raise ImageError(
            "the data is LTO-IR: link it with nvJitLink (pip install 'nvidia-nvjitlink==13.0.*'), and load the result"
        )
    ptx = text.decode(data).partition("\0")[0]
    if ".version" not in ptx:
        raise ImageError("the data is not PTX, a fat binary or an image that fakecuda compiled")
    return [with_sources(ptx, sources_of(data))]
