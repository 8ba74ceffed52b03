"""A call from a library's stub: a frame in memory that holds the result, then the arguments."""

from __future__ import annotations

import ctypes
import itertools
import re
import threading
from typing import Any, ClassVar

from fakecuda import _runtime as rt
from fakecuda._abi.collector_pause import collector_pause
from fakecuda._abi.functions import Function, Parameter, Scattered
from fakecuda._abi.library import Library
from fakecuda._abi.structs import with_padding
from fakecuda._runtime import Code, CudaError, invalid_value
from fakecuda._runtime.revision import revision

_SLOT_ALIGNMENT = 8  # SLOT in csrc/bridge/stub.h
_RESULT = "return"  # no parameter can have this name
_EXITING = "the program is exiting, and the runtime ends before globals that are older than the first call"
_GIVES_BACK = "Free|Destroy|Unregister|Unload|Close"  # destructors call these, and rightly ignore the status


class _Caller(threading.local):
    has_own_default_stream = False  # its code was built with `--default-stream per-thread`


caller = _Caller()


class _Lease(ctypes.Structure):
    """As in csrc/bridge/stub.h."""

    _fields_ = (("revision", ctypes.c_uint64), ("granted_at", ctypes.c_uint64), ("written", ctypes.c_uint64))


class CFunction(Function):
    program_is_exiting: ClassVar[bool] = False

    def __init__(self, library: Library, name: str, per_thread: bool) -> None:
        super().__init__(library, name)
        self._per_thread = per_thread
        slots = {_RESULT: self.result.ctype if self.result else ctypes.c_int}
        slots |= {parameter.name: parameter.kind.ctype for parameter in self.parameters}
        self._is_leased = name in library.types.header.leased
        if self._is_leased:
            slots["lease"] = _Lease
        sizes = (-(-ctypes.sizeof(ctype) // _SLOT_ALIGNMENT) * _SLOT_ALIGNMENT for ctype in slots.values())
        fields = with_padding(zip(slots, slots.values(), itertools.accumulate(sizes, initial=0), strict=False))
        self._frame_class: Any = type("Frame", (ctypes.Structure,), {"_fields_": fields})

    def run(self, frame_address: int) -> None:
        with collector_pause:
            self._run(self._frame_class.from_address(frame_address))

    def _run(self, frame: Any) -> None:
        if CFunction.program_is_exiting and self.returns_status:
            is_harmless = self.name in self.library.types.header.after_exit or re.search(_GIVES_BACK, self.name)
            detail = "" if is_harmless else _EXITING
            setattr(frame, _RESULT, self.library.fail(self.name, CudaError(Code.DEINITIALIZED, detail)))
            return
        caller.has_own_default_stream = self._per_thread
        asked_at = revision.value
        try:
            destinations = [getattr(frame, output.name) for output in self.outputs]
            status, results = self.call(lambda: self._arguments(frame, destinations))
            if not self.result:
                setattr(frame, _RESULT, status)
            elif results:
                setattr(frame, _RESULT, self.result.to_c(results[0], []))
            for output, destination, value in zip(self.outputs, destinations, results, strict=False):
                if destination and value is not None:
                    _write(output, destination, value)
            if self._is_leased and not status and not rt.state.captures:
                pairs = enumerate(zip(destinations, results, strict=False))
                written = sum(1 << number for number, (place, value) in pairs if place and value is not None)
                frame.lease = _Lease(ctypes.addressof(revision), asked_at, written)
        except BaseException:
            self.library.fail(self.name, CudaError(Code.UNKNOWN))  # a <<<...>>> launch throws the stub's status away
            raise
        finally:
            caller.has_own_default_stream = False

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
