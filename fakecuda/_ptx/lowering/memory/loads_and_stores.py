"""Loads, stores and cache hints."""

from __future__ import annotations

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import AccessKind, Caching, Load, Order, Register, Space, Store
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.memory.ordering import ORDER_WORDS, fence_after, fence_before, read_ordering
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import TYPE_BITS, Address, Operand, Variable

_PARAMETER_WORDS = ("param", "param::entry", "param::func")
SPACE_WORDS = ("global", "const", "local", "shared", "shared::cta", "shared::cluster", *_PARAMETER_WORDS)
_CACHE_WORDS = ("ca", "cg", "cs", "lu", "cv", "wb", "wt")
_KINDS = {"const": AccessKind.CONSTANT, **dict.fromkeys(_PARAMETER_WORDS, AccessKind.STACK)}


def cache_hints(builder: Builder) -> list[str]:
    return [word for word in builder.words if word.startswith(("L1::", "L2::"))]


def _shape(builder: Builder) -> tuple[str, int]:
    """The type and the number of the elements that an access moves."""
    builder.allow(SPACE_WORDS, ORDER_WORDS, _CACHE_WORDS, cache_hints(builder), ("nc", "v2", "v4"))
    ptx_type, count = builder.type(), int(builder.choice(("v2", "v4"), "v1")[1])
    if ptx_type == "pred" or TYPE_BITS[ptx_type] * count > 128:
        raise builder.unsupported()
    return ("b64", 2) if ptx_type == "b128" else (ptx_type, count)


def _kind(builder: Builder) -> AccessKind:
    return next((_KINDS[word] for word in builder.words if word in _KINDS), AccessKind.DATA)


def _caching(builder: Builder) -> Caching:
    if "cg" in builder.words or "cv" in builder.words:
        return Caching.BYPASS_L1
    is_hinted = cache_hints(builder) or not set(builder.words).isdisjoint(_CACHE_WORDS)
    return Caching.HINTED if is_hinted else Caching.DEFAULT


@lowers("ld", "ldu")
def _load(builder: Builder) -> None:
    target, address = builder.operands(2, 3)[:2]
    ptx_type, count = _shape(builder)
    size, signed = TYPE_BITS[ptx_type] // 8, ptx_type[0] == "s"
    results = [builder.result(element, ptx_type) for element in builder.elements(target, count)]
    if _read_kernel_parameter(builder, results, address, size, signed):
        return
    if _is_packed_parameter(builder, address, size * count):
        _load_bytes(builder, results, *builder.address(address, builder.space()), size, signed)
        return
    order, scope = read_ordering(builder, Order.WEAK, Order.VOLATILE, Order.RELAXED, Order.ACQUIRE)
    space, (base, offset) = builder.accessed_address(address)
    load = Load(_kind(builder), space, offset, size, order, scope, is_signed=signed, caching=_caching(builder))
    builder.emit(load, results, [base])
    fence_after(builder, order, scope)


def _variable_at(builder: Builder, address: Operand) -> tuple[Variable | None, int]:
    """The variable and the offset of `[name+offset]`."""
    if isinstance(address, Address) and address.base and isinstance(variable := builder.find(address.base), Variable):
        return variable, address.offset
    return None, 0


def _is_packed_parameter(builder: Builder, address: Operand, width: int) -> bool:
    """A GPU passes arguments in registers, so the compiler reads and writes a packed struct's fields where they lie."""
    variable, offset = _variable_at(builder, address)
    return variable is not None and variable.space == "param" and bool((variable.align | offset) % width)


def _load_bytes(
    builder: Builder, results: list[Register], space: Space, address: tuple[Register, int], size: int, signed: bool
) -> None:
    for element, result in enumerate(results):
        value = builder.constant(0, result.bits)
        for index in range(size):
            byte = Register(32)
            builder.load(AccessKind.STACK, [byte], space, (address[0], address[1] + element * size + index), 1)
            value = builder.compute(f"bfi.b{result.bits}", builder.resize(byte, result.bits), value, 8 * index, 8)
        builder.compute(f"bfe.{'s' if signed else 'u'}{result.bits}", value, 0, 8 * size, into=result)


def _store_bytes(
    builder: Builder, values: list[Register], space: Space, address: tuple[Register, int], size: int
) -> None:
    for element, value in enumerate(values):
        for index in range(size):
            byte = builder.resize(builder.compute(f"shr.u{value.bits}", value, 8 * index), 32)
            builder.store(AccessKind.STACK, [byte], space, (address[0], address[1] + element * size + index), 1)


def _read_kernel_parameter(
    builder: Builder, results: list[Register], address: Operand, size: int, signed: bool
) -> bool:
    variable, offset = _variable_at(builder, address)
    if variable is None or not builder.is_kernel_parameter(variable):
        return False
    start = variable.offset + offset
    if start < 0 or start + size * len(results) > builder.routine.function.parameter_bytes:
        return False
    for index, result in enumerate(results):
        builder.move(result, builder.kernel.parameter(result.bits, start + index * size, size, signed))
    return True


@lowers("st")
def _store(builder: Builder) -> None:
    address, source = builder.operands(2, 3)[:2]
    ptx_type, count = _shape(builder)
    if "const" in builder.words:
        raise PtxError("constant memory cannot be stored to")
    values = [builder.source(element, ptx_type) for element in builder.elements(source, count)]
    order, scope = read_ordering(builder, Order.WEAK, Order.VOLATILE, Order.RELAXED, Order.RELEASE)
    fence_before(builder, order, scope)
    size = TYPE_BITS[ptx_type] // 8
    if _is_packed_parameter(builder, address, size * count):
        _store_bytes(builder, values, *builder.address(address, builder.space()), size)
    else:
        space, (base, offset) = builder.accessed_address(address)
        builder.emit(Store(_kind(builder), space, offset, size, order, scope), (), [base, *values])


@lowers("prefetch", "prefetchu", "applypriority", "discard", "pmevent")
def _hint(builder: Builder) -> None:
    """These change nothing that a correct kernel can see."""


@lowers("createpolicy")
def _create_policy(builder: Builder) -> None:
    builder.move(builder.result(builder.operands(1, 2, 3, 4)[0], "b64"), builder.constant(0, 64))
