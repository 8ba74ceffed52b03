"""atom and red. An entry of the lane table says how the old value and the operands combine."""

from __future__ import annotations

from fakecuda._ptx.ir import SHARED_WINDOW, Effect, Register, Space
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.memory.address_spaces import lies_within
from fakecuda._ptx.lowering.memory.loads_and_stores import (
    ORDER_WORDS,
    SPACE_WORDS,
    cache_hints,
    order_after,
    order_before,
)
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import TYPE_BITS, Operand

_OPERATIONS = ("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas")
_VECTORS = ("v2", "v4", "v8")


@lowers("atom", "red")
def _atomic(builder: Builder) -> None:
    builder.allow(_OPERATIONS, _VECTORS, SPACE_WORDS, ORDER_WORDS, cache_hints(builder), ["noftz"])
    operation, ptx_type = builder.choice(_OPERATIONS), builder.type()
    returns, operand_count = builder.words[0] == "atom", 2 if operation == "cas" else 1
    operands = builder.operands(returns + 1 + operand_count + ("L2::cache_hint" in builder.words))
    target, place, *values = (operands if returns else ("_", *operands))[: 2 + operand_count]
    space, address = builder.address(place, builder.space())
    order_before(builder)
    if ptx_type == "b128" and operation in ("exch", "cas"):
        sources = [builder.source(half, "b64") for value in values for half in builder.elements(value, 2)]
        results = [builder.result(half, "b64") for half in builder.elements(target, 2)]
        builder.emit("atomic_128", results, [address[0], *sources], (space, address[1], 16), Effect.OBSERVES)
    else:
        _apply_to_elements(builder, operation, target, values, space, address)
    order_after(builder)


def _apply_to_elements(
    builder: Builder,
    operation: str,
    target: Operand,
    values: list[Operand],
    space: Space,
    address: tuple[Register, int],
) -> None:
    ptx_type, count = builder.type(), int(builder.choice(_VECTORS, "v1")[1])
    size = TYPE_BITS[ptx_type] // 8
    if size < 2:
        raise builder.unsupported()
    columns = [[builder.source(element, ptx_type) for element in builder.elements(value, count)] for value in values]
    targets = ("_",) * count if target == "_" else builder.elements(target, count)
    for index, element in enumerate(targets):
        results = [] if element == "_" else [builder.result(element, ptx_type)]
        sources = [address[0], *(column[index] for column in columns)]
        is_sum = operation == "add" and ptx_type[0] in "su"
        arguments = (space, address[1] + index * size, size, is_sum, size * count if index == 0 else size)
        if ptx_type in ("f32", "f64") and space == Space.GENERIC:
            is_shared = lies_within(builder, address[0], SHARED_WINDOW, 1 << 32)
            for in_shared in (True, False):
                with builder.when(is_shared, in_shared):
                    _emit(builder, _combiner(operation, ptx_type, in_shared), results, sources, arguments)
        else:
            _emit(builder, _combiner(operation, ptx_type, space == Space.SHARED), results, sources, arguments)


def _emit(
    builder: Builder, combiner: str, results: list[Register], sources: list[Register], arguments: tuple[int, ...]
) -> None:
    builder.emit("atomic", results, sources, arguments, Effect.OBSERVES, builder.entry(combiner))


def _combiner(operation: str, ptx_type: str, in_shared: bool) -> str:
    if operation in ("inc", "dec", "exch", "cas"):
        return f"atom.{operation}.{ptx_type}"
    if ptx_type == "f64":
        return f"atom.{operation}.{'shared' if in_shared else 'global'}.f64"
    if ptx_type == "f32" and not in_shared:  # the adder at global memory flushes subnormals
        return f"{operation}.ftz.f32"
    return f"{operation}.{ptx_type}"
