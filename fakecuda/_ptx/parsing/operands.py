"""Parses an instruction's operands."""

from __future__ import annotations

from functools import lru_cache

from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.parsing.expressions import ExpressionReader, is_name
from fakecuda._ptx.syntax import Address, Arguments, Negated, Offset, Operand, Pair, Vector


class _OperandReader(ExpressionReader):
    def operands(self, closing: str, lists: bool = False) -> tuple[Operand, ...]:
        if closing:
            self.descend()
        items: list[Operand] = []
        while self.peek() != closing:
            if items:
                self.expect(",")
            item = self._operand(lists)
            items.append(Pair(item, self._operand(False)) if self.accept("|") else item)
        self.take()
        self.ascend()
        return tuple(items)

    def _operand(self, lists: bool) -> Operand:
        if self.accept("{"):
            return Vector(self.operands("}"))
        if self.accept("["):
            return self._address()
        if lists and self.accept("("):
            return Arguments(self.operands(")"))
        if self.peek() in ("!", "-") and is_name(self.peek(1)):
            self.take()
            return Negated(self.take())
        if not self.at_name():
            return self.number()
        name = self.take()
        if self.accept("["):
            element = self._address()
            return Offset(name, element.offset, True, element.base)
        return Offset(name, self.offset()) if self.peek() in ("+", "-") else name

    def _address(self) -> Address:
        base = self.take() if self.at_name() else None
        offset = self.offset() if base else self.integer()
        if self.accept(","):
            return Address(base, offset, self.operands("]"))
        self.expect("]")
        return Address(base, offset)


@lru_cache(maxsize=4096)
def _plain_operand(text: str) -> Operand:
    if is_name(text):
        return text
    operands = _OperandReader(text).operands("")
    if not operands:
        raise PtxError("an operand is missing")
    return operands[0]


def parse_operands(text: str, is_call: bool) -> tuple[Operand, ...]:
    if is_call or "{" in text or not text:
        return _OperandReader(text).operands("", lists=is_call)
    return tuple([_plain_operand(part.strip()) for part in text.split(",")])
