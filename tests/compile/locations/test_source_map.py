import json
import re
from pathlib import Path

import pytest
from support.compiling import compiled

from fakecuda._compile import Image, SourceLocation, SourceMap, caller_location
from fakecuda._compile.locations.user_files import nearby_paths
from fakecuda._ptx.syntax import Site, SourceLine

# Each script makes `source`, in which one line stores 42. The line marked HERE is where that was written.
SCRIPTS = {
    "plain": '''
source = """
__global__ void k(int *out) {
    out[threadIdx.x] = 42; // HERE
}"""''',
    "percent": '''
source = """
__global__ void k(%(type)s *out) {
    int index = threadIdx.x %% 7;
    out[index] = %(value)d; // HERE
}""" % {"type": "int", "value": 42}''',
    "f-string with lines inserted": '''
extra = "int a = 1;\\nint b = 2;\\nint c = 3;"
source = f"""
__global__ void k(int *out) {{
    {extra}
    int index = threadIdx.x + a + b + c;
    out[index] = {6 * 7}; // HERE
}}"""''',
    "adjacent literals": """
source = ("__global__ void k(int *out) {\\n"
          "    int index = threadIdx.x;\\n"
          "    out[index] = 42;\\n"  # HERE
          "}\\n")""",
    "escapes and continuations": '''
source = """\\
__global__ void k(int *out) { \\
    printf("it's\\\\n");
    out[threadIdx.x] = 42; // HERE
}"""''',
    "one line": """
source = "__global__ void k(int *out) { out[threadIdx.x] = %d; }" % 42  # HERE""",
    "a near twin": '''
other = """
__global__ void k(int *out) {
    int index = blockIdx.x;
    out[index] = 42; // here
}"""
source = """
__global__ void k(int *out) {
    int index = threadIdx.x;
    out[index] = 42; // HERE
}"""''',
}
LOAD = """
import json
from fakecuda._compile import Image, SourceMap
source = 'extern "C" {\\n' + source + '\\n}\\n'
line = next(number for number, text in enumerate(source.split("\\n"), 1) if "= 42" in text)
print(json.dumps(SourceMap([Image("", {"<1>/kernel.cu": source})]).locate_line("<1>/kernel.cu", line)))
"""
KERNEL = "__global__ void fill_with_answers(int *out) {\n    int index = threadIdx.x;\n    out[index] = 42;\n}\n"


@pytest.fixture
def locate_in(run_script):
    """In a process of its own, where this file, which has the same texts, is not a caller."""
    return lambda script: SourceLocation(*json.loads(run_script(script + LOAD).stdout))


def site(*frames):
    return Site(7, "ret;", tuple(SourceLine(*frame) for frame in frames))


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_string_maps_to_its_line_in_the_script(name, locate_in, tmp_path):
    line, text = next((n, text) for n, text in enumerate(SCRIPTS[name].split("\n"), 1) if "HERE" in text)
    assert locate_in(SCRIPTS[name]) == SourceLocation(str(tmp_path / "script.py"), line, text.strip())


def test_a_string_read_from_a_file_maps_to_that_file(locate_in, tmp_path):
    (tmp_path / "mes noyaux").mkdir()
    path = tmp_path / "mes noyaux" / "é.cu"
    path.write_bytes(b"\xef\xbb\xbf// caf\xe9\r\n" + KERNEL.replace("\n", "\r\n").encode())
    script = f"source = open({str(path)!r}, encoding='latin-1').read()"
    assert locate_in(script) == SourceLocation(str(path), 4, "out[index] = 42;")


def test_the_search_leaves_out_the_largest_files_of_a_crowded_folder(tmp_path):
    for name, size in [("a.cpp", 7 << 20), ("b.cpp", 6 << 20), ("kernel.cu", 100)]:
        (tmp_path / name).write_bytes(bytes(size))
    searched = [Path(path) for path in nearby_paths([str(tmp_path)])]
    assert [path.name for path in searched if path.parent == tmp_path] == ["b.cpp", "kernel.cu"]


def test_a_string_from_another_module_maps_to_that_module(locate_in, tmp_path):
    (tmp_path / "kernel_texts.py").write_text(f'\nTEXT = """{KERNEL}"""')
    assert locate_in("from kernel_texts import TEXT as source")[:2] == (str(tmp_path / "kernel_texts.py"), 4)


def test_generated_text_is_shown_as_it_was_compiled(locate_in):
    script = "source = ' '.join(['z' * 30, '=', str(42), ';'])"
    assert locate_in(script) == SourceLocation("kernel.cu", 2, "z" * 30 + " = 42 ;")


def test_frames_lead_out_of_libraries():
    source = """#include <cuComplex.h>
    __global__ void multiply(cuComplex *values) {
        values[0] = cuCmulf(values[1], values[2]);
    }"""
    image = compiled(source)
    files = dict(re.findall(r'\.file\s+(\d+) "(.*)"', image.ptx))
    inner, inner_line, outer, outer_line = re.findall(r"\.loc\s+(\d+) (\d+) .*inlined_at (\d+) (\d+)", image.ptx)[0]
    location = SourceMap([image]).locate(site((files[inner], int(inner_line)), (files[outer], int(outer_line))))
    assert (location.file, location.text) == (__file__, "values[0] = cuCmulf(values[1], values[2]);")


@pytest.mark.parametrize(
    "header", ["/usr/local/cuda-13.0/bin/../targets/x86_64-linux/include/a.hpp", "/v/nvidia/cu13/bin/..//include/a.h"]
)
def test_a_program_that_nvcc_built_maps_to_its_files(header, tmp_path):
    path = str(tmp_path / "program.cu")
    Path(path).write_text(KERNEL)
    trace = SourceMap([Image("")]).trace(site((header, 9), (path, 3), ("/gone/main.cu", 2)))
    assert trace == [SourceLocation(path, 3, "out[index] = 42;"), SourceLocation("/gone/main.cu", 2, "")]


def test_a_stored_image_keeps_the_text_of_a_header_that_is_gone():
    source_map = SourceMap([Image("", {"/gone/a.h": KERNEL})])
    assert source_map.locate(site(("/gone/a.h", 3))).text == "out[index] = 42;"


def test_without_line_information_the_ptx_is_shown():
    assert SourceMap([]).locate(site()) == SourceLocation("<PTX>", 7, "ret;")


def test_a_file_name_from_ptx_is_not_trusted():
    assert SourceMap([]).locate(site(("/dev/zero", 1))).text == ""


def test_caller_location():
    assert caller_location().text.startswith("assert caller_location()")


def test_plain_ptx_maps_to_the_string_that_it_was_just_compiled_from():
    ptx = compiled('extern "C" __global__ void plain(int *out) { out[threadIdx.y] = 43; }', "--ptx").ptx
    name = re.search(r'\.file\s+1 "(.*?)"', ptx)[1]
    location = SourceMap([Image(ptx)]).locate_line(name, 1)
    assert location.file == __file__ and location.text.startswith("ptx = compiled(")
