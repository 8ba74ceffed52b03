"""GPUArray itself: its views, and its methods that are not operators."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda._shortcuts.c_rules import real_part
from fakecuda.elementwise import _movement
from fakecuda.gpuarray import _layout
from fakecuda.gpuarray._base import Allocator, require_contiguous
from fakecuda.gpuarray._copies import memcpy_discontig
from fakecuda.gpuarray._operators import Operators
from fakecuda.gpuarray._reduction import builtin
from fakecuda.gpuarray._textures import TextureBinding
from fakecuda.gpuarray._transfers import Transfers

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from typing_extensions import Self

    from fakecuda.driver import Stream


class GPUArray(Transfers, Operators, TextureBinding):
    """An array in device memory, used much like NumPy's. Give `gpudata` to wrap memory that exists already."""

    def _view(self, shape: Any, strides: Any, dtype: DTypeLike | None = None, offset: int = 0) -> GPUArray:
        dtype = self.dtype if dtype is None else dtype
        return GPUArray(shape, dtype, self.allocator, self, int(self.gpudata) + offset, strides)

    def __getitem__(self, index: Any) -> GPUArray:
        shape, strides, offset = _layout.select(self, index)
        return self._view(shape, strides, offset=offset)

    def __setitem__(self, index: Any, value: Any) -> None:
        if np.isscalar(value):
            self[index].fill(value)
        else:
            memcpy_discontig(self[index], value)

    def reshape(self, *shape: Any, **kwargs: str) -> GPUArray:
        """The same memory with another shape, in `order` "C" or "F". Elements do not move, whatever their order was."""
        require_contiguous(self)
        order = kwargs.get("order", "C")
        wanted = tuple(shape[0]) if isinstance(shape[0], tuple | list) else shape
        if wanted == self.shape and {"C": self.flags.c_contiguous, "F": self.flags.f_contiguous}.get(order):
            return self
        wanted = _layout.resolve_shape(wanted, self.size)
        return self._view(wanted, _layout.dense_strides(self.itemsize, wanted, order))

    def ravel(self) -> GPUArray:
        """The elements in the order of memory."""
        return self.reshape(self.size)

    def view(self, dtype: DTypeLike | None = None) -> GPUArray:
        """The same bytes as elements of another dtype."""
        dtype = np.dtype(self.dtype if dtype is None else dtype)
        return self._view(*_layout.reinterpret(self, dtype.itemsize), dtype)

    def squeeze(self) -> GPUArray:
        """A view with only the axes that are longer than one."""
        kept = [axis for axis, length in enumerate(self.shape) if length > 1]
        return self._view([self.shape[axis] for axis in kept], [self.strides[axis] for axis in kept])

    def transpose(self, axes: Sequence[int] | None = None) -> GPUArray:
        """A view with the axes in the given order, by default reversed."""
        axes = range(self.ndim)[::-1] if axes is None else axes
        if len(axes) != self.ndim:
            raise ValueError("axes don't match array")
        shape, strides = ([dimensions[axis] for axis in axes] for dimensions in (self.shape, self.strides))
        base = self if self.base is None else self.base
        return GPUArray(shape, self.dtype, self.allocator, base, self.gpudata, strides)

    @property
    def T(self) -> GPUArray:
        return self.transpose()

    def copy(self) -> GPUArray:
        """A new array with the same strides. Those of a view with gaps do not fit it, on a GPU either."""
        result = GPUArray(self.shape, self.dtype, self.allocator, strides=self.strides)
        memcpy_discontig(result, self)
        return result

    def fill(self, value: Any, stream: Stream | None = None) -> Self:
        require_contiguous(self)
        _movement.fill(self.dtype)(value, self, over=self, stream=stream)
        return self

    def astype(self, dtype: DTypeLike, stream: Stream | None = None) -> GPUArray:
        """A copy, converted as by C."""
        require_contiguous(self)
        if dtype == self.dtype:
            return self.copy()
        if dtype is None:
            raise ValueError("dtype may not be None")
        result = self._new_like_me(dtype=dtype)
        _movement.copy(np.dtype(dtype), self.dtype)(result, self, over=self, stream=stream)
        return result

    def reverse(self, stream: Stream | None = None) -> Self:
        """A copy with the elements of its memory backwards."""
        require_contiguous(self)
        result = self._new_like_me()
        _movement.reverse(self.dtype)(self, result, over=self, stream=stream)
        return result

    def any(self, stream: Stream | None = None, allocator: Allocator | None = None) -> GPUArray:
        return builtin.any_true(np.dtype(bool), self.dtype)(GPUArray, self, stream=stream, allocator=allocator)

    def all(self, stream: Stream | None = None, allocator: Allocator | None = None) -> GPUArray:
        return builtin.all_true(np.dtype(bool), self.dtype)(GPUArray, self, stream=stream, allocator=allocator)

    @property
    def _order(self) -> str:
        return "F" if self.flags.f_contiguous else "C"

    def _part(self, operation: Any) -> Self:
        result = self._new_like_me(dtype=real_part(self.dtype), order=self._order)
        operation(self.dtype, result.dtype)(self, result, over=self)
        return result

    @property
    def real(self) -> Self:
        """A copy of the real parts; a real array is its own."""
        return self._part(_movement.real) if self.dtype.kind == "c" else self

    @property
    def imag(self) -> GPUArray:
        """A copy of the imaginary parts."""
        if self.dtype.kind != "c":
            strides = _layout.strides_like(self, self.itemsize, "K")
            return GPUArray(self.shape, self.dtype, self.allocator, strides=strides).fill(np.zeros((), self.dtype))
        require_contiguous(self)
        return self._part(_movement.imag)

    def conj(self, out: GPUArray | None = None) -> GPUArray:
        """The conjugates; a real array is its own, and leaves `out` alone."""
        if self.dtype.kind != "c":
            return self
        require_contiguous(self)
        result = self._new_like_me(order=self._order) if out is None else out
        _movement.conj(self.dtype, result.dtype)(self, result, over=self)
        return result

    conjugate = conj
