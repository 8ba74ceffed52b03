"""Stream-ordered allocation and its pools."""

from __future__ import annotations

import ctypes
from typing import Any

from fakecuda import _runtime as rt
from fakecuda._abi import InOut, Variant
from fakecuda._runtime import by_handle
from fakecuda._runtime.errors import Code, CudaError, invalid_value, member
from fakecuda._runtime.memory import pools, stream_ordered
from fakecuda._runtime.memory.pools import Pool, PoolAttribute
from fakecuda._runtime.streams.capture_modes import exchange_capture_mode
from fakecuda.libcuda._handles import find_stream, stream_for_work
from fakecuda.libcuda._library import api
from fakecuda.libcuda._types import types


@api
def cuMemAllocAsync(bytesize: int, hStream: int) -> int:
    return stream_ordered.allocate_async(stream_for_work(hStream), bytesize, None)


@api
def cuMemAllocFromPoolAsync(bytesize: int, pool: int, hStream: int) -> int:
    return stream_ordered.allocate_async(stream_for_work(hStream), bytesize, by_handle(Pool, pool))


@api
def cuMemFreeAsync(dptr: int, hStream: int) -> None:
    stream_ordered.free_async(find_stream(hStream), dptr)


@api
def cuDeviceGetDefaultMemPool(dev: int) -> int:
    return pools.default_pool(rt.device(dev)).handle


@api
def cuDeviceGetMemPool(dev: int) -> int:
    return pools.current_pool(rt.device(dev)).handle


def _type_of(attribute: PoolAttribute) -> Any:
    return ctypes.c_int if attribute.is_switch else ctypes.c_uint64


@api
def cuMemPoolGetAttribute(pool: int, attr: int) -> Any:
    attribute = member(PoolAttribute, attr)
    return _type_of(attribute)(by_handle(Pool, pool).attribute(attribute))


@api
def cuMemPoolSetAttribute(pool: int, attr: int, value: Variant) -> None:
    attribute = member(PoolAttribute, attr)
    if not value:
        raise invalid_value("value is null")
    by_handle(Pool, pool).set_attribute(attribute, _type_of(attribute).from_address(value).value)


@api
def cuThreadExchangeStreamCaptureMode(mode: InOut) -> int:
    """cuda.core relaxes the mode while it sets a pool's attributes."""
    return exchange_capture_mode(mode)


@api
def cuStreamIsCapturing(hStream: int) -> int:
    stream, statuses = find_stream(hStream), types.CUstreamCaptureStatus
    if stream.blocking_captures():
        raise CudaError(Code.STREAM_CAPTURE_IMPLICIT)
    if stream.capture is None:
        return int(statuses.CU_STREAM_CAPTURE_STATUS_NONE)
    if stream.capture.is_invalidated:
        return int(statuses.CU_STREAM_CAPTURE_STATUS_INVALIDATED)
    return int(statuses.CU_STREAM_CAPTURE_STATUS_ACTIVE)
