"""Translates an nvcc command line into what NVRTC takes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from fakecuda._compile.options.host_options import HostOptions
from fakecuda._compile.options.nvcc_flags import NVRTC_FLAGS, fatal, split_flags, split_list
from fakecuda._compile.options.targets import OLDEST_ARCHITECTURE, Targets

_FLAG_VARIABLES = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")
_PHASES = ("version", "preprocess", "ptx", "cubin", "fatbin")  # nvcc stops at the earliest that is named
_VERBOSE = ("-v", "--verbose")
_FEATURE_MACROS = {
    "expt-relaxed-constexpr": "__CUDACC_RELAXED_CONSTEXPR__",
    "extended-lambda": "__CUDACC_EXTENDED_LAMBDA__",
    "expt-extended-lambda": "__CUDACC_EXTENDED_LAMBDA__",
}
_DEPRECATION_WARNINGS = "1215,1444"


class Options:
    """What a command line asks for."""

    def __init__(self, arguments: Iterable[str], *, in_empty_folder: bool = False) -> None:
        self.phases: list[str] = []
        self.inputs: list[str] = []
        self.output: str | None = None
        self.output_folder = ""
        self.host = HostOptions()
        self.ptxas_options: list[str] = []
        self.shows_resources = False
        self.fatal_warnings: list[str] = []  # the kinds after `-Werror`
        self._targets = Targets()
        self._for_nvcc_alone: list[str] = []
        self._passed_on: dict[str, str] = {}  # by what each sets, since the last one wins and NVRTC refuses repeats
        before, after = (os.environ.get(variable, "").split() for variable in _FLAG_VARIABLES)
        flags = list(split_flags([*before, *arguments, *after], in_empty_folder))
        # On g++'s command line, what is passed through to it precedes nvcc's own macros and folders.
        self.host.add_words(_split_words(",".join(value for name, value in flags if name == "compiler-options")))
        for name, value in flags:
            self._apply(name, value)
        self.phase = min(self.phases, key=_PHASES.index, default="cubin")
        self._target = self._targets.choose(self.phase if self.phases else None)
        self.architecture = self._target.number
        self._check_together({name for name, _ in flags})

    def for_nvrtc(self) -> list[str]:
        """Everything but the include folders and files."""
        features = dict.fromkeys(f"-D{_FEATURE_MACROS[name]}" for name in self._for_nvcc_alone)
        return [*self._common(), *self.macros(), *features, "--device-int128", "--no-cache"]

    def for_nvcc(self) -> list[str]:
        """Without the macros, folders and files. Nothing here is special to a shell."""
        phase = "--ptx" if self.phase == "ptx" else "--cubin"
        errors = (f"--Werror={kind}" for kind in self.fatal_warnings)
        return [phase, *self._common(), *(f"--{name}" for name in self._for_nvcc_alone), *errors]

    def raise_standard(self) -> bool:
        """To C++17, if an older one was asked for."""
        if is_older := self._passed_on.get("std", "").endswith(("03", "11", "14")):
            self._pass_on("std", "c++17")
        return is_older

    def macros(self) -> list[str]:
        return [f"-D{definition}" if definition else f"-U{name}" for name, definition in self.host.macros.items()]

    def _common(self) -> list[str]:
        number = f"{max(self.architecture, OLDEST_ARCHITECTURE)}{self._target.suffix}"
        options = [*self._passed_on.values(), *([] if "device-debug" in self._passed_on else ["--generate-line-info"])]
        if self.phase == "ptx":
            return [*options, f"-arch=compute_{number}"]
        # A real architecture runs ptxas, which refuses bad inline PTX and counts registers.
        return [*options, f"-arch=sm_{number}", *(f"-Xptxas={option}" for option in ["-v", *self.ptxas_options])]

    def _apply(self, name: str, value: str) -> None:
        match name:
            case "input":
                self.inputs.append(value)
            case _ if name in _PHASES:
                self.phases.append(name)
            case "output-file":
                self.output = value
            case "output-directory":
                self.output_folder = value
            case "gpu-architecture":
                self._targets.arch = value
            case "gpu-code":
                self._targets.codes += split_list(value)
            case "generate-code":
                self._targets.gencodes.append(value)
            case "dlink-time-opt" | "lto":
                self._targets.optimises_at_link = True
            case "include-path":
                self.host.folders += split_list(value)
            case "system-include":
                self.host.system_folders += split_list(value)
            case "pre-include":
                self.host.pre_includes += split_list(value)
            case "define-macro" | "undefine-macro":
                for macro in split_list(value):
                    (self.host.define if name == "define-macro" else self.host.undefine)(macro)
            case "default-stream" if value == "per-thread":
                self.host.define("CUDA_API_PER_THREAD_DEFAULT_STREAM=1")
            case "ptxas-options":
                self._apply_ptxas_options(_plain_words(name, value))
            case "cudafe-options":
                self._apply_front_end_options(_plain_words(name, value))
            case "ftemplate-depth":
                self._passed_on[name] = f"-Xcudafe=--pending_instantiations={value}"
            case _ if name in _FEATURE_MACROS:
                self._for_nvcc_alone.append(name)
            case "resource-usage":
                self.shows_resources = True
            case "Werror":
                self.fatal_warnings += split_list(value)
                if "deprecated-declarations" in value:
                    self._pass_on("diag-error", _DEPRECATION_WARNINGS)
            case "Wno-deprecated-declarations":
                self._pass_on("diag-suppress", _DEPRECATION_WARNINGS)
            case "x" if value != "cu":
                raise fatal(f"With '-x {value}' the source is not CUDA, and gives no device code")
            case "keep-dir" if not os.path.isdir(value):
                raise fatal(f"Could not open the folder '{value}' of '--keep-dir'")
            case _ if name in NVRTC_FLAGS:
                self._pass_on(name, value)

    def _check_together(self, names: set[str]) -> None:
        is_relocatable = "device-c" in names or self._passed_on.get("relocatable-device-code", "").endswith("true")
        if is_relocatable and "extensible-whole-program" in names:
            raise fatal("Options '--extensible-whole-program' and '--relocatable-device-code' conflict")
        if "dependency-output" in names and not any(name.endswith("-with-compile") for name in names):
            raise fatal("Option '-MF' needs '-MD' or '-MMD'")
        if "all-warnings" in self.fatal_warnings and {"device-debug", "generate-line-info"} <= names:
            raise fatal("Options '--device-debug' and '--generate-line-info' conflict, and warnings are errors")

    def _pass_on(self, name: str, value: str) -> None:
        option = f"--{name}={value}" if value else f"--{name}"
        self._passed_on[option if name.startswith("diag-") else name] = option
        if name == "fmad":
            self.ptxas_options.append(option)

    def _apply_front_end_options(self, words: list[str]) -> None:
        if words and not words[0].startswith("-"):
            raise fatal(f"'{words[0]}' is no option of the front end, for '-Xcudafe'")
        for word in re.sub(r"(--diag_\w+) (?!-)", r"\1=", " ".join(words)).split():
            if word.startswith("--diag_"):
                self._passed_on[word] = f"-Xcudafe={word}"

    def _apply_ptxas_options(self, words: list[str]) -> None:
        self.shows_resources |= any(word in _VERBOSE for word in words)
        self.ptxas_options += [word for word in words if word not in _VERBOSE]


def _split_words(value: str) -> list[str]:
    return value.replace(",", " ").replace('"', " ").split()


def _plain_words(name: str, value: str) -> list[str]:
    """nvcc hands these to a shell."""
    words = _split_words(value)
    for word in words:
        if not re.fullmatch(r"[\w=+./:-]+", word):
            raise fatal(f"Value '{word}' is not defined for option '{name}'")
    return words
