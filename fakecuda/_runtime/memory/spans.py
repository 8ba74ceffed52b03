"""Sets of bytes in the process's one address space, which host and device share."""

from __future__ import annotations

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from fakecuda._runtime.errors import invalid_value

if TYPE_CHECKING:
    from numpy.typing import NDArray


Extent = tuple[int, int, int]  # along the width, the height and the depth


class Span(NamedTuple):
    """`width` bytes at `address`, repeated along each (count, stride) of `axes`, outermost first."""

    address: int
    width: int
    axes: tuple[tuple[int, int], ...] = ()

    @classmethod
    def box(cls, address: int, width: int, height: int, pitch: int, depth: int = 1, slice_pitch: int = 0) -> Span:
        return cls(address, width, ((depth, slice_pitch), (height, pitch)))

    @classmethod
    def of(cls, array: NDArray[Any]) -> Span:
        """The bytes of an array's elements, in no particular order."""
        address, width = array.__array_interface__["data"][0], array.itemsize if array.size else 0
        axes: list[tuple[int, int]] = []
        for count, stride in sorted(zip(array.shape, array.strides, strict=True), key=lambda axis: abs(axis[1])):
            if count < 2 or not stride:
                continue
            address += min(0, (count - 1) * stride)
            if abs(stride) == width and not axes:
                width *= count
            else:
                axes.insert(0, (count, abs(stride)))
        return cls(address, width, tuple(axes))

    @property
    def size(self) -> int:
        """How many bytes it holds."""
        size = self.width
        for count, _ in self.axes:
            size *= count
        return size

    @property
    def extent(self) -> int:
        """The distance from its first byte to just past its last."""
        if not self.axes:
            return self.width
        return self.size and self.width + sum((count - 1) * stride for count, stride in self.axes)

    def overlaps(self, other: Span) -> bool:
        """Whether their extents do."""
        return self.address - other.extent < other.address < self.address + self.extent

    def view(self) -> NDArray[np.uint8]:
        """The bytes themselves. The caller keeps them mapped."""
        interface = {
            "version": 3,
            "typestr": "|u1",
            "data": (self.address, False),
            "shape": (*(count for count, _ in self.axes), self.width),
            "strides": (*(stride if count > 1 else 0 for count, stride in self.axes), 1),  # unused, it may be vast
        }
        return np.asarray(SimpleNamespace(__array_interface__=interface))


class PitchedPointer(NamedTuple):
    """Linear memory as rows and slices. A pitch or a height of 0 is the least that holds the box."""

    address: int
    pitch: int = 0
    height: int = 0  # the rows of a slice

    def box(self, origin: Extent, extent: Extent) -> Span:
        """One end of a copy. The first number of `origin` and of `extent` counts bytes."""
        (x, y, z), (width, height, depth) = origin, extent
        pitch, rows = self.pitch or x + width, self.height or y + height
        if x + width > pitch:
            raise invalid_value(f"a row from byte {x} to {x + width} exceeds pitch {pitch}")
        if y + height > rows:
            raise invalid_value(f"rows {y} to {y + height} exceed the slice's height of {rows}")
        return Span.box(self.address + x + (y + z * rows) * pitch, width, height, pitch, depth, rows * pitch)
