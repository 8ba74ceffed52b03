"""Which lines of the user's Python led to a call into fakecuda."""

from __future__ import annotations

from collections.abc import Iterator
from types import FrameType
from typing import NamedTuple

from fakecuda._compile.file_names import PACKAGE_FOLDER, is_client_file

CallSite = tuple[str, int] | bytes | None  # a file and a line, or a native program's return addresses

_is_embedded = False


class SourceLocation(NamedTuple):
    """A line of the user's own source."""

    file: str
    line: int
    text: str  # without its indentation; empty if the file cannot be read

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def is_users_file(file: str) -> bool:
    return not file.startswith((PACKAGE_FOLDER, "<frozen ")) and not is_client_file(file)


def _calling_frame() -> FrameType | None:
    import inspect  # NumPy has imported it, and the commands that need no NumPy start sooner without it

    return getattr(inspect.currentframe(), "f_back", None)


def callers() -> Iterator[tuple[str, int]]:
    """The file and line of each frame outside fakecuda and its clients, innermost first."""
    frame = _calling_frame()
    while frame is not None:
        file = frame.f_code.co_filename
        if is_users_file(file):
            yield file, frame.f_lineno
        frame = frame.f_back


def call_site() -> CallSite:
    """Cheap enough for every call; `locate_call` does the rest."""
    if not _is_embedded:
        return next(callers(), None)
    from fakecuda._compile.locations.native_callers import native_stack

    return native_stack()


def locate_call(site: CallSite) -> SourceLocation | None:
    import linecache

    if isinstance(site, bytes):
        from fakecuda._compile.locations.native_callers import users_line

        site = users_line(site)
    return site and SourceLocation(*site, linecache.getline(*site).strip())


def caller_location() -> SourceLocation | None:
    return locate_call(call_site())


def look_for_native_callers() -> None:
    """Python is embedded in a native program, so the user's lines are in that."""
    global _is_embedded
    _is_embedded = True


def caller_stack_level() -> int:
    """The `stacklevel` at which a warning from the calling function points to the user's line."""
    level, frame = 0, _calling_frame()
    while frame and frame.f_back and not is_users_file(frame.f_code.co_filename):
        level, frame = level + 1, frame.f_back
    return level
