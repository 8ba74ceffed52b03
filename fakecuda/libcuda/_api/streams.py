"""Streams, their attributes, and host functions."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Struct, needs
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._cuda_abi.launch_attributes import describe_value, read_value
from fakecuda._runtime import Code, CudaError
from fakecuda._runtime.code import launch_attributes
from fakecuda._runtime.streams.callbacks import HostCall, stream_callback
from fakecuda.libcuda._handles import find_stream, usable_context
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


@api
def cuStreamCreate(Flags: int) -> int:
    return cuStreamCreateWithPriority(Flags, 0)


@api
def cuStreamCreateWithPriority(flags: int, priority: int) -> int:
    return rt.Stream(usable_context(), flags, priority).handle


@api
def cuStreamDestroy(hStream: int) -> None:
    stream = find_stream(hStream)
    if stream.handle != hStream:
        raise CudaError(Code.INVALID_HANDLE, "a default stream cannot be destroyed")
    stream.destroy()


@api
def cuStreamGetPriority(hStream: int) -> int:
    return find_stream(hStream).priority


@api
def cuStreamGetFlags(hStream: int) -> int:
    return find_stream(hStream).flags


@api
def cuStreamGetId(hStream: int) -> int:
    return find_stream(hStream).handle


@api
def cuStreamGetDevice(hStream: int) -> int:
    return find_stream(hStream).context.device.ordinal


@api
def cuStreamGetCtx(hStream: int) -> int:
    return find_stream(hStream).context.handle


@api
@needs("pCtx", "pGreenCtx")
def cuStreamGetCtx_v2(hStream: int) -> tuple[int, int]:
    return cuStreamGetCtx(hStream), cuStreamGetGreenCtx(hStream)


@api
def cuStreamGetGreenCtx(hStream: int) -> int:
    """No green context can be made here."""
    find_stream(hStream)
    return 0


@api
def cuStreamGetAttribute(hStream: int, attr: int) -> Any:
    value = launch_attributes.get_stream_attribute(find_stream(hStream), attr)
    return describe_value(value, types.CUlaunchAttributeValue)


@api
def cuStreamSetAttribute(hStream: int, attr: int, value: Struct) -> None:
    launch_attributes.set_stream_attribute(find_stream(hStream), attr, read_value(attr, value))


@api
def cuStreamCopyAttributes(dst: int, src: int) -> None:
    launch_attributes.copy_stream_attributes(find_stream(dst), find_stream(src))


@api
def cuStreamSynchronize(hStream: int) -> None:
    find_stream(hStream).synchronize()


@api
def cuStreamQuery(hStream: int) -> Any:
    return None if find_stream(hStream).query() else types.CUresult.CUDA_ERROR_NOT_READY


@api
def cuLaunchHostFunc(hStream: int, fn: int, userData: int) -> None:
    find_stream(hStream).submit(HostCall(fn, userData))


@api
def cuStreamAddCallback(hStream: int, callback: int, userData: int, flags: int) -> None:
    check_flags(flags, 0)
    stream = find_stream(hStream)
    stream.refuse_capture()
    stream.submit(stream_callback(callback, hStream, userData, stream.context))
