"""Gives Numba's kernels the lines of their Python source, without changing anything that Numba shows.

Forcing `lineinfo=True` would change what `inspect_asm` and `inspect_llvm` return, and it puts the lines of a function
that Numba inlines into its caller's file. So each LLVM instruction only remembers its line, and debug metadata is
written into the copy of the text that is linked.
"""

from __future__ import annotations

import functools
import itertools
import os
from typing import Any

from fakecuda._compile.file_names import CUDA_HEADERS, absolute
from fakecuda._compile.locations.library_files import is_library_file
from fakecuda._settings import settings

_Line = tuple[str, int]
_LINE = "_fakecuda_line"
_UFUNC_KERNELS = ("__vectorized_", "__gufunc_")  # Numba writes these itself, and gives them to `exec`
_FIRST_NODE = 1 << 24  # above the module's own metadata
# LTO refuses flags that differ in their first number, and linked CUDA C++ has NVRTC's, since it gets lines too.
_VERSION_FLAG, _NUMBAS_VERSION_FLAG = (f'!{{ i32 {number}, !"Debug Info Version", i32 3 }}' for number in (1, 2))


def record_while_lowering(lowering: Any) -> None:
    lower_statement = lowering.Lower.lower_inst

    @functools.wraps(lower_statement)
    def lower_and_record(self: Any, statement: Any) -> None:
        function, block = self.builder.function, self.builder.block
        known_blocks = len(function.blocks)
        lower_statement(self, statement)
        definition = vars(function).setdefault(_LINE, _line_of(self.defn_loc, self.fndesc.qualname))
        line = _line_of(statement.loc, self.fndesc.qualname)
        if is_library_file(line[0]) and not is_library_file(definition[0]):
            return  # inlined from Numba's own code, so it takes the line before it
        for each in (block, *function.blocks[known_blocks:]):
            for instruction in itertools.takewhile(lambda new: _LINE not in vars(new), reversed(each.instructions)):
                setattr(instruction, _LINE, line if instruction.opname != "alloca" else definition)

    lowering.Lower.lower_inst = lower_and_record


def _line_of(place: Any, function_name: str) -> _Line:
    file = place.filename
    if not file.startswith("<"):
        file = absolute(file)
    elif function_name.startswith(_UFUNC_KERNELS):
        file = f"{CUDA_HEADERS}/numba"
    return file, max(place.line or 0, 0)


def add_while_linking(codegen: Any) -> None:
    link = codegen.CUDACodeLibrary._link_all

    @functools.wraps(link)
    def link_with_lines(library: Any, linker: Any, cc: Any, ignore_nonlto: bool = False) -> None:
        # With `ignore_nonlto` the result is only shown. A library that was unpickled has only text.
        if not ignore_nonlto and library._module is not None and not _is_debugged(library):
            library = _with_lines(library)
            if settings.debug:  # as -G does for C++, since the optimiser merges and moves lines
                library._nvvm_options, linker.lto = {**library._nvvm_options, "opt": 0}, False
        link(library, linker, cc, ignore_nonlto)

    codegen.CUDACodeLibrary._link_all = link_with_lines


def _is_debugged(library: Any) -> bool:
    """NVVM takes only one kind of debug information in a program."""
    return "g" in library._nvvm_options or any("emissionKind: FullDebug" in text for text in library.llvm_strs)


def _with_lines(library: Any) -> Any:
    twin = object.__new__(type(library))  # `copy` would pickle it
    texts = [_text_with_lines(*pair) for pair in zip(library.modules, library.llvm_strs, strict=True)]
    vars(twin).update(vars(library), _llvm_strs=texts, _ptx_cache={}, _ltoir_cache={})
    return twin


def _text_with_lines(module: Any, text: str) -> str:
    functions = [function for function in module.functions if _LINE in vars(function)]
    if not functions or "llvm.dbg.cu" in module.namedmetadata:
        return text.replace(_NUMBAS_VERSION_FLAG, _VERSION_FLAG)
    metadata = _Metadata(getattr(functions[0], _LINE)[0])
    for function in functions:
        text = text.replace(str(function), _function_with_lines(function, metadata))
    return f"{text}\n{metadata}"


def _function_with_lines(function: Any, metadata: _Metadata) -> str:
    line = getattr(function, _LINE)
    subprogram = metadata.subprogram(function.name, line)
    head = str(function).partition("\n{\n")[0]
    rows = [f"{head} !dbg {subprogram}", "{"]
    for block in function.blocks:
        rows.append(f"{block.get_reference().removeprefix('%')}:")
        for instruction in block.instructions:
            line, text = getattr(instruction, _LINE, line), str(instruction).rstrip()
            rows.append(text if text.startswith(";") else f"  {text}, !dbg {metadata.location(subprogram, line)}")
    return "\n".join([*rows, "}\n"])


class _Metadata:
    """The least debug information from which NVVM writes `.loc` directives."""

    def __init__(self, file: str) -> None:
        self._nodes: dict[str, str] = {}
        self._version = self._node(_VERSION_FLAG)
        self._unit = self._node(
            f"distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: {self._file(file)}, "
            "isOptimized: true, emissionKind: DebugDirectivesOnly)"
        )

    def subprogram(self, name: str, line: _Line) -> str:
        file, signature = self._file(line[0]), self._node("!DISubroutineType(types: !{})")
        return self._node(
            f"distinct !DISubprogram(name: {_quoted(name)}, linkageName: {_quoted(name)}, scope: {file}, file: {file}, "
            f"line: {line[1]}, scopeLine: {line[1]}, type: {signature}, isDefinition: true, unit: {self._unit})"
        )

    def location(self, subprogram: str, line: _Line) -> str:
        scope = self._node(f"!DILexicalBlockFile(scope: {subprogram}, file: {self._file(line[0])}, discriminator: 0)")
        return self._node(f"!DILocation(line: {line[1]}, column: 1, scope: {scope})")

    def _file(self, path: str) -> str:
        path = path.replace('"', "?")  # NVVM escapes it in a way that ptxas refuses
        return self._node(f'!DIFile(filename: {_quoted(path)}, directory: "")')

    def _node(self, text: str) -> str:
        return self._nodes.setdefault(text, f"!{_FIRST_NODE + len(self._nodes)}")

    def __str__(self) -> str:
        named = f"!llvm.dbg.cu = !{{{self._unit}}}\n!llvm.module.flags = !{{{self._version}}}\n"
        return named + "".join(f"{name} = {text}\n" for text, name in self._nodes.items())


@functools.lru_cache(maxsize=256)
def _quoted(text: str) -> str:
    return '"' + "".join(f"\\{byte:02X}" for byte in os.fsencode(text)) + '"'
