import re
import warnings
from pathlib import Path

import numpy as np
import pycuda.autoinit  # noqa: F401
import pycuda.driver as cuda
import pytest
from pycuda import compiler
from pycuda.compiler import DynamicModule, SourceModule

STORE = "__global__ void store(int *out) { *out = VALUE; }"


def stored_by(module):
    out = np.zeros(1, np.int32)
    module.get_function("store")(cuda.Out(out), block=(1, 1, 1))
    return out[0]


def test_a_compile_error_has_the_diagnostics():
    with pytest.raises(cuda.CompileError, match=r"nvcc compilation of .*kernel\.cu failed") as raised:
        SourceModule(STORE, options=["-O2"])
    assert 'kernel.cu(2): error: identifier "VALUE" is undefined' in raised.value.stderr
    assert raised.value.command_line[:3] == ["nvcc", "--cubin", "-O2"]


def test_a_compile_error_names_the_line_in_this_file():
    source = """
    __global__ void misspelt(int *out) {
        *out = threadIndex.x;
    }"""
    with pytest.raises(cuda.CompileError) as raised:
        SourceModule(source)
    line = int(re.search(rf"{re.escape(__file__)}:(\d+)", raised.value.stderr)[1])
    assert "threadIndex" in Path(__file__).read_text().split("\n")[line - 1]


def test_warnings_of_the_compiler_point_to_the_caller():
    with pytest.warns(UserWarning, match="succeeded, but said the following:\n.*unused") as caught:
        SourceModule("__global__ void idle() { int unused; }", cache_dir=False)
    assert caught[0].filename == __file__


def test_a_deprecation_is_repeated_from_the_cache(tmp_path):
    for _ in range(2):
        with pytest.warns(DeprecationWarning, match="__shfl"):
            module = SourceModule(STORE, options=["-DVALUE=__shfl(7\\,0)"], cache_dir=str(tmp_path))
        assert (stored_by(module), len(list(tmp_path.iterdir()))) == (7, 1)


@pytest.mark.parametrize("target", ["cubin", "ptx", "fatbin"])
def test_every_target_loads(target):
    assert stored_by(cuda.module_from_buffer(compiler.compile(STORE, options=["-DVALUE=3"], target=target))) == 3


def test_default_flags_apply_only_without_options(monkeypatch):
    monkeypatch.setattr(compiler, "DEFAULT_NVCC_FLAGS", ["-DVALUE=4"])
    assert stored_by(SourceModule(STORE)) == 4
    with pytest.raises(cuda.CompileError):
        SourceModule(STORE, options=[])


def test_the_cache_variables_of_pycuda(tmp_path, monkeypatch):
    monkeypatch.setenv("PYCUDA_CACHE_DIR", str(tmp_path))
    compiler.compile(STORE, options=["-DVALUE=1"])
    monkeypatch.setenv("PYCUDA_DISABLE_CACHE", "1")
    compiler.compile(STORE, options=["-DVALUE=2"])
    assert len(list(tmp_path.iterdir())) == 1


def test_keep_leaves_the_files(capsys, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    SourceModule(STORE, options=["-DVALUE=1"], keep=True)
    folder = Path(capsys.readouterr().out.removeprefix("*** compiler output in ").strip())
    assert sorted(path.name for path in folder.iterdir()) == ["kernel.cu", "kernel.cubin", "kernel.ptx"]


def test_include_dirs(tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE 5")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert stored_by(SourceModule(f'#include "value.h"\n{STORE}', include_dirs=[str(tmp_path)])) == 5


def test_a_higher_architecture_warns_and_does_not_load():
    with (
        pytest.warns(UserWarning, match="higher than selected GPU"),
        pytest.raises(cuda.Error, match="no kernel image"),
    ):
        SourceModule(STORE, options=["-DVALUE=1"], arch="sm_100")


def test_sources_are_linked():
    module = DynamicModule()
    module.add_source(f"extern __device__ int six();\n{STORE}", ["-rdc=true", "-DVALUE=six()"])
    module.add_source("__device__ int six() { return 6; }", ["-rdc=true"]).add_stdlib("cudadevrt").link()
    assert stored_by(module) == 6


def test_other_libraries_are_refused():
    with pytest.raises(OSError, match="libcublas_device"):
        DynamicModule().add_stdlib("cublas_device")


def test_the_version_has_the_form_that_programs_parse():
    assert re.search(r"release 13\.0, V13\.0\.\d+", compiler.get_nvcc_version("nvcc"))


def test_preprocess_source():
    assert "*out = 8;" in compiler.preprocess_source(STORE, ["-DVALUE=8"], "nvcc")


def test_the_current_folder_may_be_gone(fresh_context, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tmp_path.rmdir()
    assert SourceModule("__global__ void homeless() {}", cache_dir=False).get_function("homeless")
    with pytest.raises(cuda.CompileError, match="is undefined"):
        SourceModule("__global__ void homeless() { " + "undeclared" * 9 + "; }")


def test_an_include_folder_may_have_any_name_or_be_quoted(tmp_path):
    odd, plain = tmp_path / 'a, "b\\ $(c)', tmp_path / "d e"
    for value, (folder, given) in enumerate([(odd, str(odd)), (plain, f'"{plain}"')]):
        folder.mkdir()
        (folder / "value.h").write_text(f"#define VALUE {value}")
        assert stored_by(SourceModule(f'#include "value.h"\n{STORE}', include_dirs=[given])) == value
