"""Parses the body of one function into labels and instructions."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from fakecuda._ptx import limits
from fakecuda._ptx.errors import PtxError
from fakecuda._ptx.parsing.declarations import (
    FUNCTION_HEADER,
    NUMBERED_NAME,
    numbered_names,
    parse_declaration,
    parse_function_header,
)
from fakecuda._ptx.parsing.expressions import INTEGER, NAME, integer_literal
from fakecuda._ptx.parsing.operands import parse_operands
from fakecuda._ptx.syntax import Function, Label, LexicalScope, Negated, Site, SourceLine, Statement, Variable

_POSITION = rf"{INTEGER}\s+{INTEGER}\s+{INTEGER}"
_ITEM = re.compile(
    r"(?P<space>[\s;]*)(?:"
    rf"\.loc\s+(?P<loc>{_POSITION})(?:\s*,\s*function_name[^,;]*,\s*inlined_at\s+(?P<caller>{_POSITION}))?"
    r"|\.target\s+\w+(?:\s*,\s*\w+)*"
    rf"|(?P<label>{NAME})\s*:(?!:)"
    rf"|(?P<instruction>(?:@\s*(?P<negated>!)?\s*(?P<guard>{NAME})\s+)?"
    r"(?P<opcode>[a-z]\w*(?:\s*\.\w[\w:]*)*)(?![\w:])(?P<operands>[^;]*));"
    r"|(?P<brace>[{}])|(?P<directive>\.[^;]*);|(?P<rest>\S[^\n]*)|\Z)",
    re.ASCII,
)
_may_declare_module_symbols = re.compile(r"\.(?<!\w\.)(?:global|const|func|extern)\b").search


_position_number = lru_cache(maxsize=4096)(integer_literal)


class Body(NamedTuple):
    items: list[Statement | Label]
    variables: list[Variable]  # all that are not registers or the module's, in the order of their declarations


def parse_body(function: Function) -> Body:
    return _BodyParser(function).parse()


def declare_module_symbols(function: Function) -> None:
    """Add the .global and .const variables and the functions that a body declares to its unit."""
    if _may_declare_module_symbols(function.body or ""):
        parse_body(function)


class _BodyParser:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._body = Body([], [])
        self._scope = LexicalScope(None)
        self._scope.names.update({variable.name: variable for variable in function.results + function.parameters})
        self._open_braces = [self._scope]
        self._scope_is_used = False
        self._module_variables = 0
        self._frames: tuple[SourceLine, ...] = ()
        self._frames_at: dict[tuple[str, ...], tuple[SourceLine, ...]] = {}

    def parse(self) -> Body:
        line = self._function.body_line
        for found in _ITEM.finditer(self._function.body or ""):
            line += found["space"].count("\n")
            try:
                self._item(found, line)
            except PtxError as error:
                error.site = Site(line, " ".join(found[0].split())[:200], self._frames)
                raise
            line += found.string.count("\n", found.end("space"), found.end())
        return self._body

    def _item(self, found: re.Match[str], line: int) -> None:
        if opcode := found["opcode"]:
            guard = Negated(found["guard"]) if found["negated"] else found["guard"]
            operands = parse_operands(found["operands"].strip(), opcode.startswith("call"))
            site = Site(line, " ".join(found["instruction"].split()), self._frames)
            self._body.items.append(Statement("".join(opcode.split()), operands, guard, self._scope, site))
            self._scope_is_used = True
        elif found["loc"]:
            self._locate(found["loc"], found["caller"])
        elif name := found["label"]:
            self._body.items.append(label := Label(name))
            _declare(self._open_braces[-1], label)
        elif found["brace"] == "{":
            self._scope, self._scope_is_used = LexicalScope(self._scope), False
            self._open_braces.append(self._scope)
        elif found["brace"]:
            if outer := self._open_braces[-1].parent:
                self._scope, self._scope_is_used = outer, True
                self._open_braces.pop()
        elif found["directive"]:
            self._directive(found["directive"])
        elif found["rest"]:
            raise PtxError("expected an instruction that ends with ';'")

    def _locate(self, position: str, caller: str | None) -> None:
        # An inlined call names only its nearest caller; that one's own callers were given when it last appeared.
        outer: tuple[SourceLine, ...] = ()
        if caller:
            outer = self._frames_at.get(tuple(caller.split())) or (self._source_line(caller),)
        self._frames = (self._source_line(position), *outer[-limits.NESTING :])
        self._frames_at[tuple(position.split())] = self._frames

    def _source_line(self, position: str) -> SourceLine:
        file, line, _column = position.split()
        return SourceLine(self._function.unit.files.get(_position_number(file), ""), _position_number(line))

    def _directive(self, text: str) -> None:
        if text.startswith(".branchtargets"):
            label = self._body.items.pop() if self._body.items else None
            if not isinstance(label, Label):
                raise PtxError(".branchtargets needs a label")
            listed = re.findall(NUMBERED_NAME, text.removeprefix(".branchtargets"))
            label.targets = tuple(
                target for name, count in listed for target in (numbered_names(name, count) if count else [name])
            )
        elif header := FUNCTION_HEADER.match(text):
            self._function.unit.symbols.setdefault(header["name"], parse_function_header(header, self._function.unit))
        elif not text.startswith((".pragma", ".callprototype", ".calltargets")):
            for variable, count in parse_declaration(text):
                self._variable(variable, count)

    def _variable(self, variable: Variable, count: int | None) -> None:
        unit = self._function.unit
        # The instructions before a declaration still mean what it hides, so the rest of the braces is a new scope.
        first_name = variable.name if count is None else f"{variable.name}0"
        hides = self._scope_is_used and (self._scope.find(first_name) or first_name in unit.symbols)
        if hides and first_name not in self._scope.names:
            self._scope, self._scope_is_used = LexicalScope(self._scope), False
        variable.unit = unit
        if count is not None:
            self._scope.numbered[variable.name] = variable, count
            return
        if variable.space in ("global", "const"):
            # A body is parsed again for each kernel that needs it, and all of them share the variable.
            self._module_variables += 1
            variable.scope, self._scope_is_used = self._scope, True
            known = unit.symbols.setdefault(f"{variable.name}@{self._function.name}.{self._module_variables}", variable)
            assert isinstance(known, Variable)
            variable = known
        elif variable.space != "reg":
            self._body.variables.append(variable)
        _declare(self._scope, variable)


def _declare(scope: LexicalScope, meaning: Variable | Label) -> None:
    if scope.names.setdefault(meaning.name, meaning) is not meaning:
        raise PtxError(f"{meaning.name} is declared twice")
