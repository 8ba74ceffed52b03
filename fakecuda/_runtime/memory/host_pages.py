"""Registered memory: the host's own pages, which the program can take away while the device still knows of them."""

from __future__ import annotations

import bisect
import ctypes
import errno
import mmap
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING

from fakecuda._hardware import round_up
from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda._runtime.memory import host_access

if TYPE_CHECKING:
    from fakecuda._runtime.streams.work import Progress, Work

_MS_ASYNC_AND_INVALIDATE = 3
_MOST_TAGS = 256  # each splits a mapping, and makes the process's list of them longer
_CHECKS_FOR_EACH_SLICE = 8

_libc = ctypes.CDLL(None, use_errno=True)
_lock = threading.RLock()
registrations: dict[int, Registration] = {}
_tagged: OrderedDict[int, Registration] = OrderedDict()  # the one that was checked longest ago is first
_tagged_addresses: list[int] = []


def _is_locked(page: int) -> bool:
    failed = _libc.msync(ctypes.c_void_p(page), ctypes.c_size_t(mmap.PAGESIZE), _MS_ASYNC_AND_INVALIDATE)
    return bool(failed) and ctypes.get_errno() == errno.EBUSY


class Registration:
    """One locked page tags the range: other memory that comes to lie at its address is not locked."""

    is_lost = False

    def __init__(self, address: int, size: int, hide: Callable[[], None]) -> None:
        self.address, self.size = address, size
        self._hide = hide
        self._slot = host_access.guard(address, size)
        self._tag = round_up(address, mmap.PAGESIZE)
        self._has_own_lock = False
        with _lock:
            registrations[address] = self
            if self._tag + mmap.PAGESIZE <= address + size and len(_tagged) < _MOST_TAGS and self._lock_tag():
                _tagged[address] = self
                bisect.insort(_tagged_addresses, address)

    def _lock_tag(self) -> bool:
        if not _is_locked(self._tag):
            self._has_own_lock = not _libc.mlock(ctypes.c_void_p(self._tag), ctypes.c_size_t(mmap.PAGESIZE))
        return _is_locked(self._tag)

    def __str__(self) -> str:
        return f"the {self.size} bytes at {self.address:#x} were freed or unmapped while they were still registered"

    def check(self) -> None:
        if not self.is_lost and not _is_locked(self._tag):
            self.is_lost = True
            self._hide()

    def end(self) -> None:
        host_access.unguard(self._slot)
        with _lock:
            del registrations[self.address]
            if _tagged.pop(self.address, None):
                _tagged_addresses.remove(self.address)
        if not self.is_lost:
            self._hide()
            if self._has_own_lock:
                _libc.munlock(ctypes.c_void_p(self._tag), ctypes.c_size_t(mmap.PAGESIZE))


def _tagged_at(address: int) -> Registration | None:
    index = bisect.bisect(_tagged_addresses, address)
    before = _tagged[_tagged_addresses[index - 1]] if index else None
    return before if before is not None and address < before.address + before.size else None


def run_on_registered_memory(work: Work, seconds: float) -> Progress:
    """A GPU would go on using pages that the program no longer has. Here that is an illegal address."""
    words = memoryview(work.arguments)[: len(work.arguments) & ~7].cast("Q")
    with _lock:
        copied = list(filter(None, (_tagged_at(span.address) for span in (*work.reads, *work.writes))))
        passed = list(filter(None, map(_tagged_at, words)))
        others = []
        for _ in range(min(len(_tagged), _CHECKS_FOR_EACH_SLICE)):  # a kernel may find a pointer in memory
            address, registration = _tagged.popitem(last=False)
            _tagged[address] = registration
            others.append(registration)
    for registration in (*copied, *passed, *others):
        registration.check()
    for registration in copied:
        if registration.is_lost:
            raise CudaError(Code.ILLEGAL_ADDRESS, f"a {work.name} failed, because {registration}")
    try:
        progress = work.run(seconds)
    except CudaError as error:
        causes = dict.fromkeys(str(registration) for registration in (*passed, *others) if registration.is_lost)
        raise CudaError(error.code, "\n".join([error.detail, *causes])) from None
    if address := host_access.take_lost_address():
        raise CudaError(Code.ILLEGAL_ADDRESS, f"{work} used {address:#x}, which was unmapped while it was registered")
    return progress


def check_accessible(address: int, size: int, writable: bool) -> None:
    try:
        with open("/proc/thread-self/maps", "rb") as file:
            mappings = file.readlines()
    except OSError:  # a sandbox may hide the list
        return
    needed, end = b"rw" if writable else b"r", address + size
    for mapping in mappings:
        bounds, permissions, _ = mapping.split(maxsplit=2)
        first, last = (int(bound, 16) for bound in bounds.split(b"-"))
        if not first <= address < last:
            continue
        if not permissions.startswith(b"r"):
            break
        if not permissions.startswith(needed):
            raise invalid_value(f"the memory at {address:#x} is read-only, so it needs the read-only flag")
        if end <= last:
            return
        address = last
    raise invalid_value(f"the process has no memory at {address:#x}")
