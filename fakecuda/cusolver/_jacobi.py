"""The settings and the habits of the Jacobi routines, whose results come from LAPACK here."""

from __future__ import annotations

import math

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Failure, Values
from fakecuda._math.descriptors import Descriptor
from fakecuda._runtime.errors import unsupported
from fakecuda.cusolver._library import Status

DEFAULT_SWEEPS = 100
_MOST_SWEEPS_NEEDED = 15


class JacobiInfo(Descriptor):
    noun = "a syevjInfo_t or a gesvdjInfo_t"
    max_sweeps = DEFAULT_SWEEPS
    sorts = True  # only the batched routines ask
    was_batched = False
    sweeps = 0

    def start(self, order: int, is_batched: bool) -> None:
        """An H100 took 3, 5 and 8 sweeps for random matrices of order 3, 8 and 30."""
        needed = min(_MOST_SWEEPS_NEEDED, math.ceil(1.5 * math.log2(max(1, order))))
        if self.max_sweeps < needed:
            stop = f"stopping after {self.max_sweeps} sweeps"
            raise unsupported(f"{stop}: a GPU needs about {needed} for a matrix of order {order} to converge")
        self.sweeps, self.was_batched = needed, is_batched


def finished_info(handle: int) -> JacobiInfo:
    info = rt.by_handle(JacobiInfo, handle)
    if info.was_batched:
        raise Failure(Status.CUSOLVER_STATUS_NOT_SUPPORTED, "the batched routines keep no sweeps and no residual")
    return info


def phases(vectors: Values) -> Values:
    """Factors that make each column's largest element positive, as small rotations of the identity mostly leave it."""
    if not vectors.size:
        return np.ones((*vectors.shape[:-2], 1, vectors.shape[-1]), vectors.dtype)
    largest = np.take_along_axis(vectors, abs(vectors).argmax(-2)[..., None, :], -2)
    factors: Values = abs(largest) / largest
    return factors


def unsort(values: Values, vectors: Values, *others: Values) -> None:
    """Moves each value and its columns to the place that the rotations would have left them in."""
    if values.size:
        order = abs(vectors[..., : values.shape[-1]]).argmax(-2).argsort(-1, kind="stable")
        values[...] = np.take_along_axis(values, order, -1)
        for each in vectors, *others:
            each[..., : values.shape[-1]] = np.take_along_axis(each, order[..., None, :], -1)
