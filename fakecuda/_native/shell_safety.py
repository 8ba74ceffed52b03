"""nvcc runs each step as a shell command, and does not escape the names in it. None of them may become code."""

from __future__ import annotations

import os
import re
import tempfile

from fakecuda._native.errors import NativeError

_SUBSTITUTION = r'`|\$["\\]*[(\[]'  # nvcc drops quotes and backslashes from some values
_QUOTED = r"""'[^']*'|"[^"]*"|\\."""


def check_file(path: str) -> None:
    """For a name that nvcc only puts in double quotes."""
    _refuse(path, r'[`$"\\\n]', "rename it")


def check_source(path: str) -> None:
    """nvcc also passes on its real path, for which only what runs a command or ends the quotes matters."""
    check_file(path)
    _refuse(os.path.realpath(path), rf'{_SUBSTITUTION}|\$\{{|\\"', "rename that folder, or build in another")


def check_stem(path: str) -> None:
    """For a file after which nvcc names its temporary files."""
    if "," in os.path.basename(path):
        raise NativeError(f"nvcc cannot take the ',' in the name of {path!r}: rename it")


def check_search_path(value: str) -> None:
    """nvcc escapes a '$' in these, and drops quotes."""
    _refuse(re.sub(r'(?<![^,])"([^"]*)"(?![^,])', r"\1", value), rf'{_SUBSTITUTION}|["\\\n]', "rename it")


def check_macro(definition: str) -> None:
    _refuse(definition, rf'{_SUBSTITUTION}|\\\\"', "define the macro in a header")


def check_passed_on(words: str) -> None:
    """For options of the host's tools, which nvcc does not quote at all."""
    _refuse(words, _SUBSTITUTION, "rename it")
    if operator := re.search(r"[;&|<>\n]", re.sub(_QUOTED, "", words)):
        _refuse(words, re.escape(operator[0]), "rename it")


def is_plain(folder: str) -> bool:
    """Whether nvcc can take it wherever it needs a folder of ours."""
    return re.search(r"""[`$"'\\,:;&|<>()=\0-\x1f]""", folder + os.path.realpath(folder)) is None


def temporary_folder() -> str:
    """The usual one, unless nvcc cannot take its name."""
    try:
        usual = tempfile.gettempdir()
    except OSError as error:
        raise NativeError(f"cannot make a temporary file; is the disk full? {error.strerror}") from None
    for folder in (usual, "/tmp", "/var/tmp"):
        if is_plain(folder) and os.access(folder, os.W_OK):
            return folder
    raise NativeError(f"nvcc cannot take {usual!r} as its temporary folder: set TMPDIR to one with a plain name")


def _refuse(text: str, pattern: str, advice: str) -> None:
    if found := re.search(pattern, text):
        raise NativeError(f"nvcc would hand {text!r} to a shell, which takes its {found[0]!r} for code: {advice}")
