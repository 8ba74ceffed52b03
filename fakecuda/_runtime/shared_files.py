"""Output files, which are written whole or not at all, and which every process of a run may add to."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import io
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from typing import IO

from fakecuda._errors import UsageError


def replace(path: str | os.PathLike[str], content: bytes) -> None:
    """After an OSError, the file is as it was."""
    if _is_device_or_pipe(path):
        _write_in_place(path, content)
        return
    target = os.path.realpath(path)
    try:
        with _draft(target, content) as draft:
            os.replace(draft, target)
    except OSError as error:
        if not _is_fixed_in_place(target, error):
            raise
        _write_in_place(target, content)


def check_writable(path: str) -> None:
    """Raise the OSError that `replace` would, as far as that can be known beforehand."""
    if os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    try:
        if not _is_device_or_pipe(path):
            with _draft(os.path.realpath(path), b"\n"):
                pass
    except OSError as error:
        if not _is_fixed_in_place(path, error):
            raise


def rewrite(path: str, change: Callable[[IO[bytes]], str | None]) -> None:
    """Replace the file, which is empty at first, by the text that `change` makes of it, unless that is None.

    Processes take turns.
    """
    os.makedirs(os.path.dirname(os.path.abspath(path)), exist_ok=True)
    if _is_device_or_pipe(path):
        _write_in_place(path, (change(io.BytesIO()) or "").encode(errors="replace"))
        return
    while True:
        with open(path, "a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if not (os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(file.fileno()))):
                continue  # the process before us has replaced it
            file.seek(0)
            try:
                if (text := change(file)) is not None:
                    replace(path, text.encode(errors="replace"))
            except BaseException:
                if not os.fstat(file.fileno()).st_size:
                    os.unlink(os.path.realpath(path))
                raise
            return


@contextlib.contextmanager
def _draft(target: str, content: bytes) -> Iterator[str]:
    os.makedirs(os.path.dirname(target), exist_ok=True)
    draft = os.path.join(os.path.dirname(target), f".fakecuda-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            file.write(content)
            if os.path.exists(target):
                os.fchmod(file.fileno(), stat.S_IMODE(os.stat(target).st_mode))
        yield draft
    finally:
        if os.path.exists(draft):
            os.unlink(draft)


def _is_device_or_pipe(path: str | os.PathLike[str]) -> bool:
    """/dev/stdout counts even where it leads to a file, which its process has open."""
    is_descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return is_descriptor or (os.path.exists(path) and not os.path.isfile(path))


def _is_fixed_in_place(path: str, error: OSError) -> bool:
    """A file that is mounted into a container, or is in another user's folder, can be written but not replaced."""
    return error.errno in (errno.EBUSY, errno.EACCES, errno.EPERM, errno.EROFS) and os.access(path, os.W_OK)


def _write_in_place(path: str | os.PathLike[str], content: bytes) -> None:
    with open(path, "wb") as file:
        file.write(content)


class RunFile:
    """A temporary file that the first process of a run owns, and the others find by a variable of the environment."""

    def __init__(self, variable: str, *, afresh: bool = False) -> None:
        self.path = os.environ.get(variable, "")
        self._owner = None
        if afresh or not os.path.exists(self.path):
            try:
                descriptor, self.path = tempfile.mkstemp(prefix="fakecuda-run-")
            except OSError as error:
                raise UsageError(f"cannot make a temporary file; is the disk full? {error.strerror}") from None
            os.close(descriptor)
            os.environ[variable], self._owner = self.path, os.getpid()

    @property
    def is_own(self) -> bool:
        return self._owner == os.getpid()

    def note_loss(self) -> None:
        """Tell the owner that output could not be written. A file's mode can be changed even on a full disk."""
        with contextlib.suppress(OSError):
            os.chmod(self.path, stat.S_IRWXU)

    def remove(self) -> bool:
        """For the owner. Returns whether any process has noted a loss."""
        self._owner, has_loss = None, False
        with contextlib.suppress(FileNotFoundError):
            has_loss = bool(os.stat(self.path).st_mode & stat.S_IXUSR)
            os.unlink(self.path)
        return has_loss
