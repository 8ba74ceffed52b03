"""Reads the runtime API's enums, structs and prototypes from NVIDIA's own headers, so that none is repeated here.

This is no C parser: it knows just the forms that those headers use. The build loads this file by itself, to
generate libcudart's entry points, so it imports only the standard library.
"""

from __future__ import annotations

import os
import re
from typing import NamedTuple

_TYPE_HEADERS = ("driver_types.h", "device_types.h", "library_types.h", "surface_types.h", "texture_types.h")
_FUNCTION_HEADER = "cuda_runtime_api.h"
# From vector_types.h and cuda_profiler_api.h: the first is mostly C++, the second is in another wheel.
_DIM3 = "struct dim3 { unsigned int x; unsigned int y; unsigned int z; };"
_PROFILER = "extern cudaError_t cudaProfilerStart(void); extern cudaError_t cudaProfilerStop(void);"

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_FALLBACK_BRANCH = re.compile(r"^[ \t]*#else\b[^#]*#endif", re.MULTILINE)
_DIRECTIVE = re.compile(r"^[ \t]*#.*", re.MULTILINE)
_DECORATION = re.compile(
    r"\b(?:__device_builtin__|__host__|__cudart_builtin__|__CUDA_DEPRECATED|CUDARTAPI|CUDART_CB)\b|__dv\([^)]*\)"
)
_DEFINE = re.compile(r"^#define +(cuda\w+|CUDA_IPC_HANDLE_SIZE) +(\S.*?) *$", re.MULTILINE)
_PER_THREAD = re.compile(r"#define +(cuda\w+) +__CUDART_API_(PTDS|PTSZ)\(")
_PROTOTYPE = re.compile(r"extern ([\w *]+?[ *])(cuda\w+) ?\(([^;]*)\);")
_DEFINITION = re.compile(r"(typedef )?(enum|struct|union) ?(\w*) ?\{")
_CALLBACK = re.compile(r"typedef void ?\( ?\* ?(\w+)\)")
_QUALIFIERS = {"const", "enum", "struct", "union"}


class Declaration(NamedTuple):
    name: str
    base: str  # a built-in type, or a name in the Header's tables
    pointers: int = 0
    length: int | None = None


class Record(NamedTuple):
    is_union: bool
    fields: list[Declaration]


class Prototype(NamedTuple):
    """Each part is C text, which `parse_declaration` takes apart."""

    result: str
    parameters: list[str]


class Header:
    def __init__(self, folder: str) -> None:
        self.enums: dict[str, dict[str, int]] = {}
        self.records: dict[str, Record] = {}
        self.aliases: dict[str, Declaration] = {}
        self.callbacks: set[str] = set()
        self.constants: dict[str, int] = {}
        self.renames: dict[str, str] = {}
        self.functions: dict[str, Prototype] = {}

        types = "\n".join(_read(folder, name) for name in _TYPE_HEADERS)
        self._read_defines(types)
        for statement in _statements(_DIM3 + _plain(types.replace("[CUDA_IPC_HANDLE_SIZE]", "[64]"))):
            self._read_statement(statement)

        functions = _read(folder, _FUNCTION_HEADER)
        self.per_thread_suffixes = {name: kind.lower() for name, kind in _PER_THREAD.findall(functions)}
        functions = _plain(functions) + _PROFILER
        self.callbacks.update(_CALLBACK.findall(functions))
        for result, name, parameters in _PROTOTYPE.findall(functions):
            texts = [text.partition("=")[0].strip() for text in parameters.split(",")]
            self.functions.setdefault(name, Prototype(result.strip(), [] if texts == ["void"] else texts))

    def _read_defines(self, text: str) -> None:
        for name, value in _DEFINE.findall(text):
            if value.isidentifier():
                self.renames[name] = value
            else:
                self.constants[name] = _number(re.sub(r"\([a-z]\w*\)|[()]", "", value))

    def _read_statement(self, statement: str) -> None:
        if definition := _DEFINITION.match(statement):
            is_typedef, keyword, tag = definition.groups()
            body, _, new_name = statement[definition.end() :].rpartition("}")
            name = new_name.strip() if is_typedef else tag
            if tag and tag != name:
                self.aliases[tag] = Declaration(tag, name)
            if keyword == "enum":
                self.enums[name] = _enum_members(body)
            else:
                self._read_record(name, keyword, body)
        elif callback := _CALLBACK.match(statement):
            self.callbacks.add(callback[1])
        elif statement.startswith("typedef "):
            alias = parse_declaration(statement.removeprefix("typedef "))
            self.aliases.setdefault(alias.name, alias)  # `typedef enum tag tag` must not undo the tag's alias

    def _read_record(self, name: str, keyword: str, body: str) -> None:
        fields = []
        for statement in _statements(body):
            if nested := _DEFINITION.match(statement):
                inner_body, _, field_name = statement[nested.end() :].rpartition("}")
                field = Declaration(field_name.strip(), f"{name}.{field_name.strip()}")
                self._read_record(field.base, nested[2], inner_body)
            else:
                field = parse_declaration(re.sub(r"sizeof\(cudaLaunchAttributeID\)", "4", statement))
            fields.append(field)
        self.records[name] = Record(keyword == "union", fields)


def parse_declaration(text: str) -> Declaration:
    text, _, length = text.partition("[")
    *base, name = (word for word in re.findall(r"\w+", text) if word not in _QUALIFIERS)
    return Declaration(name, " ".join(base), text.count("*"), _number(length.rstrip("] ")) if length else None)


def _read(folder: str, name: str) -> str:
    with open(os.path.join(folder, name), encoding="latin-1") as file:
        return _COMMENT.sub(" ", file.read())


def _plain(text: str) -> str:
    """Declarations alone, on one line. Of an #if with declarations in both branches, the first branch stays."""
    return " ".join(_DECORATION.sub("", _DIRECTIVE.sub("", _FALLBACK_BRANCH.sub("", text))).split())


def _statements(text: str) -> list[str]:
    statements, start, depth = [], 0, 0
    for mark in re.finditer(r"[{};]", text):
        depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
        if mark[0] == ";" and not depth:
            statements.append(text[start : mark.start()].strip())
            start = mark.end()
    return statements


def _enum_members(body: str) -> dict[str, int]:
    members: dict[str, int] = {}
    value = -1
    for member in filter(str.strip, body.split(",")):
        name, _, expression = (part.strip() for part in member.partition("="))
        value = members[expression] if expression in members else _number(expression) if expression else value + 1
        members[name] = value
    return members


def _number(expression: str) -> int:
    if shift := re.fullmatch(r"(\w+?)u? ?<< ?(\d+)", expression):
        return int(shift[1], 0) << int(shift[2])
    if difference := re.fullmatch(r"(\d+) ?- ?(\d+)", expression):
        return int(difference[1]) - int(difference[2])
    return int(expression, 0)
