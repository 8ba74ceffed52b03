"""NVIDIA's nvcc, with the few changes to its command line that make a program run on fakecuda."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Set
from pathlib import Path

from fakecuda._native import absent, installation, shell_safety, targets, toolkit
from fakecuda._native.errors import NativeError, refuse_missing_library
from fakecuda._settings import settings

_LONG_NAMES = {
    "--gpu-architecture": "-arch",
    "--gpu-code": "-code",
    "--generate-code": "-gencode",
    "--library": "-l",
    "--options-file": "-optf",
    "--compiler-bindir": "-ccbin",
    "--debug": "-g",
    "--device-debug": "-G",
    "--generate-line-info": "-lineinfo",
    "--dlink-time-opt": "-dlto",
    "--shared": "-shared",
    "--cubin": "-cubin",
    "--ptx": "-ptx",
    "--compiler-options": "-Xcompiler",
    "--linker-options": "-Xlinker",
    "--ptxas-options": "-Xptxas",
    "--nvlink-options": "-Xnvlink",
    "--archive-options": "-Xarchive",
    "--output-file": "-o",
    "--output-directory": "-odir",
    "--keep-dir": "-keep-dir",
    "--archiver-binary": "-arbin",
    "--libdevice-directory": "-ldir",
    "--include-path": "-I",
    "--library-path": "-L",
    "--system-include": "-isystem",
    "--pre-include": "-include",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--dependency-output": "-MF",
    "--dependency-target-name": "-MT",
    "--run-args": "-run-args",
    "--generate-dependencies": "-M",
    "--generate-nonsystem-dependencies": "-MM",
    "--generate-dependencies-with-compile": "-MD",
    "--generate-nonsystem-dependencies-with-compile": "-MMD",
}
_INPUT = ""  # in place of an option's name
# By how nvcc quotes their values for the shell. It does not quote the others.
_CHECKS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("-o", "-odir", "-keep-dir", "-ccbin", "-arbin", "-ldir"), shell_safety.check_file),
    **dict.fromkeys(("-I", "-L", "-isystem", "-include"), shell_safety.check_search_path),
    **dict.fromkeys(("-D", "-U"), shell_safety.check_macro),
    **dict.fromkeys(("-MF", "-MT", "-run-args"), len),  # the first two reach no shell, and the last is meant for one
}
# Those that are read here, and those whose values may look like options of nvcc's own.
_WITH_VALUE = {*_CHECKS, "-arch", "-code", "-gencode", "-l", "-optf"}
_WITH_VALUE |= {"-Xcompiler", "-Xlinker", "-Xptxas", "-Xnvlink", "-Xarchive"}
# Link-time optimisation would keep its own intermediate code in place of PTX.
_REPLACED = {"-arch", "-code", "-gencode", "-dlto"}
# What these make may be meant for a Python process, which needs no libpython.
_SUFFIXES = {
    **dict.fromkeys(("c", "compile", "dc", "device-c", "dw", "device-w"), ".o"),
    **{phase: f".{phase}" for phase in ("cubin", "fatbin", "ptx")},
}
_TEXT_ONLY = {"E", "preprocess", "M", "MM", "V", "version", "h", "help"}
_LINK_NO_PROGRAM = {*_SUFFIXES, *_TEXT_ONLY, "shared", "lib", "dlink", "device-link", "cuda"}
_SOURCE_SUFFIXES = (".cu", ".c", ".cc", ".cpp", ".cxx", ".ptx")
_MOST_OPTION_BYTES = 2 << 20
_FLAGS_FROM_ENVIRONMENT = ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS")


def invocation(arguments: list[str]) -> tuple[list[str], dict[str, str]]:
    """The command and the environment that do what `nvcc ARGUMENTS` would."""
    environment = {name: value for name, value in os.environ.items() if name not in _FLAGS_FROM_ENVIRONMENT}
    values: dict[str, list[str]] = {}
    kept: list[str] = []
    other_toolkit = None
    options = list(_with_option_files(_with_environment(arguments)))
    links_device_code = not _phases(name for name, _, _ in options).isdisjoint({"dlink", "device-link"})
    for name, value, words in options:
        values.setdefault(name, []).append(value)
        _check_for_shell(name, value, words)
        if name == "-I" and other_toolkit is None and any(map(_is_toolkit_headers, value.split(","))):
            other_toolkit = len(kept)
        if name not in _REPLACED and not (links_device_code and _is_our_archive(name, value)):
            kept += words

    _check_names(values)
    for library in ",".join(values.get("-l", [])).split(","):
        refuse_missing_library(library, is_linking=True)
    if _LINK_NO_PROGRAM.isdisjoint(_phases(values)):
        installation.require_libpython()
    root = toolkit.toolkit_root(_host_compiler(values.get("-ccbin", [])))

    if other_toolkit is not None:  # Makefiles name /usr/local/cuda, whose headers need not fit this nvcc
        kept.insert(other_toolkit, f"-I{root / 'include'}")
    # First, so that a real toolkit's folder on the command line does not supply the runtime.
    added = [f"-L{root / 'lib64'}", *_line_options(values.keys())]
    added += targets.architecture_options(
        values.get("-arch", []),
        values.get("-gencode", []),
        native=settings.device.architecture,
        only_native=settings.one_arch,
        for_one_target=bool(values.keys() & {"-cubin", "-ptx"}),
    )
    return [str(toolkit.real_nvcc(root)), *added, *kept], environment


def architectures(arguments: list[str]) -> list[str]:
    """The names that the arguments give, before `invocation` replaces them."""
    values: dict[str, list[str]] = {"-arch": [], "-gencode": []}
    for name, value, _ in _with_option_files(_with_environment(arguments)):
        values.get(name, []).append(value)
    return targets.names_in(values["-arch"], values["-gencode"])


def reads_stdin(arguments: list[str]) -> bool:
    return "-" in _values(arguments)


def only_preprocesses(arguments: list[str]) -> bool:
    return not _phases(_values(arguments)).isdisjoint({"E", "preprocess"})


def _with_environment(arguments: list[str]) -> list[str]:
    before, after = (shlex.split(os.environ.get(name, "")) for name in _FLAGS_FROM_ENVIRONMENT)
    return [*before, *arguments, *after]


def _is_toolkit_headers(folder: str) -> bool:
    return all(os.path.exists(os.path.join(folder, name)) for name in ("cuda_runtime.h", "crt/host_defines.h"))


def outputs(arguments: list[str]) -> list[str]:
    """The objects, libraries or programs that nvcc will write for these arguments."""
    values = _values(arguments)
    phases, inputs = _phases(values), values.get(_INPUT, [])
    if phases & {*_TEXT_ONLY, "dryrun", "clean", "clean-targets"}:
        return []
    names = values.get("-o", [])[-1:] or [
        Path(source).stem + _SUFFIXES[phase]
        for phase in phases & _SUFFIXES.keys()
        for source in inputs
        if source.endswith(_SOURCE_SUFFIXES)
    ]
    if not names and inputs and phases.isdisjoint(_LINK_NO_PROGRAM - {"shared"}):
        names = ["a.out"]
    paths = (os.path.join(values.get("-odir", [""])[-1], name) for name in names if name != "-")
    return [path for path in paths if os.path.realpath(path) not in map(os.path.realpath, inputs)]


def dependency_files(arguments: list[str]) -> list[str]:
    """The rules for make that nvcc will write for these arguments."""
    values = _values(arguments)
    phases = _phases(values)
    if "dryrun" in phases or phases.isdisjoint({"M", "MM", "MD", "MMD"}):
        return []
    if "-MF" in values or phases & {"M", "MM"}:
        return [name for name in values.get("-MF", values.get("-o", []))[-1:] if name != "-"]
    return [os.path.splitext(output)[0] + ".d" for output in outputs(arguments)]


def _values(arguments: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for name, value, _ in _options(arguments):
        values.setdefault(name, []).append(value)
    return values


def _phases(names: Iterable[str]) -> set[str]:
    return {name.lstrip("-") for name in names}


def _is_our_archive(name: str, value: str) -> bool:
    """The toolkit's are linker scripts. They have no device code, and the device linker would complain of each."""
    file = f"lib{value}" if name == "-l" else os.path.basename(value) if name == _INPUT else ""
    library, is_static, _ = file.partition("_static")
    ours = (os.path.basename(path).partition(".")[0] for path in installation.linked_libraries())
    return bool(is_static) and library in {*ours, *(f"lib{each}" for each in absent.EMPTY_IN_TOOLKIT)}


def _check_for_shell(name: str, value: str, words: list[str]) -> None:
    if name == _INPUT:
        is_built = value.endswith((".o", ".a", ".so"))
        (shell_safety.check_file if is_built else shell_safety.check_source)(value)
    elif name in _CHECKS:
        _CHECKS[name](value)
    else:
        shell_safety.check_passed_on(words[-1])


def _check_names(values: dict[str, list[str]]) -> None:
    """Those that nvcc makes other names of, or finds by itself."""
    phases = _phases(values)
    if phases.isdisjoint({*_TEXT_ONLY, "ptx", "cubin"}):
        sources = [path for path in values.get(_INPUT, []) if path.endswith(".cu")]
        for path in sources + values.get("-o", []) * phases.isdisjoint({*_SUFFIXES, "lib"}):
            shell_safety.check_stem(path)
    shell_safety.check_file(os.environ.get("NVCC_CCBIN", ""))


def _with_option_files(arguments: list[str], opened: tuple[str, ...] = ()) -> Iterator[tuple[str, str, list[str]]]:
    for name, value, words in _options(arguments):
        if name != "-optf":
            yield name, value, words
            continue
        for path in value.split(","):
            try:
                if path in opened:
                    raise ValueError("it names itself")
                with open(path, "rb") as file:
                    if len(text := file.read(_MOST_OPTION_BYTES + 1)) > _MOST_OPTION_BYTES:
                        raise ValueError("it is longer than a command line can be")
                inner = shlex.split(os.fsdecode(text))
            except (OSError, ValueError) as error:
                raise NativeError(f"cannot read the options file {path!r}: {error}") from None
            yield from _with_option_files(inner, (*opened, path))


def _options(arguments: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Each option's short name, its value, and the words that spell it."""
    words = iter(arguments)
    for word in words:
        spelling, equals, value = word.partition("=")
        name = _LONG_NAMES.get(spelling, spelling)
        if not word.startswith("-"):
            yield _INPUT, word, [word]
        elif name not in _WITH_VALUE and name[:2] in ("-I", "-L", "-D", "-U"):
            yield word[:2], word[2:], [word]
        elif name in _WITH_VALUE and not equals and (following := next(words, None)) is not None:
            yield name, following, [word, following]
        elif name.startswith(("-lcu", "-ln")):
            yield "-l", name[2:], [word]
        else:
            yield name, value, [word]


def _line_options(given: Set[str]) -> list[str]:
    """Line tables for device code and for host code. Only the `debug` setting changes an instruction."""
    device = "-G" if settings.debug else "-lineinfo"
    # In DWARF 5, binutils' addr2line puts template and inline functions in the wrong file.
    host = "-Xcompiler=-gdwarf-4" if "-g" in given else "-Xcompiler=-gdwarf-4,-g1"
    return [device] * given.isdisjoint(("-G", device)) + [host]


def _host_compiler(chosen: list[str]) -> str:
    compiler = chosen[-1] if chosen else os.environ.get("NVCC_CCBIN", "g++")
    return str(Path(compiler, "g++")) if os.path.isdir(compiler) else compiler
