"""The registry through which one Python function serves both C and Python callers.

An implementation takes the C prototype's inputs, by the header's names, and returns its outputs: those are the C
parameters that it does not take. A function with no outputs may return a status. It fails by raising `CudaError`.
Annotations say what C cannot:

    Struct, bytes   a pointer that must not be null; add `| None` if it may be
    Pointer         an array, to be read with its count
    InOut           an integer that is passed by pointer, and is an output too
    Capacity        as InOut: the room in the output arrays, which are returned as lists; None if there are no arrays
    Variant         the address of an integer whose width depends on another argument; Python passes the integer
    Wanted          a last parameter, `wanted`, that C lacks: the names of the outputs that have somewhere to go

A function's only output must have somewhere to go, unless the result is annotated `OptionalOutput`; `@needs` says
which of several must. A `Scattered` result goes to the addresses in an array of the caller's.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeVar

from fakecuda._runtime.errors import Code, CudaError, invalid_value
from fakecuda.cudart import _contexts
from fakecuda.cudart._abi import kinds, types
from fakecuda.cudart._abi.header import Declaration, parse_declaration
from fakecuda.cudart._errors import FAILURES, SUCCESS, Status, note_failure

InOut = int
Variant = int
OptionalOutput = Any
Capacity = int | None
Wanted = Collection[str]

_PYTHON_NAMES = {"from": "from_", "len": "length", "type": "typename"}
_WITHOUT_A_DEVICE = {
    "cudaCreateChannelDesc",
    "cudaDriverGetVersion",
    "cudaGetErrorName",
    "cudaGetErrorString",
    "cudaRuntimeGetVersion",
}
_Implementation = TypeVar("_Implementation", bound=Callable[..., Any])
implementations: dict[str, Callable[..., Any]] = {}


def api(implementation: _Implementation) -> _Implementation:
    implementations[implementation.__name__] = implementation
    return implementation


class Need(NamedTuple):
    outputs: tuple[str, ...]
    status: Code


def needs(*outputs: str, status: Code = Code.INVALID_VALUE) -> Callable[[_Implementation], _Implementation]:
    """A C caller that passes null for all of these outputs gets the status."""

    def mark(implementation: _Implementation) -> _Implementation:
        vars(implementation).setdefault("needs", []).append(Need(outputs, status))
        return implementation

    return mark


class Scattered(list[Any]):
    """ctypes values."""


class Parameter(NamedTuple):
    name: str
    kind: Any
    annotation: str  # empty for an output
    is_untyped_output: bool  # the function returns bytes or a ctypes value, whose size it alone knows

    @property
    def is_in_out(self) -> bool:
        return self.annotation in ("InOut", "Capacity")

    def dereference(self, value: Any) -> Any:
        """What the implementation gets for a C value."""
        if isinstance(value, kinds.Pointer) and self.annotation != "Pointer":
            value = value.read(1)[0] if value else None
        if value is None and self.annotation != "Capacity" and not self.annotation.endswith("| None"):
            raise invalid_value(f"{self.name} is null")
        return value


class Function:
    """One that is not implemented has no parameters here, since none is ever read."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._implementation = implementations.get(name)
        self.parameters: list[Parameter] = []
        self.result: kinds.Kind | None = None  # for the few that do not return a status
        annotations = getattr(self._implementation, "__annotations__", {})
        if self._implementation is not None:
            prototype = types.HEADER.functions[name]
            self.parameters = [_parameter(parse_declaration(text), annotations) for text in prototype.parameters]
            if prototype.result != "cudaError_t":
                self.result = types.kind_of(parse_declaration(f"{prototype.result} result"))
        self.inputs = [parameter for parameter in self.parameters if parameter.annotation]
        self.outputs = [parameter for parameter in self.parameters if not parameter.annotation or parameter.is_in_out]
        self.takes_wanted = annotations.get("wanted") == "Wanted"
        self.needs: list[Need] = getattr(self._implementation, "needs", [])
        if not self.needs:
            is_only = len(self.outputs) == 1 and annotations.get("return") != "OptionalOutput"
            needed = [output for output in self.outputs if is_only or output.is_in_out]
            self.needs = [Need((output.name,), Code.INVALID_VALUE) for output in needed]
        self._needs_a_device = name not in _WITHOUT_A_DEVICE

    def call(self, arguments: Callable[[], list[Any]]) -> tuple[Any, tuple[Any, ...]]:
        """The status and the outputs, or the result. Getting the arguments may fail too."""
        try:
            if self._needs_a_device:
                _contexts.initialize()
            if self._implementation is None:
                raise CudaError(Code.NOT_SUPPORTED, "fakecuda does not implement this function")
            returned = self._implementation(*arguments())
        except FAILURES as error:
            failure = note_failure(self.name, error)
            return Status(failure.code), failure.outputs
        if self.outputs or self.result:
            return SUCCESS, returned if len(self.outputs) > 1 else (returned,)
        return returned or SUCCESS, ()


def _parameter(declaration: Declaration, annotations: dict[str, str]) -> Parameter:
    name = _PYTHON_NAMES.get(declaration.name, declaration.name)
    is_untyped = name not in annotations and declaration.base in ("void", "char") and declaration.pointers == 1
    kind = kinds.Address() if is_untyped else types.kind_of(declaration)
    return Parameter(name, kind, annotations.get(name, ""), is_untyped)
