import ctypes
import subprocess
import sys

import pytest
from support.wrappers import Program, compiled, exports, ours, result_of

from fakecuda import _compile, _ptx
from fakecuda._compile.compilers.in_process import nvrtc as real

SOURCE = """
extern "C" __global__ void run(int *value) {
    *value = *value * 2 + 2;  // the only statement
}"""


def located(code):
    """The user's line for each line that the PTX names."""
    (image,) = images = _compile.read_images(code)
    source_map = _compile.SourceMap(images)
    return {
        source_map.locate_line(name, number)
        for name, source in image.sources.items()
        for number in range(1, source.count("\n") + 2)
    }


@pytest.mark.parametrize("output", ["CUBIN", "PTX"])
def test_runs_and_names_the_line_where_the_string_was_written(output):
    code = compiled(SOURCE, output)
    assert result_of(code) == 42
    (place,) = (each for each in located(code) if "the only statement" in each.text)
    with open(__file__) as file:
        assert place.file == __file__ and place.text == file.readlines()[place.line - 1].strip()


def test_a_source_that_is_a_file_keeps_its_name_and_a_header_its_text(tmp_path):
    path = tmp_path / "on disk.cu"
    path.write_text('#include "a/b.h"\nextern "C" __global__ void run(int *p) { put(p); }')
    header = "__device__ void put(int *p) { *p = 7; }"
    places = located(compiled(path.read_text(), "CUBIN", name=str(path), headers={"a/b.h": header}))
    assert (str(path), 2) in {place[:2] for place in places}
    assert any(header in place.text for place in places)


def test_the_cubin_is_nvidias_own_with_the_counts_of_ptxas():
    cubin = compiled(SOURCE, "CUBIN")
    program = Program(SOURCE, library=real.functions)
    assert program.compile("-arch=sm_90", "-lineinfo", "--no-cache", "-Xptxas=-v") == 0
    (image,) = _compile.read_images(cubin)
    assert f"Used {image.kernels['run'].registers} registers".encode() in program.get("ProgramLog")
    text = [_compile.images.elf.read_sections(each, [".text.run"]) for each in (cubin, program.get("CUBIN"))]
    assert text[0] == text[1] != {} and image.cubin_for == 90


@pytest.mark.parametrize(("option", "fuses"), [("-w", True), ("-Xptxas=--fmad=false", False), ("-Xptxas=-O0", False)])
def test_options_of_ptxas_that_change_results_are_kept(option, fuses):
    (image,) = _compile.read_images(compiled(SOURCE, "CUBIN", option))
    assert _ptx.parse(image.ptx, image.ptxas_options).units[0].contracts == fuses


@pytest.mark.parametrize(
    ("source", "option", "status", "message"),
    [
        ("junk", "-w", 6, b"default_program(1): error"),
        ('__global__ void run() { asm("nothing;"); }', "-w", 6, b"ptxas"),
        (SOURCE, "--nothing", 5, b"--nothing"),
    ],
)
def test_errors_are_nvidias(source, option, status, message):
    program = Program(source)
    assert program.compile("-arch=sm_90", option) == status
    assert message in program.get("ProgramLog")


@pytest.mark.parametrize("option", ["-G", "-lineinfo", "--no-cache"])
def test_the_options_that_we_add_leave_no_warning(option):
    assert compiled(SOURCE, "ProgramLog", option).strip(b"\0") == b""


def test_a_virtual_architecture_has_no_cubin():
    program, size = Program(SOURCE), ctypes.c_size_t(1)
    assert program.compile("-arch=compute_90") == 0
    assert program.library.nvrtcGetCUBINSize(program.handle, ctypes.byref(size)) == 0 == size.value


def test_name_expressions():
    program, name = Program("template <int N> __global__ void set(int *p) { *p = N; }"), ctypes.c_char_p()
    assert program.library.nvrtcAddNameExpression(program.handle, b"set<5>") == 0
    assert program.compile("-arch=sm_90") == 0
    assert program.library.nvrtcGetLoweredName(program.handle, b"set<5>", ctypes.byref(name)) == 0
    assert result_of(program.get("CUBIN"), name.value.decode()) == 5


def test_a_callback_can_cancel():
    program = Program(SOURCE)
    cancel = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(lambda *_: 1)
    assert program.library.nvrtcSetFlowCallback(program.handle, cancel, None) == 0
    program.library.nvrtcGetErrorString.restype = ctypes.c_char_p
    assert program.library.nvrtcGetErrorString(program.compile()) == b"NVRTC_ERROR_CANCELLED"


def test_null_arguments_get_nvidias_statuses():
    def statuses(library):
        program = Program(SOURCE, library=library)
        program.compile("-arch=sm_90", "--no-cache")
        return [
            library.nvrtcCreateProgram(None, b"", None, 0, None, None),
            library.nvrtcCompileProgram(None, 0, None),
            library.nvrtcGetCUBINSize(None, None),
            library.nvrtcGetCUBINSize(program.handle, None),
            library.nvrtcGetCUBIN(program.handle, None),
            library.nvrtcDestroyProgram(None),
            library.nvrtcVersion(None, None),
        ]

    assert statuses(ours("libnvrtc.so.13")) == statuses(real.functions)


def test_exports_every_documented_function():
    documented = {name for name in exports(real.functions._name) if name.startswith("nvrtc")}
    assert len(documented) > 20 and documented <= exports(ours("libnvrtc.so.13")._name)


def test_our_own_compiler_is_not_served_by_the_wrapper():
    script = f"""
import ctypes
ctypes.CDLL({ours("libnvrtc.so.13")._name!r}, ctypes.RTLD_GLOBAL)
import sys
from fakecuda import _compile
print(list(_compile.compile_source({SOURCE!r}, cache_dir=False).kernels), "fakecuda._nvrtc" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "['run'] False\n"
