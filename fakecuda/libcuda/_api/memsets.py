"""Filling memory with a value of 8, 16 or 32 bits."""

from __future__ import annotations

from fakecuda import _runtime as rt
from fakecuda.libcuda._handles import find_stream
from fakecuda.libcuda._library import api


def _fill(address: int, value: int, size: int, count: int, stream: int | None = None) -> None:
    rt.fill(find_stream(stream or 0), rt.Span(address, size * count), value, size, asynchronous=stream is not None)


def _fill_rows(
    address: int, pitch: int, value: int, size: int, width: int, height: int, stream: int | None = None
) -> None:
    span = rt.Span.box(address, size * width, height, pitch)
    rt.fill(find_stream(stream or 0), span, value, size, asynchronous=stream is not None)


@api
def cuMemsetD8(dstDevice: int, uc: int, N: int) -> None:
    _fill(dstDevice, uc, 1, N)


@api
def cuMemsetD8Async(dstDevice: int, uc: int, N: int, hStream: int) -> None:
    _fill(dstDevice, uc, 1, N, hStream)


@api
def cuMemsetD16(dstDevice: int, us: int, N: int) -> None:
    _fill(dstDevice, us, 2, N)


@api
def cuMemsetD16Async(dstDevice: int, us: int, N: int, hStream: int) -> None:
    _fill(dstDevice, us, 2, N, hStream)


@api
def cuMemsetD32(dstDevice: int, ui: int, N: int) -> None:
    _fill(dstDevice, ui, 4, N)


@api
def cuMemsetD32Async(dstDevice: int, ui: int, N: int, hStream: int) -> None:
    _fill(dstDevice, ui, 4, N, hStream)


@api
def cuMemsetD2D8(dstDevice: int, dstPitch: int, uc: int, Width: int, Height: int) -> None:
    _fill_rows(dstDevice, dstPitch, uc, 1, Width, Height)


@api
def cuMemsetD2D8Async(dstDevice: int, dstPitch: int, uc: int, Width: int, Height: int, hStream: int) -> None:
    _fill_rows(dstDevice, dstPitch, uc, 1, Width, Height, hStream)


@api
def cuMemsetD2D16(dstDevice: int, dstPitch: int, us: int, Width: int, Height: int) -> None:
    _fill_rows(dstDevice, dstPitch, us, 2, Width, Height)


@api
def cuMemsetD2D16Async(dstDevice: int, dstPitch: int, us: int, Width: int, Height: int, hStream: int) -> None:
    _fill_rows(dstDevice, dstPitch, us, 2, Width, Height, hStream)


@api
def cuMemsetD2D32(dstDevice: int, dstPitch: int, ui: int, Width: int, Height: int) -> None:
    _fill_rows(dstDevice, dstPitch, ui, 4, Width, Height)


@api
def cuMemsetD2D32Async(dstDevice: int, dstPitch: int, ui: int, Width: int, Height: int, hStream: int) -> None:
    _fill_rows(dstDevice, dstPitch, ui, 4, Width, Height, hStream)
