"""Which of a kernel's parameters it loads or stores through, as far as one pass over its own body shows."""

from __future__ import annotations

from fakecuda._ptx.parsing.body import parse_body
from fakecuda._ptx.syntax import Address, Function, Statement

_KEEP_A_POINTER = {"mov", "cvta", "add", "sub", "mad", "selp"}


def pointer_parameters(kernel: Function) -> dict[int, bool]:
    """Whether it stores through each, by the pointer's offset among the arguments. Atomics and polling aside."""
    offsets = {parameter.name: parameter.offset for parameter in kernel.parameters}
    origins: dict[object, frozenset[int]] = {}
    stores: dict[int, bool] = {}
    for statement in parse_body(kernel).items:
        if not isinstance(statement, Statement) or len(statement.operands) < 2:
            continue
        name, *modifiers = statement.opcode.split(".")
        target, *sources = statement.operands
        address = target if name == "st" else sources[0]
        if name in ("ld", "st") and isinstance(address, Address):
            if address.base in offsets and modifiers[-1] in ("u64", "b64"):
                origins[target] = frozenset([offsets[address.base] + address.offset])
            polls = name == "ld" and "volatile" in modifiers
            for offset in () if polls else origins.get(address.base, ()):
                stores[offset] = name == "st" or stores.get(offset, False)
        elif name in _KEEP_A_POINTER:
            origins[target] = frozenset().union(*(origins.get(each, ()) for each in statement.operands))
    return stores
