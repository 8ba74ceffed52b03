"""Index arrays alone: sorts, and the conversions between offsets and rows."""

from __future__ import annotations

import functools

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Failure, Operand, Values
from fakecuda._math.sparse import MatrixDescriptor, checked_offsets, expand, offsets_of_sorted
from fakecuda._runtime.errors import member
from fakecuda.cusparse._library import SparseCall, Status, buffer_queries, require, serves, types


def _base(call: SparseCall) -> int:
    require(call.given.m >= 0, f"m cannot be {call.given.m}")
    return int(member(types.cusparseIndexBase_t, call.given.idxBase))


@serves("Xcoo2csr")
def coo_to_csr(call: SparseCall) -> None:
    base, m, rows = _base(call), call.given.m, call.indices("cooRowInd", call.given.nnz)
    if m:
        call.reads(rows)
        offsets = call.writes(call.indices("csrRowPtr", m + 1))
        call.submit(lambda: offsets.store(offsets_of_sorted(rows, base, m) + base))


@serves("Xcsr2coo")
def csr_to_coo(call: SparseCall) -> None:
    base, m, nnz = _base(call), call.given.m, call.given.nnz
    rows = call.indices("cooRowInd", nnz)
    if m and nnz:
        call.writes(rows)
        offsets = call.reads(call.indices("csrRowPtr", m + 1))

        def convert() -> None:
            expanded = expand(checked_offsets(offsets, base, nnz))
            rows.view()[: len(expanded)] = expanded + base

        call.submit(convert)


@serves("CreateIdentityPermutation")
def identity(call: SparseCall) -> None:
    permutation = call.writes(call.indices("P", call.given.n))
    call.submit(lambda: permutation.store(np.arange(call.given.n)))


def _has_work(call: SparseCall) -> bool:
    sizes = call.given.m, call.given.n, call.given.nnz
    require(min(sizes) >= 0, "m, n and nnz cannot be negative")
    return all(sizes)


def _permuted(call: SparseCall, *names: str) -> list[Operand]:
    if not call.given.P:
        raise Failure(Status.CUSPARSE_STATUS_INTERNAL_ERROR, "P is null")
    call.buffer()
    call.stream.refuse_capture()
    return [call.updates(call.indices(name, call.given.nnz)) for name in (*names, "P")]


def _sort(major: Values, minor: Values, arrays: list[Operand]) -> None:
    order = np.argsort((major.astype(np.int64) << 32) + minor[: len(major)], kind="stable")
    for array in arrays:
        array.view()[: len(order)] = array.view()[order]


def sort_coordinates(names: tuple[str, str], call: SparseCall) -> None:
    if _has_work(call):
        arrays = _permuted(call, *names)
        call.submit(lambda: _sort(arrays[0].view(), arrays[1].view(), arrays))


def sort_compressed(count: str, call: SparseCall) -> None:
    base = rt.by_handle(MatrixDescriptor, call.given.descrA).base
    if _has_work(call):
        offsets, arrays = (
            call.reads(call.indices("offsets", getattr(call.given, count) + 1)),
            _permuted(call, "indices"),
        )
        call.submit(lambda: _sort(expand(checked_offsets(offsets, base, call.given.nnz)), arrays[0].view(), arrays))


buffer_queries(*(f"X{form}sort_bufferSizeExt" for form in ("coo", "csr", "csc")))
serves("XcoosortByRow")(functools.partial(sort_coordinates, ("cooRows", "cooCols")))
serves("XcoosortByColumn")(functools.partial(sort_coordinates, ("cooCols", "cooRows")))
serves("Xcsrsort")(functools.partial(sort_compressed, "m"))
serves("Xcscsort")(functools.partial(sort_compressed, "n"))
