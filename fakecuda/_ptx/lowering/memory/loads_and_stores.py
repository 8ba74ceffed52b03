"""Loads, stores, fences and cache hints."""

from __future__ import annotations

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import Effect, Preset, Register, Space
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.syntax import TYPE_BITS, Address, Operand, Variable

_PARAMETER_WORDS = ("param", "param::entry", "param::func")
SPACE_WORDS = ("global", "const", "local", "shared", "shared::cta", "shared::cluster", *_PARAMETER_WORDS)
ORDER_WORDS = ("weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "mmio", "cta", "cluster", "gpu", "sys")
_CACHE_WORDS = ("nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt")
_BYPASSES_CACHE = {"volatile", "relaxed", "acquire", "mmio", "cv", "cg"}


def cache_hints(builder: Builder) -> list[str]:
    return [word for word in builder.words if word.startswith(("L1::", "L2::"))]


def _shape(builder: Builder) -> tuple[str, int]:
    """The type and the number of the elements that an access moves."""
    builder.allow(SPACE_WORDS, ORDER_WORDS, _CACHE_WORDS, cache_hints(builder), ("v2", "v4"))
    ptx_type, count = builder.type(), int(builder.choice(("v2", "v4"), "v1")[1])
    if ptx_type == "pred" or TYPE_BITS[ptx_type] * count > 128:
        raise builder.unsupported()
    return ("b64", 2) if ptx_type == "b128" else (ptx_type, count)


def order_before(builder: Builder) -> None:
    if "release" in builder.words or "acq_rel" in builder.words:
        builder.emit("fence", arguments=[False])


def order_after(builder: Builder) -> None:
    if "acquire" in builder.words or "acq_rel" in builder.words:
        builder.emit("fence", arguments=[False])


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
    effect = Effect.OBSERVES if _BYPASSES_CACHE.intersection(builder.words) else Effect.ACTS
    builder.load(results, *builder.address(address, builder.space()), size, signed, effect)
    order_after(builder)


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
            builder.load([byte], space, (address[0], address[1] + element * size + index), 1)
            value = builder.compute(f"bfi.b{result.bits}", builder.resize(byte, result.bits), value, 8 * index, 8)
        builder.compute(f"bfe.{'s' if signed else 'u'}{result.bits}", value, 0, 8 * size, into=result)


def _store_bytes(
    builder: Builder, values: list[Register], space: Space, address: tuple[Register, int], size: int
) -> None:
    for element, value in enumerate(values):
        for index in range(size):
            byte = builder.resize(builder.compute(f"shr.u{value.bits}", value, 8 * index), 32)
            builder.store([byte], space, (address[0], address[1] + element * size + index), 1)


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
        place = start + index * size | size << 16 | signed << 24
        builder.move(result, builder.kernel.preset(result.bits, Preset.PARAMETER, place))
    return True


@lowers("st")
def _store(builder: Builder) -> None:
    address, source = builder.operands(2, 3)[:2]
    ptx_type, count = _shape(builder)
    if "const" in builder.words:
        raise PtxError("constant memory cannot be stored to")
    values = [builder.source(element, ptx_type) for element in builder.elements(source, count)]
    order_before(builder)
    size = TYPE_BITS[ptx_type] // 8
    if _is_packed_parameter(builder, address, size * count):
        _store_bytes(builder, values, *builder.address(address, builder.space()), size)
    else:
        builder.store(values, *builder.address(address, builder.space()), size)


@lowers("membar", "fence")
def _fence(builder: Builder) -> None:
    # A block runs on one host thread, so only wider scopes need the processor's full barrier.
    is_total = builder.words[0] == "membar" or "sc" in builder.words
    builder.emit("fence", arguments=[is_total and "cta" not in builder.words])


@lowers("prefetch", "prefetchu", "applypriority", "discard", "pmevent", "griddepcontrol", "setmaxnreg")
def _hint(builder: Builder) -> None:
    """These change nothing that a correct kernel can see."""


@lowers("createpolicy")
def _create_policy(builder: Builder) -> None:
    builder.move(builder.result(builder.operands(1, 2, 3, 4)[0], "b64"), builder.constant(0, 64))
