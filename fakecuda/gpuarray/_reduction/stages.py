"""How a reduction is divided into launches."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from fakecuda._shortcuts.folds import BLOCK_THREADS

if TYPE_CHECKING:
    from fakecuda._shortcuts.c_rules import DType
    from fakecuda.gpuarray import GPUArray

_MAX_BLOCKS = 1024
_MIN_STEPS = 4


class Stage(NamedTuple):
    """One launch: each thread takes `steps` of the `length` elements, and each block writes one element of `target`."""

    partials: GPUArray | None  # what the stage before it left
    length: int
    blocks: int
    steps: int
    target: GPUArray


def reduce_in_stages(
    launch: Callable[[Stage], None],
    array_type: type[GPUArray],
    dtype: DType,
    first: GPUArray,
    allocator: Any,
    out: GPUArray | None = None,
) -> GPUArray:
    """Launch stages until one value is left. The array `first` gives the length and the default allocator."""
    partials, count = None, first.size
    while True:
        steps = max(_MIN_STEPS, -(-count // (_MAX_BLOCKS * BLOCK_THREADS)))
        blocks = -(-count // (steps * BLOCK_THREADS))
        if blocks == 1 and out is not None:
            if out.dtype != dtype:
                raise ValueError("out must have the same dtype as dtype_out")
            if not out.size:
                raise ValueError("out array is empty")
            target = out
        else:
            shape = () if blocks == 1 else blocks
            target = array_type(shape, dtype, first.allocator if allocator is None else allocator)
        launch(Stage(partials, count, blocks, steps, target))
        if blocks == 1:
            return target
        partials, count = target, blocks
