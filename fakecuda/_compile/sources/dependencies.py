"""What a compilation found on the disk: each file that it read, and each place where it looked and found none."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Sequence

from fakecuda._compile import text

_ABSENT, _FOLDER, _UNREADABLE = "absent", "folder", "unreadable"
_HOST_COMPILERS_FOLDERS = ("/usr/include/", "/usr/lib/gcc/")  # hundreds of files, which only packages change
_COARSEST_CLOCK_NS = 2 * 10**9


def state_of(path: str) -> str:
    """Differs whenever a compiler would make something else of `path`."""
    return _look(path, needs_content=False)[0]


def _look(path: str, needs_content: bool) -> tuple[str, bytes | OSError | None]:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return _ABSENT, None
    if not stat.S_ISREG(status.st_mode):
        return _FOLDER if stat.S_ISDIR(status.st_mode) else _ABSENT, None
    is_packaged = path.startswith(_HOST_COMPILERS_FOLDERS)
    content = b""
    if needs_content or not is_packaged:
        try:
            with open(path, "rb", buffering=0) as file:
                content = file.read()
        except OSError as error:
            return _UNREADABLE, error
    if is_packaged:
        return f"{status.st_size} {status.st_mtime_ns}", content
    return f"{text.digest(content)} {os.path.realpath(path)}", content  # `#pragma once` goes by the real path


class Dependencies:
    def __init__(self) -> None:
        self.states: dict[str, str] = {}
        self.is_repeatable = True  # whether the same states are sure to give the same image
        self._start_ns = time.time_ns()

    def read(self, path: str) -> bytes | OSError | None:
        """The very bytes that the state stands for, or None if there is no such file."""
        state, content = _look(path, needs_content=True)
        self.is_repeatable &= self.states.setdefault(path, state) == state
        return content

    def add_read_by_compiler(self, path: str) -> None:
        """The state is taken afterwards, so it counts only if the file cannot have changed in between."""
        margin_ns = 0 if path in self.states else _COARSEST_CLOCK_NS
        state = state_of(path)
        self.is_repeatable &= self.states.setdefault(path, state) == state
        try:
            changed_ns = max(os.stat(path).st_ctime_ns, os.lstat(path).st_ctime_ns)
        except OSError:
            changed_ns = self._start_ns
        self.is_repeatable &= changed_ns < self._start_ns - margin_ns

    def add_shadowing_paths(self, paths: Iterable[str], roots: Sequence[str], folders: Sequence[str]) -> None:
        """The places in `folders` where a new file would hide one of `paths`, which were found under `roots`."""
        if not folders:
            return
        prefixes = [os.path.join(root, "") for root in roots]
        names: set[str] = set()
        for path in paths:
            parts = path.split("/")
            known = [path.removeprefix(prefix) for prefix in prefixes if path.startswith(prefix)]
            names.update(known or ("/".join(parts[start:]) for start in range(1, len(parts))))
        for folder in folders:
            for name in sorted(names):
                self._add_shadowing_path(folder, name)

    def _add_shadowing_path(self, place: str, name: str) -> None:
        """One absent subfolder stands for all that it might hold."""
        for part in name.split("/"):
            place = os.path.join(place, part)
            if place not in self.states:
                if os.path.isfile(place):
                    self.add_read_by_compiler(place)
                else:
                    self.states[place] = state_of(place)
            if self.states[place] != _FOLDER:
                return
