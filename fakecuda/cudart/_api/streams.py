"""Streams, their attributes, and host functions."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._cuda_abi.checks import check_flags
from fakecuda._cuda_abi.launch_attributes import describe_value, read_value
from fakecuda._runtime.code import launch_attributes
from fakecuda._runtime.errors import Code, CudaError
from fakecuda._runtime.streams.callbacks import HostCall, stream_callback
from fakecuda.cudart import _contexts
from fakecuda.cudart._errors import Status
from fakecuda.cudart._handles import find_stream, uncaptured_stream
from fakecuda.cudart._library import api
from fakecuda.cudart._types import types


@api
def cudaStreamCreate() -> int:
    return cudaStreamCreateWithPriority(0, 0)


@api
def cudaStreamCreateWithFlags(flags: int) -> int:
    return cudaStreamCreateWithPriority(flags, 0)


@api
def cudaStreamCreateWithPriority(flags: int, priority: int) -> int:
    return rt.Stream(_contexts.usable_context(), flags, priority).handle


@api
def cudaStreamDestroy(stream: int) -> None:
    found = find_stream(stream)
    if found.handle != stream:
        raise CudaError(Code.INVALID_HANDLE, "a default stream cannot be destroyed")
    found.destroy()


@api
def cudaDeviceGetStreamPriorityRange() -> tuple[int, int]:
    return _contexts.usable_context().device.profile.priority_range


@api
def cudaStreamGetPriority(hStream: int) -> int:
    return find_stream(hStream).priority


@api
def cudaStreamGetFlags(hStream: int) -> int:
    return find_stream(hStream).flags


@api
def cudaStreamGetId(hStream: int) -> int:
    return find_stream(hStream).handle


@api
def cudaStreamGetDevice(hStream: int) -> int:
    return find_stream(hStream).context.device.ordinal


@api
def cudaStreamGetAttribute(hStream: int, attr: int) -> Any:
    return describe_value(
        launch_attributes.get_stream_attribute(find_stream(hStream), attr), types.cudaLaunchAttributeValue
    )


@api
def cudaStreamSetAttribute(hStream: int, attr: int, value: Struct) -> None:
    launch_attributes.set_stream_attribute(find_stream(hStream), attr, read_value(attr, value))


@api
def cudaStreamCopyAttributes(dst: int, src: int) -> None:
    launch_attributes.copy_stream_attributes(find_stream(dst), find_stream(src))


@api
def cudaStreamSynchronize(stream: int) -> None:
    find_stream(stream).synchronize()


@api
def cudaStreamQuery(stream: int) -> Any:
    return None if find_stream(stream).query() else Status.cudaErrorNotReady


@api
def cudaLaunchHostFunc(stream: int, fn: int, userData: int) -> None:
    find_stream(stream).submit(HostCall(fn, userData))


@api
def cudaStreamAddCallback(stream: int, callback: int, userData: int, flags: int) -> None:
    check_flags(flags, 0)
    found = uncaptured_stream(stream)
    found.submit(stream_callback(callback, stream, userData, found.context))
