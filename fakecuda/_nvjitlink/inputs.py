"""The device code in a linker's inputs."""

from __future__ import annotations

import enum
from collections.abc import Iterator

from fakecuda._compile import ImageError
from fakecuda._compile.images import elf, fatbin
from fakecuda._compile.images.loading import ARCHIVE_MAGIC

_MEMBER_HEADER_BYTES = 60
_DEVICE_RUNTIME = b"cuda_device_runtime"  # the one member of libcudadevrt.a
_RELOCATABLE_CODE = "__nv_relfatbin"


class Kind(enum.IntEnum):
    """Of nvJitLinkInputType."""

    PTX = 2
    LTO_IR = 3
    FATBIN = 4
    INDEX = 7


def object_containers(data: bytes) -> list[bytes]:
    """The fat binaries that a host object offers to the device linker."""
    section = elf.read_sections(data, [_RELOCATABLE_CODE]).get(_RELOCATABLE_CODE, b"")
    return list(map(bytes, fatbin.split_containers(section)))


def archive_containers(data: bytes) -> list[bytes]:
    """None for libcudadevrt.a: the runtime has a device runtime of its own."""
    members = list(_members(data))
    if any(name.startswith(b"//") and body.startswith(_DEVICE_RUNTIME) for name, body in members):
        return []
    return [container for _, body in members for container in object_containers(body)]


def _members(archive: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each name and body. The one named `//` holds the long names."""
    position = len(ARCHIVE_MAGIC)
    while len(header := archive[position : position + _MEMBER_HEADER_BYTES]) == _MEMBER_HEADER_BYTES:
        if not (digits := header[48:58].strip()).isdigit():
            raise ImageError(f"the archive is damaged at byte {position}")
        start, size = position + _MEMBER_HEADER_BYTES, int(digits)
        yield header[:16], archive[start : start + size]
        position = start + size + size % 2
