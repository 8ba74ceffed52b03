"""Compares a math library's declarations with its Python functions, and with NVIDIA's headers."""

import inspect
import os
import re
import subprocess
from pathlib import Path

import pytest

from fakecuda._abi.functions import Function
from fakecuda._compile import wheel_folders
from fakecuda._native.installation import header_folder


def assert_functions_fit_prototypes(library):
    """Arguments are passed by position, and a parameter that is misspelt would be taken for an output."""
    for name, implementation in library.implementations.items():
        inputs = [parameter.name for parameter in Function(library, name).inputs]
        declared = inspect.signature(implementation).parameters.values()
        taken = [each.name for each in declared if each.kind is not each.KEYWORD_ONLY and each.name != "wanted"]
        assert inputs in (taken, taken[1:]), name
        assert inputs == taken or taken[0] not in (each[0] for each in library.types.header.functions[name][1]), name


def assert_agrees_with_nvidias(library, headers, prologue=""):
    """Our prototypes, constants and layouts, compiled after NVIDIA's `headers`, which must accept them.

    Those are looked for in NVIDIA's wheels, and in $NVIDIA_HEADERS. The test is skipped without them.
    """
    folders = [*os.environ.get("NVIDIA_HEADERS", "").split(), *(f"{folder}/include" for folder in wheel_folders())]
    if not all(any(Path(folder, header).exists() for folder in folders) for header in headers):
        pytest.skip(f"NVIDIA's {headers[0]} is not installed")
    declared = library.types.header
    ours = "".join(Path(header_folder(), header).read_text() for header in headers)
    prototypes = re.findall(r"^_FAKECUDA_EXTERN (.*)", ours, re.M)
    assert prototypes
    lines = [prologue, *(f"#include <{header}>" for header in headers)]
    # C++ may have overloads beside the C function, so a redeclaration alone could just add one more.
    for index, (result, symbol, parameters) in enumerate(
        re.match(r"(.*?)(\w+)(\(.*);", p).groups() for p in prototypes
    ):
        if "_FAKECUDA_ANY" not in parameters:
            lines.append(f"{result} (*check{index}){parameters} = {symbol};")
    lines += [f"#define {name} {symbol}" for name, symbol in re.findall(r"^#define (\w+) (\w+_v2\w*)$", ours, re.M)]
    values = {name: value for members in declared.enums.values() for name, value in members.items()}
    values |= {name: value for name, value in declared.constants.items() if "_VER" not in name}
    for name, (_, size, fields) in declared.records.items():
        if "." not in name:
            values[f"sizeof({name})"] = size
            values |= {f"__builtin_offsetof({name}, {field[0]})": offset for field, offset in fields if field[0]}
    lines += [f'static_assert((long long)({text}) == {value}LL, "{text}");' for text, value in values.items()]
    command = ["g++", "-fsyntax-only", "-Wno-deprecated-declarations", *(f"-I{folder}" for folder in folders)]
    compiled = subprocess.run([*command, "-x", "c++", "-"], input="\n".join(lines), capture_output=True, text=True)
    assert not re.search("error|redefined", compiled.stderr), compiled.stderr[:8000]
