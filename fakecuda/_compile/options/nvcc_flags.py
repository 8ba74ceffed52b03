"""The table of nvcc's flags, and how a command line splits into them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

from fakecuda._compile import text
from fakecuda._compile.errors import CompileFailure

_MAX_OPTION_FILES = 64

# Each entry is `long name|short name`, with `=` where the flag takes a value.
_FOR_NVRTC = """
    device-debug|G  use_fast_math  ftz=  prec-div=  prec-sqrt=  fmad=  maxrregcount=  std=  restrict  dopt=
    relocatable-device-code|rdc=  device-c|dc  extensible-whole-program|ewp  extra-device-vectorization
    disable-warnings|w  jump-table-density|jtd=  brief-diagnostics|brief-diag=  Ofast-compile|Ofc=
    display-error-number|err-no  no-display-error-number|no-err-no  diag-error=  diag-suppress=  diag-warn=
"""
_TRANSLATED = """
    cubin  fatbin  ptx  preprocess|E  version|V  output-file|o=  pre-include|include=  define-macro|D=
    undefine-macro|U=  include-path|I=  system-include|isystem=  gpu-architecture|arch=  gpu-code|code=
    generate-code|gencode=  ptxas-options|Xptxas=  compiler-options|Xcompiler=  cudafe-options|Xcudafe=
    resource-usage|res-usage  Werror=  options-file|optf=  output-directory|odir=
    expt-relaxed-constexpr  extended-lambda  expt-extended-lambda  Wno-deprecated-declarations
    dlink-time-opt|dlto  lto  x=  keep-dir=  default-stream=  ftemplate-depth=
"""
# They concern host code, linking or nvcc's own files, or change nothing that a kernel computes.
_WITHOUT_EFFECT = """
    optimize|O=  debug|g  generate-line-info|lineinfo  machine|m=  library|l=  library-path|L=  entries|e=
    compiler-bindir|ccbin=  allow-unsupported-compiler  archiver-binary|arbin=  cudart=  cudadevrt=  shared
    libdevice-directory|ldir=  use-local-env  profile|pg  optimization-info|opt-info=
    ftemplate-backtrace-limit=  no-exceptions|noeh
    no-host-device-initializer-list|nohdinitlist  no-host-device-move-forward|nohdmoveforward
    linker-options|Xlinker=  archive-options|Xarchive=  nvlink-options|Xnvlink=  fatbin-options|Xfatbin=
    static-global-template-stub=  device-entity-has-hidden-visibility=  forward-unknown-to-host-compiler
    forward-unknown-to-host-linker  forward-unknown-opts  verbose|v  threads|t=
    split-compile=  split-compile-extended=  keep  save-temps  time=  objdir-as-tempdir|objtemp
    no-device-link|nodlink  keep-device-functions  source-in-ptx|src-in-ptx
    Wreorder  Wdefault-stream-launch  Wmissing-launch-bounds  Wext-lambda-captures-this  Wno-deprecated-gpu-targets
    no-compress  compress-mode=  device-stack-protector=  frandom-seed=  jobserver  device-w|dw
    gen-opt-lto  compile|c  lib  link  cuda  relocatable-link|r  relocatable-ptx|reloc-ptx
    generate-dependencies-with-compile|MD  generate-nonsystem-dependencies-with-compile|MMD  dependency-output|MF=
    generate-dependency-targets|MP  dependency-target-name|MT=
"""
_JOINED_TO_VALUE = "IDUOlLmt"
_FORWARDING = {"forward-unknown-to-host-compiler", "forward-unknown-opts"}

_NUMBER = r"\d+|0x[\da-fA-F]+"
_WARNING_KINDS = (
    "all-warnings|cross-execution-space-call|reorder|default-stream-launch|missing-launch-bounds"
    "|ext-lambda-captures-this|deprecated-declarations"
)
# The values that a flag takes, and the flags that take them.
_FLAGS_BY_VALUES = {
    _NUMBER: "optimize threads split-compile split-compile-extended ftemplate-depth ftemplate-backtrace-limit",
    f"-?(?:{_NUMBER})": "maxrregcount jump-table-density",
    r"\d+(?:,\d+)*": "diag-error diag-suppress diag-warn",
    "true|false": """ftz prec-div prec-sqrt fmad relocatable-device-code brief-diagnostics device-stack-protector
        static-global-template-stub device-entity-has-hidden-visibility""",
    r"c\+\+(?:03|11|14|17|20)": "std",
    "on": "dopt",
    "0|min|mid|max": "Ofast-compile",
    "64": "machine",
    "none|shared|static|hybrid": "cudart",
    "none|static": "cudadevrt",
    "legacy|null|per-thread": "default-stream",
    "inline": "optimization-info",
    f"(?:{_WARNING_KINDS})(?:,(?:{_WARNING_KINDS}))*": "Werror",
}
_VALUES = {name: values for values, names in _FLAGS_BY_VALUES.items() for name in names.split()}


def _parse_table(table: str) -> Iterator[tuple[str, str, bool]]:
    for entry in table.split():
        long_name, _, short_name = entry.rstrip("=").partition("|")
        yield long_name, short_name or long_name, entry.endswith("=")


NVRTC_FLAGS = frozenset(name for name, _, _ in _parse_table(_FOR_NVRTC))
_SPELLINGS = {
    spelling: (long_name, takes_value)
    for long_name, short_name, takes_value in _parse_table(_FOR_NVRTC + _TRANSLATED + _WITHOUT_EFFECT)
    for spelling in (f"--{long_name}", f"-{short_name}")
} | {"--m64": ("m64", False), "--no-align-double": ("no-align-double", False)}


def split_flags(arguments: Iterable[str], in_empty_folder: bool = False) -> Iterator[tuple[str, str]]:
    """Each flag's long name and value. An input file has the name "input"."""
    pending = list(arguments)[::-1]
    forwards = any(argument.lstrip("-") in _FORWARDING for argument in pending)
    option_files = 0
    while pending:
        name, value = _take_flag(pending, forwards)
        _check_value(name, value)
        if name != "options-file":
            yield name, value
            continue
        option_files += 1
        if option_files > _MAX_OPTION_FILES:
            raise fatal(f"Options file '{value}' includes itself")
        paths = split_list(value)
        if in_empty_folder and not all(map(os.path.isabs, paths)):
            raise fatal(f"Could not open options file '{value}': PyCUDA compiles in a temporary folder")
        pending += _read_option_files(paths)[::-1]


def split_list(value: str) -> list[str]:
    """nvcc splits a value at commas that are not escaped or quoted, and a shell then drops the quotes."""
    items = re.findall(r'(?:"(?:\\.|[^"\\])*"|\\.|[^,])+', value)
    return [re.sub(r'^"(.*)"$|(".*?")|\\(.)', _unescaped, item.strip()) for item in items]


def _unescaped(piece: re.Match[str]) -> str:
    whole, quoted, escaped = piece.groups()
    return escaped or re.sub(r'\\([,"])', r"\1", quoted or whole)


def fatal(message: str) -> CompileFailure:
    return CompileFailure(f"nvcc fatal   : {message}\n")


def _check_value(name: str, value: str) -> None:
    if name in _VALUES and not re.fullmatch(_VALUES[name], value):
        if name == "machine":
            raise fatal(f"Unknown option '-m{value}'")
        if _NUMBER in _VALUES[name]:
            raise fatal(f"'{value}': expected a number for option '{name}'")
        raise fatal(f"Value '{value}' is not defined for option '{name}'")


def _take_flag(pending: list[str], forwards: bool) -> tuple[str, str]:
    argument = pending.pop()
    if "\0" in argument:
        raise fatal(f"NUL character in the argument {argument!r}")
    if re.sub(r"\\.", "", argument).count('"') % 2:
        raise fatal(f"Stray '\"' character in the argument '{argument}'")
    if not argument.startswith("-"):
        return "input", argument
    spelling, equals, value = argument.partition("=")
    if spelling in _SPELLINGS:
        name, takes_value = _SPELLINGS[spelling]
        if equals and not takes_value:
            raise fatal(f"No argument expected for option '{spelling}'")
        if takes_value and not equals:
            if not pending:
                raise fatal(f"argument expected after '{spelling}'")
            value = pending.pop()
        return name, value
    if argument == "-ltoir":
        raise fatal("Option '-ltoir' gives no code that can be loaded")
    if len(argument) > 2 and argument[1] in _JOINED_TO_VALUE:
        return _SPELLINGS[argument[:2]][0], argument[2:]
    if forwards:
        return "compiler-options", argument
    raise fatal(f"Unknown option '{argument}'")


def _read_option_files(paths: list[str]) -> list[str]:
    import shlex

    try:
        return [argument for path in paths for argument in shlex.split(text.read(path))]
    except (OSError, ValueError) as error:
        raise fatal(f"Could not read options file: {error}") from None
