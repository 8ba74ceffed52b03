"""Literals and constant expressions, with the values that ptxas gives them, also where the manual says otherwise."""

from __future__ import annotations

import operator
import re
import struct
from collections.abc import Callable
from itertools import islice
from typing import Any

from fakecuda._ptx import limits
from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.syntax import FloatBits

NAME = r"(?:[A-Za-z]|[_$%](?=[\w$]))[\w$]*"
INTEGER = r"(?:(?:0[xX][0-9a-fA-F]+|0[bB][01]+|0[0-7]*|[1-9]\d*)U?|WARP_SZ)"
DECIMAL_FLOAT = r"(?:(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)"
_TOKEN = re.compile(
    rf"{NAME}(?:\.\w+)*|0[fF][0-9a-fA-F]{{8}}|0[dD][0-9a-fA-F]{{16}}|{DECIMAL_FLOAT}|{INTEGER}"
    r"|\(\s*\.[su]64\s*\)|<<|>>|[<>=!]=|&&|\|\||\S",
    re.ASCII,
)
is_name = re.compile(rf"(?!WARP_SZ\Z)(?:{NAME}(?:\.\w+)*|_)\Z", re.ASCII).match
_is_integer = re.compile(INTEGER, re.ASCII).fullmatch
_WORD = (1 << 64) - 1
_TOKENS_AT_ONCE = 4096

Number = int | float | FloatBits


class _Unsigned(int):
    """A .u64. A plain int is an .s64."""


def _typed(value: int, is_unsigned: bool) -> int:
    return _Unsigned(value & _WORD) if is_unsigned else (value + (1 << 63) & _WORD) - (1 << 63)


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


_BINARY_LEVELS: list[dict[str, Callable[[Any, Any], Any]]] = [
    {"||": lambda left, right: bool(left or right)},
    {"&&": lambda left, right: bool(left and right)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": operator.lshift, ">>": operator.rshift},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _quotient, "%": operator.mod},
]
_BINARY = {sign: (level, apply) for level, signs in enumerate(_BINARY_LEVELS) for sign, apply in signs.items()}
_COMPARISONS = ("==", "!=", "<", ">", "<=", ">=")
_ON_FLOATS = {sign: _BINARY[sign][1] for sign in ("+", "-", "*", *_COMPARISONS)} | {"/": operator.truediv}


def _apply_binary(sign: str, left: Number, right: Number) -> Number:
    if isinstance(left, int) and isinstance(right, int):
        apply = _BINARY[sign][1]
        if sign in ("<<", ">>"):
            return _typed(apply(left, right & 63), isinstance(left, _Unsigned))
        is_unsigned = sign == "%" or isinstance(left, _Unsigned) or isinstance(right, _Unsigned)
        value = apply(int(_typed(left, is_unsigned)), int(_typed(right, is_unsigned)))
        return _typed(value, is_unsigned and sign not in ("&&", "||", *_COMPARISONS))
    if isinstance(left, int) or isinstance(right, int) or sign not in _ON_FLOATS:
        raise PtxError(f"a constant expression cannot apply {sign!r} to these values")
    result = _ON_FLOATS[sign](_as_double(left), _as_double(right))
    return int(result) if sign in _COMPARISONS else float(result)


def _apply_unary(sign: str, value: Number) -> Number:
    if sign == "+":
        return value
    if sign == "-":
        return _typed(-value, isinstance(value, _Unsigned)) if isinstance(value, int) else -_as_double(value)
    if not isinstance(value, int):
        raise PtxError(f"{sign} needs an integer")
    return int(not value) if sign == "!" else _typed(~value, True) if sign == "~" else _typed(value, "u" in sign)


def _as_double(number: float | FloatBits) -> float:
    """ptxas does not convert an 0f literal to a double. It takes the 32 bits for the double's lower half."""
    if isinstance(number, FloatBits):
        return float(struct.unpack("<d", number.bits.to_bytes(8, "little"))[0])
    return number


def literal_bits(number: Number, ptx_type: str) -> int:
    """The bits that a literal stands for where a value of this type is wanted."""
    if isinstance(number, int):
        if ptx_type in ("f32", "f64"):
            raise PtxError(f"an integer stands where .{ptx_type} is wanted")
        return int(number != 0) if ptx_type == "pred" else number & _WORD
    if ptx_type not in ("f32", "f64", "b8", "b16", "b32", "b64", "b128"):
        raise PtxError(f"a floating-point literal stands where .{ptx_type} is wanted")
    is_single = ptx_type[1:] == "32"
    if isinstance(number, FloatBits) and (number.width == 32 or not is_single):
        return number.bits
    value, layout = _as_double(number), "<f" if is_single else "<d"
    try:
        packed = struct.pack(layout, value)
    except OverflowError:
        packed = struct.pack(layout, value * float("inf"))
    return int.from_bytes(packed, "little")


def integer_literal(token: str) -> int:
    """The value of what `INTEGER` matches. One that is too long wraps around."""
    if token == "WARP_SZ":
        return 32
    digits = token.removesuffix("U")
    base = {"0x": 16, "0b": 2}.get(digits[:2].lower(), 8 if digits[0] == "0" else 10)
    value = int(digits if base != 10 else digits[-64:], base) & _WORD
    return _typed(value, token[-1] == "U" or value >> 63 == 1)


def _literal(token: str) -> Number:
    if _is_integer(token):
        return integer_literal(token)
    if token[:2] in ("0f", "0F", "0d", "0D"):
        return FloatBits(int(token[2:], 16), 4 * (len(token) - 2))
    if token.isascii() and token.lstrip(".")[:1].isdigit():
        return float(token)
    raise PtxError(f"expected a number, found {token[:40]!r}")


class ExpressionReader:
    def __init__(self, text: str) -> None:
        self._unread = _TOKEN.finditer(text)
        self._tokens: list[str] = []  # the next is last
        self._depth = 0

    def peek(self, ahead: int = 0) -> str:
        if len(self._tokens) <= ahead:
            self._tokens[:0] = [found[0] for found in islice(self._unread, _TOKENS_AT_ONCE)][::-1]
        return self._tokens[~ahead] if len(self._tokens) > ahead else ""

    def take(self) -> str:
        return self._tokens.pop() if self._tokens or self.peek() else ""

    def accept(self, token: str) -> bool:
        return self.peek() == token and bool(self.take())

    def expect(self, token: str) -> None:
        if (found := self.take()) != token:
            raise PtxError(f"expected {token or 'the end'!r}, found {found[:40] or 'the end'!r}")

    def at_name(self) -> bool:
        return bool(is_name(self.peek()))

    def descend(self) -> None:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise PtxError(f"an operand is nested more than {limits.NESTING} deep")

    def ascend(self) -> None:
        self._depth -= 1

    def integer(self) -> int:
        """As an .s64."""
        value = self.number()
        if not isinstance(value, int):
            raise PtxError("expected an integer, found a floating-point number")
        return _typed(value, False)

    def offset(self) -> int:
        """What follows a name. Its sign is no operator, so `v+1<<3` is 8 bytes into `v`."""
        return self.integer() if self.accept("+") or self.peek() == "-" else 0

    def number(self) -> Number:
        value = self._conditional()
        return int(value) if isinstance(value, int) else value

    def _conditional(self) -> Number:
        condition = self._binary(0)
        if not self.accept("?"):
            return condition
        chosen = self._nested(self._conditional)
        self.expect(":")
        other = self._nested(self._conditional)
        if not all(isinstance(each, int) for each in (condition, chosen, other)):
            raise PtxError("?: needs integers")
        return chosen if condition else other  # it keeps its own signedness

    def _nested(self, read: Callable[[], Number]) -> Number:
        self.descend()
        value = read()
        self.ascend()
        return value

    def _binary(self, lowest: int) -> Number:
        left = self._unary()
        while (sign := self.peek()) in _BINARY and _BINARY[sign][0] >= lowest:
            self.take()
            right = self._binary(_BINARY[sign][0] + 1)
            try:
                left = _apply_binary(sign, left, right)
            except ZeroDivisionError:
                raise PtxError("a constant expression divides by zero") from None
        return left

    def _unary(self) -> Number:
        token = self.take()
        if token == "(":
            value = self._nested(self._conditional)
            self.expect(")")
            return value
        if token in ("-", "+", "!", "~") or token.startswith("("):
            return _apply_unary(token, self._nested(self._unary))
        return _literal(token)
