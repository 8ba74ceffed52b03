import re
from pathlib import Path

import pytest
from support.bare import HEADER, handwritten

from fakecuda import _cli, _compile
from fakecuda._ptx.decode import STEPS

SOURCE = """#include "factor.h"
extern "C" __global__ void scale(float *x) { x[threadIdx.x] *= FACTOR; }
namespace maths { template <class T> __global__ void fill(T *x) { x[threadIdx.x] = 7; } }
template __global__ void maths::fill(int *);
template __global__ void maths::fill(char *);
"""


@pytest.fixture
def dump(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("kernels.cu").write_text(SOURCE)
    Path("factor.h").write_text("#ifndef FACTOR\n#define FACTOR 4\n#endif\n")

    def run(*arguments):
        status = _cli.main(["dump", *arguments])
        return status, *capsys.readouterr()

    return run


def headings(output):
    return re.findall(r"^== (\S+) after ([\w-]+)", output, re.MULTILINE)


def test_every_pass_is_shown_with_the_users_lines(dump):
    status, output, _ = dump("kernels.cu", "scale")
    assert status == 0
    assert headings(output) == [("scale", step) for step in STEPS]
    assert "after mark-polling: no change" in output
    assert "// kernels.cu:2" in output


def test_chosen_passes_are_shown_in_full_and_in_order(dump):
    _, output, _ = dump("kernels.cu", "--after", "encode", "scale", "--after=contract")
    assert headings(output) == [("scale", "contract"), ("scale", "encode")]
    assert "no change" not in output


@pytest.mark.parametrize(
    ("names", "count"), [([], 3), (["fill"], 2), (["maths::fill"], 2), (["_ZN5maths4fillIiEEvPT_"], 1)]
)
def test_kernels_are_found_by_their_cpp_names(dump, names, count):
    assert len(headings(dump("kernels.cu", *names, "--after", "lower")[1])) == count


def test_nvccs_options_follow_two_dashes(dump):
    assert "0x41000000" in dump("kernels.cu", "scale", "--after", "lower", "--", "-DFACTOR=8", "-arch=sm_80")[1]


def test_an_image_and_its_ptx_give_the_same(dump):
    image = _compile.compile_source(SOURCE, ["-arch=sm_90"], path="kernels.cu")
    Path("stored.cubin").write_bytes(image.to_bytes())
    Path("saved.ptx").write_bytes(b"\xef\xbb\xbf" + image.ptx.replace("\n", "\r\n").encode())
    assert dump("stored.cubin") == dump("saved.ptx")
    assert len(headings(dump("stored.cubin")[1])) == 3 * len(STEPS)


@pytest.mark.parametrize(
    ("arguments", "text", "message"),
    [
        (["absent.cu"], None, "absent.cu: No such file"),
        (["."], None, "Is a directory"),
        (["kernels.cu", "fil"], None, "no kernel named 'fil'. It has: .*scale"),
        (["kernels.cu", "--", "--no-such-option"], None, "no-such-option"),
        (["bad.cu"], "__global__ void k() { oops; }", 'bad.cu does not compile\n.*"oops" is undefined'),
        (["notes.txt"], "words", "notes.txt: the data is not PTX"),
        (["real.cubin"], "\x7fELF\2", "real.cubin: the module is machine code"),
        (["none.ptx"], HEADER, "none.ptx has no kernel"),
        (["k.ptx", "--", "-G"], HEADER, "options apply to a .cu file"),
        (["k.ptx"], handwritten("frobnicate.b32 %t;"), r"k.ptx: .*frobnicate.b32 is not supported \(PTX line 8"),
    ],
)
def test_bad_input_is_named(dump, arguments, text, message):
    if text:
        Path(arguments[0]).write_text(text)
    status, output, errors = dump(*arguments)
    assert status and not output
    assert re.search(message, errors)


def test_an_unknown_pass_is_refused_with_the_known_ones(run_fakecuda):
    done = run_fakecuda("dump", "k.cu", "--after", "vectorise")
    assert done.returncode == 2
    assert "merge-loads" in done.stderr
