"""Conversions between generic addresses and those of a state space, and the questions about them."""

from __future__ import annotations

from fakecuda._ptx.ir import LOCAL_WINDOW, RANK_SHIFT, SHARED_WINDOW, Cause, Preset, Register
from fakecuda._ptx.lowering.builder import WINDOWS, Builder
from fakecuda._ptx.lowering.memory.loads_and_stores import SPACE_WORDS
from fakecuda._ptx.lowering.registry import lowers

_NO_RANK = (1 << 32 - RANK_SHIFT) - 1  # the highest that an address can hold, and no cluster has


@lowers("cvta")
def _convert_address(builder: Builder) -> None:
    builder.allow(SPACE_WORDS, ["to"])
    target, source = builder.operands(2)
    if builder.type() != "u64":
        raise builder.unsupported()
    result, address = builder.result(target, "u64"), builder.source(source, "u64")
    window = WINDOWS.get(builder.space())
    if window is None:
        builder.move(result, address)
    else:
        builder.compute("sub.s64" if "to" in builder.words else "add.s64", address, window, into=result)


def lies_within(builder: Builder, address: Register, start: Register | int, size: int) -> Register:
    return builder.compute("setp.lt.u64", builder.compute("sub.s64", address, start), size)


def require_own_block(builder: Builder, address: Register, cause: Cause) -> None:
    """Fail if a shared or generic address is in the shared memory of another block."""
    if not builder.kernel.maps_shared:
        return
    rank = builder.compute("shr.u32", builder.resize(address, 32), RANK_SHIFT)
    is_remote = builder.compute("setp.ne.s32", rank, builder.kernel.preset(32, Preset.CLUSTER_RANK))
    if address.bits == 64:
        is_remote = builder.compute("and.pred", is_remote, lies_within(builder, address, SHARED_WINDOW, 1 << 32))
    with builder.when(is_remote):
        builder.fail(cause)


def in_block_of(builder: Builder, address: Register, other: Register) -> Register:
    """The same place in the block that another shared address belongs to."""
    return builder.compute("bfi.b32", address, other, 0, RANK_SHIFT) if builder.kernel.maps_shared else address


def _is_constant(builder: Builder, address: Register) -> Register:
    answer = builder.constant(0, 1)
    for variable in builder.module.variables.values():
        if variable.space == "const":
            start = builder.kernel.relocation(64, builder.module.symbol_of(variable))
            answer = builder.compute("or.pred", answer, lies_within(builder, address, start, variable.size))
    return answer


@lowers("isspacep")
def _is_in_space(builder: Builder) -> None:
    target, source = builder.operands(2)
    address, space = builder.source(source, "u64"), builder.choice(SPACE_WORDS).partition(":")[0]
    if space == "const":
        answer = _is_constant(builder, address)
    elif space == "param":
        start = builder.kernel.preset(64, Preset.PARAMETER_ADDRESS)
        answer = lies_within(builder, address, start, builder.kernel.main.function.parameter_bytes)
    elif space == "global":
        in_window = lies_within(builder, address, SHARED_WINDOW, LOCAL_WINDOW + (1 << 32) - SHARED_WINDOW)
        answer = builder.compute("not.pred", builder.compute("or.pred", in_window, _is_constant(builder, address)))
    elif space == "shared" and builder.kernel.maps_shared and "shared::cluster" not in builder.words:
        rank = builder.kernel.preset(32, Preset.CLUSTER_RANK)
        start = builder.compute("mad.wide.u32", rank, 1 << RANK_SHIFT, SHARED_WINDOW)
        answer = lies_within(builder, address, start, 1 << RANK_SHIFT)
    else:
        answer = lies_within(builder, address, WINDOWS[builder.space()], 1 << 32)
    builder.move(builder.result(target, "pred"), answer)


@lowers("mapa")
def _map_to_block(builder: Builder) -> None:
    builder.allow(["shared::cluster"])
    (target, source, rank), ptx_type = builder.operands(3), builder.type()
    address = builder.source(source, ptx_type)
    field = builder.compute("min.u32", builder.source(rank, "u32"), _NO_RANK)
    field, result = builder.resize(field, address.bits), builder.result(target, ptx_type)
    builder.compute(f"bfi.b{address.bits}", field, address, RANK_SHIFT, _NO_RANK.bit_length(), into=result)


@lowers("getctarank")
def _block_rank(builder: Builder) -> None:
    builder.allow(["shared::cluster"])
    target, source = builder.operands(2)
    address = builder.resize(builder.source(source, builder.type()), 32)
    builder.compute("shr.u32", address, RANK_SHIFT, into=builder.result(target, "u32"))
