"""The sources that clients gave to NVRTC. Its PTX and LTO-IR only name them, and the names need not be files."""

from __future__ import annotations

import re
import threading
from collections.abc import Mapping

from fakecuda._compile import text
from fakecuda._compile.file_names import absolute, string_source_name
from fakecuda._compile.images.image import Image

_MOST_OUTPUTS = 1024

_lock = threading.Lock()
_by_output: dict[str, Mapping[str, str]] = {}


def _key(output: bytes) -> str:
    return text.digest(output.strip(b"\0 \n"))


def record(output: bytes, sources: Mapping[str, str]) -> None:
    """`sources` are by absolute name."""
    with _lock:
        _by_output[_key(output)] = sources
        if len(_by_output) > _MOST_OUTPUTS:
            del _by_output[next(iter(_by_output))]


def sources_of(output: bytes) -> Mapping[str, str]:
    return _by_output.get(_key(output), {}) if _by_output else {}


def with_sources(ptx: str, sources: Mapping[str, str]) -> Image:
    """Each gets a name of its own, since many programs are called `default_program`."""
    used = {}

    def rename(directive: re.Match[str]) -> str:
        if (path := absolute(text.unquote(directive[2]))) not in sources:
            return directive[0]
        name = string_source_name(sources[path], path)
        used[name] = sources[path]
        return directive[1] + text.quote(name)

    return Image(re.sub(r'(?m)^([ \t]*\.file\s+\d+\s+)(".*")', rename, ptx) if sources else ptx, used)
