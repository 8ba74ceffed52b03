"""A call from Python, in the manner of `cuda.bindings`: inputs as arguments, and a tuple of status and outputs."""

from __future__ import annotations

import ctypes
import inspect
from collections.abc import Callable
from typing import Any

from fakecuda._abi import kinds
from fakecuda._abi.functions import Function, Parameter, Scattered


def python_function(function: Function) -> Callable[..., tuple[Any, ...]]:
    signature = inspect.Signature([_declare(parameter) for parameter in function.inputs])

    def call(*positional: Any, **keywords: Any) -> tuple[Any, ...]:
        if function.implementation is None:
            return _refuse(function, len(positional) + len(keywords))
        if keywords or len(positional) != len(function.inputs):
            bound = signature.bind(*positional, **keywords)
            bound.apply_defaults()
            positional = bound.args
        return _call(function, positional)

    call.__name__ = call.__qualname__ = function.name
    call.__module__ = function.library.types.package
    outputs = ["result"] if function.result else [output.name for output in function.outputs]
    call.__doc__ = f"Returns ({', '.join(['status', *outputs])})."
    call.__dict__["__signature__"] = signature
    return call


def _declare(parameter: Parameter) -> inspect.Parameter:
    default = 0 if parameter.annotation == "Capacity" else inspect.Parameter.empty
    return inspect.Parameter(parameter.name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default)


def _refuse(function: Function, inputs: int) -> tuple[Any, ...]:
    """The C parameters that were not given are the outputs, and the caller will unpack as many."""
    _, parameters = function.library.types.header.functions[function.name]
    outputs = len(parameters) - inputs + bool(function.result)
    return (function.call(list)[0], *[None] * outputs)


def _call(function: Function, given: tuple[Any, ...]) -> tuple[Any, ...]:
    keep: list[object] = []
    values = []
    for parameter, value in zip(function.inputs, given, strict=True):
        try:
            values.append(_as_from_c(parameter, value, keep))
        except (TypeError, ValueError, OverflowError) as error:
            raise type(error)(f"{function.name}, argument {parameter.name}: {error}") from None
    wanted = [{output.name for output in function.outputs}] if function.takes_wanted else []
    status, results = function.call(lambda: [*map(Parameter.dereference, function.inputs, values), *wanted])
    if function.result:
        return status, results[0] if results else None
    if status:
        return (status, *[None] * len(function.outputs))
    if results and isinstance(results[0], bytes) and function.inputs and function.inputs[0].name == "length":
        return status, results[0].ljust(values[0])  # NVIDIA's bindings return the whole of their buffer
    return (status, *map(_show, function.outputs, results))


def _as_from_c(parameter: Parameter, value: Any, keep: list[object]) -> Any:
    if parameter.annotation == "Variant":
        value = (ctypes.c_uint64 * 1)(int(getattr(value, "value", value)))
    elif parameter.is_in_out:
        number = parameter.kind.element.normalize(value, keep)
        return None if parameter.annotation == "Capacity" and not number else number
    elif isinstance(parameter.kind, kinds.PointerTo) and parameter.annotation != "Pointer" and value is not None:
        return parameter.kind.element.to_c(value, keep)  # a struct of the right type, not any address
    return parameter.kind.normalize(value, keep)


def _show(output: Parameter, value: Any) -> Any:
    if isinstance(value, Scattered):
        return list(map(_show_untyped, value))
    if output.is_untyped_output:
        return _show_untyped(value)
    element = output.kind.element
    if isinstance(element, kinds.PointerTo):  # C gets the address of an array that we keep
        return [element.element.to_python(item) for item in value or ()]
    if isinstance(value, list):
        return [element.normalize(item, []) for item in value]
    return element.normalize(value, [])


def _show_untyped(value: Any) -> Any:
    return value[:] if isinstance(value, ctypes.Array) else getattr(value, "value", value)
