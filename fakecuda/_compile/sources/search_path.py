"""The folders in which a compilation looks for the user's headers."""

from __future__ import annotations

import os
from typing import NamedTuple

from fakecuda._compile.dialect import INCLUDE_FOLDER
from fakecuda._compile.file_names import absolute
from fakecuda._compile.options.host_options import HostOptions

_HOST_FOLDERS = ("/usr/include", "/usr/local/include")
_MARKS_OF_OTHERS_FOLDERS = ("cuda_runtime.h", "cuda/std/version", "bits/wordsize.h")


class SearchPath(NamedTuple):
    own_folder: str | None  # the source's
    current_folder: str | None
    quote_folders: list[str]
    folders: list[str]
    ignored_folders: list[str]
    pre_includes: list[str]


def search_path(given: HostOptions, path: str | None) -> SearchPath:
    """`path` is the source's file. PyCUDA runs nvcc in an empty folder, where a relative path finds nothing."""
    current = absolute(os.curdir) if path else None
    ordered = given.ordered_folders()
    ignored = [folder for folder in [*given.quote_folders, *ordered] if not (path or os.path.isabs(folder))]

    def usable(folders: list[str]) -> list[str]:
        resolved = (_resolved(folder) for folder in folders if folder not in ignored)
        return list(filter(_is_users_folder, dict.fromkeys(resolved)))

    own = path and _resolved(os.path.dirname(path))
    return SearchPath(own, current, usable(given.quote_folders), usable(ordered), ignored, given.pre_includes)


def _resolved(folder: str) -> str:
    return os.path.realpath(folder) if ".." in folder else absolute(folder)


def _is_users_folder(folder: str) -> bool:
    """The host's and a toolkit's headers must not hide the stand-ins and those that match our NVRTC."""
    is_marked = any(os.path.exists(os.path.join(folder, name)) for name in _MARKS_OF_OTHERS_FOLDERS)
    return folder not in (INCLUDE_FOLDER, *_HOST_FOLDERS) and not is_marked
