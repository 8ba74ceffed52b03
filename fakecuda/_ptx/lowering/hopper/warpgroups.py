"""wgmma: D = A x B + D for the 64 rows of four warps. And setmaxnreg, which moves registers between such warpgroups."""

from __future__ import annotations

import math
import re

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import (
    NAMED_BARRIERS,
    WARPGROUP_THREADS,
    AwaitProducts,
    BasicBlock,
    Branch,
    CommitGroup,
    Completion,
    MatrixElement,
    Preset,
    Register,
    ResizeRegisters,
    WarpgroupBarrier,
    WarpgroupProduct,
)
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.matrices.matrix_products import ELEMENT_BITS, read_fragment
from fakecuda._ptx.lowering.registry import lowers
from fakecuda._ptx.lowering.synchronization.barriers import converge
from fakecuda._ptx.syntax import Function, Operand, Vector

_WORDS = ("mma_async", "sp", "sync", "aligned", "satfinite", "and", "popc", *ELEMENT_BITS)
# The accumulators of each family of multiplicands.
_FAMILIES = {
    ("f16",): ("f16", "f32"),
    ("bf16",): ("f32",),
    ("tf32",): ("f32",),
    ("e4m3", "e5m2"): ("f16", "f32"),
    ("s8", "u8"): ("s32",),
    ("b1",): ("s32",),
}
_LINE_BITS, _MOST_COLUMNS = 256, 256
_SCHEDULERS, _REGISTERS_OF_A_LANE, _MOST_REGISTERS = 4, 512, 256
_INCREASES = re.compile(r"setmaxnreg\.inc\S*\s+(\w+)")


def _read_form(builder: Builder) -> tuple[int, str, str, str]:
    """The columns, and the types of D, A and B."""
    names, is_sparse = [word for word in builder.words if word in ELEMENT_BITS], "sp" in builder.words
    shape = re.search(r"\.(m64n(\d{1,3})k(\d{1,3}))\.", builder.statement.opcode)
    if not shape or len(names) != 3:
        raise builder.unsupported()
    builder.allow(_WORDS, [shape[1]])
    (d, a, b), columns, depth = names, int(shape[2]), int(shape[3])
    is_family = any({a, b} <= set(family) and d in sums for family, sums in _FAMILIES.items())
    is_shape = columns in range(8, _MOST_COLUMNS + 1, 8) and depth * ELEMENT_BITS[a] == _LINE_BITS << is_sparse
    if not is_family or not is_shape or (is_sparse and a == "b1"):
        raise builder.unsupported()
    return columns, d, a, b


def _literal(operand: Operand, allowed: range, what: str) -> int:
    if not isinstance(operand, int) or operand not in allowed:
        raise PtxError(f"{what} must be a constant from {allowed[0]} to {allowed[-1]}")
    return operand


@lowers("wgmma.mma_async")
def _multiply_and_add(builder: Builder) -> None:
    columns, d, a, b = _read_form(builder)
    is_sparse, scale_count = "sp" in builder.words, 0 if d == "s32" else 2
    a_is_shared = not any(isinstance(operand, Vector) for operand in builder.statement.operands[1:2])
    transpose_count = (1 + a_is_shared) * (ELEMENT_BITS[a] == 16)
    target, left, right, *rest = builder.operands(4 + 2 * is_sparse + scale_count + transpose_count)
    metadata, selector = builder.constant(0), None
    if is_sparse:
        metadata = builder.source(rest.pop(0), "b32")
        selector = _literal(rest.pop(0), range(2 if ELEMENT_BITS[a] >= 16 else 1), "the sparsity selector")
    adds = builder.source(rest.pop(0), "pred")
    scales = [_literal(scale, range(-1, 2, 2), "a scale") for scale in rest[:scale_count]]
    transposes = [0, 0, *(_literal(flag, range(2), "a transposition") for flag in rest[scale_count:])]
    product = WarpgroupProduct(
        a_type=MatrixElement[a.upper()],
        b_type=MatrixElement[b.upper()],
        accumulator=MatrixElement[d.upper()],
        selector=selector,
        negates=math.prod(scales) < 0,
        saturates="satfinite" in builder.words,
        transposes_a=bool(transposes[-2]),
        transposes_b=bool(transposes[-1]),
    )
    sums = [builder.register(element) for element in builder.elements(target, columns * ELEMENT_BITS[d] // 64)]
    if any(register.bits != 32 for register in sums):
        raise PtxError("an accumulator must be a 32-bit register")
    factor = [builder.source(left, "b64")] if a_is_shared else read_fragment(builder, left, 4, a)
    sources = [builder.source(right, "b64"), adds, metadata, *factor, *sums]
    converge(builder)
    builder.emit(product, sums, sources)


@lowers("wgmma.fence")
def _fence(builder: Builder) -> None:
    """It orders only registers, and ptxas adds one where it is missing."""


@lowers("wgmma.commit_group")
def _commit(builder: Builder) -> None:
    converge(builder)
    builder.emit(CommitGroup(Completion.MATRIX_GROUP))


@lowers("wgmma.wait_group")
def _wait(builder: Builder) -> None:
    """A product ends in all four warps at once. So one thread may then give its tiles up for the whole warpgroup."""
    converge(builder)
    builder.emit(AwaitProducts(_literal(builder.operands(1)[0], range(1 << 31), "the count of groups")))
    warpgroup = builder.compute("shr.u32", builder.kernel.preset(32, Preset.THREAD_INDEX, 3), 7)
    number = builder.compute("add.s32", warpgroup, NAMED_BARRIERS)
    builder.emit(WarpgroupBarrier(), (), [number, builder.constant(WARPGROUP_THREADS)])


def _registers_at_start(kernel: Function) -> int | None:
    """None where ptxas may ignore setmaxnreg, since it cannot tell the count or must keep to the calling convention."""
    body, limits = kernel.body or "", [kernel.max_registers] if kernel.max_registers else []
    if kernel.least_blocks and (threads := kernel.max_threads or kernel.required_threads):
        warps = math.ceil(math.ceil(math.prod(threads) / 32) * kernel.least_blocks / _SCHEDULERS)
        limits.append(_REGISTERS_OF_A_LANE // warps // 8 * 8)
    if not limits or not kernel.unit.is_optimised or re.search(r"\bcall\b", body):
        return None
    most = max((int(count, 0) for count in _INCREASES.findall(body)), default=_MOST_REGISTERS)
    return -(-min(*limits, most) // 8) * 8


@lowers("setmaxnreg")
def _resize_registers(builder: Builder) -> None:
    count = _literal(builder.operands(1)[0], range(24, _MOST_REGISTERS + 1, 8), "the count of registers")
    if at_start := _registers_at_start(builder.kernel.main.function):
        granted, again, after = Register(1), BasicBlock(), BasicBlock()
        builder.continue_in(again)
        converge(builder)
        builder.emit(ResizeRegisters(count - at_start, builder.choice(("inc", "dec")) == "inc"), [granted])
        builder.end_block(Branch, [granted], [after, again])
        builder.start_block(after)
