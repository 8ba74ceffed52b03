"""Arrays in device memory, as a library's arguments describe them."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from fakecuda._math.elements import DType, Values, narrow, widen
from fakecuda._math.library import BadArgument
from fakecuda._runtime import Span, invalid_value


class Operand(NamedTuple):
    """Its memory may be touched only in the action of a `Call` that has declared it."""

    name: str  # the parameter's, for messages
    address: int  # of the element whose indices are all 0
    dtype: DType
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in elements, of any sign
    # If only part of a matrix counts: from the columns' numbers, the first row of each and the row after its last.
    rows_in_use: Callable[[Values], tuple[Any, Any]] | None = None

    @property
    def span(self) -> Span:
        address, size = self.address, self.dtype.itemsize
        if min(self.shape, default=1) <= 0:
            return Span(address, 0)
        width = size
        axes: list[tuple[int, int]] = []
        for count, stride in sorted(zip(self.shape, self.strides, strict=True), key=lambda axis: abs(axis[1])):
            if count > 1 and stride:
                address += min(0, (count - 1) * stride * size)
                if abs(stride) * size <= width and not axes:
                    width += (count - 1) * abs(stride) * size
                else:
                    axes.append((count, abs(stride) * size))
        return Span(address, width, tuple(reversed(axes)))

    def batched(self, count: int, stride: int) -> Operand:
        """With a new first axis."""
        if count < 0:
            raise invalid_value(f"the batch count is {count}")
        return self._replace(shape=(count, *self.shape), strides=(stride, *self.strides))

    def items(self) -> list[Operand]:
        """Those along the first axis."""
        item, step = (
            self._replace(shape=self.shape[1:], strides=self.strides[1:]),
            self.strides[0] * self.dtype.itemsize,
        )
        return [item._replace(address=self.address + index * step) for index in range(self.shape[0])]

    def triangle(self, is_lower: bool, has_diagonal: bool = True) -> Operand:
        """The rest of the matrix is never stored to, and may be unwritten. `load` gives it all the same."""
        rows, skip = self.shape[-2], int(not has_diagonal)
        return self._replace(rows_in_use=lambda column: (column + skip, rows) if is_lower else (0, column + 1 - skip))

    def column_spans(self) -> list[Span]:
        """Of the part that is in use."""
        *batches, down, across = self.strides
        return [
            self._replace(
                address=self.address + (first * down + column * across) * self.dtype.itemsize,
                shape=(*self.shape[:-2], end - first),
                strides=(*batches, down),
            ).span
            for column, (first, end) in enumerate(zip(*(rows.tolist() for rows in self._row_limits()), strict=True))
            if first < end
        ]

    def coincides(self, other: Operand) -> bool:
        """Whether each element is where the other's element of the same indices is."""
        steps = zip(self.shape, self.strides, other.strides, strict=False)
        is_alike = (self.address, self.shape, self.dtype.itemsize) == (other.address, other.shape, other.dtype.itemsize)
        return is_alike and all(count == 1 or own == others for count, own, others in steps)

    def shares_memory(self, other: Operand) -> bool:
        """Exactly, since the blocks of one matrix lie between each other's columns."""
        if not self.span.overlaps(other.span) or not _share(self.span, other.span):
            return False
        own, others = (each.column_spans() if each.rows_in_use else [each.span] for each in (self, other))
        return any(_share(first, second) for first in own for second in others)

    def mask(self) -> Values:
        """Which elements of a matrix are in use."""
        (first, end), rows = self._row_limits(), np.arange(self.shape[-2])
        mask: Values = ((first[:, None] <= rows) & (rows < end[:, None])).T
        return mask

    def _row_limits(self) -> list[Values]:
        assert self.rows_in_use is not None
        rows, columns = self.shape[-2:]
        return [np.broadcast_to(np.clip(limit, 0, rows), columns) for limit in self.rows_in_use(np.arange(columns))]

    def view(self) -> Values:
        """The elements themselves."""
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype)
        size = self.dtype.itemsize
        strides = (stride * size if count > 1 else size for count, stride in zip(self.shape, self.strides, strict=True))
        interface = {"version": 3, "typestr": f"|V{size}", "data": (self.address, False), "shape": self.shape}
        return np.asarray(SimpleNamespace(__array_interface__=interface | {"strides": tuple(strides)})).view(self.dtype)

    def load(self) -> Values:
        """Values to compute with: the view, unless the type has to be widened."""
        return widen(self.view())

    def store(self, values: Any) -> None:
        np.copyto(self.view(), narrow(values, self.dtype), where=self.mask() if self.rows_in_use else True)


def _share(first: Span, second: Span) -> bool:
    return bool(first.width and second.width) and np.shares_memory(first.view(), second.view())


def vector(name: str, address: int, dtype: Any, length: int, increment: int = 1) -> Operand:
    """As in BLAS, a negative increment starts at the far end."""
    if length < 0:
        raise invalid_value(f"{name} cannot have {length} elements")
    dtype = np.dtype(dtype)
    return Operand(
        name, address - min(0, max(0, length - 1) * increment) * dtype.itemsize, dtype, (length,), (increment,)
    )


def matrix(name: str, address: int, dtype: Any, rows: int, columns: int, ld: int, row_major: bool = False) -> Operand:
    """Either way its indices are [row, column]."""
    if min(rows, columns) < 0:
        raise invalid_value(f"{name} cannot have {rows} rows and {columns} columns")
    if ld < (least := max(1, columns if row_major else rows)):
        raise BadArgument(f"ld{name.lower()}", f"the leading dimension of {name} is {ld}, and must be at least {least}")
    return Operand(name, address, np.dtype(dtype), (rows, columns), (ld, 1) if row_major else (1, ld))
