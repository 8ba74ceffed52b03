"""Stream work that NumPy does in the place of CuPy's precompiled kernels."""

from __future__ import annotations

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fakecuda import _runtime as rt
from fakecuda._cuda_abi.streams import stream_behind
from fakecuda._runtime.streams.library_calls import LibraryCall, Use
from fakecuda.cudart._library import library


class Operand(NamedTuple):
    """Contiguous elements in device memory."""

    name: str
    address: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    is_read: bool = True
    is_written: bool = False

    @property
    def span(self) -> rt.Span:
        return rt.Span(self.address, math.prod(self.shape) * self.dtype.itemsize)

    def view(self) -> NDArray[Any]:
        if not self.span.width:
            return np.empty(self.shape, self.dtype)
        return self.span.view().view(self.dtype).reshape(self.shape)

    def uses(self) -> list[Use]:
        kinds = [False] * self.is_read + [True] * self.is_written
        return [Use(self.name, self.span, writes) for writes in kinds if self.span.width]


def submit(function: str, action: Callable[..., object], *operands: Operand) -> None:
    """In CuPy's current stream. `action` gets a NumPy array for each operand."""

    def compute() -> None:
        with np.errstate(all="ignore"):
            action(*(operand.view() for operand in operands))

    cuda = import_module("cupy.cuda")
    uses = [use for operand in operands for use in operand.uses()]
    try:
        stream = stream_behind(cuda.get_current_stream().ptr, rt.implicit_context)
        for use in uses:
            use.memory(stream.context, accepts_freed=stream.capture is not None)
        stream.submit(LibraryCall(function, compute, uses))
    except rt.CudaError as error:
        cuda.runtime.check_status(library.fail(function, error))
