"""Readable names for the kernels of C++ and of Numba."""

from __future__ import annotations

import ctypes
import re
from functools import lru_cache


@lru_cache(maxsize=1024)
def readable_name(symbol: str) -> str:
    """`_Z5scaleIfEvPT_` is `scale<float>`. The symbol itself if it is not mangled, or there is no C++ library."""
    if name := _numba_name(symbol):
        return name
    text = _demangled(symbol) if symbol.startswith("_Z") else None
    if text is None:
        return symbol
    depth = 0
    for position in reversed(range(len(text))):  # back to the bracket that opens the parameters
        depth += (text[position] == ")") - (text[position] == "(")
        if depth == 0:
            return text[: position or None].removeprefix("void ")
    return text


def with_readable_names(text: str) -> str:
    return re.sub(r"\b_Z\w+", lambda symbol: readable_name(symbol[0]), text)


def _numba_name(symbol: str) -> str | None:
    """Numba mangles a function's qualified name as C++ would, and adds ABI tags with a counter and its options."""
    if not symbol.startswith("_ZN"):
        return None
    name, rest = None, symbol[3:]
    while length := re.match(r"\d{1,4}", rest):
        end = length.end() + int(length[0])
        name, rest = rest[length.end() : end], rest[end:]
    return name if re.match(r"B\d+v\d+B\d+", rest) else None


def _demangled(symbol: str) -> str | None:
    try:
        demangle = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    except OSError:
        return None
    demangle.restype = ctypes.c_void_p
    address = demangle(symbol.encode(), None, None, None)
    if not address:
        return None
    text = ctypes.string_at(address).decode(errors="replace")
    ctypes.CDLL(None).free(ctypes.c_void_p(address))
    return text
