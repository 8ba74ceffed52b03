from __future__ import annotations

from fakecuda.cublas._library import Handle, api, find_handle


@api
def cublasCreate() -> int:
    return Handle().handle


@api
def cublasDestroy(handle: int) -> None:
    find_handle(handle).destroy()


@api
def cublasSetStream(handle: int, streamId: int) -> None:
    find_handle(handle).stream_handle = streamId
