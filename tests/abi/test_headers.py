"""The build's reader of C headers, csrc/bridge/headers.py."""

import ctypes
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from fakecuda import _compile
from fakecuda._abi import Types

GENERATE = Path(__file__).parents[2] / "csrc" / "bridge" / "generate.py"


def generate(folder, header, status="int", failure="1"):
    table = dict(package=folder.name, sonames=["libx.so"], headers=[header], status=status, failure=failure)
    (folder / "library.py").write_text("".join(f"{name} = {value!r}\n" for name, value in table.items()))
    command = [sys.executable, "-B", GENERATE, "gcc", ".", "."]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("header", "status", "failure", "count", "symbols"),
    [
        ("cuda.h", "CUresult", "CUDA_ERROR_UNKNOWN", 449, {"cuInit", "cuCtxCreate_v4", "cuMemcpyHtoD_v2_ptds"}),
        ("nvrtc.h", "nvrtcResult", "NVRTC_ERROR_INTERNAL_ERROR", 24, {"nvrtcCompileProgram"}),
        ("curand.h", "curandStatus_t", "CURAND_STATUS_INTERNAL_ERROR", 29, {"curandGenerateUniform"}),
    ],
)
def test_reads_all_of_nvidias_header(tmp_path, monkeypatch, header, status, failure, count, symbols):
    if not _compile.wheel_file(f"include/{header}"):
        pytest.skip(f"no wheel has {header}")
    assert generate(tmp_path, header, status, failure).stderr == ""
    monkeypatch.syspath_prepend(tmp_path.parent)
    types = Types(tmp_path.name)
    assert len(types.header.functions) == count
    assert all(getattr(types, name) is not None for name in types.names)
    for _, parameters in types.header.functions.values():
        assert all(ctypes.sizeof(types.kind_of(parameter).ctype) for parameter in parameters)
    for name, (_, size, fields) in types.header.records.items():
        struct = types.kind_of(("", name, 0, ())).ctype
        assert size in (None, ctypes.sizeof(struct))
        assert all(getattr(struct, f"_{field[0]}").offset == offset for field, offset in fields if field[0])

    includes = [f"-I{folder}/include" for folder in _compile.wheel_folders()]
    command = ["gcc", "-c", "-w", f"-I{GENERATE.parent}", *includes, "entry_points.c"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert symbols <= set(subprocess.check_output(["nm", "entry_points.o"], cwd=tmp_path, text=True).split())


def test_values_are_the_compilers(tmp_path):
    (tmp_path / "x.h").write_text("""
        enum { FIRST = -2, SECOND, LAST = 1u << 31 >> 30 };
        struct grid { char cells[2][3 * sizeof(short)]; union { long whole; struct { int low, high; }; }; };
        #define NONE (~0ULL)
        #define AFTER (SECOND + 5)
        #define TEXT "1"
        #define HALF 0.5
        #define BITS 3:0
        #if NONE
        typedef float pair[2];
        int taken(struct grid *, pair point);
        #else
        int skipped(void);
        #endif
        static inline int helper(void) { return 0; }
    """)
    assert generate(tmp_path, "x.h").stderr == ""
    read = runpy.run_path(str(tmp_path / "_declarations.py"))
    assert read["functions"] == {
        "taken": (("result", "int", 0, ()), (("argument0", "grid", 1, ()), ("point", "float", 1, ())))
    }
    assert list(read["enums"].values()) == [{"FIRST": -2, "SECOND": -1, "LAST": 2}]
    assert read["constants"] == {"NONE": 2**64 - 1, "AFTER": 4}
    assert read["records"]["grid"] == (False, 24, ((("cells", "char", 0, (2, 6)), 0), (("", "grid.1", 0, ()), 16)))
    assert [offset for _, offset in read["records"]["grid.1.1"][2]] == [0, 4]


def test_the_headers_folder_may_have_any_name(tmp_path):
    folder = tmp_path / 'josé "b\\c"'
    folder.mkdir()
    (folder / "x.h").write_text("int f(void);")
    assert generate(folder, "x.h").stderr == ""
    assert list(runpy.run_path(str(folder / "_declarations.py"))["functions"]) == ["f"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("typedef int number;", "found no prototype in x.h"),
        ("int f(void);\nint g(unknown_t x);", "x.h:2"),
        ("#include <absent.h>", "absent.h"),
        ("int f(int, ...);", "`...` is not supported"),
        ("struct s { int bit : 1; };", "s.bit is a bit-field"),
        ("typedef int function(void);", "function has a type that cannot be described"),
        ("extern int variable;", "cannot export `extern int variable`"),
    ],
)
def test_fails_on_what_it_cannot_read(tmp_path, text, message):
    (tmp_path / "x.h").write_text(text)
    failed = generate(tmp_path, "x.h")
    assert failed.returncode == 1 and failed.stderr.startswith("cannot read the headers of libx.so: ")
    assert message in failed.stderr
    assert not (tmp_path / "entry_points.c").exists()
