"""What only the C compiler knows about some headers: their text, their macros and the values of expressions."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

_LINE_MARKER = re.compile(r'# \d+ "(.*)"')
_DEFINITION = re.compile(r"#define ([A-Za-z]\w*) \S")
# pycparser reads standard C. Attributes can go, since layouts are asked of the compiler.
_WITHOUT_EXTENSIONS = ("-D__attribute__(x)=", "-D__extension__=", "-D__inline__=inline", "-D__restrict__=")
_PROBE = """
#include <stdio.h>
#define VALUE(x) {{(x) < 0, (unsigned long long)(x)}},
static const struct {{ int is_negative; unsigned long long bits; }} values[] = {{
{values}
}};
int main(void) {{
    for (size_t i = 0; i < sizeof values / sizeof *values; ++i)
        printf(values[i].is_negative ? "%lld\\n" : "%llu\\n", values[i].bits);
}}
"""


class HeaderError(Exception):
    pass


class Compiler:
    def __init__(self, command: str, folders: Sequence[Path], headers: Sequence[str]) -> None:
        self._command = [
            *shlex.split(command),
            "-std=gnu11",
            "-w",
            *(f"-I{folder}" for folder in folders),
            "-x",
            "c",
            "-",
        ]
        self._folders = folders
        self._includes = "".join(f"#include <{header}>\n" for header in headers)

    def preprocess(self) -> tuple[str, dict[str, str]]:
        """The text without the system's headers, and the file of each macro that is public and has no parameters."""
        lines, macros = [], {}
        file, is_ours = "", False
        for line in self._run("", "-E", "-dD", *_WITHOUT_EXTENSIONS).splitlines():
            if marker := _LINE_MARKER.match(line):
                file = os.fsdecode(os.fsencode(marker[1]).decode("unicode_escape").encode("latin-1"))  # C's escapes
                is_ours = any(Path(file).is_relative_to(folder) for folder in self._folders)
            elif definition := _DEFINITION.match(line):
                macros[definition[1]] = file
            if is_ours:
                lines.append(line if marker or not line.lstrip().startswith("#") else "")
        return "\n".join(lines) + "\n", macros

    def expand(self, names: Iterable[str], *defines: str) -> dict[str, str]:
        """What each name becomes after the headers."""
        questions = "".join(f'@"{name}" {name}\n' for name in names)
        text = self._run(questions, "-E", "-P", *(f"-D{define}" for define in defines))
        return {name: " ".join(answer.split()) for name, answer in re.findall(r'@"(\w+)"([^@]*)', text)}

    def evaluate(self, expressions: Sequence[str]) -> list[int]:
        with tempfile.TemporaryDirectory(dir=".") as folder:  # the system's own may not allow programs
            probe = str(Path(folder, "probe").resolve())
            self._run(_PROBE.format(values="\n".join(f"VALUE({text})" for text in expressions)), "-o", probe)
            return list(map(int, subprocess.check_output([probe]).split()))

    def _run(self, source: str, *options: str) -> str:
        command = [*self._command, *options]
        done = subprocess.run(command, input=(self._includes + source).encode(), capture_output=True)
        if done.returncode:
            raise HeaderError(os.fsdecode(done.stderr))
        return os.fsdecode(done.stdout)
