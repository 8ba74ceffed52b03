"""Operations on a sparse vector and a dense one."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import DType, Operand, Values, dtype_of, vector, widen
from fakecuda._math.sparse import checked_indices
from fakecuda.cusparse._descriptors import (
    BF16,
    C16,
    C32,
    CBF16,
    F16,
    F32,
    I8,
    I32,
    MOVABLE_TYPES,
    STANDARD_TYPES,
    DenseVector,
    Operation,
    SparseVector,
    index_dtype,
)
from fakecuda.cusparse._library import SparseCall, buffer_queries, not_on_a_gpu, require, serves

_DOT_TYPES = {(each, each) for each in STANDARD_TYPES}
_DOT_TYPES |= {(F16, F32), (BF16, F32), (C16, C32), (CBF16, C32), (I8, I32), (I8, F32)}


class _Pair(NamedTuple):
    x: Operand  # the sparse vector's values
    y: Operand
    places: Callable[[], Values]  # for the action
    value_type: int

    @property
    def scalar_dtype(self) -> DType:
        if self.value_type not in MOVABLE_TYPES or self.value_type == I8:
            raise not_on_a_gpu("this operation on integers")
        return widen(np.empty(0, self.x.dtype)).dtype


def _pair(call: SparseCall) -> _Pair:
    x, y = rt.by_handle(SparseVector, call.given.vecX), rt.by_handle(DenseVector, call.given.vecY)
    size, base = x.size, x.base
    require(size == y.size, f"vecX has the size {size}, and vecY has the size {y.size}")
    if x.value_type != y.value_type or x.value_type not in MOVABLE_TYPES:
        raise not_on_a_gpu("vectors of these types")
    dtype = dtype_of(x.value_type)
    indices = call.reads(vector("vecX's indices", x.indices, index_dtype(x.index_type), x.nnz))
    operands = vector("vecX's values", x.values, dtype, x.nnz), vector("vecY", y.values, dtype, size)
    return _Pair(*operands, lambda: checked_indices(indices, base, size), x.value_type)


@serves("Gather")
def gather(call: SparseCall) -> None:
    x, y, places, _ = _pair(call)
    call.reads(y, may_be_unwritten=True)
    call.writes(x)
    if x.address == y.address:
        call.require_apart(x, y)
    call.submit(lambda: np.copyto(x.view(), y.view()[places()]))


@serves("Scatter")
def scatter(call: SparseCall) -> None:
    x, y, places, _ = _pair(call)
    call.reads(x, may_be_unwritten=True)
    call.writes(y)
    if x.address == y.address:
        call.require_apart(y, x)
    call.submit(lambda: y.view().put(places(), x.view()))


@serves("Axpby")
def axpby(call: SparseCall) -> None:
    x, y, places, _ = pair = _pair(call)
    alpha, beta = call.factor("alpha", pair.scalar_dtype), call.factor("beta", pair.scalar_dtype)
    call.reads(x)
    call.writes(y)

    def compute() -> None:
        result = beta() * call.reads(y).load() if beta() else np.zeros(y.shape, pair.scalar_dtype)
        result[places()] += alpha() * x.load()
        y.store(result)

    call.submit(compute)


@serves("Rot")
def rot(call: SparseCall) -> None:
    x, y, places, _ = pair = _pair(call)
    cosine, sine = call.factor("c_coeff", pair.scalar_dtype), call.factor("s_coeff", pair.scalar_dtype)
    call.updates(x)
    call.writes(call.reads(y, may_be_unwritten=True))

    def compute() -> None:
        chosen, whole, sparse = places(), y.load(), x.load().copy()
        x.store(cosine() * sparse + sine() * whole[chosen])
        whole[chosen] = cosine() * whole[chosen] - sine() * sparse
        y.store(whole)

    call.submit(compute)


@serves("SpVV")
def dot(call: SparseCall) -> None:
    x, y, places, value_type = _pair(call)
    dtype = call.compute_type(_DOT_TYPES, value_type)
    operation = Operation(call, "opX", dtype)
    require(operation.conjugates or not operation.transposes, "opX cannot be CUSPARSE_OPERATION_TRANSPOSE")
    call.reads(x)
    call.reads(y, may_be_unwritten=True)
    call.buffer(x.shape[0] and not call.has_device_scalars)
    result = call.result("result", call.given.result, dtype)
    call.submit(lambda: result.store(operation(x.load().astype(dtype)) @ y.load()[places()].astype(dtype)))


buffer_queries("SpVV_bufferSize")
