"""Runs nvcc so that a build that fails or is stopped leaves nothing behind, and destroys nothing."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import signal
import struct
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from fakecuda._native import nvcc, shell_safety
from fakecuda._native.errors import NativeError
from fakecuda._native.older.needs import Needs
from fakecuda._native.processes import cleaning_up_on_signals, run_as_group
from fakecuda._settings import settings

_FATBIN_MAGIC = bytes.fromhex("50ed55ba")
_ENDING = re.compile(rb"[^\\]\n")  # of a last line, which is not continued
_WITHOUT_WARNINGS = frozenset(("-w", "--disable-warnings"))


class _Failure(Exception):
    """With nvcc's status."""


def build(arguments: list[str], log: IO[bytes] | None = None) -> int:
    """The status of `nvcc ARGUMENTS`. Its messages go to `log`, if there is one."""
    with cleaning_up_on_signals(), contextlib.ExitStack() as stack:
        command, environment = nvcc.invocation(arguments)
        environment["TMPDIR"] = stack.enter_context(scratch_folder())
        rules = nvcc.dependency_files(command[1:])
        outputs = [*nvcc.outputs(command[1:]), *rules]
        try:
            with contextlib.ExitStack() as drafts:
                for output in outputs:
                    drafts.enter_context(_restored_on_failure(output))
                if status := _run_nvcc(command, environment, nvcc.architectures(arguments), log):
                    _check_room([environment["TMPDIR"], *(os.path.dirname(output) or "." for output in outputs)])
                    raise _Failure(status)
                for output in outputs:
                    _check_whole(output, is_text=output in rules or output.endswith(".ptx"))
        except _Failure as failure:
            status = failure.args[0]
    if status < 0:
        raise NativeError(f"nvcc was ended by a signal: {signal.strsignal(-status)}")
    return status


def _run_nvcc(command: list[str], environment: dict[str, str], architectures: list[str], log: IO[bytes] | None) -> int:
    """Again for as long as it fails for want of something that an older CUDA had. Only its last messages are shown."""
    needs = Needs(architectures)
    if settings.cuda13_only and needs.old_architectures:
        raise NativeError(f"CUDA 13 does not compile for {needs.old_architectures[0]}, and cuda13_only is set")
    source = sys.stdin.buffer.read() if nvcc.reads_stdin(command[1:]) else None  # each try needs it
    while True:
        # The preprocessor prints its text even if it fails.
        with tempfile.TemporaryFile() if nvcc.only_preprocesses(command[1:]) else contextlib.nullcontext() as text:
            status, messages = run_as_group(needs.applied_to(command), environment, log is not None, source, text)
            if status <= 0 or settings.cuda13_only or not needs.learn_from(os.fsdecode(messages)):
                if text:
                    text.seek(0)
                    shutil.copyfileobj(text, sys.stdout.buffer)
                    sys.stdout.buffer.flush()
                break
    if not status and _WITHOUT_WARNINGS.isdisjoint(command):
        messages += needs.warning().encode()
    (log or sys.stderr.buffer).write(messages)
    (log or sys.stderr.buffer).flush()
    return status


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(
        prefix="fakecuda-", dir=shell_safety.temporary_folder(), ignore_cleanup_errors=True
    )


@contextlib.contextmanager
def _restored_on_failure(path: str) -> Iterator[None]:
    """The earlier file keeps its time, so make still knows that it is out of date."""
    folder = os.path.dirname(path) or "."
    if os.path.islink(path) or not os.access(folder, os.W_OK) or (os.path.exists(path) and not os.path.isfile(path)):
        yield
        return
    earlier = os.path.join(folder, f".fakecuda-{os.urandom(6).hex()}")
    try:
        with contextlib.suppress(FileNotFoundError):
            os.rename(path, earlier)
        yield
    except BaseException:
        Path(path).unlink(missing_ok=True)
        raise
    finally:
        if os.path.exists(earlier):
            os.unlink(earlier) if os.path.exists(path) else os.rename(earlier, path)


def _check_room(folders: list[str]) -> None:
    """After a failure, since cicc just crashes on a full disk."""
    for folder in filter(os.path.isdir, folders):
        if (usage := shutil.disk_usage(folder)).total and not usage.free:
            raise NativeError(f"nvcc failed, and the disk that holds {os.path.abspath(folder)} is full")


def _check_whole(path: str, is_text: bool) -> None:
    """nvcc itself and some of its steps do not notice a write that fails."""
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        head = file.read(64).ljust(64, b"\xff")
    needed = 1
    if head.startswith(_FATBIN_MAGIC):
        needed = sum(struct.unpack_from("<HQ", head, 6))
    elif head.startswith(b"\x7fELF\x02"):
        segments, sections, _, _, *sizes = struct.unpack_from("<QQI5H", head, 32)
        needed = max(segments + sizes[0] * sizes[1], sections + sizes[2] * sizes[3])
    if os.path.getsize(path) < needed or (is_text and not _ENDING.search(Path(path).read_bytes()[-2:])):
        raise NativeError(f"nvcc could not write all of {path}; is the disk full?")
