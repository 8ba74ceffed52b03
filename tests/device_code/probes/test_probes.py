import json

import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda.compiler import SourceModule

from .recording import PATH, SOURCE, outcome, parse

STATUSES = {
    "an illegal memory access was encountered": 700,
    "misaligned address": 716,
    "invalid program counter": 718,
    "unspecified launch failure": 719,
}
RECORDED = json.loads(PATH.read_text())
# Why we differ, by the start of the probe's key. docs/compatibility.md lists these.
DIFFERENCES = {
    ("local_write 256 ", "local_write 512 ", "local_write 1024 ", "local_write -256 "): "we fault nearer to the array",
    ("constant_read 4096 ",): "we read the memory that lies there",
    ("free_of_a_foreign_pointer ", "call_as_another_type "): "we fault where a GPU goes on",
    ("product_and_sum_across_a_loop ",): "we do not unroll loops before we fuse",
    ("print_char_size ", "print_star_precision ", "print_long_double ", "print_33_arguments "): "a GPU prints junk",
}


def expectation(probe):
    reasons = [reason for starts, reason in DIFFERENCES.items() if probe.startswith(starts)]
    return pytest.param(probe, marks=[pytest.mark.xfail(strict=True, reason=reason) for reason in reasons])


@pytest.mark.parametrize("probe", [expectation(probe) for probe in RECORDED])
def test_what_the_manuals_leave_open_is_as_on_a_gpu(fresh_context, capsys, probe):
    name, x, threads, shared, out = parse(probe)
    kernel = SourceModule(SOURCE.read_text(), no_extern_c=True, options=["-w"]).get_function(name)
    status = 0
    try:
        kernel(cuda.InOut(out), np.int64(x), block=(threads, 1, 1), shared=shared)
    except cuda.Error as error:
        status = STATUSES[str(error).partition("failed: ")[2]]
    assert outcome(status, out, capsys.readouterr().out) == RECORDED[probe]
