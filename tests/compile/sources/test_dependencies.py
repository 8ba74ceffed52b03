"""The cache never serves an image after something that the compiler read, or looked for, has changed."""

import os
import time

import pytest
from support.compiling import compiled, holds, kernel, refusal

from fakecuda import _compile, configure
from fakecuda._compile.compilers import real_nvcc
from fakecuda._compile.sources import dependencies

needs_nvcc = pytest.mark.skipif(not real_nvcc.is_available(), reason="needs g++ and the nvcc extra")
BEYOND_NVRTC = "\n__device__ int only_for_nvcc() { return ({ 1; }); }"


@pytest.fixture(autouse=True)
def own_cache(tmp_path):
    with configure(cache_dir=str(tmp_path / "cache")):
        yield


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "include").mkdir()
    return tmp_path / "include"


def write(path, value):
    """With the same size and time for every value."""
    path.write_text(f"#define VALUE {value}\n")
    os.utime(path, (0, 0))


def value_of(before, *options):
    ptx = compiled(kernel("*(int *)out = 4240 + VALUE;", before), *options).ptx
    return next(value for value in range(10) if f", 424{value};" in ptx)


@pytest.mark.parametrize(
    "include",
    [
        '/* sizes */ #include "value.h"',
        '#include /* sizes */ "value.h"',
        '#include \\\n "value.h"',
        "#inc\\\nlude <value.h>",
        "%:include <value.h>",
        "#include_next <value.h>",
        "#define NAME <value.h>\n#include NAME",
        "#define TEXT(x) #x\n#include TEXT(value.h)",
    ],
)
def test_every_spelling_of_an_include(include, folder, compilations):
    for value in (1, 2):
        write(folder / "value.h", value)
        assert value_of(include, f"-I{folder}") == value
    compilations.clear()
    write(folder / "value.h", 1)
    assert (value_of(include, f"-I{folder}"), compilations) == (1, [])


@pytest.mark.parametrize(
    "route",
    [
        "-isystem {}",
        "-Xcompiler -I,{}",
        "-Xcompiler -iquote,{}",
        "-Xcompiler -idirafter{}",
        "CPATH={}",
        "CPLUS_INCLUDE_PATH={}",
        "NVCC_APPEND_FLAGS=-I{}",
    ],
)
def test_every_search_path(route, tmp_path, monkeypatch):
    for value, name in enumerate(["first", "first", "second"]):
        (tmp_path / name).mkdir(exist_ok=True)
        write(tmp_path / name / "value.h", value)
        variable, is_variable, setting = route.format(tmp_path / name).partition("=")
        if is_variable:
            monkeypatch.setenv(variable, setting)
        assert value_of('#include "value.h"', *([] if is_variable else variable.split())) == value


def test_a_pre_include_and_an_options_file(folder):
    for value in (1, 2):
        write(folder / "value.h", value)
        (folder / "flags").write_text(f"-DVALUE={value}")
        assert value_of("", "-include", str(folder / "value.h")) == value
        assert value_of("", "--options-file", str(folder / "flags")) == value


@pytest.mark.parametrize("question", ["<value.h>", "NAME"])
def test_a_header_that_was_only_asked_about(question, folder):
    before = f"#define NAME <value.h>\n#if __has_include({question})\n#define VALUE 1\n#else\n#define VALUE 0\n#endif"
    assert value_of(before, f"-I{folder}") == 0
    (folder / "value.h").touch()
    assert value_of(before, f"-I{folder}") == 1


def test_a_link_that_leads_elsewhere(folder, tmp_path):
    for value in (1, 2):
        write(tmp_path / f"{value}.h", value)
        (folder / "value.h").unlink(missing_ok=True)
        (folder / "value.h").symlink_to(tmp_path / f"{value}.h")
        assert value_of("#include <value.h>", f"-I{folder}") == value


def test_a_new_header_that_hides_one_which_nvidias_headers_include(folder):
    assert holds("true", "#include <cuComplex.h>", f"-I{folder}")
    (folder / "vector_types.h").write_text("#error hidden")
    (folder / "cuComplex.h").write_text("#error hidden")
    assert "hidden" in refusal(kernel("", "#include <cuComplex.h>"), f"-I{folder}")


def test_the_current_folder_counts_only_for_a_file(tmp_path, monkeypatch):
    source = kernel("*(int *)out = 4240 + VALUE;")
    for value in (1, 2):
        (tmp_path / str(value)).mkdir()
        monkeypatch.chdir(tmp_path / str(value))
        write(tmp_path / str(value) / "value.h", value)
        image = _compile.compile_source(source, ["-include", "value.h"], path=str(tmp_path / "kernel.cu"))
        assert f", 424{value};" in image.ptx
    assert "value.h" in refusal(source, "-include", "value.h")
    assert "value.h" in refusal(f'#include "value.h"\n{source}')


def test_a_source_that_reads_the_clock_is_not_cached(compilations):
    for _ in range(2):
        compiled(kernel("printf(__TIME__);"))
    assert len(compilations) == 2


@needs_nvcc
def test_what_real_nvcc_reads_is_covered_and_no_path_reaches_a_shell(tmp_path, monkeypatch, compilations):
    name = "it's $(touch ${WITNESS}) `touch ${WITNESS}` #1;"
    first, second, scratch = (tmp_path / f"{name} {end}" for end in "abc")
    for each in (first, second, scratch):
        each.mkdir()
    monkeypatch.setenv("WITNESS", str(tmp_path / "witness"))
    monkeypatch.setattr(real_nvcc, "_KEPT_VARIABLES", ("PATH", "WITNESS"))
    monkeypatch.setattr(dependencies, "_COARSEST_CLOCK_NS", 0)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    arguments = "#define NAME <value.h>\n#include NAME" + BEYOND_NVRTC, f"-I{first}", f"-I{second}", f"-DA={name[4:]}"
    for value, place in enumerate([second, first]):
        write(place / "value.h", value)
        time.sleep(0.02)  # a file that changes as the compiler starts is never trusted
        assert value_of(*arguments) == value
    compilations.clear()
    assert (value_of(*arguments), compilations) == (1, [])
    assert not (tmp_path / "witness").exists()
