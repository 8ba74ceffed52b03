"""Lowers a kernel and the functions that it calls."""

from __future__ import annotations

from fakecuda._ptx import limits
from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import RESERVED_SHARED_BYTES, BasicBlock, Kernel, Routine
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.control import calls
from fakecuda._ptx.lowering.refusals import refuse_if_out_of_scope
from fakecuda._ptx.lowering.registry import find_lowering, load_all_families
from fakecuda._ptx.module import Module
from fakecuda._ptx.parsing.body import parse_body
from fakecuda._ptx.parsing.declarations import pack
from fakecuda._ptx.syntax import Function, Label, Negated, Pair, Statement, Variable, Vector, round_up
from fakecuda._ptx.table import find_entry

_CLUSTER_WORDS = ("mapa", "getctarank", "barrier.cluster", "multicast::cluster")


def _maps_shared(module: Module, kernel: Function) -> bool:
    """From the text, since every shared address depends on it. A wrong yes costs only a little time."""
    symbols = (symbol for unit in module.units for symbol in unit.symbols.values())
    functions = [kernel, *(symbol for symbol in symbols if isinstance(symbol, Function) and not symbol.is_kernel)]
    return any(word in (function.body or "") for function in functions for word in _CLUSTER_WORDS)


def lower_kernel(module: Module, function: Function) -> Kernel:
    kernel = Kernel(function)
    kernel.maps_shared = _maps_shared(module, function)
    routines: dict[Function, Routine] = {}

    def routine_of(callee: Function) -> Routine:
        if callee not in routines:
            routines[callee] = Routine(callee)
            kernel.routines.append(routines[callee])
        return routines[callee]

    declared: list[Variable] = []
    room = limits.OPERATIONS
    for routine in kernel.routines:  # grows as calls are found
        routine.gpu_frame_bytes = module.frames.get(routine.function.name, 0)
        declared += _lower_routine(Builder(module, kernel, routine, routine_of), room)
        room -= _count_operations(routine.blocks)
    numbers = module.variable_numbers
    outside = sorted((variable for variable in kernel.shared_addresses if variable in numbers), key=numbers.__getitem__)
    _place_shared(kernel, outside + [variable for variable in declared if variable in kernel.shared_addresses])
    return kernel


def _count_operations(blocks: list[BasicBlock]) -> int:
    return sum(len(block.ops) + 1 for block in blocks)


def _lower_routine(builder: Builder, room: int) -> list[Variable]:
    """`room` is how many operations the kernel may still have."""
    body = parse_body(builder.routine.function)
    blocks, counted = builder.routine.blocks, 0
    try:
        for item in body.items:
            if isinstance(item, Statement) and item.mnemonic == "call":
                builder.begin(item)
                calls.place_arguments(builder)
        calls.enter(builder, body)
        for item in body.items:
            if isinstance(item, Label):
                builder.continue_in(builder.label_blocks.setdefault(item, BasicBlock()))
            else:
                builder.begin(item)
                _lower_guarded(builder)
            if len(blocks) > counted + 1:
                room -= _count_operations(blocks[counted:-1])
                counted = len(blocks) - 1
            if len(builder.block.ops) > room:
                raise PtxError(f"{builder.kernel.main.function.name} has more than {limits.OPERATIONS} operations")
        calls.leave(builder)
    except PtxError as error:
        error.site = error.site or (builder.origin.site if builder.origin else None)
        raise
    return body.variables


def _lower_guarded(builder: Builder) -> None:
    guard = builder.statement.guard
    if guard is None:
        _lower_statement(builder)
        return
    predicate = builder.source(guard.name if isinstance(guard, Negated) else guard, "pred")
    with builder.when(predicate, not isinstance(guard, Negated)):
        _lower_statement(builder)


def _lower_statement(builder: Builder) -> None:
    refuse_if_out_of_scope(builder)
    # The table comes first, so that no result depends on which families happen to be loaded.
    if builder.words[0] in ("mov", "atom", "shfl") or not lower_from_table(builder):
        if not find_lowering(builder.words) or "tensormap" in builder.statement.opcode:  # not a plain fence or prefetch
            load_all_families()
        lowering = find_lowering(builder.words)
        if lowering is None:
            raise builder.unsupported()
        lowering(builder)
    builder.finish()


def lower_from_table(builder: Builder) -> bool:
    """Lower the instruction if it is an entry of the lane table with plain operands."""
    entry, operands = find_entry(builder.statement.opcode), builder.statement.operands
    if entry is None or len(operands) != len(entry.sources) + 1:
        return False
    for operand, ptx_type in zip(operands, (entry.result, *entry.sources), strict=True):
        if isinstance(operand, (Pair, Vector)) or (isinstance(operand, Negated) and ptx_type != "pred"):
            return False
    sources = [builder.source(operand, ptx_type) for operand, ptx_type in zip(operands[1:], entry.sources, strict=True)]
    builder.compute(entry.name, *sources, into=builder.result(operands[0], entry.result))
    return True


def _place_shared(kernel: Kernel, variables: list[Variable]) -> None:
    """The static arrays in the order of their declarations, then the dynamic part, where all unsized arrays start."""
    static = [variable for variable in variables if variable.size]
    offsets, end = pack(static, RESERVED_SHARED_BYTES)
    dynamic = [variable for variable in kernel.shared_addresses if not variable.size]
    end = round_up(end, max((max(variable.align, 16) for variable in dynamic), default=1))
    for variable, offset in [*zip(static, offsets, strict=True), *((variable, end) for variable in dynamic)]:
        kernel.shared_addresses[variable].value = offset
    kernel.shared_bytes = kernel.shared_size.value = end - RESERVED_SHARED_BYTES
    if kernel.shared_bytes > limits.SHARED_BYTES:
        raise PtxError(f"{kernel.main.function.name} uses too much shared data ({kernel.shared_bytes} bytes)")
