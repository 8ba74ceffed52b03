"""As in cuFFT, it is the plan that chooses the types. A function's name only implies a direction."""

from __future__ import annotations

import numpy as np

from fakecuda._math import Address, Call, Failure, Operand, vector
from fakecuda._runtime import invalid_value
from fakecuda.cufft._arithmetic import Arithmetic
from fakecuda.cufft._library import Status, library
from fakecuda.cufft._plans import find_plan
from fakecuda.cufft._transforms import FORWARD, INVERSE

_JUNK = 0xFF  # a NaN of every floating-point type


def _is_in_place(source: Operand, target: Operand) -> bool:
    """Whether each row of the result starts where that of the input does."""
    rows = [
        [
            stride * each.dtype.itemsize
            for count, stride in zip(each.shape[:-1], each.strides, strict=False)
            if count > 1
        ]
        for each in (source, target)
    ]
    return source.address == target.address and rows[0] == rows[1]


@library.forms("cufftXtExec", "cufftExecC2C", "cufftExecZ2Z")
def execute(plan: int, idata: Address, odata: Address, direction: int) -> None:
    found = find_plan(plan)
    transform = found.made()
    if direction not in (FORWARD, INVERSE):
        raise invalid_value(f"the direction is {direction}, and must be CUFFT_FORWARD or CUFFT_INVERSE")
    if transform.direction not in (direction, None):
        raise invalid_value(f"the plan goes only {'from' if direction == INVERSE else 'to'} real data")
    if transform.work_size and not found.work_area:
        raise Failure(Status.CUFFT_NO_WORKSPACE, f"the plan needs {transform.work_size} bytes from cufftSetWorkArea")
    source, target = transform.operands(idata, odata)
    call, arithmetic = Call(found), Arithmetic(transform, direction)
    (call.updates if transform.overwrites_input else call.reads)(source)
    call.writes(target)
    if not _is_in_place(source, target):
        call.require_apart(target, source)
    work_area = call.writes(vector("workArea", found.work_area, np.uint8, transform.work_size))
    is_programs = not found.owns_work_area

    def compute() -> None:
        if is_programs:  # which must keep nothing there
            work_area.store(_JUNK)
        arithmetic.run(source, target)

    call.submit(compute)


@library.forms("cufftExecR2C", "cufftExecD2Z")
def execute_forward(plan: int, idata: Address, odata: Address) -> None:
    execute(plan, idata, odata, FORWARD)


@library.forms("cufftExecC2R", "cufftExecZ2D")
def execute_inverse(plan: int, idata: Address, odata: Address) -> None:
    execute(plan, idata, odata, INVERSE)
