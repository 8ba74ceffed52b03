from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._math import find_stream
from fakecuda._math.sparse import MatrixDescriptor
from fakecuda._runtime.errors import member
from fakecuda.cusparse._library import Handle, Status, api, find_handle, forms, types

_UNKNOWN = b"unrecognized error code"
_MEANINGS = {
    "NOT_INITIALIZED": "initialization error",
    "ALLOC_FAILED": "out of memory",
    "ARCH_MISMATCH": "architecture mismatch",
    "MAPPING_ERROR": "texture memory mapping error",
    "EXECUTION_FAILED": "kernel launch failure",
    "NOT_SUPPORTED": "operation not supported",
}


@api
def cusparseCreate() -> int:
    return Handle().handle


@api
def cusparseDestroy(handle: int) -> None:
    if handle:
        find_handle(handle).destroy()


@api
def cusparseGetVersion(handle: int) -> int:
    return int(types.CUSPARSE_VERSION)


@api
def cusparseGetProperty(typename: int) -> int:
    return int(getattr(types, f"CUSPARSE_VER_{member(types.libraryPropertyType, typename).name.partition('_')[0]}"))


@api
def cusparseGetErrorName(status: int) -> bytes:
    return str(Status(status).name).encode() if isinstance(status, Status) else _UNKNOWN


@api
def cusparseGetErrorString(status: int) -> bytes:
    if not isinstance(status, Status):
        return _UNKNOWN
    name = str(status.name).removeprefix("CUSPARSE_STATUS_")
    return _MEANINGS.get(name, name.lower().replace("_", " ")).encode()


@api
def cusparseSetStream(handle: int, streamId: int) -> None:
    found = find_handle(handle)
    find_stream(streamId)
    found.stream_handle = streamId


@api
def cusparseGetStream(handle: int) -> int:
    return find_handle(handle).stream_handle


@api
def cusparseSetPointerMode(handle: int, mode: int) -> None:
    find_handle(handle).has_device_scalars = bool(member(types.cusparsePointerMode_t, mode))


@api
def cusparseGetPointerMode(handle: int) -> int:
    return int(find_handle(handle).has_device_scalars)


@api
def cusparseCreateMatDescr() -> int:
    return MatrixDescriptor().register()


@api
def cusparseDestroyMatDescr(descr: int) -> None:
    MatrixDescriptor.destroy(descr)


@forms("cusparseSetMatType", field="kind", enum="cusparseMatrixType_t")
@forms("cusparseSetMatFillMode", field="fill_mode", enum="cusparseFillMode_t")
@forms("cusparseSetMatDiagType", field="diagonal_type", enum="cusparseDiagType_t")
@forms("cusparseSetMatIndexBase", field="base", enum="cusparseIndexBase_t")
def set_field(descr: int, value: int, *, field: str, enum: str) -> None:
    setattr(rt.by_handle(MatrixDescriptor, descr), field, int(member(getattr(types, enum), value)))


@forms("cusparseGetMatType", field="kind")
@forms("cusparseGetMatFillMode", field="fill_mode")
@forms("cusparseGetMatDiagType", field="diagonal_type")
@forms("cusparseGetMatIndexBase", field="base")
def get_field(descr: int, *, field: str) -> int:
    return int(getattr(rt.by_handle(MatrixDescriptor, descr), field))
