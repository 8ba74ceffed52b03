"""Operands in the wrong block of a cluster. misplaced.txt has what an H100 printed for each pair of arguments."""

from pathlib import Path

import pycuda.driver as cuda
import pytest
from support.native import nvcc, run_alone
from support.register_kernels import columns, run

SOURCE = Path(__file__).with_name("misplaced.cu")
PAIRS = ".explicitcluster .reqnctapercluster 2"
SYNC = "barrier.cluster.arrive; barrier.cluster.wait"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("misplaced") / "program"
    nvcc("-w", "-arch=sm_90", SOURCE, "-lcuda", "-o", path)
    return path


@pytest.mark.parametrize(
    "line", SOURCE.with_suffix(".txt").read_text().splitlines(), ids=lambda line: line.split(":")[0]
)
def test_each_case_prints_what_a_gpu_does(program, line):
    assert run_alone(program, *line.split(":")[0].split()).stdout == f"{line}\n"


def update_word_of(rank, operation):
    """Each of two blocks applies 3 to a word that holds 6."""
    body = f"""st.shared.b64 [s], 6; {SYNC}; xor.b32 u, t, {rank}; mapa.shared::cluster.u32 u, s, u;
        red.shared::cluster.{operation} [u], 3; {SYNC}; ld.shared.b32 o0, [s]"""
    return run(body, columns([0, 0]), 1, block=1, directives=PAIRS).ravel().tolist()


@pytest.mark.parametrize(
    ("operation", "result"), [("min.s64", 3), ("max.u64", 6), ("and.b64", 2), ("or.b64", 7), ("xor.b64", 5)]
)
def test_wide_atomics_that_a_gpu_loses_are_refused_only_in_another_block(fresh_context, operation, result):
    assert update_word_of(0, operation) == [result] * 2
    with pytest.raises(cuda.LogicError, match="illegal instruction") as caught:
        update_word_of(1, operation)
    assert "an H100 loses such updates" in caught.value.__notes__[0]
