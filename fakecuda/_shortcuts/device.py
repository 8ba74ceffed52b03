"""A kernel's arguments as NumPy values, and shortcuts as work in a stream."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda import _runtime
from fakecuda._pvt_struct import pack
from fakecuda._shortcuts import loops
from fakecuda._shortcuts.c_rules import DType, Values
from fakecuda.driver._errors import reported_as
from fakecuda.driver._streams import runtime_stream

if TYPE_CHECKING:
    from fakecuda.driver import Stream


def scalar(value: Any, dtype: DType) -> Any:
    """What a parameter of that type receives. A value that does not fit raises what a launch raises."""
    return np.frombuffer(pack(dtype.char, value), dtype)[0]


def elements(pointer: Any, dtype: DType, count: int) -> Values | None:
    """The elements at a device pointer, or None unless a kernel could certainly use them all."""
    address, nbytes = int.from_bytes(pack("P", pointer), "little"), count * dtype.itemsize
    allocation = _runtime.find(address)
    if allocation is None or not nbytes or address % dtype.alignment:
        return None
    if allocation.kind is _runtime.Kind.REGISTERED or address + nbytes > allocation.address + allocation.size:
        return None
    if allocation.kind is _runtime.Kind.DEVICE and allocation.context is not _runtime.current_context():
        return None
    return _runtime.Span(address, nbytes).view().view(dtype)


def _races(source: Any, result: Values) -> bool:
    """Whether one thread would write what another reads."""
    if not isinstance(source, np.ndarray) or not np.may_share_memory(source, result):
        return False
    return (source.ctypes.data, source.itemsize, source.size) != (result.ctypes.data, result.itemsize, result.size)


def try_to_queue(stream: Stream | None, name: str, shortcut: Callable[..., object], operands: Sequence[Any]) -> bool:
    """Queue the shortcut in place of a launch, unless the kernel is needed. The last operand is the result."""
    if _runtime.observers or any(operand is None for operand in operands):
        return False
    if any(_races(source, operands[-1]) for source in operands[:-1]):
        return False

    def compute() -> None:
        with np.errstate(all="ignore"):
            loops.in_device_float_mode(lambda: shortcut(*operands))

    with reported_as("cuFuncSetBlockShape"):  # the first call of a launch, which meets a sticky error
        queue = runtime_stream(stream)
        if queue.context is not _runtime.current_context():
            return False
        queue.submit(_runtime.Computation(name, compute))
    return True
