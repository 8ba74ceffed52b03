"""One call of a library: it declares its operands, then submits the action that computes the results.

    call = Call(handle)
    scale = call.scalar("alpha", alpha, dtype)
    values = call.updates(vector("x", x, dtype, n, incx))
    call.submit(lambda: values.store(scale() * values.load()))

The action runs later, and again at each launch of a graph, so it must not use a handle or a descriptor that the program
can change. It may declare more operands, whose place or size it has read from device memory. A bad one is then a fault
of the device, as is any `CudaError` that it raises.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._abi import BufferAddress
from fakecuda._math.elements import Values
from fakecuda._math.handles import LibraryHandle
from fakecuda._math.library import serving
from fakecuda._math.operands import Operand, vector
from fakecuda._runtime.streams.library_calls import LibraryCall, Use, running

Scalar = Callable[[], Any]
_FIRST_MAPPED_ADDRESS = 4096


class Call:
    def __init__(self, handle: LibraryHandle, stream: rt.Stream | None = None) -> None:
        self.stream = stream or handle.stream()
        self.has_device_scalars = handle.has_device_scalars
        self._function = serving.function
        self._uses: list[Use] = []
        self._is_submitted = self._has_host_result = False

    @property
    def integer_type(self) -> Any:
        """`{I}` in the function's template."""
        return np.int64 if self._function.endswith("_64") else np.int32

    def reads(self, operand: Operand, may_be_unwritten: bool = False) -> Operand:
        self._declare(operand, False, may_be_unwritten)
        return operand

    def writes(self, operand: Operand) -> Operand:
        """The checker counts all of it as written afterwards."""
        self._declare(operand, True, False)
        return operand

    def updates(self, operand: Operand) -> Operand:
        return self.writes(self.reads(operand))

    def require_apart(self, output: Operand, *inputs: Operand, may_coincide: bool = False) -> None:
        """NumPy would copy such an input first, and so give a right result where a GPU's threads race."""
        for source in inputs if output.span.size > output.dtype.itemsize else ():
            if not (may_coincide and output.coincides(source)) and output.shares_memory(source):
                code = rt.Code.ILLEGAL_ADDRESS if self._is_submitted else rt.Code.INVALID_VALUE
                detail = f"{output.name} overlaps {source.name}, which a GPU may overwrite before it has read it"
                raise rt.CudaError(code, detail)

    def scalar(self, name: str, address: int, dtype: Any, on_device: bool | None = None) -> Scalar:
        """Gives the value to the action. The host's is read now; the handle's pointer mode says where it is."""
        if self.has_device_scalars if on_device is None else on_device:
            operand = self.reads(vector(name, address, dtype, 1))
            return lambda: operand.load()[0]
        value = _on_host(name, address, dtype, 1).load()[0]
        return lambda: value

    def result(self, name: str, address: int, dtype: Any, count: int = 1, on_device: bool | None = None) -> Operand:
        """An output that the pointer mode places. If it is the host's, `submit` waits."""
        if self.has_device_scalars if on_device is None else on_device:
            return self.writes(vector(name, address, dtype, count))
        self._has_host_result = True
        return _on_host(name, address, dtype, count)

    def submit(self, action: Callable[[], object], wait: bool = False) -> None:
        """A call that waits cannot be captured."""

        def compute() -> None:
            with np.errstate(all="ignore"):
                action()

        if wait := wait or self._has_host_result:
            self.stream.refuse_capture()
        self._is_submitted = True
        self.stream.submit(LibraryCall(self._function, compute, self._uses))
        if wait:
            self.stream.wait_until_idle()

    def _declare(self, operand: Operand, writes: bool, may_be_unwritten: bool) -> None:
        if not (span := operand.span).width:
            return
        use = Use(operand.name, span, writes, may_be_unwritten, operand.column_spans if operand.rows_in_use else None)
        if self._is_submitted:
            assert running.call is not None
            running.call.add(use)
        else:
            self._check(use)
            self._uses.append(use)
        if operand.address % operand.dtype.itemsize:
            code = rt.Code.MISALIGNED_ADDRESS if self._is_submitted else rt.Code.INVALID_VALUE
            raise rt.CudaError(code, f"{operand.name} is not aligned to {operand.dtype.itemsize} bytes")

    def _check(self, use: Use) -> None:
        try:
            # A graph's own allocations count as freed until it is launched.
            use.memory(self.stream.context, accepts_freed=self.stream.capture is not None)
        except rt.CudaError:
            for observer in rt.observers:
                observer.strayed(self._function, use, None)
            raise


def host_array(name: str, address: int, dtype: Any, count: int) -> Values:
    """A view of the host's own memory, for use during the call."""
    return _on_host(name, address, dtype, count).view()


def _on_host(name: str, address: int, dtype: Any, count: int) -> Operand:
    operand = vector(name, address, dtype, count)
    if not (span := operand.span).width:
        return operand
    if address < _FIRST_MAPPED_ADDRESS:
        raise rt.invalid_value(f"{name} is null")
    if isinstance(address, BufferAddress) and address.size < span.width:
        raise rt.invalid_value(f"{name} has {address.size} bytes, and needs {span.width}")
    if (memory := rt.locate(span)) is not None and memory.is_on_device:
        raise rt.invalid_value(f"{name} must be in host memory, and is in {memory}: a GPU's host would crash")
    return operand
