"""Parses the declarations of variables, registers, parameters and functions."""

from __future__ import annotations

import copy
import math
import re
from collections.abc import Iterator

from fakecuda._ptx import limits
from fakecuda._ptx.errors import PtxError, UnsupportedPtxError
from fakecuda._ptx.parsing.expressions import INTEGER, NAME, integer_literal
from fakecuda._ptx.parsing.initializers import measure_initializer
from fakecuda._ptx.syntax import TYPE_BITS, Function, Unit, Variable, round_up

SPACES = ("reg", "param", "local", "shared", "const", "global")
LINKAGES = ("visible", "extern", "weak", "common")
_ATTRIBUTE = r"attribute\s*\((?P<attributes>(?:[^;=()]|\([^;=()]*\)){0,200})\)"
_QUALIFIER = re.compile(rf"\s*\.(?:align\s+(?P<align>{INTEGER})|{_ATTRIBUTE}|(?P<word>\w+))")
NUMBERED_NAME = rf"({NAME}|_)\s*(?:<\s*({INTEGER})\s*>\s*)?"
_DECLARATOR = re.compile(rf"\s*{NUMBERED_NAME}((?:\[\s*(?:{INTEGER}\s*)?\]\s*){{0,{limits.NESTING}}})(=)?")
_SEPARATOR = re.compile(r"\s*(?:(,)|\Z)")
FUNCTION_HEADER = re.compile(
    rf"(?:\.(?P<linkage>{'|'.join(LINKAGES)})\s*)?\.(?P<kind>entry|func)\b\s*(?:\.{_ATTRIBUTE}\s*)?"
    rf"(?:\((?P<results>[^()]*)\)\s*)?(?P<name>{NAME})\s*(?:\((?P<parameters>[^()]*)\))?"
)


def parse_declaration(text: str) -> Iterator[tuple[Variable, int | None]]:
    """Each variable that `text` declares, with the 8 of `%r<8>` for registers, which share one."""
    words: list[str] = []
    align, position, managed = 0, 0, False
    while found := _QUALIFIER.match(text, position):
        position = found.end()
        managed |= "managed" in (found["attributes"] or "")
        if found["word"]:
            words.append(found["word"])
        elif found["align"] and "ptr" not in words:  # after .ptr it is the alignment of what is pointed at
            align = integer_literal(found["align"])
    space = next((word for word in words if word in SPACES), None)
    element = next((word for word in words if word in TYPE_BITS), None)
    if space is None or element is None:
        raise PtxError(f"expected a declaration with a state space and a type, found {text.strip()[:60]!r}")
    if align & (align - 1) or align > limits.ALIGNMENT:
        raise PtxError(f"an alignment must be a power of two up to {limits.ALIGNMENT}, not {align}")
    components = 2 if "v2" in words else 4 if "v4" in words else 1
    element_bytes = components * max(TYPE_BITS[element] // 8, 1)
    while True:
        found = _DECLARATOR.match(text, position)
        if not found:
            raise PtxError(f"expected a name to declare, found {text[position:].strip()[:60]!r}")
        position = found.end()
        name, count, brackets, is_initialized = found.groups()
        variable = Variable(name, space, element, element_bytes, align or element_bytes)
        variable.components, variable.managed = components, managed
        variable.linkage = next((word for word in words if word in LINKAGES), "")
        rows = 0
        if is_initialized:
            if element in ("texref", "surfref"):
                raise UnsupportedPtxError(f"the initializer of the .{element} {name} is not supported")
            position, rows = measure_initializer(text, position)
            variable.initializer = text[found.end() : position]
        _set_dimensions(variable, brackets, rows)
        if count is None or space == "reg":
            yield variable, None if count is None else integer_literal(count)
        else:
            for each in numbered_names(name, count):
                variable = copy.copy(variable)
                variable.name = each
                yield variable, None
        if not (found := _SEPARATOR.match(text, position)):
            raise PtxError(f"expected the end of the declaration, found {text[position:].strip()[:60]!r}")
        if not found[1]:
            return
        position = found.end()


def numbered_names(prefix: str, count: str) -> list[str]:
    """What `prefix<count>` stands for."""
    if integer_literal(count) > limits.NUMBERED_NAMES:
        raise PtxError(f"{prefix}<{count}> stands for more than {limits.NUMBERED_NAMES} names")
    return [f"{prefix}{number}" for number in range(integer_literal(count))]


def _set_dimensions(variable: Variable, brackets: str, initialized_rows: int) -> None:
    dimensions = [int(integer_literal(text.strip() or "0")) for text in re.findall(r"\[([^\]]*)\]", brackets)]
    if dimensions and not dimensions[0]:
        dimensions[0] = initialized_rows
    variable.dimensions = tuple(dimensions)
    variable.size *= math.prod(dimensions)
    if variable.size > limits.VARIABLE_BYTES:
        raise PtxError(f"{variable.name} has {variable.size} bytes, more than the limit of {limits.VARIABLE_BYTES}")


def parse_function_header(header: re.Match[str], unit: Unit) -> Function:
    function = Function(header["name"], unit, header["kind"] == "entry")
    function.linkage = header["linkage"] or ""
    function.results = parse_parameters(header["results"] or "")
    function.parameters = parse_parameters(header["parameters"] or "")
    offsets, function.parameter_bytes = pack(function.results + function.parameters)
    for variable, offset in zip(function.results + function.parameters, offsets, strict=True):
        variable.offset = offset
    if function.is_kernel and function.parameter_bytes > limits.PARAMETER_BYTES:
        raise PtxError(f"{function.name} has more than {limits.PARAMETER_BYTES} bytes of parameters")
    return function


def parse_parameters(text: str) -> list[Variable]:
    parameters = [variable for part in text.split(",") if part.strip() for variable, _ in parse_declaration(part)]
    if is_variadic(parameters):
        parameters[-1].size = limits.VARIADIC_BYTES
    return parameters


def is_variadic(parameters: list[Variable]) -> bool:
    """C's `...` is a last parameter that is an array without a length."""
    return bool(parameters) and parameters[-1].dimensions == (0,)


def pack(variables: list[Variable], start: int = 0) -> tuple[list[int], int]:
    """The offsets of `variables` when they follow one another, each aligned, and where the last one ends."""
    offsets = []
    for variable in variables:
        offsets.append(round_up(start, variable.align))
        start = offsets[-1] + variable.size
    return offsets, start
