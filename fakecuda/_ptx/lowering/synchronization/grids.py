"""The grid's barrier as libcudadevrt offers it, which Numba calls. CUDA's C++ headers have their own, inline."""

from __future__ import annotations

from fakecuda._ptx.ir import (
    AccessKind,
    Atomic,
    AtomicOperation,
    Barrier,
    BasicBlock,
    Branch,
    Cause,
    Fence,
    Load,
    Order,
    Preset,
    Register,
    Scope,
    Space,
)
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.control.system_calls import expect_arguments
from fakecuda._ptx.lowering.registry import system_call

_COUNTER_OFFSET = 4  # in the workspace. Linked C++ uses the same word, with the same protocol
_PHASE_BIT = 1 << 31


@system_call("cudaCGGetIntrinsicHandle")
def _grid_handle(builder: Builder, arguments: list[Register]) -> Register:
    expect_arguments(arguments, 32)
    return builder.kernel.preset(64, Preset.WORKSPACE_ADDRESS)


@system_call("cudaCGSynchronize", "cudaCGSynchronizeGrid")
def _synchronize_grid(builder: Builder, arguments: list[Register]) -> Register:
    workspace, _ = expect_arguments(arguments, 64, 32)
    with builder.when(builder.compute("setp.eq.u64", workspace, 0)):
        builder.fail(Cause.NOT_COOPERATIVE)
    _synchronize_block(builder)
    with builder.when(builder.compute("setp.eq.u32", builder.kernel.preset(32, Preset.THREAD_INDEX, 3), 0)):
        _wait(builder, workspace, _arrive(builder, workspace))
    _synchronize_block(builder)
    return builder.constant(0)


def _synchronize_block(builder: Builder) -> None:
    builder.emit(Barrier(), (), [builder.constant(0), builder.constant(0)])


def _arrive(builder: Builder, workspace: Register) -> Register:
    """The blocks' shares add up to the phase bit, so the last to arrive flips it."""
    x, y, z = (builder.kernel.preset(32, Preset.GRID_SIZE, axis) for axis in range(3))
    blocks = builder.compute("mul.lo.s32", builder.compute("mul.lo.s32", x, y), z)
    is_first = builder.compute("setp.eq.u32", builder.kernel.preset(32, Preset.BLOCK_INDEX, 3), 0)
    share = builder.compute("selp.b32", builder.compute("sub.s32", _PHASE_BIT + 1, blocks), 1, is_first)
    access, before = (AccessKind.DATA, Space.GLOBAL, _COUNTER_OFFSET, 4, Order.RELEASE, Scope.GPU), Register(32)
    builder.emit(Fence(Order.RELEASE, Scope.GPU))
    add = Atomic(*access, operation=AtomicOperation.ADD, entry=builder.entry("add.u32"), alignment=4)
    builder.emit(add, [before], [workspace, share])
    return before


def _wait(builder: Builder, workspace: Register, before: Register) -> None:
    polling, done, now = BasicBlock(), BasicBlock(), Register(32)
    builder.continue_in(polling)
    builder.emit(Load(AccessKind.DATA, Space.GLOBAL, _COUNTER_OFFSET, 4, Order.ACQUIRE, Scope.GPU), [now], [workspace])
    builder.emit(Fence(Order.ACQUIRE, Scope.GPU))
    has_flipped = builder.compute("setp.lt.s32", builder.compute("xor.b32", now, before), 0)
    builder.end_block(Branch, [has_flipped], [done, polling])
    builder.start_block(done)
