"""The files in which a source string may have been written, as pieces of text with their line numbers."""

from __future__ import annotations

import linecache
import os
import re
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from fakecuda._compile import text
from fakecuda._compile.file_names import absolute
from fakecuda._compile.locations.library_files import is_installed

_KERNEL_SUFFIXES = (".cu", ".cuh", ".c", ".cpp", ".h", ".hpp", ".cl", ".mako", ".j2", ".jinja", ".tpl", ".template")
_MAX_FOLDERS_SEARCHED = 100
_MAX_FILES_SEARCHED = 500
_MAX_BYTES_SEARCHED = 8 << 20  # in each folder; nvcc's intermediate files have megabytes each

_COMMENT_OR_LITERAL = re.compile(
    r"""\#[^\n]* | (?P<prefix>\b[a-zA-Z]{1,2})?
        (?: (?P<long>\"{3}|'{3}) (?P<lines>(?:\\.|[^\\])*?) (?P=long)
          | (?P<short>["']) (?P<line>(?:\\.|[^\\\n])*?) (?P=short) )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE_OR_NEWLINE = re.compile(r"(\\.|\n)", re.DOTALL)
# Whitespace, and the characters that templates double or escape.
_INSIGNIFICANT = re.compile(r"[\s{}%\\]+|[^\0-\x7f]+")


class Piece(NamedTuple):
    """One line of CUDA source, and the line of the file on which it starts."""

    line: int
    key: str


class UserFile:
    def __init__(self, path: str, content: str) -> None:
        self.path = path
        self.lines = content.split("\n")
        found = enumerate(self.lines, 1) if path.endswith(_KERNEL_SUFFIXES) else _lines_in_literals(content)
        self.pieces = [Piece(line, match_key(source)) for line, source in found]
        self.pieces_by_key: dict[str, list[int]] = {}
        for index, piece in enumerate(self.pieces):
            self.pieces_by_key.setdefault(piece.key, []).append(index)

    def key(self, piece: int) -> str:
        return self.pieces[piece].key if 0 <= piece < len(self.pieces) else "\0"


def match_key(line: str) -> str:
    return _INSIGNIFICANT.sub("", line)


def load(path: str) -> UserFile:
    # linecache also holds the cells of a notebook, which are not on disk.
    return _parse(path, text.read_if_possible(path) or "".join(linecache.getlines(path)))


def nearby_paths(calling_folders: Iterable[str]) -> list[str]:
    """The user's imported modules, and the kernel files in and below the callers' folders and the current one."""
    modules = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    paths = [path for path in modules if isinstance(path, str) and path.endswith(".py") and not is_installed(path)]
    folders = [folder for folder in calling_folders if folder]
    for root in dict.fromkeys([*folders[:1], *(folder for folder in folders if not is_installed(folder)), "."]):
        paths += _smallest(islice(_kernel_files(absolute(root)), _MAX_FILES_SEARCHED))
    return list(dict.fromkeys([*paths, *_notebook_cells()]))


def _smallest(paths: Iterable[str]) -> list[str]:
    """As many as fit in the limit, in their order."""
    sizes = {path: os.path.getsize(path) for path in paths if os.path.isfile(path)}
    by_size = sorted(sizes, key=sizes.__getitem__)
    totals = dict(zip(by_size, accumulate(map(sizes.__getitem__, by_size)), strict=True))
    return [path for path in sizes if totals[path] <= _MAX_BYTES_SEARCHED]


@lru_cache(maxsize=256)
def _parse(path: str, content: str) -> UserFile:
    return UserFile(path, content)


def _notebook_cells() -> list[str]:
    return [name for name in list(linecache.cache) if "ipykernel_" in name or name.startswith("<ipython-input")]


def _kernel_files(root: str) -> Iterator[str]:
    for folder, subfolders, names in islice(os.walk(root), _MAX_FOLDERS_SEARCHED):
        searched = (name for name in subfolders if _may_hold_kernels(os.path.join(folder, name)))
        subfolders[:] = sorted(searched, key=lambda name: (name[0] in "._", name))  # tools' own folders last
        yield from (os.path.join(folder, name) for name in sorted(names) if name.endswith(_KERNEL_SUFFIXES))


def _may_hold_kernels(folder: str) -> bool:
    """Not Git's folder, a cache, or a Python environment."""
    return (
        os.path.basename(folder) not in (".git", "__pycache__")
        and not any(os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"))
        and is_installed(folder) == is_installed(os.path.dirname(folder))
    )


def _lines_in_literals(python: str) -> Iterator[tuple[int, str]]:
    """Scanned with a pattern, since notebook cells need not parse and the syntax tree drops a literal's layout."""
    line, position = 1, 0
    for token in _COMMENT_OR_LITERAL.finditer(python):
        body = token["lines"] or token["line"]
        if body:
            line += python.count("\n", position, token.start())
            position = token.start()
            is_raw = "r" in (token["prefix"] or "").lower()
            pieces = list(enumerate(body.split("\n"), line) if is_raw else _split_escaped(body, line))
            # Adjacent literals continue one another, so a final newline does not start a line of its own.
            yield from pieces if pieces[-1][1] else pieces[:-1]


def _split_escaped(body: str, line: int) -> Iterator[tuple[int, str]]:
    start, current = line, ""
    for part in _ESCAPE_OR_NEWLINE.split(body):
        line += part.endswith("\n")
        if part in ("\n", "\\n"):
            yield start, current
            current = ""
        elif part not in ("\\\n", "\\t", "\\r"):
            current += part
        if not current:
            start = line
    yield start, current
