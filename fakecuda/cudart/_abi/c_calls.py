"""A call from libcudart: a frame in memory that holds the result, then the arguments."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._runtime.errors import CudaError, invalid_value
from fakecuda.cudart._abi.functions import Function, Parameter, Scattered


class CFunction(Function):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        fields = [("result", self.result.ctype if self.result else ctypes.c_int)]
        fields += [(parameter.name, parameter.kind.ctype) for parameter in self.parameters]
        self._frame_class: Any = type("Frame", (ctypes.Structure,), {"_fields_": fields})

    def __call__(self, frame_address: int) -> None:
        frame = self._frame_class.from_address(frame_address)
        destinations = [getattr(frame, output.name) for output in self.outputs]
        status, results = self.call(lambda: self._arguments(frame, destinations))
        frame.result = self.result.to_c(results[0], []) if self.result else status
        for output, destination, value in zip(self.outputs, destinations, results, strict=False):
            if destination and value is not None:
                _write(output, destination, value)

    def _arguments(self, frame: Any, destinations: list[int]) -> list[Any]:
        for need in () if all(destinations) else self.needs:
            if not any(getattr(frame, name) for name in need.outputs):
                raise CudaError(need.status, f"{' and '.join(need.outputs)} cannot be null")
        for output, destination in zip(self.outputs, destinations, strict=True):
            if destination and (memory := rt.find(destination)) is not None and memory.kind is rt.Kind.DEVICE:
                detail = "which is a segmentation fault beside a GPU: use a variable of the host's, then copy it"
                raise invalid_value(f"{output.name} would be written to {memory}, {detail}")
        arguments = []
        for parameter in self.inputs:
            value = parameter.dereference(parameter.kind.to_python(getattr(frame, parameter.name)))
            if parameter.annotation == "Capacity" and not destinations[0]:
                value = None
            arguments.append(value)
        if self.takes_wanted:
            arguments.append({output.name for output, place in zip(self.outputs, destinations, strict=True) if place})
        return arguments


def _write(output: Parameter, destination: int, value: Any) -> None:
    if isinstance(value, Scattered):
        for address, item in zip(output.kind.to_python(destination).read(len(value)), value, strict=True):
            _write_bytes(address, bytes(item))
    elif output.is_untyped_output:
        _write_bytes(destination, bytes(value))
    else:
        output.kind.to_python(destination).write(value if isinstance(value, list) else [value])


def _write_bytes(destination: int, data: bytes) -> None:
    if destination:
        ctypes.memmove(destination, data, len(data))
