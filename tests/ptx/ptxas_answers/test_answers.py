"""Constant expressions, initialisers and declarations mean what ptxas takes them for."""

import json

import numpy as np
import pycuda.driver as cuda
import pytest
from support.bare import Device

from . import cases
from .recording import PATH

DECLARATIONS, PROGRAMS = json.loads(PATH.read_text()).values()
REFUSED = [cases.declaration_text(case) for case, answer in DECLARATIONS.items() if answer is None]
REFUSED += [cases.program_text(case) for case, answer in PROGRAMS.items() if answer is None]


def test_every_case_is_recorded():
    assert {*cases.declarations(), *cases.PROGRAMS.splitlines()} == {*DECLARATIONS, *PROGRAMS}


@pytest.mark.parametrize("case", [case for case, answer in DECLARATIONS.items() if answer is not None])
def test_a_variable_has_the_bytes_that_ptxas_gives_it(case):
    device = Device(cases.declaration_text(case))
    assert device.variables["v"][: device.module.variables["v"].size].tobytes().hex() == DECLARATIONS[case]


@pytest.mark.parametrize("case", [case for case, answer in PROGRAMS.items() if answer])
def test_what_ptxas_accepts_runs(fresh_context, case):
    out = np.zeros(1, np.uint64)
    cuda.module_from_buffer(cases.program_text(case).encode()).get_function("k")(cuda.InOut(out), block=(1, 1, 1))
    assert out[0] == 7


def test_what_ptxas_refuses_does_not_load(fresh_context):
    def loads(text):
        try:
            return bool(cuda.module_from_buffer(text.encode()))
        except cuda.Error:
            return False

    assert [text.removeprefix(cases.HEADER) for text in REFUSED if loads(text)] == []
