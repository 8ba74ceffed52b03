"""Filling memory with a byte."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda._abi import Struct
from fakecuda._runtime.errors import invalid_value
from fakecuda.cudart._handles import find_stream
from fakecuda.cudart._library import api


def _fill_now(span: rt.Span, value: int) -> None:
    rt.fill(find_stream(0), span, value & 0xFF)


def _fill_later(span: rt.Span, value: int, stream: int) -> None:
    rt.fill(find_stream(stream), span, value & 0xFF, asynchronous=True)


def _box(pointer: Struct, extent: Struct) -> rt.Span:
    if not (extent.width and extent.height and extent.depth):
        return rt.Span(0, 0)
    if extent.width > pointer.pitch and extent.height * extent.depth > 1:
        raise invalid_value(f"rows of {extent.width} bytes do not fit in a pitch of {pointer.pitch}")
    if extent.height > pointer.ysize and extent.height * extent.depth > 1:
        raise invalid_value(f"{extent.height} rows do not fit in slices of {pointer.ysize}")
    slice_pitch = pointer.pitch * pointer.ysize
    return rt.Span.box(pointer.ptr, extent.width, extent.height, pointer.pitch, extent.depth, slice_pitch)


@api
def cudaMemset(devPtr: int, value: int, count: int) -> None:
    _fill_now(rt.Span(devPtr, count), value)


@api
def cudaMemsetAsync(devPtr: int, value: int, count: int, stream: int) -> None:
    _fill_later(rt.Span(devPtr, count), value, stream)


@api
def cudaMemset2D(devPtr: int, pitch: int, value: int, width: int, height: int) -> None:
    _fill_now(rt.Span.box(devPtr, width, height, pitch), value)


@api
def cudaMemset2DAsync(devPtr: int, pitch: int, value: int, width: int, height: int, stream: int) -> None:
    _fill_later(rt.Span.box(devPtr, width, height, pitch), value, stream)


@api
def cudaMemset3D(pitchedDevPtr: Struct, value: int, extent: Struct) -> None:
    _fill_now(_box(pitchedDevPtr, extent), value)


@api
def cudaMemset3DAsync(pitchedDevPtr: Struct, value: int, extent: Struct, stream: int) -> None:
    _fill_later(_box(pitchedDevPtr, extent), value, stream)
