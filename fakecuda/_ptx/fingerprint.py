"""Identifies the decoder by its files, so that a stored kernel is never taken from another decoder.

A version number would not do, since an editable install changes without one. Nor would the files' times, which every
installation changes, and with them the key of all that CI keeps between runs.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from functools import cache
from importlib.util import source_hash

import fakecuda._ptx.entries as entries

_FOLDER = os.path.dirname(__file__)  # it imports nothing else of ours
_TABLE = entries.__file__  # the build makes it, so an editable install has it elsewhere
_IMPORTED_AT = time.time_ns()


@cache
def decoder_fingerprint() -> bytes | None:
    """None if the files cannot be read, or may differ from the code that this process runs."""
    hashes = []
    try:
        for path in _sources():
            with open(path, "rb", buffering=0) as file:
                hashes.append(source_hash(os.fsencode(os.path.basename(path)) + b"\0" + file.read()))
    except OSError:
        return None
    return b"".join(hashes) if hashes and decoder_is_unchanged() else None


def decoder_is_unchanged() -> bool:
    """Its parts are imported as they are needed, so after an edit or an upgrade a process may run a mixture."""
    try:
        return all(os.stat(path).st_ctime_ns < _IMPORTED_AT for path in _sources())
    except OSError:
        return False


def _sources() -> list[str]:
    return [_TABLE, *(path for path in _files(_FOLDER) if path != _TABLE)]


def _files(folder: str) -> Iterator[str]:
    for item in sorted(os.scandir(folder), key=lambda item: item.name):
        if item.name.endswith((".py", ".so")):
            yield item.path
        elif item.name != "__pycache__" and item.is_dir():
            yield from _files(item.path)
