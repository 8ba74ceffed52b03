"""PyCUDA's rules for arguments. They are as strict here, so that what passes here passes there."""

from __future__ import annotations

import operator
from typing import Any, TypeVar

import numpy as np

from fakecuda._runtime import Span
from fakecuda.driver._errors import ArgumentError

_T = TypeVar("_T")


class Uncopyable:
    """The objects of PyCUDA's extension module can be neither copied nor pickled, so none reaches another process."""

    def __reduce__(self) -> str:
        raise RuntimeError(f'Pickling of "pycuda._driver.{type(self).__name__}" instances is not enabled')


def instance(value: object, kind: type[_T], error: type[TypeError] = ArgumentError) -> _T:
    if not isinstance(value, kind):
        hint = " (PyCUDA does not convert NumPy's integers: use int())" if isinstance(value, np.integer) else ""
        raise error(f"expected {kind.__name__}, not {type(value).__name__}{hint if kind is int else ''}")
    return value


def unsigned(value: object, bits: int = 64, error: type[TypeError] = ArgumentError) -> int:
    number = value if type(value) is int else int(instance(value, int, error))
    if number < 0:
        raise OverflowError("can't convert negative value to unsigned int")
    if number >> bits:
        raise OverflowError(f"bad numeric conversion: {number} does not fit in {bits} bits")
    return number


def signed(value: object) -> int:
    number = int(instance(value, int))
    if not -(1 << 31) <= number < 1 << 31:
        raise OverflowError(f"bad numeric conversion: {number} does not fit in an int")
    return number


def host_shape(shape: Any) -> tuple[int, ...]:
    """The lengths of an array in special host memory, from a sequence of ints."""
    if not np.iterable(shape):
        hint = ": PyCUDA does not convert NumPy's integers, so use int()" if isinstance(shape, np.integer) else ""
        raise AttributeError(f"{type(shape).__name__!r} object has no attribute '__iter__'{hint}")
    return tuple(instance(length, int, TypeError) for length in shape)


def address(pointer: Any) -> int:
    """A device pointer: an integer, an allocation or a pointer holder."""
    if hasattr(pointer, "__index__") and not isinstance(pointer, (np.generic, np.ndarray)):
        return unsigned(operator.index(pointer))
    hint = ": use int()" if isinstance(pointer, np.integer) else ""
    raise ArgumentError(f"expected a device allocation or an int, not {type(pointer).__name__}{hint}")


def host_span(buffer: Any, writable: bool = False, contiguous: bool = True) -> Span:
    """The bytes of a buffer as they lie in memory. If it need not be contiguous, only the address means anything."""
    if isinstance(buffer, np.ndarray):
        if writable and buffer.dtype.hasobject:
            raise TypeError("an array of Python objects cannot be overwritten with bytes")
        array, wrong = buffer, ValueError
        is_contiguous, is_read_only = buffer.flags.forc, not buffer.flags.writeable
    else:
        try:
            view = memoryview(buffer)
        except TypeError:
            raise TypeError(f"a bytes-like object is required, not {type(buffer).__name__!r}") from None
        array = np.frombuffer(view, np.uint8) if view.c_contiguous and view.nbytes else np.asarray(view)
        is_contiguous, is_read_only, wrong = view.contiguous, view.readonly, BufferError  # type: ignore[assignment]
    if contiguous and not is_contiguous:
        raise wrong(f"{type(buffer).__name__} is not contiguous")
    if writable and is_read_only:
        raise wrong("buffer source array is read-only" if wrong is ValueError else "Object is not writable.")
    return Span(array.__array_interface__["data"][0], array.nbytes)
