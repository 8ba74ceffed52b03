"""Making a stream write a word of memory, or wait for one."""

from __future__ import annotations

from fakecuda._abi import Pointer, Struct
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._runtime.errors import invalid_value, member
from fakecuda._runtime.streams.value_batches import submit_batch
from fakecuda._runtime.streams.values import Step, StepType
from fakecuda.libcuda._handles import find_stream
from fakecuda.libcuda._library import api

_MOST_STEPS = 255


def _read_step(entry: Struct) -> Step:
    step_type, word = member(StepType, entry.operation), entry.waitValue  # a write has the same fields
    if step_type in (StepType.BARRIER, StepType.FLUSH_REMOTE_WRITES):
        return Step(step_type, flags=entry.memoryBarrier.flags)
    return Step(step_type, int(word.address), int(word.value64 if step_type.size == 8 else word.value), word.flags)


def write_step(entry: Struct, step: Step) -> None:
    if step.type is StepType.BARRIER:
        entry.operation, entry.memoryBarrier.flags = step.type, step.flags
    else:
        entry.operation, entry.waitValue.address, entry.waitValue.value64, entry.waitValue.flags = step


def read_batch(entries: Pointer, count: int) -> list[Step]:
    if count > _MOST_STEPS or (count and not entries):
        raise invalid_value(f"a batch has at most {_MOST_STEPS} operations, and their array cannot be null")
    return list(map(_read_step, entries.read(count)))


@api
def cuStreamWaitValue32(stream: int, addr: int, value: int, flags: int) -> None:
    submit_batch(find_stream(stream), [Step(StepType.WAIT_32, int(addr), int(value), flags)])


@api
def cuStreamWaitValue64(stream: int, addr: int, value: int, flags: int) -> None:
    submit_batch(find_stream(stream), [Step(StepType.WAIT_64, int(addr), int(value), flags)])


@api
def cuStreamWriteValue32(stream: int, addr: int, value: int, flags: int) -> None:
    submit_batch(find_stream(stream), [Step(StepType.WRITE_32, int(addr), int(value), flags)])


@api
def cuStreamWriteValue64(stream: int, addr: int, value: int, flags: int) -> None:
    submit_batch(find_stream(stream), [Step(StepType.WRITE_64, int(addr), int(value), flags)])


@api
def cuStreamBatchMemOp(stream: int, count: int, paramArray: Pointer, flags: int) -> None:
    check_flags(flags, 0)
    submit_batch(find_stream(stream), read_batch(paramArray, count))


@api
def cuStreamBatchMemOp_v1(stream: int, count: int, paramArray: Pointer, flags: int) -> None:
    cuStreamBatchMemOp(stream, count, paramArray, flags)
