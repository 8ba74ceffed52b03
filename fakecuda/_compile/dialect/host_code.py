"""Host functions and variables beside the kernels, which nvcc skips and NVRTC refuses.

NVRTC can take them for device code. Two steps keep that as lenient and as strict as nvcc: each host function's body
is replaced, since it may use anything of the host's, and the PTX is refused if device code reaches what is the host's.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import partial

from fakecuda._compile.dialect import legacy_textures, scanning
from fakecuda._compile.dialect.host_references import HostDeclaration
from fakecuda._compile.sources.unit import TranslationUnit

_REFUSAL = re.compile(
    r"(?m)^(.*)\((\d+)\): error.*: A (function|namespace scope variable|class static data member)"
    r".* in JIT mode.*\n  (.*)\n  (\s*)\^"
)
_NEEDS_ITS_BODY = re.compile(r"\b(?:constexpr|consteval|auto)\b")
_ONLY_IN_A_PROTOTYPE = re.compile(r"\b(?:static|virtual|extern|inline|explicit|__host__)\b|\w+:+|\s")
_CONSTANT_ARRAY = re.compile(
    r"""(?:^|[;{}])\s*(?:static\s+)?const(?:expr)?\s+
        (?:(?:(?:unsigned|long|short|char|int|float|double|const)\s+)+|(?!__)[\w:]+\s+)(\w+)\s*\[""",
    re.VERBOSE,
)
_DEVICE_ARRAY = re.compile(r"\b__(?:device|constant|shared)__[\s\w:]*?\b(\w+)\s*\[")
_PTX_FUNCTION = re.compile(r"(?ms)^[^\n/]*\.(entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)[^;{]*^\{(.*?)^\}")
_MARKER = "// fakecuda: host function "
_UNUSED_NAME_WARNINGS = "--diag-suppress=177,550"


def declarations(log: str) -> tuple[list[HostDeclaration], list[HostDeclaration]]:
    """The host's functions and variables that NVRTC has refused."""
    functions: list[HostDeclaration] = []
    variables: list[HostDeclaration] = []
    for file, line, kind, line_text, indent in _REFUSAL.findall(log):
        declaration = HostDeclaration(f"{file}({line})", int(line), line_text, len(indent))
        (functions if kind == "function" else variables).append(declaration)
    return functions, variables


def workaround(unit: TranslationUnit, log: str) -> TranslationUnit | None:
    # Until its type is declared, a texture reference passes for a variable of the host.
    if "not allowed in JIT mode" not in log or legacy_textures.is_needed(log):
        return None
    functions, variables = declarations(log)
    patched = unit.with_texts(partial(_replace_bodies, functions))
    return (
        patched._replace(needs_nvcc_check=unit.needs_nvcc_check or patched != unit)
        .with_options("--device-as-default-execution-space", _UNUSED_NAME_WARNINGS)
        .with_header("fakecuda/host_types.h")
        .with_check(partial(_calls_of, functions))
        .with_check(partial(_uses_of, {variable.name: variable.place for variable in variables if variable.name}))
    )


def constant_arrays(unit: TranslationUnit) -> list[HostDeclaration]:
    """NVRTC puts a `const` array without `__device__` on the device unasked. Under nvcc it is the host's."""
    texts, arrays = unit.texts, []
    for text in texts:
        if "const" in text:
            for array in _CONSTANT_ARRAY.finditer(scanning.namespace_scope_only(scanning.code_only(text))):
                file, line = text.partition("\n")[0].partition('"')[2][:-1], text.count("\n", 0, array.start(1))
                line_start = text.rfind("\n", 0, array.start(1)) + 1
                line_text = text[line_start : array.end()]
                arrays.append(HostDeclaration(f"{file}({line})", line, line_text, array.start(1) - line_start))
    # With a namesake in another branch or namespace, the PTX cannot tell them apart.
    on_the_device = {name for text in texts for name in _DEVICE_ARRAY.findall(text)} if arrays else set()
    return [array for array in arrays if array.name not in on_the_device]


def with_constant_arrays_checked(unit: TranslationUnit) -> TranslationUnit:
    return unit.with_check(partial(_uses_of, {array.name: array.place for array in constant_arrays(unit)}))


def _replace_bodies(functions: list[HostDeclaration], text: str) -> str:
    code = scanning.code_only(text)
    bodies = {}
    for index, function in enumerate(functions):
        for name_position in _declarations_of(function, text, code):
            start = scanning.declaration_start(code, name_position)
            text = text[:start] + text[start:name_position].replace("__host__", " " * 8) + text[name_position:]
            body = scanning.find_body(code, name_position)
            if body and not _NEEDS_ITS_BODY.search(code, start, name_position):
                bodies[body] = index
    pieces, position = [], 0
    for (start, end), index in sorted(bodies.items()):
        if start >= position:  # and not a function of a local class
            marker = f'asm volatile("{_MARKER}{index}"); for (;;) __trap();'
            pieces += [text[position:start], marker, scanning.directives_only(text[start:end])]
            position = end
    return "".join([*pieces, text[position:]])


def _declarations_of(function: HostDeclaration, text: str, code: str) -> Iterator[int]:
    """Where the function's name stands. NVRTC reports the first place, which may be only a prototype."""
    first = function.position_in(text)
    if first is None:
        return
    yield first
    if function.name and scanning.find_body(code, first) is None:
        later = re.compile(rf"(?<![\w~]){re.escape(function.name)}\s*\(").finditer(code, first + 1)
        yield from (name.start() for name in later if _return_type(code, name.start()) == _return_type(code, first))


def _return_type(code: str, name_position: int) -> str:
    return _ONLY_IN_A_PROTOTYPE.sub("", code[scanning.declaration_start(code, name_position) : name_position])


def _calls_of(functions: list[HostDeclaration], ptx: str) -> str:
    called = {int(index) for body in _used_bodies(ptx) for index in re.findall(rf"{_MARKER}(\d+)", body)}
    return "".join(
        f'{functions[index].place}: error: calling a __host__ function("{functions[index].name}") from device code '
        "is not allowed: declare it __device__\n"
        for index in sorted(called)
    )


def _uses_of(variable_places: dict[str, str], ptx: str) -> str:
    code = "".join(_used_bodies(ptx)) if variable_places else ""
    return "".join(
        f'{place}: error: identifier "{name}" is undefined in device code: declare it __device__ or __constant__\n'
        for name, place in variable_places.items()
        if re.search(rf"(?m)[ \[](?:{name}|_Z[LN]\w*{len(name)}{name}E?)(?:\+\d+)?(?:\]|;$)", code)
    )


def _used_bodies(ptx: str) -> list[str]:
    """With -G or -rdc, the PTX also has functions that nothing calls."""
    called = set(re.findall(r"(?m)^\s*([\w$]+),", ptx))
    return [body for kind, name, body in _PTX_FUNCTION.findall(ptx) if kind == "entry" or name in called]
