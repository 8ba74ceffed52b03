"""Memsets. Counts and widths are in elements, and pitches in bytes."""

from __future__ import annotations

from typing import Any

from fakecuda import _runtime
from fakecuda._runtime import Span
from fakecuda.driver._conversions import address, unsigned
from fakecuda.driver._errors import reported_as
from fakecuda.driver._streams import Stream, runtime_stream

_SYNCHRONOUS: Any = object()


def _fill(routine: str, bits: int, span: Span, data: int, stream: Stream | None) -> None:
    value, asynchronous = unsigned(data, bits), stream is not _SYNCHRONOUS
    with reported_as(f"{routine}{bits}{'Async' if asynchronous else ''}"):
        queue = runtime_stream(stream if asynchronous else None)
        _runtime.fill(queue, span, value, bits // 8, asynchronous=asynchronous)


def _fill_run(bits: int, dest: Any, data: int, size: int, stream: Stream | None = _SYNCHRONOUS) -> None:
    _fill("cuMemsetD", bits, Span(address(dest), unsigned(size) * bits // 8), data, stream)


def _fill_rows(
    bits: int, dest: Any, pitch: int, data: int, width: int, height: int, stream: Stream | None = _SYNCHRONOUS
) -> None:
    rows = Span.box(address(dest), unsigned(width) * bits // 8, unsigned(height), unsigned(pitch))
    _fill("cuMemsetD2D", bits, rows, data, stream)


def memset_d8(dest: Any, data: int, size: int) -> None:
    _fill_run(8, dest, data, size)


def memset_d8_async(dest: Any, data: int, size: int, stream: Stream | None = None) -> None:
    _fill_run(8, dest, data, size, stream)


def memset_d2d8(dest: Any, pitch: int, data: int, width: int, height: int) -> None:
    _fill_rows(8, dest, pitch, data, width, height)


def memset_d2d8_async(dest: Any, pitch: int, data: int, width: int, height: int, stream: Stream | None = None) -> None:
    _fill_rows(8, dest, pitch, data, width, height, stream)


def memset_d16(dest: Any, data: int, size: int) -> None:
    _fill_run(16, dest, data, size)


def memset_d16_async(dest: Any, data: int, size: int, stream: Stream | None = None) -> None:
    _fill_run(16, dest, data, size, stream)


def memset_d2d16(dest: Any, pitch: int, data: int, width: int, height: int) -> None:
    _fill_rows(16, dest, pitch, data, width, height)


def memset_d2d16_async(dest: Any, pitch: int, data: int, width: int, height: int, stream: Stream | None = None) -> None:
    _fill_rows(16, dest, pitch, data, width, height, stream)


def memset_d32(dest: Any, data: int, size: int) -> None:
    _fill_run(32, dest, data, size)


def memset_d32_async(dest: Any, data: int, size: int, stream: Stream | None = None) -> None:
    _fill_run(32, dest, data, size, stream)


def memset_d2d32(dest: Any, pitch: int, data: int, width: int, height: int) -> None:
    _fill_rows(32, dest, pitch, data, width, height)


def memset_d2d32_async(dest: Any, pitch: int, data: int, width: int, height: int, stream: Stream | None = None) -> None:
    _fill_rows(32, dest, pitch, data, width, height, stream)
