"""The options of the host's compiler. nvcc preprocesses device code with it, so its macros and folders count."""

from __future__ import annotations

import os
import re

from fakecuda._compile.errors import CompileFailure

# Patterns are compiled on first use, since few programs have such options and every start would pay.
_WITH_A_VALUE = r"(?s)(-[DUI]|-isystem|-iquote|-idirafter|-include|-imacros)(.*)"
_OTHERS_WITH_A_VALUE = ("--param", "-Xlinker", "-Xassembler", "-MF", "-MT", "-MQ", "-isysroot", "-L", "-l", "-z", "-B")
_PLAUSIBLE = r"""(?x)
    -(?: [fmWgLlB].* | O(?:\d*|s|g|z|fast) | M[DMP]* | [wcpsvH] | pg | pipe | pthread | pedantic.* | ansi
        | std=(?:c|gnu)(?:\+\+(?:98|03|0x|11|1y|14|1z|17|2a|20|2b|23|2c|26)|89|90|99|11|17|18|2x)
        | shared.* | static.* | rdynamic | (?:no-)?pie | save-temps.* | nostdlib
        | -(?:param|sysroot|std)=.* | -coverage | -pedantic )"""
_MACROS = {"-fopenmp": "_OPENMP=201511", "-pthread": "_REENTRANT=1", "-ffast-math": "__FAST_MATH__=1"}
_FOLDER_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")


class HostOptions:
    def __init__(self) -> None:
        self.macros: dict[str, str | None] = {}  # by name: the definition as after `-D`, or None after `-U`
        self.pre_includes: list[str] = []
        self.quote_folders: list[str] = []
        self.folders: list[str] = []
        self.system_folders: list[str] = []
        self.last_folders: list[str] = []
        self.unchecked: list[str] = []  # warnings and features, of which only g++ has the list

    def ordered_folders(self) -> list[str]:
        """As g++ searches them. One that is also a system folder keeps only that later place."""
        plain, system = (_folders_in(variable) for variable in _FOLDER_VARIABLES)
        later = [*self.system_folders, *system, *self.last_folders]
        return [folder for folder in [*self.folders, *plain] if folder not in later] + later

    def define(self, definition: str) -> None:
        self.macros[_macro_name(definition)] = definition

    def undefine(self, name: str) -> None:
        self.macros[_macro_name(name)] = None

    def add_words(self, words: list[str]) -> None:
        pending = iter(words)
        for word in pending:
            if flag := re.fullmatch(_WITH_A_VALUE, word):
                self._apply(flag[1], flag[2] or next(pending, ""))
            elif word in _OTHERS_WITH_A_VALUE:
                next(pending, "")
            elif not re.fullmatch(_PLAUSIBLE, word):
                raise CompileFailure(f"g++: error: unrecognized command-line option '{word}'\n")
            elif word in _MACROS:
                self.define(_MACROS[word])
            elif word.startswith("-O") and word != "-O0":
                self.define("__OPTIMIZE__=1")
            elif re.fullmatch(r"-[fmW][\w+-]+(?:=[\w+.-]+)?", word) and not word.startswith("-fplugin"):
                self.unchecked.append(word)

    def _apply(self, flag: str, value: str) -> None:
        actions = {
            "-D": self.define,
            "-U": self.undefine,
            "-I": self.folders.append,
            "-isystem": self.system_folders.append,
            "-iquote": self.quote_folders.append,
            "-idirafter": self.last_folders.append,
        }
        actions.get(flag, self.pre_includes.append)(value)


def _macro_name(definition: str) -> str:
    name = re.match(r"\s*((?!\d)[\w$]+)", definition)
    if name is None:
        raise CompileFailure(f"<command-line>: error: macro names must be identifiers: '{definition}'\n")
    return name[1]


def _folders_in(variable: str) -> list[str]:
    value = os.environ.get(variable)
    return [folder or "." for folder in value.split(os.pathsep)] if value else []
