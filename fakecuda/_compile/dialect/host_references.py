"""Finds where device code names a function or a variable of the host's, which nvcc refuses even if nothing runs it.

The PTX cannot show that: a `constexpr` call or a dead branch is gone from it. So NVRTC's front end runs once more,
with the host's declarations marked as deprecated, and its warnings tell where each is named.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from fakecuda._compile import text
from fakecuda._compile.dialect import scanning
from fakecuda._compile.file_names import absolute
from fakecuda._compile.sources.unit import TranslationUnit

_KINDS = ("function", "constexpr function", "variable", "array for constants")
_MARKS = {kind: f' [[deprecated("fakecuda:{kind[0]}")]]' for kind in _KINDS}
_MARK = re.compile(r' \[\[deprecated\("fakecuda:\w"\)\]\]')
_REFERENCE = re.compile(
    r'(?m)^(.*)\((\d+)\): warning #1444-D: \w+ "([^"(]+).*deprecated \("fakecuda:(\w)"\).*\n  (.*)\n  (\s*)\^'
)
_VARIABLE = re.compile(r"(?:static\b[\s\w:*&]*?)?\b\w+(?=\s*[=;,\[{])")  # of a static member, NVRTC shows the start
_ERRORS = {
    "f": 'calling a __host__ function("{}") from device code is not allowed: declare it __device__',
    "c": 'calling a constexpr __host__ function("{}") from device code is not allowed: '
    "declare it __host__ __device__, or pass --expt-relaxed-constexpr",
    "v": 'identifier "{}" is undefined in device code: declare it __device__ or __constant__',
}
_ERRORS["a"] = _ERRORS["v"]
_MAY_BE_A_CONSTANT = re.compile(r"\b(?:const(?:expr)?|static_assert|case)\b|<|\[[^]]*\Z")
_STOP_BEFORE_CODE = "\n__fakecuda_stop_here;\n"
_HIDES_THE_WARNINGS = re.compile(r"--disable-warnings|--diag-|-Xcudafe=--diag_|--std=c\+\+(?:03|11)")
_UNEVALUATED = re.compile(r"\b(?:sizeof|decltype|noexcept|alignof|_*typeof_*)\s*(?:\(|[\s*&\w:]*\Z)")
_COMPILED_IF_USED = re.compile(r"\b(?:template|inline|__inline__|__forceinline__|constexpr|static|auto)\b")
_MACRO = re.compile(r"(?m)(?:^[ \t]*#[ \t]*define[ \t]+|^-D)(\w+)((?:\\\n|.)*)")


class HostDeclaration(NamedTuple):
    """As NVRTC's log shows it."""

    place: str
    line: int
    line_text: str
    column: int

    @property
    def name(self) -> str:
        return re.split(r"[^\w:~]", self.line_text[self.column :])[0]

    def position_in(self, source: str) -> int | None:
        lines = source.split("\n", self.line)  # line 1 follows the `#line`
        if len(lines) <= self.line or not lines[-1].startswith(self.line_text):
            return None
        return len(source) - len(lines[-1]) + self.column


def marked(unit: TranslationUnit, declarations: Sequence[HostDeclaration]) -> TranslationUnit | None:
    """`unit` as the second run takes it. None if device code may use all of these."""
    if not declarations:
        return None
    is_relaxed = "-D__CUDACC_RELAXED_CONSTEXPR__" in unit.options
    copy = unit.with_texts(partial(_with_marks, declarations, is_relaxed))
    return None if copy == unit else copy


def _with_marks(declarations: Sequence[HostDeclaration], is_relaxed: bool, source: str) -> str:
    code = scanning.code_only(source)
    marks = {}
    for declaration in declarations:
        position = declaration.position_in(source)
        if position is None:
            continue
        is_constexpr = re.search(r"\bconst(?:expr|eval)\b", code[scanning.declaration_start(code, position) : position])
        if variable := _VARIABLE.match(code, position):
            is_array = re.compile(r"\s*\[").match(code, variable.end())
            if is_array or not re.search(r"\bconst", code[scanning.declaration_start(code, position) : position]):
                marks[variable.end()] = _MARKS["array for constants" if is_constexpr else "variable"]
        elif not (is_constexpr and is_relaxed) and (opening := scanning.find_parameters(code, position)):
            marks[opening] = _MARKS["constexpr function" if is_constexpr else "function"]
    for position in sorted(marks, reverse=True):
        source = source[:position] + marks[position] + source[position:]
    return source


def for_front_end(unit: TranslationUnit) -> TranslationUnit:
    options = tuple(option for option in unit.options if not _HIDES_THE_WARNINGS.match(option))
    # Host functions keep their bodies, so there may be many errors, which are of no account.
    return unit._replace(source=unit.source + _STOP_BEFORE_CODE, options=(*options, "-Xcudafe=--error_limit=9999"))


def errors(unit: TranslationUnit, log: str, ptx: str) -> str:
    """`unit` is the one that gave `ptx`, and `log` is from its marked copy."""
    texts = {_file_of(source): source for source in unit.texts}
    macros = _MACRO.findall("\n".join([*texts.values(), *unit.options]))
    for_host, for_device = _words_for({"__host__"}, macros), _words_for({"__device__", "__global__"}, macros)
    codes: dict[str, str] = {}
    found = []
    for file, line, name, kind, line_text, indent in _REFERENCE.findall(log):
        column = len(_MARK.sub("", line_text[: len(indent)]))
        reference = HostDeclaration(file, int(line), _MARK.sub("", line_text), column)
        position = reference.position_in(texts.get(absolute(file), ""))
        if position is None:
            continue
        code = codes.get(file) or codes.setdefault(file, scanning.code_only(texts[absolute(file)]))
        if kind == "a" and _may_be_a_constant(code, position):
            continue
        for start, opening, end in scanning.enclosing_blocks(code, position):
            words = set(re.findall(r"\w+", code[start:opening]))
            if words & for_device and "(" in code[start:opening] and not re.search(r"=\s*\Z", code[start:opening]):
                first = max(start, code.rfind("\n", 0, opening))  # a macro on the line before may have code too
                is_compiled = not _may_be_unused(code, start, opening) or any(
                    first <= place <= end for place in _places_with_code(ptx, file, code)
                )
                if is_compiled and not words & for_host and not _is_unevaluated(code, position):
                    found.append(f"{file}({line}): error: {_ERRORS[kind].format(name)}\n")
                break
    return "".join(dict.fromkeys(found))


def _file_of(source: str) -> str:
    name = re.match(r'#line 1 (".*")', source)
    return absolute(text.unquote(name[1])) if name else ""


def _words_for(keywords: set[str], macros: Sequence[tuple[str, str]]) -> set[str]:
    """The keywords, and the macros that may expand to one."""
    while found := {name for name, body in macros if keywords.intersection(re.findall(r"\w+", body))} - keywords:
        keywords = keywords | found
    return keywords


def _may_be_unused(code: str, start: int, opening: int) -> bool:
    """nvcc reads a template, an inline function or a method only if something uses it."""
    head = code[start:opening]
    is_plain = re.match(r"\s*(?:extern\s+)?(?:__global__|__device__|void\s+__global__)", head)
    is_method = scanning.namespace_scope_only(code)[opening] != "{"
    return not is_plain or is_method or _COMPILED_IF_USED.search(head) is not None


def _places_with_code(ptx: str, file: str, code: str) -> Iterator[int]:
    line_starts = [0, *(newline.end() for newline in re.finditer("\n", code))]
    for number, name in re.findall(r'(?m)^\s*\.file\s+(\d+)\s+(".*")', ptx):
        if absolute(text.unquote(name)) == absolute(file):
            for line, column in set(re.findall(rf"(?:\.loc|inlined_at)\s+{number} (\d+) (\d+)", ptx)):
                if int(line) < len(line_starts):
                    yield line_starts[int(line)] + max(int(column) - 1, 0)


def _may_be_a_constant(code: str, position: int) -> bool:
    """In a constant expression, device code may read the host's `constexpr` arrays."""
    heads = (code[start:opening] for start, opening, _ in scanning.enclosing_blocks(code, position))
    is_inside = any(re.search(r"\b(?:enum|constexpr)\b", head) for head in heads)
    return is_inside or bool(_MAY_BE_A_CONSTANT.search(code, scanning.declaration_start(code, position), position))


def _is_unevaluated(code: str, position: int) -> bool:
    start = scanning.declaration_start(code, position)
    return any(
        operator.end() == position or scanning.closing(code, operator.end(), "()") > position
        for operator in _UNEVALUATED.finditer(code, start, position)
    )
