"""The package uses none of CPython's private names, which change between releases with no warning."""

import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SUFFIXES = (".py", ".pyx", ".pxd", ".c", ".h")
DOCUMENTED = {"os._exit", "ctypes._CFuncPtr", "ctypes._Pointer", "ctypes._SimpleCData"}
IMPORT = re.compile(r"^ *(?:c?import ([\w.]+)(?: as (\w+))?|from ([\w.]+) c?import (\([^)]*\)|[^#\n]*))", re.MULTILINE)
PRIVATE = re.compile(r"(?:^|\.)_(?!_)")


def private_names(text):
    used = re.findall(r"\b_Py[A-Z_]\w+", text)
    for module, alias, source, names in IMPORT.findall(text):
        if (module or source).partition(".")[0] not in sys.stdlib_module_names:
            continue
        if source:
            used += [f"{source}.{name}" for name in re.findall(r"(\w+)(?: as \w+)?", names)]
        else:
            used += [module + rest for rest in re.findall(rf"(?<![\w.]){alias or module}((?:\.\w+)*)", text)]
    return {name for name in used if PRIVATE.search(name) and ".".join(name.split(".")[:2]) not in DOCUMENTED}


def test_the_package_uses_none():
    paths = [path for folder in ("fakecuda", "csrc") for path in (ROOT / folder).rglob("*") if path.suffix in SUFFIXES]
    found = {name for path in paths for name in private_names(path.read_text())}
    assert len(paths) > 100
    assert found == set()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("import sys\nframe = sys._getframe(1)", {"sys._getframe"}),
        ("import threading as t\nt._shutdown()", {"threading._shutdown"}),
        ("from _blake2 import blake2b", {"_blake2.blake2b"}),
        ("from os import (\n    path,\n    _wrap_close as close,\n)", {"os._wrap_close"}),
        ("return _PyObject_GetState(self);", {"_PyObject_GetState"}),
        ("from __future__ import annotations\nimport os\nfrom re import sub as _sub\nos._exit(os.__file__)", set()),
    ],
)
def test_each_kind_is_found(text, expected):
    assert private_names(text) == expected
