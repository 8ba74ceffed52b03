"""The files that hold what processes share, and the 64-byte handles that name them."""

from __future__ import annotations

import contextlib
import os
import struct
import weakref
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from fakecuda._hardware import memory_files
from fakecuda._runtime.errors import Code, CudaError

HANDLE_BYTES = 64
_FIELDS = struct.Struct("<16sII16sQQI")  # its checksum follows


class Handle(NamedTuple):
    kind: bytes  # says what it is for
    process: int
    descriptor: int
    token: bytes  # random, and in the file's name
    offset: int = 0
    serial: int = 0  # of an allocation
    device: int = 0  # its place in the machine

    def pack(self) -> bytes:
        fields = _FIELDS.pack(*self)
        return fields + zlib.crc32(fields).to_bytes(4, "little")


def read_handle(data: bytes, kind: bytes) -> Handle | None:
    """None unless the bytes are a handle of that kind."""
    handle = Handle(*_FIELDS.unpack_from(data)) if len(data) == HANDLE_BYTES else None
    return handle if handle and handle.pack() == data and handle.kind.rstrip(b"\0") == kind else None


def read_foreign_handle(data: bytes, kind: bytes, code_for_junk: Code = Code.INVALID_VALUE) -> Handle:
    """One that another process made."""
    if (handle := read_handle(data, kind)) is None:
        raise CudaError(code_for_junk, f"the bytes are not the IPC handle of {kind.decode()}")
    if handle.process == os.getpid():
        raise CudaError(Code.INVALID_CONTEXT, "an IPC handle cannot be opened in the process that made it")
    return handle


@contextlib.contextmanager
def reporting_system_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CudaError(Code.OPERATING_SYSTEM, f"the host cannot share it between processes: {error}") from None


class SharedFile:
    """It is open for as long as this object lives."""

    def __init__(self, descriptor: int, token: bytes) -> None:
        self.descriptor, self.token = descriptor, token
        weakref.finalize(self, os.close, descriptor).atexit = False  # queued work still needs it then

    @classmethod
    def create(cls, size: int = 0) -> SharedFile:
        token = os.urandom(16)
        with reporting_system_errors():
            return cls(memory_files.create(_name(token), size), token)

    @classmethod
    def open(cls, handle: Handle) -> SharedFile:
        with reporting_system_errors():
            try:
                return cls(memory_files.reopen(handle.process, handle.descriptor, _name(handle.token)), handle.token)
            except (FileNotFoundError, ProcessLookupError):
                raise stale(handle) from None
            except PermissionError:
                detail = f"process {handle.process}, which made the handle, has ended or is another user's"
                raise CudaError(Code.INVALID_HANDLE, detail) from None

    @property
    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    def handle(self, kind: bytes, offset: int = 0, serial: int = 0, device: int = 0) -> bytes:
        return Handle(kind, os.getpid(), self.descriptor, self.token, offset, serial, device).pack()

    def is_open_in(self, process: int, descriptor: int) -> bool:
        try:
            return memory_files.name_of(process, descriptor) == _name(self.token)
        except PermissionError:  # an ended process is root's until its parent has waited for it
            return False


def stale(handle: Handle) -> CudaError:
    detail = f"process {handle.process}, which made the handle, has ended or has freed what it stood for"
    is_alive = os.path.exists(f"/proc/{handle.process}/exe")
    return CudaError(Code.NOT_PERMITTED if is_alive and handle.serial else Code.INVALID_HANDLE, detail)


def _name(token: bytes) -> str:
    return f"fakecuda-ipc-{token.hex()}"
