"""How one Python function serves both C and Python callers.

An implementation takes the C prototype's inputs, by the header's names, and returns its outputs: those are the C
parameters that it does not take. A function with no outputs may return a status. It fails by raising `CudaError`.
Annotations say what C cannot. They are read as text, so its module needs `from __future__ import annotations`:

    Struct, bytes   a pointer that must not be null; add `| None` if it may be
    Pointer         an array, to be read with its count
    Address         any pointer, as a plain number: the function knows what is there, and whether it is on the device
    InOut           an integer that is passed by pointer, and is an output too
    Capacity        as InOut: the room in the output arrays, which are returned as lists; None if there are no arrays
    Variant         the address of an integer whose width depends on another argument; Python passes the integer
    Wanted          a last parameter, `wanted`, that C lacks: the names of the outputs that have somewhere to go

A function's only output must have somewhere to go, unless the result is annotated `OptionalOutput`; `@needs` says
which of several must. A `Scattered` result goes to the addresses in an array of the caller's.
"""

from __future__ import annotations

import keyword
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from fakecuda._abi import kinds
from fakecuda._abi.header import Declaration
from fakecuda._abi.types import Types, is_void
from fakecuda._runtime import Code, CudaError, invalid_value
from fakecuda._settings import SettingError

if TYPE_CHECKING:
    from fakecuda._abi.library import Library

Address = int
InOut = int
Variant = int
OptionalOutput = Any
Capacity = int | None
Wanted = Collection[str]

_PYTHON_NAMES = {"len": "length", "type": "typename"}  # as in cuda.bindings
Implementation = TypeVar("Implementation", bound=Callable[..., Any])


class Need(NamedTuple):
    outputs: tuple[str, ...]
    status: Code


def needs(*outputs: str, status: Code = Code.INVALID_VALUE) -> Callable[[Implementation], Implementation]:
    """A C caller that passes null for all of these outputs gets the status."""

    def mark(implementation: Implementation) -> Implementation:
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

    def __init__(self, library: Library, name: str) -> None:
        self.library = library
        self.name = name
        self.implementation = library.implementations.get(name)
        self.parameters: list[Parameter] = []
        self.result: kinds.Kind | None = None  # for the few that return something other than a status
        types = library.types
        result, parameters = types.header.functions.get(name, (None, ()))
        self.returns_status = result is None or types.is_status(result)
        if result and not self.returns_status and not is_void(result):
            self.result = types.kind_of(result)
        annotations = getattr(self.implementation, "__annotations__", {})
        if self.implementation is not None:
            self.parameters = [_parameter(Declaration(*declared), annotations, types) for declared in parameters]
        self.inputs = [parameter for parameter in self.parameters if parameter.annotation]
        self.outputs = [parameter for parameter in self.parameters if not parameter.annotation or parameter.is_in_out]
        self.takes_wanted = annotations.get("wanted") == "Wanted"
        self.needs: list[Need] = getattr(self.implementation, "needs", [])
        if not self.needs:
            is_only = len(self.outputs) == 1 and annotations.get("return") != "OptionalOutput"
            needed = [output for output in self.outputs if is_only or output.is_in_out]
            self.needs = [Need((output.name,), Code.INVALID_VALUE) for output in needed]
        self._initialize = None if name in library.without_initializing else library.initialize

    def call(self, arguments: Callable[[], list[Any]]) -> tuple[Any, tuple[Any, ...]]:
        """The status and the outputs, or the result. Getting the arguments may fail too."""
        try:
            if self._initialize:
                self._initialize()
            if self.implementation is None:
                raise CudaError(Code.NOT_SUPPORTED, self.library.why_missing(self.name))
            returned = self.implementation(*arguments())
        except SettingError as error:
            return self.library.fail(self.name, CudaError(Code.NOT_INITIALIZED, str(error))), ()
        except CudaError as error:
            return self.library.fail(self.name, error), error.outputs
        if self.outputs or self.result:
            return self.library.success, returned if len(self.outputs) > 1 else (returned,)
        return returned or self.library.success, ()


def _parameter(declaration: Declaration, annotations: dict[str, str], types: Types) -> Parameter:
    name = declaration.name
    name = f"{name}_" if keyword.iskeyword(name) else _PYTHON_NAMES.get(name, name)
    is_untyped = name not in annotations and declaration.base in ("void", "char") and declaration.pointers == 1
    kind = kinds.Address() if is_untyped or annotations.get(name) == "Address" else types.kind_of(declaration)
    return Parameter(name, kind, annotations.get(name, ""), is_untyped)
