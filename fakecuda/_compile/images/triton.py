"""The image of a kernel that Triton compiled."""

from __future__ import annotations

import re

from fakecuda._compile.images import cubin
from fakecuda._compile.images.image import Image
from fakecuda._compile.images.loading import as_cubin

_MARK = "\n// Compiled by Triton\n"
_INLINE_ASSEMBLY = re.compile(r"// begin inline asm.*?// end inline asm", re.DOTALL)
_LOCATION = re.compile(r"(?m)^[ \t]*\.loc\b.*")


def with_image(machine_code: bytes, ptx: str) -> bytes:
    """Its own ptxas made the cubin, whose options and counts of registers are kept."""
    options = next(iter(cubin.read_ptxas_options(machine_code)), ())
    image = Image(_without_false_lines(ptx) + _MARK, ptxas_options=options)
    return as_cubin(cubin.as_assembled([image], machine_code), machine_code)


def is_from_triton(ptx: str) -> bool:
    return ptx.endswith(_MARK)


def _without_false_lines(ptx: str) -> str:
    """LLVM puts a `.loc` into inline assembly that names another line than the one before the assembly."""
    return _INLINE_ASSEMBLY.sub(lambda assembly: _LOCATION.sub("", assembly[0]), ptx)
