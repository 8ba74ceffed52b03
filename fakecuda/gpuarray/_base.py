"""An array's memory and layout."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fakecuda._runtime.state import this_thread
from fakecuda.compyte.array import ArrayFlags
from fakecuda.driver import Context, mem_alloc
from fakecuda.elementwise._grid import splay
from fakecuda.gpuarray._layout import as_shape, dense_strides

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from typing_extensions import Self

Allocator: TypeAlias = Callable[[int], Any]


class ArrayBase:
    """Libraries assign to these attributes and override `_new_like_me`, so nothing here is derived from `gpudata`."""

    def __init__(
        self,
        shape: Any,
        dtype: DTypeLike,
        allocator: Allocator = mem_alloc,
        base: object = None,
        gpudata: Any = None,
        strides: Sequence[int] | None = None,
        order: str = "C",
    ) -> None:
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.itemsize = self.dtype.itemsize
        self.shape = as_shape(shape)
        self.strides = dense_strides(self.itemsize, self.shape, order) if strides is None else tuple(map(int, strides))
        self.size = self.mem_size = math.prod(self.shape)
        self.nbytes = self.size * self.itemsize
        self.allocator = allocator
        self.base = base
        if gpudata is None:
            assert base is None, "an array with a base needs gpudata"
            gpudata = allocator(self.nbytes) if self.size else None
        self.gpudata = gpudata
        if not this_thread.stack:
            Context.get_device()  # PyCUDA plans a launch for every new array, so even a view needs a context

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def ptr(self) -> int:
        """The device address of the first element."""
        address: int = self.gpudata.__int__()
        return address

    @cached_property
    def flags(self) -> ArrayFlags:
        return ArrayFlags(self)

    @cached_property
    def _grid(self) -> tuple[int, int]:
        return splay(self.mem_size)[0]

    @cached_property
    def _block(self) -> tuple[int, int, int]:
        return splay(self.mem_size)[1]

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "typestr": self.dtype.str,
            "shape": self.shape,
            "strides": self.strides,
            "data": (0 if self.gpudata is None else int(self.gpudata), False),
            "stream": None,
        }

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def _new_like_me(self, dtype: DTypeLike | None = None, order: str = "C") -> Self:
        """An array for a result. It has these strides only if it has this dtype."""
        wanted = self.dtype if dtype is None else dtype
        strides = self.strides if wanted == self.dtype else None
        return type(self)(self.shape, wanted, allocator=self.allocator, strides=strides, order=order)


def require_contiguous(*arrays: ArrayBase) -> None:
    for array in arrays:
        if not array.flags.forc:
            raise RuntimeError("only contiguous arrays may be used as arguments to this operation")
