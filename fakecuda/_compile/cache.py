"""Compiled images and decoded kernels on disk. The cache only saves time, so no fault of the disk reaches the caller.

Which headers a source reads is known only once it is compiled. So the entry under its key lists the paths at which the
compiler looked, and the image is under a second key that also covers what was found at each.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from fakecuda._compile import text
from fakecuda._compile.errors import ImageError
from fakecuda._compile.images.image import Image, unpack
from fakecuda._compile.sources.dependencies import state_of
from fakecuda._settings import settings

# The folder may be the user's own, so only files of this form are ever removed.
_OWN_FILE = r"[0-9a-f]{32}\.image(\.[0-9a-f]{16}\.part)?"
_TRIMS_PER_LIMIT = 16
_PATHS_MARK = b"paths\0"

_bytes_until_trim: dict[str, int] = {}


class CacheEntry(NamedTuple):
    last_used: float
    size: int
    path: str


class Cache:
    def __init__(self, folder: str | None = None) -> None:
        self.folder = folder or os.path.join(settings.cache_dir, "images")
        self.limit_bytes = settings.cache_size

    def load(self, key: str) -> Image | None:
        data = self.read(key)
        if data.startswith(_PATHS_MARK):
            paths = map(os.fsdecode, data.removeprefix(_PATHS_MARK).split(b"\0"))
            data = self.read(_with_states(key, {path: state_of(path) for path in paths}))
        try:
            return unpack(data)[0]
        except ImageError:
            return None

    def store(self, key: str, image: Image, states: Mapping[str, str] | None = None) -> None:
        """`states` are those of the paths on which the image depends."""
        if states:
            self.write(key, _PATHS_MARK + b"\0".join(map(os.fsencode, states)))
            key = _with_states(key, states)
        self.write(key, image.to_bytes())

    def read(self, key: str) -> bytes:
        """Empty if there is no such entry. The caller checks the content for damage."""
        path = self._path(key)
        try:
            with open(path, "rb") as file:
                data = file.read()
        except OSError:
            return b""
        if not data.endswith(key.encode()):  # cut off, or another source's
            return b""
        with suppress(OSError):
            os.utime(path)
        return data[: -len(key)]

    def write(self, key: str, content: bytes) -> None:
        """An entry appears by a rename, so other processes never read half of one."""
        data = content + key.encode()
        path = self._path(key)
        partial_path = f"{path}.{os.urandom(8).hex()}.part"
        try:
            os.makedirs(self.folder, exist_ok=True)
            with open(partial_path, "xb") as file:
                file.write(data)
            os.replace(partial_path, path)
        except OSError:
            pass
        finally:
            _remove(partial_path)
        self._trim_now_and_then(len(data))

    def entries(self) -> list[CacheEntry]:
        """Least recently used first, with what killed writers left behind."""
        found = []
        with suppress(OSError), os.scandir(self.folder) as listing:
            for item in listing:
                if re.fullmatch(_OWN_FILE, item.name):
                    with suppress(OSError):
                        status = item.stat()
                        found.append(CacheEntry(status.st_mtime, status.st_size, item.path))
        return sorted(found)

    def trim(self, limit_bytes: int) -> None:
        kept_bytes = 0
        for entry in reversed(self.entries()):
            kept_bytes += entry.size
            if kept_bytes >= limit_bytes:
                _remove(entry.path)

    def _trim_now_and_then(self, written_bytes: int) -> None:
        """Listing a large cache takes longer than a small compilation, so each trim leaves room for many stores."""
        room = _bytes_until_trim.get(self.folder, 0) - written_bytes
        if room < 0:
            room = self.limit_bytes // _TRIMS_PER_LIMIT
            self.trim(self.limit_bytes - room)
        _bytes_until_trim[self.folder] = room

    def _path(self, key: str) -> str:
        return os.path.join(self.folder, f"{key}.image")


def _with_states(key: str, states: Mapping[str, str]) -> str:
    return text.digest(ascii((key, list(states.items()))).encode())


def _remove(path: str) -> None:
    with suppress(OSError):
        os.remove(path)
