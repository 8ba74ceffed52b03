"""How much of a device's memory a process uses, kept where an nvidia-smi that it starts can read it."""

from __future__ import annotations

import contextlib
import mmap
import os
import sys
from typing import NamedTuple

from fakecuda._hardware import memory_files

_BYTES = 8


class User(NamedTuple):
    process: int
    used: dict[int, int]  # bytes, by the place in the machine of each device that it has used


def _prefix(process: int) -> str:
    return f"fakecuda-usage-{process}-"


def publish(physical: int) -> memoryview:
    """Its one item is the bytes in use."""
    descriptor = memory_files.create(f"{_prefix(os.getpid())}{physical}", _BYTES)
    try:
        return memoryview(mmap.mmap(descriptor, _BYTES)).cast("q")  # the map keeps a descriptor of its own
    finally:
        os.close(descriptor)


def nearest_user() -> User | None:
    """The closest of this process's ancestors that uses a device. Each process has the devices to itself."""
    process = os.getppid()
    with contextlib.suppress(OSError):  # it has ended, or is another user's
        while process > 0:
            if used := _used_by(process):
                return User(process, used)
            with open(f"/proc/{process}/stat", "rb") as status:
                process = int(status.read().rpartition(b")")[2].split()[1])
    return None


def _used_by(process: int) -> dict[int, int]:
    used = {}
    for descriptor in os.listdir(f"/proc/{process}/fd"):
        if (name := memory_files.name_of(process, descriptor) or "").startswith(_prefix(process)):
            with open(memory_files.reopen(process, descriptor, name), "rb") as file:
                used[int(name.removeprefix(_prefix(process)))] = int.from_bytes(file.read(_BYTES), sys.byteorder)
    return used


def process_name(process: int) -> str:
    with open(f"/proc/{process}/cmdline", "rb") as command:
        return os.fsdecode(command.read().partition(b"\0")[0])
