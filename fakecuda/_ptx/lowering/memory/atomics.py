"""atom and red. An entry of the lane table says how the old value and the operands combine."""

from __future__ import annotations

from dataclasses import replace

from fakecuda._ptx.ir import SHARED_WINDOW, AccessKind, Atomic, AtomicOperation, Cause, Order, Register, Space
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.memory.address_spaces import lies_within, require_own_block
from fakecuda._ptx.lowering.memory.loads_and_stores import SPACE_WORDS, cache_hints
from fakecuda._ptx.lowering.memory.ordering import ORDER_WORDS, fence_after, fence_before, read_ordering
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import TYPE_BITS, Operand

_OPERATIONS = ("add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas")
_LOCAL_IF_WIDE = ("min", "max", "and", "or", "xor")  # in another block, ptxas 13.0 makes them a plain load and store
_VECTORS = ("v2", "v4", "v8")


@lowers("atom", "red")
def _atomic(builder: Builder) -> None:
    builder.allow(_OPERATIONS, _VECTORS, SPACE_WORDS, ORDER_WORDS, cache_hints(builder), ["noftz"])
    operation, ptx_type = builder.choice(_OPERATIONS), builder.type()
    returns, operand_count = builder.words[0] == "atom", 2 if operation == "cas" else 1
    operands = builder.operands(returns + 1 + operand_count + ("L2::cache_hint" in builder.words))
    target, place, *values = (operands if returns else ("_", *operands))[: 2 + operand_count]
    space, (base, offset) = builder.accessed_address(place)
    order, scope = read_ordering(builder, Order.RELAXED, Order.ACQUIRE, Order.RELEASE, Order.ACQ_REL)
    size = TYPE_BITS[ptx_type] // 8
    if size == 8 and operation in _LOCAL_IF_WIDE and space is Space.GENERIC:
        require_own_block(builder, base, Cause.REMOTE_WIDE_ATOMIC)
    first = Atomic(
        AccessKind.DATA,
        space,
        offset,
        size,
        order,
        scope,
        operation=AtomicOperation(operation),
        entry=None,
        alignment=size,
    )
    fence_before(builder, order, scope)
    if ptx_type == "b128" and operation in ("exch", "cas"):
        sources = [builder.source(half, "b64") for value in values for half in builder.elements(value, 2)]
        builder.emit(first, [builder.result(half, "b64") for half in builder.elements(target, 2)], [base, *sources])
    else:
        _apply_to_elements(builder, first, target, base, values)
    fence_after(builder, order, scope)


def _apply_to_elements(builder: Builder, first: Atomic, target: Operand, base: Register, values: list[Operand]) -> None:
    """Each element gets a copy of `first`, at its own offset."""
    ptx_type, count, size = builder.type(), int(builder.choice(_VECTORS, "v1")[1]), first.size
    if size < 2:
        raise builder.unsupported()
    columns = [[builder.source(element, ptx_type) for element in builder.elements(value, count)] for value in values]
    targets = ("_",) * count if target == "_" else builder.elements(target, count)

    def emit(index: int, results: list[Register], in_shared: bool) -> None:
        entry = builder.entry(_combiner(first.operation.value, ptx_type, in_shared))
        offset, alignment = first.offset + index * size, size if index else size * count
        atomic = replace(first, offset=offset, entry=entry, alignment=alignment, vector_length=count)
        builder.emit(atomic, results, [base, *(column[index] for column in columns)])

    for index, element in enumerate(targets):
        results = [] if element == "_" else [builder.result(element, ptx_type)]
        if ptx_type in ("f32", "f64") and first.space is Space.GENERIC:
            is_shared = lies_within(builder, base, SHARED_WINDOW, 1 << 32)
            for in_shared in (True, False):
                with builder.when(is_shared, in_shared):
                    emit(index, results, in_shared)
        else:
            emit(index, results, first.space is Space.SHARED)


def _combiner(operation: str, ptx_type: str, in_shared: bool) -> str:
    if operation in ("inc", "dec", "exch", "cas"):
        return f"atom.{operation}.{ptx_type}"
    if ptx_type == "f64":
        return f"atom.{operation}.{'shared' if in_shared else 'global'}.f64"
    if ptx_type == "f32" and not in_shared:  # the adder at global memory flushes subnormals
        return f"{operation}.ftz.f32"
    return f"{operation}.{ptx_type}"
