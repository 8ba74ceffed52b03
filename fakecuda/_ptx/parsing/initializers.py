"""Turns a variable's initializer into bytes.

ptxas puts the values one after another, whatever the inner braces say. It does not pad a short row, as the manual and C
would have it.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Iterator

from fakecuda._ptx import limits
from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.parsing.expressions import ExpressionReader, literal_bits
from fakecuda._ptx.syntax import TYPE_BITS, Variable

_PIECE_CHARACTERS = 1 << 16
_BRACE = re.compile(r"[{}]")
_SCALAR = re.compile(r"\s*(\{)|[^,]*")
_EMPTY_ROW = re.compile(r",\s*(?=,)")
_LONG_LIST = re.compile(r"=\s*\{([^{};]{4096,})\}")
_WITHOUT_BRACES = str.maketrans("", "", "{}")
_ARRAY_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
_BYTE_MASKS = {0xFF << shift: shift for shift in range(0, 64, 8)}


def _list_of(element: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(rf"\s*{element}(?:\s*,\s*{element})*\s*", re.ASCII).fullmatch


# Tables have millions of elements, nearly always in one of these spellings.
_are_integers = _list_of(r"-?(?:[1-9]\d{0,19}|0[xX][0-9a-fA-F]{1,16}|0)")
_are_decimals = _list_of(r"-?\d{1,30}\.\d{0,30}(?:[eE][-+]?\d\d?)?")
_ARE_FLOAT_BITS = {4: _list_of(r"0[fF][0-9a-fA-F]{8}"), 8: _list_of(r"0[dD][0-9a-fA-F]{16}")}


def measure_initializer(text: str, start: int) -> tuple[int, int]:
    """Where the initializer at `start` ends, and the length that it gives to an array declared as `name[]`."""
    first = _SCALAR.match(text, start)
    assert first
    if not first[1]:
        return first.end(), 0
    depth = rows = 0
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        rows += depth == 2 and brace[0] == "{"
        if depth > limits.NESTING:
            raise PtxError(f"an initializer is nested more than {limits.NESTING} deep")
        if not depth:
            return brace.end(), rows or text.count(",", start, brace.end()) + 1
    raise PtxError("an initializer lacks its closing brace")


def abridge_initializers(text: str) -> str:
    """PTX whose long lists of like literals keep only the first. ptxas judges it the same, in far less memory."""

    def abridge(found: re.Match[str]) -> str:
        spellings = (_are_integers, _are_decimals, *_ARE_FLOAT_BITS.values())
        if not any(all(map(are_alike, _pieces(found[1]))) for are_alike in spellings):
            return found[0]
        return "={" + found[1].partition(",")[0].strip() + "}" + "\n" * found[0].count("\n")

    return _LONG_LIST.sub(abridge, text)


def initial_bytes(variable: Variable, address_of: Callable[[str], int]) -> bytes:
    """The leading bytes of `variable`; the rest are zero."""
    data = bytearray()
    for piece in _pieces(variable.initializer or ""):
        if "{" in piece or "}" in piece:
            piece = _EMPTY_ROW.sub("", f",{piece.translate(_WITHOUT_BRACES)},")[1:-1]
        data += _read_elements(piece, variable.type, address_of)
        if len(data) > variable.size:
            raise PtxError(f"the initializer of {variable.name} is longer than the variable")
    return bytes(data)


def _pieces(text: str) -> Iterator[str]:
    """`text` cut at some of its commas, so that what is made for each element never exists for all at once."""
    start = 0
    while (end := text.find(",", start + _PIECE_CHARACTERS)) >= 0:
        yield text[start:end]
        start = end + 1
    yield text[start:]


def _read_elements(text: str, ptx_type: str, address_of: Callable[[str], int]) -> bytes:
    size = max(TYPE_BITS[ptx_type] // 8, 1)
    mask = (1 << 8 * size) - 1
    may_be_float = ptx_type in ("f32", "f64", "b32", "b64")
    if may_be_float and _are_decimals(text):
        return array("f" if size == 4 else "d", map(float, text.split(","))).tobytes()
    if may_be_float and _ARE_FLOAT_BITS[size](text):
        values = [int(element.strip()[2:], 16) for element in text.split(",")]
    elif ptx_type[0] != "f" and size < 16 and _are_integers(text):
        values = [int(element, 0) & mask for element in text.split(",")]
    else:
        reader, values = ExpressionReader(text), []
        while reader.peek():
            if values:
                reader.expect(",")
            values.append(_read_element(reader, ptx_type, address_of) & mask)
    if size in _ARRAY_CODES:
        return array(_ARRAY_CODES[size], values).tobytes()
    return b"".join(value.to_bytes(size, "little") for value in values)


def _read_element(reader: ExpressionReader, ptx_type: str, address_of: Callable[[str], int]) -> int:
    if reader.at_name():
        return _read_address(reader, address_of)
    number = reader.number()
    if not reader.accept("("):
        return literal_bits(number, ptx_type)
    if not isinstance(number, int) or number not in _BYTE_MASKS:
        raise PtxError("a mask in an initializer must select one byte")
    value = _read_address(reader, address_of) if reader.at_name() else reader.integer()
    reader.expect(")")
    return value >> _BYTE_MASKS[number] & 0xFF


def _read_address(reader: ExpressionReader, address_of: Callable[[str], int]) -> int:
    name = reader.take()
    if name == "generic" and reader.accept("("):  # a global or constant address is already generic
        name = reader.take()
        reader.expect(")")
    return address_of(name) + reader.offset()
