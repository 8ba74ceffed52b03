"""Which function lowers each PTX instruction, and each function that the system provides."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from importlib import import_module

from fakecuda._ptx.ir import Register
from fakecuda._ptx.lowering.builder import Builder

Lowering = Callable[[Builder], None]
SystemCall = Callable[[Builder, list[Register]], Register | None]

LOWERINGS: dict[str, Lowering] = {}
SYSTEM_CALLS: dict[str, SystemCall] = {}


def lowers(*names: str) -> Callable[[Lowering], Lowering]:
    """Register for the opcodes that start with one of `names`, such as "ld" or "bar.warp". The longest name wins."""

    def register(lowering: Lowering) -> Lowering:
        LOWERINGS.update(dict.fromkeys(names, lowering))
        return lowering

    return register


def system_call(*names: str) -> Callable[[SystemCall], SystemCall]:
    """Register for calls of an external function. The lowering gets the arguments and returns the result."""

    def register(lowering: SystemCall) -> SystemCall:
        SYSTEM_CALLS.update(dict.fromkeys(names, lowering))
        return lowering

    return register


def find_lowering(words: list[str]) -> Lowering | None:
    for length in range(min(len(words), 5), 0, -1):
        if lowering := LOWERINGS.get(".".join(words[:length])):
            return lowering
    return None


@cache
def load_all_families() -> None:
    """Most kernels need only the families that the package imports, so the others wait until one is missed."""
    import pkgutil

    for module in pkgutil.walk_packages([os.path.dirname(__file__)], f"{__package__}."):
        import_module(module.name)


def is_system_call(name: str) -> bool:
    load_all_families()
    return name in SYSTEM_CALLS
