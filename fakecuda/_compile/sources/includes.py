"""Gathers a source and the user's own headers into one unit.

NVRTC gets the headers from memory, so that each is decoded and rewritten like any other source, and what is compiled
is exactly what the cache has a record of. Conditions are not evaluated: every header that might be included is
gathered. Where a macro names the header, NVRTC's preprocessor is asked for the name.
"""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from fakecuda._compile import text
from fakecuda._compile.file_names import EMPTY_FOLDER, STRING_SOURCE
from fakecuda._compile.sources.dependencies import Dependencies
from fakecuda._compile.sources.search_path import SearchPath
from fakecuda._compile.sources.unit import TranslationUnit

_SPLICE = r"\\[ \t]*\n"
_COMMENT = r"/\*[^*]*(?:\*(?!/)[^*]*)*(?:\*/|\Z)"
_GAP = rf"(?:[ \t\f\v]|{_SPLICE}|{_COMMENT})*"
_HEADER_NAME = rf'"(?:{_SPLICE}|[^"\n])+"|<(?:{_SPLICE}|[^>\n])+>'
_INCLUDE, _IMPORT = (f"(?:{_SPLICE})*".join(word) for word in ("include", "import"))
_USE = re.compile(
    rf"""(?P<directive>^{_GAP}(?:\#|%:){_GAP}(?:{_INCLUDE}(?P<next>_next)?|{_IMPORT})\b{_GAP})
            (?:(?P<name>{_HEADER_NAME})|(?P<macro>\w(?:{_SPLICE}|{_COMMENT}|"[^"\n]*"|/(?![/*])|[^/\n])*))
        | \b(?:defined{_GAP}\(?|ifn?def|define|undef){_GAP}__has_include(?:_next)?\b
        | \b__has_include(?P<asks_next>_next)?\b(?P<question>{_GAP}(?:\({_GAP}(?P<asked>{_HEADER_NAME}))?)
        | {_COMMENT} | //(?:{_SPLICE}|.)* | R"(?P<delimiter>[^\s()\\]*)\((?s:.*?)\)(?P=delimiter)"
        | "(?:\\[\s\S]|[^"\\\n])*" | '(?:\\.|[^'\\\n]){{1,4}}'""",
    re.VERBOSE | re.MULTILINE,
)

# `#include NAME` becomes an include of a header that is called after the place and NAME's expansion, and does not
# exist until NVRTC has missed it. A second `>` may then follow the name, hence the silenced warning.
_COMPUTED_OPTIONS = ("-D__FAKECUDA_HEADER(place,...)=<fakecuda-computed place __VA_ARGS__>", "--diag-suppress=14")
MISSED_COMPUTED = re.compile(r'open source file "(fakecuda-computed (\d+) ?(.*))"')
_CLOCK_MACROS = re.compile(r"\b__(?:DATE|TIME|TIMESTAMP)__\b")


class _Includer(NamedTuple):
    folder: str | None  # searched first for a quoted name
    found_in: str | None = None  # `#include_next` searches the folders after this one


def with_name(source: str, name: str) -> str:
    return f"#line 1 {text.quote(name)}\n{source}\n"


class IncludeResolver:
    def __init__(self, source: str, path: str | None, search: SearchPath, dependencies: Dependencies) -> None:
        """`path` is the source's file, as the user spelled it."""
        self.originals: dict[str, str] = {}
        self._search, self._dependencies = search, dependencies
        self._headers: dict[str, str] = {}
        self._names: dict[str, str] = {}  # in memory, by real path
        self._unread: list[tuple[str, str, _Includer, bytes | OSError]] = []
        self._contents: dict[str, bytes | OSError | None] = {}
        self._computed: list[tuple[_Includer, bool]] = []
        self._path = os.path.join(search.own_folder or EMPTY_FOLDER, os.path.basename(path or STRING_SOURCE))
        self._source = with_name(self._redirect(source, _Includer(search.own_folder)), path or STRING_SOURCE)
        on_command_line = _Includer(search.current_folder)
        self._first = tuple(
            self._find(f'"{name}"', on_command_line) or self._pass_on(name) for name in search.pre_includes
        )

    def unit(self) -> TranslationUnit:
        self._read_headers()
        options = _COMPUTED_OPTIONS if self._computed else ()
        return TranslationUnit(self._source, self._path, dict(self._headers), self.originals, self._first, options)

    def supply_missed(self, log: str) -> bool:
        """Add the header that a macro named, if that is what the compilation with this log lacked."""
        missed = MISSED_COMPUTED.search(log)
        if missed is None or missed[1] in self._headers:
            return False
        spelling = missed[3].strip()
        spelling += ">" * spelling.startswith("<")
        name = self._find(spelling, *self._computed[int(missed[2])]) if re.fullmatch(_HEADER_NAME, spelling) else None
        self._headers[missed[1]] = f'#include "{name}"\n' if name else f"#include {spelling}\n"
        return True

    def add_read_by_nvcc(self, path: str) -> None:
        """nvcc tells what it read, but not what `__has_include` looked for."""
        self._find(f'"{path}"', _Includer(None))
        self._read_headers()

    def reads_the_clock(self, *other_texts: str) -> bool:
        return any(map(_CLOCK_MACROS.search, [self._source, *self.originals.values(), *other_texts]))

    def _pass_on(self, header: str) -> str:
        """A header that includes it. Named on NVRTC's command line, it would be sought in the current folder."""
        name = f"fakecuda-pre-include-{len(self._headers)}"
        self._headers[name] = with_name(f"#include <{header}>", "<command-line>")
        return name

    def _redirect(self, source: str, includer: _Includer) -> str:
        """`source` with the includes of the user's headers pointing to their copies in memory."""

        def redirect_one(use: re.Match[str]) -> str:
            splices = "\\\n" * use[0].count("\n")
            if use["macro"]:
                self._computed.append((includer, bool(use["next"])))
                macro = re.sub(f"{_SPLICE}|{_COMMENT}", "", use["macro"])
                return f"#include {splices}__FAKECUDA_HEADER({len(self._computed) - 1}, {macro})"
            if spelling := re.sub(_SPLICE, "", use["name"] or use["asked"] or ""):
                name = self._find(spelling, includer, bool(use["next"] or use["asks_next"]))
                spelling = f'"{name}"' if name else spelling
                return f"#include {splices}{spelling}" if use["name"] else f"__has_include({splices}{spelling}"
            if use["question"] is not None:  # about a macro's header: NVRTC looks on the disk, and does not say where
                self._dependencies.is_repeatable = False
            return use[0]

        return _USE.sub(redirect_one, source) if re.search(f"{_INCLUDE}|{_IMPORT}", source) else source

    def _find(self, spelling: str, includer: _Includer, is_next: bool = False) -> str | None:
        """The name in memory of `"header"` or `<header>`, if it is the user's."""
        name, folders = spelling[1:-1], self._search.folders
        candidates: Sequence[str] = folders
        if os.path.isabs(name):
            candidates = ["/"]
        elif is_next and includer.found_in in folders:
            candidates = folders[folders.index(includer.found_in) + 1 :]
        elif spelling.startswith('"'):
            own = [includer.folder] if includer.folder and not is_next else []
            candidates = [*own, *self._search.quote_folders, *folders]
        for folder in candidates:
            path = os.path.join(folder, name)
            if path not in self._contents:
                self._contents[path] = self._dependencies.read(path)
            if (content := self._contents[path]) is not None:
                return self._add(path, folder, content)
        return None

    def _add(self, path: str, folder: str, content: bytes | OSError) -> str:
        identity = os.path.realpath(path)
        if identity not in self._names:
            name = self._names[identity] = f"fakecuda-user-header-{len(self._names)}"
            # Only the file system knows where ".." leads after a symbolic link.
            shown = identity if ".." in path else os.path.normpath(path)
            self._unread.append((name, shown, _Includer(os.path.dirname(path), folder), content))
        return self._names[identity]

    def _read_headers(self) -> None:
        """Those that have been named, and those that they name in turn."""
        while self._unread:
            name, path, includer, content = self._unread.pop()
            if isinstance(content, OSError):
                self._headers[name] = with_name(f"#error cannot read this header: {content.strerror}", path)
            else:
                original = self.originals[path] = text.decode(content)
                self._headers[name] = with_name(self._redirect(original, includer), path)
