"""Prints dialect/reserved_names.txt: `python record_names.py NVCC`. It asks nvcc and gcc what every source declares."""

import re
import subprocess
import sys
import tempfile
import textwrap
from collections import defaultdict
from pathlib import Path

from fakecuda._compile import INCLUDE_FOLDER
from fakecuda._compile.compilers import nvrtc

C_HEADERS = ("stdio.h", "stdlib.h", "string.h", "time.h", "math.h", "ctype.h")
PLAIN_TYPE = r"(?:(?:const|unsigned|long|short|int|char|float|double|void|size_t|clock_t|\.\.\.|\*)\s*)+"
OVERLOADED = r"r?index|(raw)?memr?chr|strr?chr(nul)?|str(case)?str|strpbrk|basename"  # in C++
STRUCTS = {"timeval": "struct @ { long tv_sec, tv_usec; };", "timespec": "struct @ { long tv_sec, tv_nsec; };"}
KEYWORDS = """alignas alignof asm auto bool break case catch char char16_t char32_t class const const_cast constexpr
    continue decltype default delete do double else enum explicit extern false float for friend if inline int long
    namespace new noexcept nullptr operator private protected public reinterpret_cast return short signed sizeof static
    static_assert static_cast struct switch template this throw true try typedef typename union unsigned using virtual
    void volatile wchar_t while"""


def output_of(command, source):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.cu").write_text(source)
        subprocess.run([*command, "in.cu"], cwd=folder, check=True, capture_output=True)
        return re.sub(r'(?m)^#.*|"(?:\\.|[^"\\])*"', "", Path(folder, "out").read_text())


def declarations():
    """Each with `@` for its name. A type that kernels cannot name becomes one that matches none of theirs."""
    source = "".join(f"#include <{header}>\n" for header in C_HEADERS)
    gcc = ["gcc", "-x", "c", "-D_GNU_SOURCE"]
    prototypes = output_of([*gcc, "-fsyntax-only", "-aux-info", "out"], source)
    for result, name, parameters in re.findall(r"extern (.*?)\b([a-z]\w*) \((.*)\);", prototypes):
        types = [kind.strip() for kind in [result, *parameters.split(",")]]
        types = [kind if re.fullmatch(PLAIN_TYPE, kind) else "struct __c_library *" for kind in types]
        declaration = f'extern "C" __device__ {types[0]} @({", ".join(types[1:])});'
        yield (
            name,
            "extern __device__ const char *@(const char *, int);" if re.fullmatch(OVERLOADED, name) else declaration,
        )
    code = output_of([*gcc, "-E", "-o", "out"], source)
    while (flat := re.sub(r"\{[^{}]*\}", " BODY ", code)) != code:
        code = flat
    for name in re.findall(r"\bstruct ([a-z]\w*)\s+BODY", code):
        yield name, STRUCTS.get(name, "struct @ { int __member; };")
    for name in re.findall(r"\bextern [^;()]*?\b([a-z]\w*)(?:\[\d*\])?;", code):
        if name != "signgam":  # a source may declare it again. The others clash as a function would
            yield name, 'extern "C" __device__ void @(struct __c_library *, ...);'
    aliases = {}
    for kind, name in re.findall(r"\btypedef ([^;()]*?)\s*\b(\w+);", code):
        aliases[name] = kind = aliases.get(kind, kind)
        if not name.startswith("_"):
            yield name, f"typedef {kind if re.fullmatch(PLAIN_TYPE, kind) else 'struct __c_library *'} @;"


def unknown_to_nvrtc(names):
    source = "".join(f"namespace n{index} {{ using ::{name}; }}\n" for index, name in enumerate(names))
    options = [f"-I{INCLUDE_FOLDER}", "--pre-include=fakecuda/prelude.h", "-Xcudafe=--error_limit=9999"]
    return set(re.findall(r'has no "(\w+)"', nvrtc.compile_program(source, "/none/names.cu", {}, options).log))


def broken_by_macros(nvcc):
    command = [nvcc, "-E", "-arch=sm_90", "-o", "out"]
    names = set(re.findall(r"\b[A-Za-z]\w*", output_of(command, ""))) - set(KEYWORDS.split())
    names = {name for name in names if not re.match(r"cuda|CU|.*\d_\d+a$", name)}
    return names & set(
        re.findall(r"\b(\w+)_replaced", output_of([*command, *(f"-D{n}={n}_replaced" for n in names)], ""))
    )


if __name__ == "__main__":
    declared, used = dict(declarations()), broken_by_macros(sys.argv[1])
    unknown = unknown_to_nvrtc([name for name in declared if name in used])
    groups = defaultdict(list)
    for name in sorted(used):
        groups[declared[name] if name in unknown else "used"].append(name)
    for declaration, names in sorted(groups.items()):
        print(declaration, textwrap.fill(" ".join(names), 120, initial_indent="  ", subsequent_indent="  "), sep="\n")
