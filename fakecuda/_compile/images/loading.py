"""Recognises the bytes that a program asks to load as a module."""

from __future__ import annotations

from collections.abc import Sequence

from fakecuda._compile import text
from fakecuda._compile.errors import ImageError, MachineCodeError
from fakecuda._compile.images.image import MAGIC, Image, pack, unpack

_IMAGE_SECTION = ".fakecuda"


def image_at(address: int) -> bytes:
    """The bytes of the code that a program passes with no length, for `read_images`."""
    from fakecuda._compile.images import addresses

    return addresses.image_at(address)


def as_cubin(images: Sequence[Image], machine_code: bytes = b"") -> bytes:
    """For a client that asked for a cubin, and may look at it: an ELF file with our image in a section."""
    from fakecuda._compile.images import elf

    return elf.with_section(machine_code or elf.empty_cubin(), _IMAGE_SECTION, pack(images))


def read_images(data: bytes) -> list[Image]:
    """The images in one of our own, in a fat binary, or in PTX text."""
    if data.startswith(MAGIC):
        return unpack(data)
    from fakecuda._compile.images import elf, fatbin

    if data.startswith(fatbin.MAGIC):
        resources, options = fatbin.read_resources(data), fatbin.read_ptxas_options(data)
        frames = fatbin.read_frames(data)
        return [Image(fatbin.read_ptx(data), kernels=resources, ptxas_options=options, frames=frames)]
    if stored := elf.read_sections(data, [_IMAGE_SECTION]):
        return unpack(stored[_IMAGE_SECTION])
    if data.startswith((elf.MAGIC + b"\2", b"!<arch>\n")):  # a 64-bit ELF file, or an archive
        raise MachineCodeError(
            "the module is machine code (a real cubin, object or archive), and fakecuda runs PTX. "
            "Build it with `nvcc --ptx`, or with pycuda.compiler.compile under fakecuda"
        )
    ptx = text.decode(data).partition("\0")[0]
    if ".version" not in ptx:
        raise ImageError("the data is not PTX, a fat binary or an image that fakecuda compiled")
    return [Image(ptx)]
