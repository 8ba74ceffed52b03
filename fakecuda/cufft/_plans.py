"""A plan: a transform, a stream and a work area."""

from __future__ import annotations

import itertools

from fakecuda import _runtime as rt
from fakecuda._math import Failure, LibraryHandle, scipy
from fakecuda._math.handles import current_context
from fakecuda._runtime.streams.capture_modes import refuse_unsafe_call
from fakecuda.cufft._library import Status
from fakecuda.cufft._transforms import Transform

_numbers = itertools.count(1)


class Plan(LibraryHandle):
    """Programs know it by a small `int`, whose negative is its key among the runtime's handles."""

    noun = "a cuFFT plan"
    transform: Transform | None = None
    allocates = True
    work_area = 0
    is_patient = False  # a property that only tunes a GPU's kernels
    _own_area: rt.Allocation | None = None

    def __init__(self) -> None:
        self.number = next(_numbers)
        super().__init__(-self.number)

    def make(self, transform: Transform) -> int:
        """Returns the size of the work area."""
        if self.transform is not None:
            raise Failure(Status.CUFFT_INVALID_PLAN, "the plan has been made already")
        scipy("fft")
        size, context = transform.work_size, current_context()
        try:
            refuse_unsafe_call()
            if self.allocates and size:
                self._own_area = rt.allocate(context, size, label="work area of a cuFFT plan")
                self.work_area = self._own_area.address
        except rt.CudaError as error:
            raise Failure(Status.CUFFT_INTERNAL_ERROR, error.detail) from None
        self.transform = transform
        return size

    def made(self) -> Transform:
        if self.transform is None:
            raise Failure(Status.CUFFT_INVALID_PLAN, "the plan has not been made: call a cufftMakePlan function first")
        return self.transform

    @property
    def owns_work_area(self) -> bool:
        return self._own_area is not None

    def use_work_area(self, address: int) -> None:
        own, self._own_area, self.work_area = self._own_area, None, address
        if own is not None and not own.freed:
            rt.free(own)

    def destroy(self) -> None:
        super().destroy()
        self.use_work_area(0)


def find_plan(number: int) -> Plan:
    if (plan := rt.handles.get(Plan, -number)) is None:
        raise Failure(Status.CUFFT_INVALID_PLAN, f"{number} is not {Plan.noun}: it was destroyed, or never created")
    return plan
