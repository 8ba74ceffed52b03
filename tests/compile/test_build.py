import pytest
from support.compiling import compiled, kernel, refusal

from fakecuda import _compile, configure


def test_ptxas_counts_resources():
    body = "__shared__ float tile[100]; tile[n] = 1; volatile float own[500]; own[n] = 2; *out = tile[3] + own[n / 2];"
    resources = compiled(kernel(body)).kernels["run"]
    assert 4 <= resources.registers <= 32
    assert (resources.shared_bytes, resources.stack_bytes) == (400, 2000)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("*out = missing;", 'kernel.cu(2): error: identifier "missing" is undefined'),
        ("__shared__ int big[20000]; big[n] = 1; *out = big[1];", "uses too much shared data"),
        ('asm("frobnicate;");', "frobnicate"),
        pytest.param(f"*out = {'(' * 5000}1{')' * 5000};", "nested deeper than the limit", id="nesting"),
        ("\0", "NUL character in line 2"),
    ],
)
def test_errors_say_what_and_where(body, message):
    log = refusal(kernel(body))
    assert message in log
    assert "ptxas info" not in log


def test_resources_are_shown_only_on_request():
    assert _compile.compile_source(kernel("*out = 1;"), cache_dir=False).log == ""
    assert "registers" in _compile.compile_source(kernel("*out = 1;"), ["-Xptxas", "-v"], cache_dir=False).log


def test_the_image_does_not_depend_on_the_current_folder(tmp_path, monkeypatch):
    before = _compile.compile_source(kernel("*out = 1;"), cache_dir=False).to_bytes()
    monkeypatch.chdir(tmp_path)
    assert _compile.compile_source(kernel("*out = 1;"), cache_dir=False).to_bytes() == before


def test_the_debug_setting_compiles_with_debug_information():
    with configure(debug=True):
        assert ".target sm_90, debug" in compiled(kernel("*out = 1;")).ptx


def test_a_missing_curand_names_its_extra(monkeypatch, tmp_path):
    headers = _compile.wheel_file("include/nv")
    (tmp_path / "nv").symlink_to(headers)
    monkeypatch.setattr("fakecuda._compile.wheels.include_folders", lambda: [str(tmp_path)])
    assert "pip install 'fakecuda[curand]'" in refusal("#include <curand_kernel.h> // without the wheel")


def test_preprocessing():
    assert "int answer = 6 * 7;" in _compile.preprocess("#define TIMES(a) a * B\nint answer = TIMES(6);", ["-DB=7"])
    with pytest.raises(_compile.CompileFailure, match=r"absent\.h"):
        _compile.preprocess('#include "absent.h"', [])


def test_a_debug_build_does_not_change_later_ones():
    source = "struct S { short x[32]; }; __global__ void k(const __grid_constant__ S s, int *y) { *y = s.x[*y]; }"
    compiled(source, "-G")
    assert "ld.param.s16" in compiled(source).ptx
