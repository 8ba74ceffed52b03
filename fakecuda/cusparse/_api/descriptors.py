"""Creates, reads and changes the descriptors of the generic API."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from fakecuda import _runtime as rt
from fakecuda._math import Address, host_array
from fakecuda._math.descriptors import Descriptor
from fakecuda._math.sparse import Format
from fakecuda._runtime.errors import member
from fakecuda.cusparse._descriptors import ROW_MAJOR, DenseMatrix, DenseVector, Sparse, SparseVector, index_dtype
from fakecuda.cusparse._library import api, forms, not_on_a_gpu, require, types

_KINDS = {"SpVec": SparseVector, "DnVec": DenseVector, "SpMat": Sparse, "DnMat": DenseMatrix}
_ATTRIBUTES = ("fill_mode", "diagonal_type")


def _both(template: str, **keywords: object) -> Callable[[Any], Any]:
    """A function, and its form for constant descriptors."""
    return forms(*(f"cusparse{template.format(const)}" for const in ("", "Const")), **keywords)


def _check(value_type: int, **sizes: int) -> None:
    member(types.cudaDataType, value_type)
    for name, size in sizes.items():
        require(size >= 0, f"{name} cannot be {size}")


def _check_indices(index_type: int, base: int, nnz: int, room: int) -> None:
    member(types.cusparseIndexType_t, index_type)
    member(types.cusparseIndexBase_t, base)
    require(nnz <= room, f"nnz is {nnz}, which is more than the {room} elements that there are")


@_both("Create{}DnVec")
def create_dense_vector(size: int, values: Address, valueType: int) -> int:
    _check(valueType, size=size)
    return DenseVector(size, values, valueType).register()


@_both("Create{}SpVec")
def create_sparse_vector(
    size: int, nnz: int, indices: Address, values: Address, idxType: int, idxBase: int, valueType: int
) -> int:
    _check(valueType, size=size, nnz=nnz)
    _check_indices(idxType, idxBase, nnz, size)
    return SparseVector(size, nnz, indices, values, idxType, int(idxBase), valueType).register()


@_both("Create{}DnMat")
def create_dense_matrix(rows: int, cols: int, ld: int, values: Address, valueType: int, order: int) -> int:
    _check(valueType, rows=rows, cols=cols)
    least = cols if member(types.cusparseOrder_t, order) == ROW_MAJOR else rows
    require(ld >= least, f"ld is {ld}, and must be at least {least}")
    return DenseMatrix(rows, cols, ld, values, valueType, order).register()


@_both("Create{}Coo")
def create_coordinates(
    rows: int,
    cols: int,
    nnz: int,
    major: Address,
    minor: Address,
    values: Address,
    idxType: int,
    idxBase: int,
    valueType: int,
    *,
    form: Format = Format.COO,
) -> int:
    _check(valueType, rows=rows, cols=cols, nnz=nnz)
    _check_indices(idxType, idxBase, nnz, rows * cols)
    require(max(rows, cols, nnz) <= np.iinfo(index_dtype(idxType)).max, "the matrix is too large for its index type")
    return Sparse(form, rows, cols, nnz, major, minor, values, idxType, int(idxBase), valueType).register()


@_both("Create{}Csr", form=Format.CSR)
@_both("Create{}Csc", form=Format.CSC)
def create_compressed(
    rows: int,
    cols: int,
    nnz: int,
    major: Address,
    minor: Address,
    values: Address,
    majorType: int,
    minorType: int,
    idxBase: int,
    valueType: int,
    *,
    form: Format,
) -> int:
    if member(types.cusparseIndexType_t, majorType) != member(types.cusparseIndexType_t, minorType):
        raise not_on_a_gpu("offsets and indices of different types")
    return int(create_coordinates(rows, cols, nnz, major, minor, values, majorType, idxBase, valueType, form=form))


def _sparse(descr: int, form: Format) -> Sparse:
    found = rt.by_handle(Sparse, descr)
    require(found.format is form, f"the matrix is in the {found.format.name} format, not in {form.name}")
    return found


@_both("{}DnVecGet", kind=DenseVector, fields="size values value_type")
@_both("{}SpVecGet", kind=SparseVector, fields="size nnz indices values index_type base value_type")
@_both("{}DnMatGet", kind=DenseMatrix, fields="rows columns ld values value_type order")
@forms("cusparseDnMatGetStridedBatch", kind=DenseMatrix, fields="batch_count batch_stride")
@forms("cusparseSpMatGetStridedBatch", kind=Sparse, fields="batch_count")
@forms("cusparseSpMatGetSize", kind=Sparse, fields="rows columns nnz")
@forms("cusparseSpMatGetFormat", kind=Sparse, fields="format")
@forms("cusparseSpMatGetIndexBase", kind=Sparse, fields="base")
@forms("cusparseSpVecGetIndexBase", kind=SparseVector, fields="base")
def get(descr: int, *, kind: type[Descriptor], fields: str) -> Any:
    return attrgetter(*fields.split())(rt.by_handle(kind, descr))


@_both("{}CsrGet", form=Format.CSR)
@_both("{}CscGet", form=Format.CSC)
@_both("{}CooGet", form=Format.COO)
def get_sparse(descr: int, *, form: Format) -> tuple[int, ...]:
    a = _sparse(descr, form)
    index_types = [a.index_type] * (1 if form is Format.COO else 2)
    return a.rows, a.columns, a.nnz, a.major, a.minor, a.values, *index_types, a.base, a.value_type


def set_values(descr: int, values: Address, *, kind: Any) -> None:
    rt.by_handle(kind, descr).values = values


def destroy(descr: int, *, kind: type[Descriptor]) -> None:
    kind.destroy(descr)


for _name, _kind in _KINDS.items():
    _both(f"{{}}{_name}GetValues", kind=_kind, fields="values")(get)
    forms(f"cusparse{_name}SetValues", kind=_kind)(set_values)
    forms(f"cusparseDestroy{_name}", kind=_kind)(destroy)


@forms("cusparseCsrSetPointers", form=Format.CSR)
@forms("cusparseCscSetPointers", form=Format.CSC)
@forms("cusparseCooSetPointers", form=Format.COO)
def set_pointers(descr: int, major: Address, minor: Address, values: Address, *, form: Format) -> None:
    found = _sparse(descr, form)
    found.major, found.minor, found.values = major, minor, values


def _check_batch(count: int, *strides: int) -> None:
    require(count > 0 and min(strides) >= 0, "batchCount must be positive, and a stride cannot be negative")


@api
def cusparseDnMatSetStridedBatch(descr: int, batchCount: int, batchStride: int) -> None:
    found = rt.by_handle(DenseMatrix, descr)
    _check_batch(batchCount, batchStride)
    size = found.ld * (found.rows if found.order == ROW_MAJOR else found.columns)
    require(batchCount == 1 or not 0 < batchStride < size, f"batchStride must be 0, or at least {size}")
    found.batch_count, found.batch_stride = batchCount, batchStride


@api
def cusparseCsrSetStridedBatch(
    descr: int, batchCount: int, offsetsBatchStride: int, columnsValuesBatchStride: int
) -> None:
    found = _sparse(descr, Format.CSR)
    _check_batch(batchCount, offsetsBatchStride, columnsValuesBatchStride)
    found.batch_count, found.batch_strides = batchCount, (offsetsBatchStride, columnsValuesBatchStride)


@api
def cusparseCooSetStridedBatch(descr: int, batchCount: int, batchStride: int) -> None:
    found = _sparse(descr, Format.COO)
    _check_batch(batchCount, batchStride)
    found.batch_count, found.batch_strides = batchCount, (batchStride, batchStride)


@forms("cusparseSpMatGetAttribute", sets=False)
@forms("cusparseSpMatSetAttribute", sets=True)
def attribute_of(descr: int, attribute: int, data: Address, dataSize: int, *, sets: bool) -> None:
    found, field = rt.by_handle(Sparse, descr), _ATTRIBUTES[member(types.cusparseSpMatAttribute_t, attribute)]
    value = host_array("data", data, np.int32, 1)
    require(dataSize == value.nbytes, f"dataSize is {dataSize}, and must be {value.nbytes}")
    if sets:
        setattr(found, field, int(value[0]))
    else:
        value[0] = getattr(found, field)
