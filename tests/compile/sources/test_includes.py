import re

import pytest
from support.compiling import compiled, holds, kernel, refusal

HEADER = r"""#pragma once
// café
#define TWICE(x) \
    (2 * (x))
__device__ int twice(int n) { return TWICE(n) + LATER; }
"""
SPELLINGS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "latin-1": lambda text: text.encode("latin-1"),
    "utf-16": lambda text: text.encode("utf-16"),
    "no last newline": lambda text: text.rstrip().encode(),
}


def instructions_and_lines(ptx):
    return re.sub(r"\.file.*", "", ptx)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_untidy_files_give_the_same_code_and_lines(spelling, tmp_path):
    folder = tmp_path / "mes en-têtes (v2)"
    folder.mkdir()
    source = kernel("*out = twice(n); /* é */", '#include "twice.h"\n#include "twice.h"')
    results = []
    for write in (str.encode, SPELLINGS[spelling]):
        (folder / "twice.h").write_bytes(write(HEADER))
        results.append(instructions_and_lines(compiled(write(source), f"-I{folder}", "-DLATER=1").ptx))
        assert f"{folder}/twice.h(5): error" in refusal(write(source), f"-I{folder}")
    assert results[0] == results[1]


def test_a_quoted_include_prefers_the_including_folder(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "value.h").write_text("#define OUTER 1")
    (tmp_path / "inner/value.h").write_text("#define INNER 2")
    (tmp_path / "inner/both.h").write_text('#include "value.h"\n#include <value.h>')
    assert holds("OUTER + INNER == 3", "#include <inner/both.h>", f"-I{tmp_path}")


def test_a_header_that_a_macro_names_is_never_stale(tmp_path):
    for value in (1, 2):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}")
        assert holds(f"VALUE == {value}", "#define NAME <value.h>\n#include NAME", f"-I{tmp_path}")


def test_pre_include(tmp_path):
    (tmp_path / "first.h").write_text("constexpr uint value = 7;")
    assert holds("value == 7", "", "-include", str(tmp_path / "first.h"))


def test_the_current_folder_is_not_searched_as_with_pycuda(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "here.h").touch()
    assert "Pass an absolute path" in refusal('#include "here.h"', "-I.")


def test_a_toolkit_among_the_folders_is_ignored(tmp_path):
    for name in ("cuda_runtime.h", "cuComplex.h"):
        (tmp_path / name).write_text("#error from another toolkit")
    assert holds("sizeof(cuComplex) == 8", "#include <cuComplex.h>", f"-I{tmp_path}")


def test_a_long_chain_of_headers(tmp_path):
    for number in range(600):
        (tmp_path / f"{number}.h").write_text(f'#ifdef NEVER\n#include "{number + 1}.h"\n#endif\n#define LAST {number}')
    assert holds("LAST == 0", '#include "0.h"', f"-I{tmp_path}")
