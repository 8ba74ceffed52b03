"""Compares the arguments of a launch from Python with the kernel's parameters."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fakecuda import _runtime as rt
from fakecuda._checker.kernel_source import pointees_of
from fakecuda._checker.reporting.callers import argument_line, caller, located
from fakecuda._checker.reporting.collector import Collector
from fakecuda._checker.reporting.findings import Finding, plural
from fakecuda._ptx.syntax import Variable
from fakecuda._pvt_struct import calcsize

_FLOATS, _COMPOUNDS = "efd", "spFD"
_MATCH_TYPES = (
    "pass NumPy scalars of exactly the parameters' types, such as np.int32(n) for int and np.float32(x) for float"
)
_KEEP_ORDER = "pass one argument for each parameter, in their order"
_ELEMENTS = {"float": "float32", "double": "float64", "int": "int32"}
_MIN_ADDRESS = 1 << 24


class _Argument(NamedTuple):
    number: int
    code: str  # as in `struct`
    offset: int
    size: int


class ArgumentCheck(rt.Observer):
    def __init__(self, collector: Collector) -> None:
        self._collector = collector

    def passing(self, kernel: rt.Kernel, format: str, values: Sequence[object]) -> None:
        arguments = _lay_out(format)
        if problem := _mismatch(arguments, kernel.function.parameters, values) or _wrong_pointer(kernel, values):
            call, (message, advice) = caller(), problem
            lines = located(call, "launched here")
            if which := re.match(r"argument (\d+)", message):
                lines += located(argument_line(call, int(which[1]), len(values)), "this is the argument")
            finding = Finding(
                "bad-argument", f"kernel {kernel.name}: {message}", lines, help=advice, kernel=kernel.name
            )
            self._collector.add(finding, lines)


def _lay_out(format: str) -> list[_Argument]:
    arguments: list[_Argument] = []
    so_far = ""
    for digits, code in re.findall(r"(\d*)(\D)", "".join(format.split())):
        for item in [digits + code] if code in "spx" or digits == "0" else [code] * int(digits or 1):
            so_far += item
            if code != "x" and (size := calcsize(item)):
                arguments.append(_Argument(len(arguments), code, calcsize(so_far) - size, size))
    return arguments


def _mismatch(
    arguments: list[_Argument], parameters: list[Variable], values: Sequence[object]
) -> tuple[str, str] | None:
    """What is wrong and what to do. A struct may be passed as its fields, and several parameters as one struct."""
    if len(arguments) == len(parameters):
        pairs = zip(arguments, parameters, strict=True)
        return next(filter(None, (_difference(one, parameter, values[one.number]) for one, parameter in pairs)), None)
    end = max((parameter.offset + parameter.size for parameter in parameters), default=0)
    given = max((one.offset + one.size for one in arguments), default=0)
    tail_padding = parameters[-1].align if parameters and parameters[-1].dimensions else 1
    if end - tail_padding < given <= end + -end % 8 * (arguments[-1].code == "s" if arguments else 0) and all(
        _is_covered(parameter, arguments) for parameter in parameters
    ):
        return None
    message = f"it has {plural(len(parameters), 'parameter')}, and was given {plural(len(arguments), 'argument')}"
    return message, _KEEP_ORDER


def _wrong_pointer(kernel: rt.Kernel, values: Sequence[object]) -> tuple[str, str] | None:
    """Reading an array's bits as another type is common, so only a number of the wrong width is taken for a mistake."""
    pointees = pointees_of(kernel)
    for number, (pointee, value) in enumerate(zip(pointees, values, strict=False), 1):
        if pointee is None or len(pointees) != len(values):
            continue
        takes = f"where the kernel takes `{pointee} *`"
        if isinstance(value, np.integer) and 0 < value < _MIN_ADDRESS:
            return f"argument {number} is the number {value}, {takes}", _KEEP_ORDER
        array = getattr(value, "array", value)  # In, Out and InOut hold theirs
        given, wanted = getattr(array, "dtype", None), _ELEMENTS.get(pointee)
        is_numeric = isinstance(given, np.dtype) and given.kind in "if" and not isinstance(array, np.generic)
        if given is not None and is_numeric and wanted and {given.itemsize, np.dtype(wanted).itemsize} == {4, 8}:
            advice = f"make the array with dtype=np.{wanted}; NumPy's own defaults are float64 and int64"
            return f"argument {number} is an array of {given}, {takes}", advice
    return None


def _is_covered(parameter: Variable, arguments: list[_Argument]) -> bool:
    start, end = parameter.offset, parameter.offset + parameter.size
    return bool(parameter.dimensions) or any(
        (one.offset, one.size) == (start, parameter.size)
        or (one.code in _COMPOUNDS and one.offset <= start and end <= one.offset + one.size)
        for one in arguments
    )


def _difference(argument: _Argument, parameter: Variable, value: object) -> tuple[str, str] | None:
    which = f"argument {argument.number + 1} is {_describe_argument(argument, value)}"
    is_scalar = not parameter.dimensions
    is_array = isinstance(value, np.ndarray) and argument.code == "s" and not _may_be_scalar(value, parameter)
    if is_array and is_scalar and parameter.size == 8:
        advice = "copy the array to the device with In(), to_device() or gpuarray.to_gpu(), and pass that"
        return f"{which}, which is passed by value, where the kernel takes a pointer or a 64-bit number", advice
    lacks_padding = not is_scalar and 0 < parameter.size - argument.size < parameter.align and argument.code == "s"
    if lacks_padding and _is_packed(value):
        advice = "make its dtype with align=True, which pads the fields as C++ does"
        return f"{which}, where the kernel takes {_describe_parameter(parameter)}", advice
    has_wrong_type = (
        is_scalar
        and argument.code not in "sp"
        and parameter.type[0] != "b"
        and (argument.code in _FLOATS + "FD") != (parameter.type[0] == "f")
    )
    if (argument.size != parameter.size and not lacks_padding) or has_wrong_type:
        return f"{which}, where the kernel takes {_describe_parameter(parameter)}", _MATCH_TYPES
    if argument.offset != parameter.offset:
        message = f"{which} at byte {argument.offset}, where the kernel reads it at byte {parameter.offset}"
        return (
            message,
            f"the parameter is aligned to {parameter.align} bytes: put it first, or add padding with prepare()",
        )
    return None


def _may_be_scalar(array: NDArray[Any], parameter: Variable) -> bool:
    return array.size == 1 and array.nbytes == 8 and (array.dtype.kind != "f" or parameter.type[0] != "u")


def _is_packed(value: object) -> bool:
    fields = value.dtype.fields if isinstance(value, np.ndarray | np.void) else None
    return any(field[1] % field[0].alignment for field in (fields or {}).values())


def _describe_argument(argument: _Argument, value: object) -> str:
    if argument.code == "P":
        return "a pointer"
    if argument.code in "sp":
        return f"{'a host array' if isinstance(value, np.ndarray) else 'a struct'} of {plural(argument.size, 'byte')}"
    kind = "complex" if argument.code in "FD" else "float" if argument.code in _FLOATS else "integer"
    return f"a {8 * argument.size}-bit {kind}"


def _describe_parameter(parameter: Variable) -> str:
    if parameter.dimensions:
        return f"a struct of {plural(parameter.size, 'byte')}"
    kind = {"f": "float", "b": "value"}.get(parameter.type[0], "integer")
    return f"a {8 * parameter.size}-bit {kind}{' or a pointer' * (parameter.size == 8 and kind != 'float')}"
