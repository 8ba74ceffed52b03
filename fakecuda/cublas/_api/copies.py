"""Copies of vectors and matrices between the host and the device, and the allocations of cublas.h."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import BufferAddress
from fakecuda._math import Address, Failure, find_stream
from fakecuda._math.handles import current_context
from fakecuda._runtime.memory import pointers
from fakecuda._runtime.memory.transfers import Direction
from fakecuda.cublas._library import Status, api, forms

_UP, _DOWN = Direction.HOST_TO_DEVICE, Direction.DEVICE_TO_HOST


def _copy(
    width: int, height: int, source: int, source_pitch: int, target: int, target_pitch: int,
    direction: int, stream: int | None,
) -> None:  # fmt: skip
    try:
        if height < 0 or min(source_pitch, target_pitch) < width:
            raise rt.invalid_value("the count is negative, or a leading dimension is less than the number of rows")
        ends = [
            rt.Span.box(*end) for end in ((target, width, height, target_pitch), (source, width, height, source_pitch))
        ]
        for address, span in zip((target, source), ends, strict=True):
            if span.size and (not address or (isinstance(address, BufferAddress) and address.size < span.extent)):
                raise rt.invalid_value(f"a pointer is null, or its buffer has fewer than {span.extent} bytes")
        rt.copy(find_stream(stream or 0), ends[0], ends[1], direction, asynchronous=stream is not None, owner=source)
    except rt.CudaError as error:
        raise Failure(Status.CUBLAS_STATUS_MAPPING_ERROR, error.detail) from None


@forms("cublasSetVectorAsync", direction=_UP)
@forms("cublasGetVectorAsync", direction=_DOWN)
def copy_vector_async(
    n: int, elemSize: int, x: Address, incx: int, y: Address, incy: int, stream: int | None, *, direction: int
) -> None:
    if min(elemSize, incx, incy) <= 0:
        raise rt.invalid_value("the size of an element and the increments must be positive")
    _copy(elemSize, n, x, incx * elemSize, y, incy * elemSize, direction, stream)


@forms("cublasSetVector", direction=_UP)
@forms("cublasGetVector", direction=_DOWN)
def copy_vector(n: int, elemSize: int, x: Address, incx: int, y: Address, incy: int, *, direction: int) -> None:
    copy_vector_async(n, elemSize, x, incx, y, incy, None, direction=direction)


@forms("cublasSetMatrixAsync", direction=_UP)
@forms("cublasGetMatrixAsync", direction=_DOWN)
def copy_matrix_async(
    rows: int, cols: int, elemSize: int, A: Address, lda: int, B: Address, ldb: int, stream: int | None,
    *, direction: int,
) -> None:  # fmt: skip
    if min(rows, cols) < 0 or min(elemSize, lda, ldb) <= 0:
        raise rt.invalid_value("a dimension is negative, or a size or a leading dimension is not positive")
    _copy(rows * elemSize, cols, A, lda * elemSize, B, ldb * elemSize, direction, stream)


@forms("cublasSetMatrix", direction=_UP)
@forms("cublasGetMatrix", direction=_DOWN)
def copy_matrix(
    rows: int, cols: int, elemSize: int, A: Address, lda: int, B: Address, ldb: int, *, direction: int
) -> None:
    copy_matrix_async(rows, cols, elemSize, A, lda, B, ldb, None, direction=direction)


@api
def cublasAlloc(n: int, elemSize: int) -> int:
    if min(n, elemSize) <= 0:
        raise rt.invalid_value("the count and the size of an element must be positive")
    return rt.allocate(current_context(), n * elemSize).address


@api
def cublasFree(devicePtr: Address) -> None:
    pointers.free_device(devicePtr)
