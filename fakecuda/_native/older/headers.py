"""Adds what CUDA 13 has removed to the headers of our toolkit."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

from fakecuda._compile import dialect
from fakecuda._native.older import names
from fakecuda._settings import settings

_HERE = Path(__file__).parent
_FOLDER = "fakecuda_older"
_FILES = (
    *sorted(_HERE.glob("include/*.h")),
    *(Path(dialect.INCLUDE_FOLDER, "fakecuda", name) for name in ("legacy_warp.h", "reference_fetches.h")),
)
_INCLUDED_BY = {"cuda.h": "driver_calls.h", "cuda_runtime_api.h": "runtime_calls.h", "cuda_runtime.h": "device.h"}
_REMOVED_HEADER = """\
#pragma once
#ifndef __NVCC__
#pragma message "CUDA 13 has removed the deprecated {old}: include {new}"
#elif !defined __FAKECUDA_OLDER_HEADERS
#error "CUDA 13 has removed {old}: include {new}"
#endif
#include "{new}"
"""
# The struct keeps its size and its other offsets, so code that sees the fields can share it with code that does not.
_FIELDS = """
#if __FAKECUDA_HAS_OLDER_CALLS
    int reserved[{left}];
{fields}
#else
    int reserved[{all}];
#endif
"""


def fingerprint() -> list[bytes]:
    return [] if settings.cuda13_only else [path.read_bytes() for path in (*_FILES, *sorted(_HERE.glob("*.py")))]


def add_to(include: Path) -> None:
    """NVIDIA's headers that change become copies, since builds read versions and the like out of their text."""
    if settings.cuda13_only:
        return
    (include / _FOLDER).mkdir()
    for path in _FILES:
        shutil.copyfile(path, include / _FOLDER / path.name)
    renames = (f"#ifndef {old}\n#define {old} {new}\n#endif\n" for old, new in names.RENAMED.items())
    (include / _FOLDER / "renamed.h").write_text("".join(renames))
    for old, new in names.HEADERS.items():
        if (include / new).exists() and not (include / old).exists():
            (include / old).write_text(_REMOVED_HEADER.format(old=old, new=new))
    for header, ours in _INCLUDED_BY.items():
        inside_guard, end, rest = _take(include / header).rpartition("#endif")
        (include / header).write_text(f'{inside_guard}#include "{_FOLDER}/{ours}"\n{end}{rest}')
    types = _with_removed_fields(_take(include / "driver_types.h"))
    (include / "driver_types.h").write_text(f'#include "{_FOLDER}/switches.h"\n#line 1\n{types}')


def also_linked(library: str) -> str:
    """For a linker script. CUDA 13's launch stubs need libstdc++, and older Makefiles link them with gcc."""
    return " AS_NEEDED(-lstdc++)" if library == "libcudart" and not settings.cuda13_only else ""


def _take(link: Path) -> str:
    text = link.read_text(encoding="utf-8")
    link.unlink()
    return text


def _with_removed_fields(text: str) -> str:
    def replace(found: re.Match[str]) -> str:
        fields = (f'    int {name} __FAKECUDA_REMOVED("{attribute}");' for name, attribute in names.FIELDS.items())
        count = int(found[2])
        return found[1] + _FIELDS.format(left=count - len(names.FIELDS), fields="\n".join(fields), all=count)

    return re.sub(r"(?s)(__device_builtin__ cudaDeviceProp\s*\{.*?)int\s+reserved\[(\d+)\];", replace, text, count=1)
