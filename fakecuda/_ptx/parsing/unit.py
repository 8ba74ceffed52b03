"""Finds the directives, variables and functions of a PTX text, without reading the functions' bodies."""

from __future__ import annotations

import os
import re

from fakecuda._ptx import limits
from fakecuda._ptx.errors import PtxError, UnsupportedPtxError
from fakecuda._ptx.parsing.body import declare_module_symbols
from fakecuda._ptx.parsing.declarations import FUNCTION_HEADER, parse_declaration, parse_function_header
from fakecuda._ptx.parsing.expressions import INTEGER, NAME, integer_literal
from fakecuda._ptx.syntax import Function, Site, Unit, Variable

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf'{_STRING}|//[^\n]*|/\*.*?(?:\*/|\Z)|"[^\n]*', re.DOTALL)
_SPACE = re.compile(r"[\s;\0]*")
_DIRECTIVE = re.compile(
    r"\.version\s+(?P<major>\d{1,3})\.(?P<minor>\d{1,3})"
    r"|\.target\s+(?:\w+\s*,\s*)*?(?:sm|compute)_(?P<target>\d{1,4})(?P<suffix>[af]?)(?:\s*,\s*\w+)*"
    rf"|\.address_size\s+(?P<address_size>{INTEGER})"
    rf"|\.file\s+(?P<number>{INTEGER})\s*(?P<path>{_STRING})(?:\s*,\s*{INTEGER})*"
    rf"|\.alias\s+(?P<alias>{NAME})\s*,\s*(?P<aliased>{NAME})\s*;"
    r"|\.section\s+[.\w]+\s*\{[^}]*\}|\.pragma[^;]*;|@@DWARF[^\n]*"
)
_TUNING_END = re.compile(rf"\.pragma\s*{_STRING}(?:\s*,\s*{_STRING})*\s*;|[{{;]")
_TUNING = re.compile(
    rf"\.(maxntid|reqntid|maxnreg|minnctapersm|reqnctapercluster|maxclusterrank)\s+({INTEGER}(?:\s*,\s*{INTEGER}){{0,2}})"
)
_BRACE = re.compile(r"[{}]")
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|(.))", re.DOTALL)


def _blank_comment(found: re.Match[str]) -> str:
    return found[0] if found[0][0] == '"' else "\n" * found[0].count("\n") or " "


def _unescape(literal: str) -> str:
    raw = literal[1:-1].encode(errors="replace")
    return os.fsdecode(_ESCAPE.sub(lambda found: found[2] or bytes([int(found[1], 8)]), raw))


def _least_operations(body: str) -> int:
    """One for each statement and label, and two more for each guard."""
    return body.count(";") + body.count(":") - 2 * body.count("::") + 2 * body.count("@")


def parse_unit(text: str) -> Unit:
    if len(text) > limits.TEXT_BYTES:
        raise PtxError(f"the PTX has {len(text)} bytes, more than the limit of {limits.TEXT_BYTES}")
    unit = Unit(text)
    text = text.removeprefix("\ufeff").removeprefix("\xef\xbb\xbf").replace("\r\n", "\n").replace("\r", "\n")
    return _UnitParser(_COMMENT.sub(_blank_comment, text), unit).parse()


class _UnitParser:
    def __init__(self, text: str, unit: Unit) -> None:
        self._text = text
        self._unit = unit
        self._aliases: dict[str, str] = {}
        self._counted, self._line = 0, 1

    def parse(self) -> Unit:
        text, unit = self._text, self._unit
        position = 0
        while (space := _SPACE.match(text, position)) and (position := space.end()) < len(text):
            line = self._line_at(position)
            try:
                position = self._item(position)
            except PtxError as error:
                error.site = error.site or Site(line, text[position : position + 120].partition("\n")[0].strip(), ())
                raise
        if not unit.target:
            raise PtxError("this is not PTX: it has no .version and .target directives")
        for alias, name in self._aliases.items():
            if name not in unit.symbols:
                raise PtxError(f"{alias} is an alias of {name}, which is not declared")
            unit.symbols[alias] = unit.symbols[name]
        return unit

    def _line_at(self, position: int) -> int:
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return self._line

    def _item(self, position: int) -> int:
        if found := _DIRECTIVE.match(self._text, position):
            self._directive(found)
            return found.end()
        if self._unit.version == (0, 0):
            raise PtxError("this is not PTX: it does not start with a .version directive")
        if found := FUNCTION_HEADER.match(self._text, position):
            return self._function(found)
        end = self._text.find(";", position)
        if end < 0:
            raise PtxError("the text ends in the middle of a declaration")
        for variable, _ in parse_declaration(self._text[position:end]):
            if variable.space not in ("global", "const", "shared"):
                raise PtxError(f"a .{variable.space} variable cannot be declared outside a function")
            variable.unit = self._unit
            self._declare(variable)
        return end

    def _directive(self, found: re.Match[str]) -> None:
        if found["major"]:
            self._unit.version = int(found["major"]), int(found["minor"])
        elif found["target"]:
            self._unit.target, self._unit.target_suffix = int(found["target"]), found["suffix"]
            self._unit.is_optimised = self._unit.contracts = "debug" not in found[0]
        elif found["address_size"] and integer_literal(found["address_size"]) != 64:
            raise UnsupportedPtxError("only 64-bit addresses are supported")
        elif found["path"]:
            self._unit.files[integer_literal(found["number"])] = _unescape(found["path"])
        elif found["alias"]:
            self._aliases[found["alias"]] = found["aliased"]

    def _function(self, header: re.Match[str]) -> int:
        function = parse_function_header(header, self._unit)
        stop = next((found for found in _TUNING_END.finditer(self._text, header.end()) if len(found[0]) == 1), None)
        if stop is None:
            raise PtxError(f"the text ends before the body of {function.name}")
        self._tune(function, self._text[header.end() : stop.start()])
        end = stop.end()
        if stop[0] == "{":
            function.body_line = self._line_at(end)
            end = self._closing_brace(end)
            function.body = self._text[stop.end() : end - 1]
            function.least_operations = _least_operations(function.body)
            if function.least_operations > limits.OPERATIONS:
                raise PtxError(f"{function.name} has more than {limits.OPERATIONS} operations")
        self._declare(function)
        declare_module_symbols(function)
        return end

    @staticmethod
    def _tune(function: Function, text: str) -> None:
        function.needs_clusters = ".explicitcluster" in text
        for name, numbers in _TUNING.findall(text):
            x, y, z = [*(int(integer_literal(number.strip())) for number in numbers.split(",")), 1, 1][:3]
            if name == "maxnreg":
                function.max_registers = x
            elif name == "minnctapersm":
                function.least_blocks = x
            elif name == "maxclusterrank":
                function.most_cluster_blocks = x
            elif name == "maxntid":
                function.max_threads = x, y, z
            elif name == "reqntid":
                function.required_threads = x, y, z
            else:
                function.cluster_blocks = x, y, z

    def _closing_brace(self, position: int) -> int:
        depth = 1
        for brace in _BRACE.finditer(self._text, position):
            depth += 1 if brace[0] == "{" else -1
            if depth > limits.NESTING:
                raise PtxError(f"braces are nested more than {limits.NESTING} deep")
            if not depth:
                return brace.end()
        raise PtxError("the text ends in the middle of a function")

    def _declare(self, symbol: Function | Variable) -> None:
        known = self._unit.symbols.get(symbol.name)
        if known is None or not is_defined(known):
            self._unit.symbols[symbol.name] = symbol
        elif is_defined(symbol):
            raise PtxError(f"{symbol.name} is defined twice")


def is_defined(symbol: Function | Variable) -> bool:
    if isinstance(symbol, Function):
        return symbol.body is not None
    return symbol.linkage != "extern" or (symbol.space == "shared" and not symbol.size)
