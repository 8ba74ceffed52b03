"""C code can pass any number for flags, for an enum or for an option."""

from __future__ import annotations

from typing import Any

from fakecuda._abi import Pointer
from fakecuda._runtime import invalid_value


def check_flags(flags: int, allowed: int) -> None:
    if flags & ~allowed:
        raise invalid_value(f"{flags:#x} is not a valid set of flags")


def check_member(value: int, enumeration: Any) -> None:
    if not isinstance(value, enumeration):
        raise invalid_value(f"{value} is not a {enumeration.__name__}")


def read_options(options: Pointer, values: Pointer, count: int, last: int) -> dict[int, int]:
    if count and not (options and values):
        raise invalid_value("an array of options or of their values is null")
    given = dict(zip(options.read(count), values.read(count), strict=True))
    for option in given:
        if not 0 <= option <= last:
            raise invalid_value(f"{option} is not an option")
    return given
