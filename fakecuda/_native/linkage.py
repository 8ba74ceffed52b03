"""How a program uses CUDA, as far as its file tells."""

from __future__ import annotations

import mmap
import struct
from typing import NamedTuple

from fakecuda._compile.images import elf

_DYNAMIC_ENTRY = struct.Struct("<qQ")
_NEEDED, _RPATH = 1, 15


class Linkage(NamedTuple):
    libraries: list[str]
    has_rpath: bool  # the old kind of run path, which goes before LD_LIBRARY_PATH
    device_code: bytes  # fat binaries, end to end


def read_linkage(path: str) -> Linkage:
    """A file that cannot be understood needs nothing, and is left for the system's loader to judge."""
    try:
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            sections = elf.read_sections(data, (".dynamic", ".dynstr", ".nv_fatbin", "__nv_relfatbin"))
        dynamic = list(_DYNAMIC_ENTRY.iter_unpack(sections.get(".dynamic", b"")))
    except (OSError, ValueError, struct.error):
        return Linkage([], False, b"")
    return Linkage(
        [elf.string_at(sections.get(".dynstr", b""), value) for tag, value in dynamic if tag == _NEEDED],
        any(tag == _RPATH for tag, _ in dynamic),
        sections.get("__nv_relfatbin", b"") + sections.get(".nv_fatbin", b""),
    )
