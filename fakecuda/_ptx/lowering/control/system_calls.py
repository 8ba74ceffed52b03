"""printf, assert, malloc and free."""

from __future__ import annotations

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.ir import FailAssertion, Free, Malloc, Printf, Register
from fakecuda._ptx.lowering.builder import Builder
from fakecuda._ptx.lowering.registry import system_call


def expect_arguments(arguments: list[Register], *widths: int) -> list[Register]:
    if [argument.bits for argument in arguments] != list(widths):
        raise PtxError("a system function is declared with the wrong parameters")
    return arguments


@system_call("vprintf")
def _print(builder: Builder, arguments: list[Register]) -> Register:
    count = Register(32)
    builder.emit(Printf(), [count], expect_arguments(arguments, 64, 64))
    return count


@system_call("__assertfail")
def _fail_assertion(builder: Builder, arguments: list[Register]) -> None:
    builder.emit(FailAssertion(), (), expect_arguments(arguments, 64, 64, 32, 64, 64)[:4])


@system_call("malloc", "__cuda_syscall_aligned_malloc", "__nv_aligned_device_malloc")
def _allocate(builder: Builder, arguments: list[Register]) -> Register:
    pointer = Register(64)
    builder.emit(Malloc(), [pointer], expect_arguments([*arguments, builder.constant(16, 64)][:2], 64, 64))
    return pointer


@system_call("free")
def _free(builder: Builder, arguments: list[Register]) -> None:
    builder.emit(Free(), (), expect_arguments(arguments, 64))
