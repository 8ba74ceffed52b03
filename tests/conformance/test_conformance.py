import json
import shutil
import sys
from functools import partial

import numpy as np
import pytest

from conformance import running
from conformance.comparison import array_difference, difference
from conformance.differences import DIFFERENCES, REFUSED_AS_TYPE_ERRORS, REFUSED_OTHERWISE
from fakecuda import _compile

FOLLOW_NUMPY_2 = {
    "array_arithmetic.scalars_of_other_types",
    "array_corners.objects",
    "array_corners.odd_operands",
    "array_layouts.indexing",
    "arrays.promotion_with_python_scalars",
}
can_build_programs = _compile.wheel_file("bin/nvcc") and shutil.which("g++")

# Their answers depend on the number of multiprocessors.
NEED_A_WHOLE_CARD = {
    "array_corners.objects",
    "scan_corners.order_of_an_exclusive_scan",
    "scan_corners.order_of_an_inclusive_scan",
    "scan_corners.rounding_of_sums",
    "toolkit_corners.random_numbers",
}


def refusal(name):
    return np.array(json.dumps(name))


@pytest.mark.parametrize("case_id", running.case_ids())
def test_case_matches_the_gpu(case_id, run_script, tmp_path):
    if case_id in FOLLOW_NUMPY_2 and np.__version__.startswith("1."):
        pytest.skip("PyCUDA promotes as NumPy does, and this was recorded with NumPy 2")
    env = {"FAKECUDA_DEVICE": "h100"} if case_id in NEED_A_WHOLE_CARD else {}
    got, gpu = running.run_case(case_id, tmp_path, partial(run_script, env=env)), running.recording(case_id)
    rules = json.loads(str(gpu["_rules"]))

    for key in (key for cases in DIFFERENCES.values() for key in cases.get(case_id, ())):
        assert array_difference(got[key], gpu.pop(key), rules), f"{key} is no longer a difference"
    for key, name in REFUSED_OTHERWISE.get(case_id, {}).items():
        gpu[key] = refusal(name)
    if case_id in REFUSED_AS_TYPE_ERRORS:
        for key in gpu.keys() & got.keys():
            if (str(gpu[key]), str(got[key])) == ('"ArgumentError"', '"TypeError"'):
                gpu[key] = got[key]
    assert difference(got, gpu) is None


@pytest.mark.parametrize("words", DIFFERENCES)
def test_the_manual_lists_each_difference(words):
    assert words in (running.HERE.parents[1] / "docs/compatibility.md").read_text()


@pytest.mark.skipif(not can_build_programs, reason="needs g++ and the nvcc extra")
@pytest.mark.parametrize("program_id", running.program_ids())
def test_program_matches_the_gpu(program_id, tmp_path):
    results = running.run_program(program_id, tmp_path, [sys.executable, "-m", "fakecuda", "nvcc"])
    assert difference(results, running.recording(program_id)) is None


def test_every_recording_has_its_case():
    recorded = {path.stem for path in running.HERE.glob("expected/*.npz")}
    assert recorded == {*running.case_ids(), *running.program_ids()}
