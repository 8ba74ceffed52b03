"""Reads a library's prototypes, types and constants from its C headers, in the form of fakecuda/_abi/header.py."""

from __future__ import annotations

import copy
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from compiler import Compiler, HeaderError
from pycparser import c_ast, c_generator, c_parser

# The system's headers are not read, so the parser is told which of their names are types.
_STANDARD_TYPES = {
    "size_t": "unsigned long",
    "ptrdiff_t": "long",
    "intptr_t": "long",
    "uintptr_t": "unsigned long",
    **{f"int{bits}_t": name for bits, name in ((8, "signed char"), (16, "short"), (32, "int"), (64, "long"))},
    **{f"uint{bits}_t": f"unsigned {name}" for bits, name in ((8, "char"), (16, "short"), (32, "int"), (64, "long"))},
    "FILE": "void",
}
_INTEGER_WORDS = {"signed", "unsigned", "char", "short", "int", "long"}
_TAGGED = (c_ast.Enum, c_ast.Struct, c_ast.Union)
_as_c = c_generator.CGenerator().visit


class Prototype(NamedTuple):
    """A function as C text."""

    name: str  # as programs spell it
    symbol: str  # after the header's macros, which may add `_v2`
    result: str
    parameters: list[str]  # their types


class _Number(NamedTuple):
    """Stands for a value until the compiler has been asked for them all."""

    expression: str


def read_headers(compiler: Compiler, headers: Sequence[str]) -> tuple[dict[str, Any], list[Prototype]]:
    """All that the headers themselves declare, and the types that it needs from those that they include."""
    text, macros = compiler.preprocess()
    try:
        nodes = _parse(text, _STANDARD_TYPES)
    except c_parser.ParseError as error:
        raise HeaderError(f"cannot parse {error}") from None

    def is_listed(file: str) -> bool:
        return any(map(Path(file).match, headers))

    expansions = compiler.expand(name for name, file in macros.items() if is_listed(file))
    reader = _Reader(nodes)
    for node in nodes:
        if is_listed(node.coord.file):
            reader.read(node, expansions)
    if not reader.prototypes:
        raise HeaderError(f"found no prototype in {', '.join(headers)}")
    for name, expansion in expansions.items():
        reader.read_macro(name, expansion)

    expressions = list(dict.fromkeys(_expressions(reader.tables)))
    values = dict(zip(expressions, compiler.evaluate(expressions), strict=True))
    return _with_values(reader.tables, values), list(reader.prototypes.values())


class _Reader:
    def __init__(self, nodes: list[Any]) -> None:
        self.prototypes: dict[str, Prototype] = {}
        kinds = ("functions", "enums", "records", "aliases", "callbacks", "constants", "renames")
        self.tables: dict[str, dict[str, Any]] = {kind: {} for kind in kinds}
        self._typedefs = {node.name: node for node in nodes if isinstance(node, c_ast.Typedef)}
        self._bodies = {body.name: body for node in nodes for body in _bodies(node) if body.name}
        # A type that is defined in a typedef goes by the typedef's name, and its tag is an alias.
        self._names = {
            body: node.name
            for node in reversed(self._typedefs.values())
            if isinstance(node.type, c_ast.TypeDecl) and _has_body(body := node.type.type)
        }
        self._seen: set[object] = set()

    def read(self, node: Any, expansions: dict[str, str]) -> None:
        if isinstance(node, c_ast.Typedef):
            self._read_typedef(node.name)
        elif isinstance(node, c_ast.Decl) and isinstance(node.type, c_ast.FuncDecl):
            if "static" not in node.storage:
                self._read_function(node, expansions)
        elif isinstance(node, c_ast.Decl) and isinstance(node.type, _TAGGED):
            self._read_tagged(node.type, f"enum.{len(self._seen)}", "int")
        elif not isinstance(node, c_ast.FuncDef | c_ast.StaticAssert):  # programs compile those for themselves
            raise HeaderError(f"{node.coord}: a library cannot export `{_as_c(node)}`")

    def read_macro(self, name: str, expansion: str) -> None:
        """Those that are neither an integer nor a type are of use only to C."""
        if expansion in self._typedefs:
            self.tables["renames"][name] = self._read_typedef(expansion)
            return
        types = [word for word in re.findall(r"\w+", expansion) if word in self._typedefs or word in _STANDARD_TYPES]
        try:
            value = _parse(f"int value = ({expansion});", types)[0].init
        except c_parser.ParseError:
            return
        if self._is_integer(value):
            self.tables["constants"][name] = _Number(name)

    def _is_integer(self, node: Any) -> bool:
        if isinstance(node, c_ast.Constant):
            return node.type.endswith("int")
        if isinstance(node, c_ast.ID):
            return any(node.name in members for members in self.tables["enums"].values())
        operators = (c_ast.UnaryOp, c_ast.BinaryOp, c_ast.TernaryOp, c_ast.Cast)
        return isinstance(node, c_ast.Typename) or (isinstance(node, operators) and all(map(self._is_integer, node)))

    def _read_function(self, node: Any, expansions: dict[str, str]) -> None:
        macros = (name for name, symbol in expansions.items() if symbol == node.name)
        spellings = (name for name in macros if node.name.startswith(f"{name.removesuffix('_64')}_"))
        name = next(spellings, node.name)
        self.tables["functions"][name] = self._signature(node.type, name)
        parameters = [_type_as_c(parameter.type) for parameter in _parameters(node.type)]
        self.prototypes[name] = Prototype(name, node.name, _type_as_c(node.type.type), parameters)

    def _signature(self, function: Any, owner: str) -> tuple[Any, ...]:
        parameters = []
        for index, parameter in enumerate(_parameters(function)):
            name = parameter.name or f"argument{index}"
            parameters.append(self._declaration(name, self._decayed(parameter.type), f"{owner}.{name}"))
        return self._declaration("result", function.type, f"{owner}.result"), tuple(parameters)

    def _decayed(self, declared: Any) -> Any:
        """A parameter that is an array, even behind typedefs, is a pointer."""
        node = declared
        while isinstance(node, c_ast.TypeDecl) and (name := _as_c(node.type)) in self._typedefs:
            node = self._typedefs[name].type
        return c_ast.PtrDecl([], node.type) if isinstance(node, c_ast.ArrayDecl) else declared

    def _declaration(self, name: str, node: Any, place: str, lvalue: str = "") -> tuple[Any, ...]:
        """A type that has no name of its own is called `place`; `lvalue` is a C expression that has it."""
        pointers, lengths = 0, []
        while isinstance(node, c_ast.ArrayDecl):
            lengths.append(_Number(_as_c(node.dim) if node.dim else "0"))
            node, lvalue = node.type, f"{lvalue}[0]"
        while isinstance(node, c_ast.PtrDecl):
            node, pointers, lvalue = node.type, pointers + 1, f"{lvalue}[0]"
        if isinstance(node, c_ast.ArrayDecl):  # a pointer to an array also points to its first element
            _, base, more, _ = self._declaration(name, node, place, lvalue)
            return name, base, pointers + more, tuple(lengths)
        if isinstance(node, c_ast.FuncDecl) and pointers:
            self.tables["callbacks"][place] = self._signature(node, place)
            return name, place, pointers - 1, tuple(lengths)
        if not isinstance(node, c_ast.TypeDecl):
            raise HeaderError(f"{node.coord}: {place} has a type that cannot be described")
        if isinstance(node.type, _TAGGED):
            base = self._read_tagged(node.type, place, f"__typeof__({lvalue})")
        else:
            base = self._read_named(node.type.names)
        return name, base, pointers, tuple(lengths)

    def _read_named(self, words: list[str]) -> str:
        if words[0] in self._typedefs:
            return self._read_typedef(words[0])
        if not _INTEGER_WORDS.issuperset(words):
            return _STANDARD_TYPES.get(words[0], " ".join(words))
        size = [word for word in words if word not in ("signed", "unsigned", "int")] or ["int"]
        sign = [word for word in words if word == "unsigned" or (word == "signed" and size == ["char"])]
        return " ".join(sign + size)

    def _read_typedef(self, name: str) -> str:
        if name not in self._seen:
            self._seen.add(name)
            alias = self._declaration(name, self._typedefs[name].type, name, f"(({name} *)0)[0]")
            if alias[1] != name:
                self.tables["aliases"][name] = alias
        return name

    def _read_tagged(self, node: Any, place: str, c_type: str) -> str:
        body = self._bodies.get(node.name, node)
        name = self._names.get(body) or body.name or place
        if not _has_body(body):
            return f"struct {name}"  # its members are the library's own business
        if body in self._seen:
            return name
        self._seen.add(body)
        if body.name and body.name != name:
            self.tables["aliases"][body.name] = (body.name, name, 0, ())
        if isinstance(body, c_ast.Enum):
            self.tables["enums"][name] = {member.name: _Number(member.name) for member in body.values.enumerators}
        else:
            c_type = f"{type(body).__name__.lower()} {body.name}" if body.name else c_type
            self._read_record(body, name, c_type, _Number(f"sizeof({c_type})"), origin="0")
        return name

    def _read_record(self, body: Any, name: str, c_type: str, size: _Number | None, origin: str) -> None:
        """An anonymous member has no C type: its fields are those of `c_type`, from the offset `origin` on."""
        fields = []
        for index, member in enumerate(body.decls):
            if member.bitsize:
                raise HeaderError(f"{member.coord}: {name}.{member.name} is a bit-field, which is not supported")
            offset = f"__builtin_offsetof({c_type}, {_first_name(member)})"
            if member.name:
                lvalue = f"(({c_type} *)0)->{member.name}"
                field = self._declaration(member.name, member.type, f"{name}.{member.name}", lvalue)
            else:
                field = ("", f"{name}.{index}", 0, ())
                self._read_record(member.type, field[1], c_type, None, offset)
            fields.append((field, _Number(f"{offset} - {origin}")))
        self.tables["records"][name] = (isinstance(body, c_ast.Union), size, tuple(fields))


def _parse(text: str, type_names: Collection[str]) -> list[Any]:
    known = "".join(f"typedef int {name};" for name in type_names)
    return c_parser.CParser().parse(f"{known}\n{text}").ext[len(type_names) :]


def _has_body(node: Any) -> bool:
    return isinstance(node, _TAGGED) and (node.values if isinstance(node, c_ast.Enum) else node.decls) is not None


def _bodies(node: Any) -> Iterator[Any]:
    if _has_body(node):
        yield node
    for child in node:
        yield from _bodies(child)


def _first_name(member: Any) -> str:
    return member.name or _first_name(member.type.decls[0])


def _parameters(function: Any) -> list[Any]:
    parameters = function.args.params if function.args else []
    if any(isinstance(parameter, c_ast.EllipsisParam) for parameter in parameters):
        raise HeaderError(f"{function.coord}: a function with `...` is not supported")
    return [] if len(parameters) == 1 and _type_as_c(parameters[0].type) == "void" else parameters


def _type_as_c(node: Any) -> str:
    named = node = copy.deepcopy(node)
    while not isinstance(named, c_ast.TypeDecl):
        named = named.type
    named.declname = None
    return _as_c(c_ast.Typename(None, [], None, node)).strip()


def _expressions(item: Any) -> Iterator[str]:
    if isinstance(item, _Number):
        yield item.expression
    elif isinstance(item, dict | tuple):
        for part in item.values() if isinstance(item, dict) else item:
            yield from _expressions(part)


def _with_values(item: Any, values: dict[str, int]) -> Any:
    if isinstance(item, _Number):
        return values[item.expression]
    if isinstance(item, dict):
        return {name: _with_values(part, values) for name, part in item.items()}
    return tuple(_with_values(part, values) for part in item) if isinstance(item, tuple) else item
