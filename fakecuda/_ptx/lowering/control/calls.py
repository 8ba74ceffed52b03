"""Calls and the stack.

The stack grows upwards in local memory. A caller writes the arguments just above its own frame, where the callee's
frame starts, and passes that address and the number of the call in the kernel's two linkage registers.
"""

from __future__ import annotations

from typing import NamedTuple

from fakecuda._ptx import limits
from fakecuda._ptx.errors import PtxError, UnsupportedPtxError
from fakecuda._ptx.ir import (
    KERNEL_FRAME,
    AccessKind,
    BasicBlock,
    Call,
    Cause,
    Exit,
    GrowStack,
    Jump,
    Register,
    Return,
    Space,
)
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.emitter import lane_bits
from fakecuda._ptx.lowering.registry import SYSTEM_CALLS, is_system_call, lowers
from fakecuda._ptx.parsing.body import Body
from fakecuda._ptx.parsing.declarations import is_variadic, pack
from fakecuda._ptx.syntax import Arguments, Function, Operand, Statement, Variable


class _Call(NamedTuple):
    target: str
    result_count: int
    operands: tuple[Operand, ...]  # the results, then the arguments
    slots: list[Variable]  # the size and alignment of each
    offsets: list[int]


def _parse_call(builder: Builder) -> _Call:
    parts = list(builder.statement.operands)
    results = parts.pop(0) if parts and isinstance(parts[0], Arguments) else Arguments(())
    target = parts.pop(0) if parts else None
    arguments = parts[0] if parts and isinstance(parts[0], Arguments) else Arguments(())
    if not isinstance(target, str) or not isinstance(results, Arguments):
        raise PtxError("a call needs a function or a register")
    operands = results.items + arguments.items
    callee = builder.find(target)
    if isinstance(callee, Function):
        slots = callee.results + callee.parameters
        if is_variadic(slots) and len(operands) == len(slots) - 1:
            slots.pop()
        if (len(callee.results), len(slots)) != (len(results.items), len(operands)):
            raise PtxError(f"the call does not match the declaration of {target}")
    else:
        found = [builder.find(operand) if isinstance(operand, str) else None for operand in operands]
        slots = [variable for variable in found if isinstance(variable, Variable)]
        if len(slots) != len(operands):
            raise UnsupportedPtxError("the arguments of an indirect call must be parameters or registers")
    return _Call(target, len(results.items), operands, slots, pack(slots)[0])


def _parameter(builder: Builder, operand: Operand) -> Variable | None:
    variable = builder.find(operand) if isinstance(operand, str) else None
    return variable if isinstance(variable, Variable) and variable.space == "param" else None


def place_arguments(builder: Builder) -> None:
    """Put the parameters of the current call where its callee will look, before any store to them is lowered."""
    call = _parse_call(builder)
    own = builder.routine.function.results + builder.routine.function.parameters
    for operand, slot, offset in zip(call.operands, call.slots, call.offsets, strict=True):
        variable = _parameter(builder, operand)
        if variable and is_variadic([slot]) and variable.size > slot.size:
            raise UnsupportedPtxError(f"a call passes more than {slot.size} bytes of variadic arguments")
        if variable and (variable in own or builder.outgoing_offsets.setdefault(variable, offset) != offset):
            raise UnsupportedPtxError(f"{variable.name} is a parameter in two different places")
    builder.routine.outgoing_bytes = max(builder.routine.outgoing_bytes, pack(call.slots)[1])


def enter(builder: Builder, body: Body) -> None:
    """Lay out the routine's frame, and add its prologue."""
    routine, function, kernel = builder.routine, builder.routine.function, builder.kernel
    variables = [] if function.is_kernel else function.results + function.parameters
    variables += [
        variable
        for variable in body.variables
        if variable.space in ("local", "param") and variable not in builder.outgoing_offsets
    ]
    start = KERNEL_FRAME if function.is_kernel else 0
    offsets, end = pack(variables, start)
    routine.frame_bytes = end - start
    kernel.stack_align.value = max([kernel.stack_align.value, *(variable.align for variable in variables)])
    if max(routine.frame_bytes, routine.outgoing_bytes) > limits.FRAME_BYTES:
        raise PtxError(f"{function.name} uses more than {limits.FRAME_BYTES} bytes of local memory")
    routine.local_offsets = {variable: offset - start for variable, offset in zip(variables, offsets, strict=True)}
    builder.origin = next((item for item in body.items if isinstance(item, Statement)), None)
    builder.move(routine.frame, builder.constant(KERNEL_FRAME) if function.is_kernel else kernel.callee_frame)
    builder.compute("add.s32", routine.frame, routine.frame_size, into=routine.stack_top)
    if not function.is_kernel:
        builder.move(routine.call_number, kernel.call_number)
        for variable in function.parameters:
            if variable.space == "reg":
                for part, offset, name in _parts(builder, variable, variable.offset, variable.name):
                    register = builder.declared_register(variable, str(name))
                    builder.move(register, _load(builder, part, (routine.frame, offset)))


def _parts(builder: Builder, slot: Variable, offset: int, operand: Operand) -> list[tuple[Variable, int, Operand]]:
    """A vector or a .b128 is passed as scalars: the slot, the offset and the operand of each."""
    count, ptx_type = (2, "b64") if slot.type == "b128" else (slot.components, slot.type)
    if count == 1:
        return [(slot, offset, operand)]
    size = slot.size // count
    part = Variable(slot.name, slot.space, ptx_type, size, size)
    return [(part, offset + size * index, each) for index, each in enumerate(builder.elements(operand, count))]


def _load(builder: Builder, slot: Variable, address: tuple[Register, int]) -> Register:
    if slot.size not in (1, 2, 4, 8):
        raise PtxError(f"{slot.name} does not fit in a register")
    value = Register(64 if slot.size == 8 else 32)
    builder.load(AccessKind.STACK, [value], Space.LOCAL, address, slot.size)
    return builder.compute("setp.ne.b32", value, 0) if slot.type == "pred" else value


def _store(builder: Builder, slot: Variable, address: tuple[Register, int], value: Register) -> None:
    if slot.size not in (1, 2, 4, 8):
        raise PtxError(f"{slot.name} does not fit in a register")
    value = builder.compute("selp.b32", 1, 0, value) if value.bits == 1 else value
    builder.store(
        AccessKind.STACK, [builder.resize(value, 64 if slot.size == 8 else 32)], Space.LOCAL, address, slot.size
    )


@lowers("ret")
def leave(builder: Builder) -> None:
    routine = builder.routine
    if routine.function.is_kernel:
        builder.end_block(Exit)
    else:
        for variable in routine.function.results:
            if variable.space == "reg":
                for part, offset, name in _parts(builder, variable, variable.offset, variable.name):
                    _store(builder, part, (routine.frame, offset), builder.declared_register(variable, str(name)))
        builder.move(builder.kernel.callee_frame, routine.frame)  # a recursive caller finds its own frame from it
        builder.end_block(Return, [routine.call_number])
    builder.start_block(BasicBlock())


@lowers("call")
def _call(builder: Builder) -> None:
    call, top = _parse_call(builder), builder.routine.stack_top
    places = list(zip(call.operands, call.slots, call.offsets, strict=True))
    for operand, slot, offset in places[call.result_count :]:
        if not _parameter(builder, operand):
            for part, place, each in _parts(builder, slot, offset, operand):
                _store(builder, part, (top, place), builder.source(each, _scalar_type(part)))
    callee = builder.find(call.target)
    if not isinstance(callee, Function):
        _call_indirectly(builder, call)
    elif callee.body is None:
        _call_system(builder, callee)
    else:
        _call_directly(builder, callee)
    for operand, slot, offset in places[: call.result_count]:
        if not _parameter(builder, operand):
            for part, place, each in _parts(builder, slot, offset, operand):
                builder.move(builder.result(each, _scalar_type(part)), _load(builder, part, (top, place)))


def _scalar_type(slot: Variable) -> str:
    return slot.type if not slot.dimensions else "b64" if slot.size > 4 else "b32"


def _call_directly(builder: Builder, function: Function) -> None:
    if function.is_kernel:
        raise PtxError(f"{function.name} is a kernel and cannot be called")
    callee, after = builder.routine_of(function), BasicBlock()
    builder.move(builder.kernel.callee_frame, builder.routine.stack_top)
    builder.move(builder.kernel.call_number, builder.constant(len(callee.return_blocks)))
    callee.return_blocks.append(after)
    builder.block.callee = callee
    builder.end_block(Call, (), [after])
    builder.start_block(after)


def _call_indirectly(builder: Builder, call: _Call) -> None:
    """Compare the pointer with each function that it could be, so that a wild one is a fault and never a jump."""
    pointer, done = builder.source(call.target, "u64"), BasicBlock()
    for function in builder.module.indirect_targets:
        if _accepts(function, call):
            address = builder.module.function_address(function)
            with builder.when(builder.compute("setp.eq.u64", pointer, address)):
                _call_directly(builder, function)
                builder.end_block(Jump, (), [done])
                builder.start_block(BasicBlock())
    builder.fail(Cause.BAD_CALLEE)
    builder.continue_in(done)


def _accepts(function: Function, call: _Call) -> bool:
    wanted = [slot.size for slot in function.results + function.parameters]
    given = [slot.size for slot in call.slots]
    if is_variadic(function.parameters):
        room = wanted.pop()
        if len(given) > len(wanted) and given.pop() > room:
            return False
    return len(function.results) == call.result_count and wanted == given


def _call_system(builder: Builder, function: Function) -> None:
    if function.name not in SYSTEM_CALLS and not is_system_call(function.name):
        raise PtxError(f"undefined reference to {function.name!r}")
    top = builder.routine.stack_top
    arguments = [
        _load(builder, slot, (top, slot.offset)) if slot.size <= 8 else builder.compute("add.s32", top, slot.offset)
        for slot in function.parameters
    ]  # a larger argument is passed as its local address
    result = SYSTEM_CALLS[function.name](builder, arguments)
    if result and function.results:
        _store(builder, function.results[0], (top, 0), result)


@lowers("alloca")
def _allocate(builder: Builder) -> None:
    target, size, *rest = builder.operands(2, 3)
    align = rest[0] if rest and isinstance(rest[0], int) else 1
    top, ptx_type = builder.routine.stack_top, builder.type()
    wanted = builder.compute("min.u64", builder.resize(builder.source(size, ptx_type), 64), 1 << 24)
    builder.emit(GrowStack(), (), [_round_up(builder, builder.resize(wanted, 32), builder.constant(8))])
    start = _round_up(builder, top, builder.constant(align))
    # The word below the top of the stack is kept for a recursive call to save its frame's address in.
    end = builder.compute("add.s32", start, builder.compute("add.s32", builder.resize(wanted, 32), 4))
    builder.move(top, _round_up(builder, end, builder.kernel.stack_align))
    builder.move(builder.result(target, ptx_type), builder.resize(start, lane_bits(ptx_type)))
    builder.kernel.stack_factor = 2.0  # a small allocation is padded to twice a GPU's


def _round_up(builder: Builder, address: Register, align: Register) -> Register:
    last = builder.compute("add.s32", address, builder.compute("sub.s32", align, 1))
    return builder.compute("and.b32", last, builder.compute("neg.s32", align))


@lowers("stacksave")
def _save_stack(builder: Builder) -> None:
    top = builder.resize(builder.routine.stack_top, lane_bits(builder.type()))
    builder.move(builder.result(builder.operands(1)[0], builder.type()), top)


@lowers("stackrestore")
def _restore_stack(builder: Builder) -> None:
    top, saved = builder.routine.stack_top, builder.resize(builder.source(builder.operands(1)[0], builder.type()), 32)
    builder.emit(GrowStack(), (), [builder.compute("sub.s32", saved, top)])
    builder.move(top, saved)
