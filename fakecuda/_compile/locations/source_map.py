"""Turns the line information of an instruction into lines of the user's own files."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import TYPE_CHECKING

from fakecuda._compile import text
from fakecuda._compile.file_names import CLIENT_SOURCES, given_name, is_string_source
from fakecuda._compile.images.image import Image
from fakecuda._compile.locations.callers import SourceLocation, callers

if TYPE_CHECKING:
    from fakecuda._compile.locations.string_origin import StringOrigin
    from fakecuda._ptx.syntax import Site

BARE_PTX = "<PTX>"
_MAX_CALLERS = 16

_recent_strings: deque[tuple[str, str]] = deque(maxlen=64)


def remember_string(image: Image) -> None:
    """Plain PTX has no room for its source, but it is mostly loaded soon after it was compiled."""
    _recent_strings.extend(item for item in image.sources.items() if is_string_source(item[0]))


class SourceMap:
    """Make one where a module is loaded: the Python call stack there tells where its source string was written.

    That is all it records. Files are read and searched when a line is first asked for.
    """

    def __init__(self, images: Iterable[Image]) -> None:
        self._sources: dict[str, str] = {}
        for image in images:
            self._sources.update(image.sources or (item for item in _recent_strings.copy() if item[0] in image.ptx))
        self.is_clients_own = any(CLIENT_SOURCES in name for name in self._sources)  # the user wrote none of it
        self._callers = list(islice(callers(), _MAX_CALLERS))
        self._lines: dict[str, list[str]] = {}
        self._origins: dict[str, StringOrigin] = {}
        self._locations: dict[tuple[str, int], SourceLocation] = {}
        self._compiled_lines: dict[SourceLocation, list[tuple[str, int]]] = {}  # the other way round
        self._device_lines: dict[str, dict[int, str]] = {}

    def locate(self, site: Site) -> SourceLocation:
        """The innermost line that the user wrote."""
        return self.trace(site)[0]

    def trace(self, site: Site) -> list[SourceLocation]:
        """The user's lines from the innermost outwards; failing those a library's line, or else the PTX's."""
        from fakecuda._compile.locations.library_files import is_library_file

        frames = [frame for frame in site.frames if frame.line > 0]
        chosen = [frame for frame in frames if not is_library_file(frame.file)] or frames[-1:]
        return [self.locate_line(*frame) for frame in chosen] or [SourceLocation(BARE_PTX, site.ptx_line, site.text)]

    def locate_line(self, file: str, line: int) -> SourceLocation:
        """For a file as the PTX names it."""
        if (file, line) not in self._locations:
            self._locations[file, line] = location = self._search(file, line)
            self._compiled_lines.setdefault(location, []).append((file, line))
        return self._locations[file, line]

    def compiled_lines(self, location: SourceLocation) -> list[tuple[str, int]]:
        """The files and lines, as the PTX names them, that have been located there."""
        return sorted(self._compiled_lines.get(location, ()))

    def device_lines(self, file: str) -> dict[int, str]:
        """For a file as the PTX names it, the lines of its device functions, without the host code beside them."""
        from fakecuda._compile.locations.device_code import device_lines
        from fakecuda._compile.locations.python_code import is_python_file, jitted_lines

        if file not in self._device_lines:
            self._device_lines[file] = (jitted_lines if is_python_file(file) else device_lines)(self.text_of(file))
        return self._device_lines[file]

    def kernel_text(self, location: SourceLocation) -> str:
        """What was compiled for the device from that line, with its indentation and none of the host code around it."""
        texts = [
            self.device_lines(file).get(line, "".join(self._lines_of(file)[line - 1 : line]))
            for file, line in self.compiled_lines(location)
        ] or [location.text]
        return text.printable(" ".join([texts[0].rstrip(), *(later.strip() for later in texts[1:])]))

    def text_of(self, file: str) -> str:
        """What the compiler read, for a file as the PTX names it; empty if that is not known."""
        return "\n".join(self._lines_of(file))

    def _search(self, file: str, line: int) -> SourceLocation:
        lines = self._lines_of(file)
        is_known = 0 < line <= len(lines)
        shown = text.printable(lines[line - 1].strip()) if is_known else ""
        if not is_string_source(file):
            return SourceLocation(file, line, shown)
        name = given_name(file)
        is_that_file = os.path.isabs(name) and self._lines_of(name) == lines  # a client read it, and passed its text
        may_be_users = is_known and not is_that_file and CLIENT_SOURCES not in name
        written_at = self._origin_of(file).find(line) if may_be_users else None
        return written_at or SourceLocation(name, line, shown)

    def _lines_of(self, file: str) -> list[str]:
        if file not in self._lines:
            import linecache  # it alone has a notebook's cells

            cell = linecache.getlines(file) if file in linecache.cache else []  # it would open even a pipe
            whole = self._sources.get(file) or text.read_if_possible(file) or "".join(cell)
            self._lines[file] = whole.split("\n")
        return self._lines[file]

    def _origin_of(self, file: str) -> StringOrigin:
        from fakecuda._compile.locations.string_origin import StringOrigin

        if file not in self._origins:
            self._origins[file] = StringOrigin(self._lines_of(file), self._callers)
        return self._origins[file]
