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
PREDICATE_PARAMETER = next(text for text in REFUSED if "f(.reg .pred x)" in text)
PADDING = " " * 70_000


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


def loads(text):
    try:
        return bool(cuda.module_from_buffer(text.encode()))
    except cuda.Error:
        return False


@pytest.mark.parametrize("padding", ["", PADDING], ids=["short", "long"])
def test_what_ptxas_refuses_does_not_load(fresh_context, padding):
    texts = [text for text in REFUSED if not (padding and text == PREDICATE_PARAMETER)]
    assert [text.removeprefix(cases.HEADER) for text in texts if loads(text + padding)] == []


def test_in_long_text_a_kernel_that_ptxas_makes_no_code_for_is_refused(fresh_context):
    with pytest.raises(cuda.Error, match="JIT compilation failed"):
        cuda.module_from_buffer((PREDICATE_PARAMETER + PADDING).encode()).get_function("k")


@pytest.mark.xfail(reason="its code is made only in get_function", raises=AssertionError, strict=True)
def test_in_long_text_that_kernel_is_refused_at_load(fresh_context):
    assert not loads(PREDICATE_PARAMETER + PADDING)
