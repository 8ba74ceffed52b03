"""Ends a deadlock between the GIL and the lock of PyTorch's allocator.

The allocator calls cudaMalloc and cudaFree with its lock held, and ours need the GIL. Another thread can hold the GIL
while it waits for that lock, as `memory_allocated()` does. So the allocator's library is bound to a lock function that
lets go of the GIL.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import struct

import torch

from fakecuda._clients.pytorch import mutex
from fakecuda._compile.images import elf

_RELOCATION = struct.Struct("<QIIq")  # where, its type, its symbol, an addend
_SYMBOL = struct.Struct("<I20x")  # its name


def release_gil_while_waiting() -> None:
    path = os.path.join(os.path.dirname(torch.__file__), "lib", "libc10_cuda.so")
    if not os.path.exists(path):  # a distribution's own layout
        return
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        sections = elf.read_sections(data, (".rela.plt", ".dynsym", ".dynstr"))
    # A handle is the library's `link_map`, which starts with the address that it was loaded at.
    base = ctypes.c_size_t.from_address(ctypes.CDLL(path, os.RTLD_NOLOAD)._handle).value
    for offset, _, symbol, _ in _RELOCATION.iter_unpack(sections.get(".rela.plt", b"")):
        (name,) = _SYMBOL.unpack_from(sections[".dynsym"], symbol * _SYMBOL.size)
        if elf.string_at(sections[".dynstr"], name) == "pthread_mutex_lock":
            mutex.store_at(base + offset)
