"""The two kernels of a reduction, compiled from its expressions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda._shortcuts.folds import BLOCK_THREADS
from fakecuda.elementwise._kernel import split_arguments
from fakecuda.gpuarray._reduction.generator import get_reduction_kernel_and_types
from fakecuda.gpuarray._reduction.stages import Stage, reduce_in_stages
from fakecuda.tools import dtype_to_ctype

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from fakecuda.driver import Stream
    from fakecuda.gpuarray import GPUArray


class StageKernels:
    """The first stage maps and joins the elements, and the second joins what the stage before it left."""

    block_size = BLOCK_THREADS

    def __init__(
        self,
        dtype_out: DTypeLike,
        neutral: object,
        reduce_expr: str,
        map_expr: str | None = None,
        arguments: str | None = None,
        name: str = "reduce_kernel",
        keep: bool = False,
        options: list[str] | None = None,
        preamble: str = "",
    ) -> None:
        self.dtype_out: np.dtype[Any] = np.dtype(dtype_out)

        def build(stage: int, element: str | None) -> tuple[Callable[..., None], list[str]]:
            what = dtype_to_ctype(dtype_out), self.block_size, neutral, reduce_expr, element, arguments
            kernel, formats = get_reduction_kernel_and_types(
                stage, *what, f"{name}_stage{stage}", keep, options, preamble
            )
            return kernel.prepared_async_call, formats

        self.stage1_func, self.stage1_arg_types = build(1, map_expr)
        self.stage2_func, self.stage2_arg_types = build(2, None)
        assert "P" in self.stage1_arg_types, (
            "ReductionKernel can only be used with functions that have at least one vector argument"
        )

    def _reduce(self, array_type: type[GPUArray], args: Sequence[Any], kwargs: dict[str, Any]) -> GPUArray:
        values, first = split_arguments("ReductionKernel", args, self.stage1_arg_types)

        def launch(stage: Stage) -> None:
            self._launch(stage, values, kwargs.get("stream"), kwargs.get("kernel_wrapper"))

        return reduce_in_stages(launch, array_type, self.dtype_out, first, kwargs.get("allocator"), kwargs.get("out"))

    def _launch(self, stage: Stage, values: Sequence[Any], stream: Stream | None, wrapper: Any = None) -> None:
        call = self.stage1_func
        if stage.partials is not None:
            call, values = self.stage2_func, [stage.partials.gpudata, *values]
        (call if wrapper is None else wrapper(call))(
            (stage.blocks, 1),
            (self.block_size, 1, 1),
            stream,
            *(stage.target.gpudata, *values, stage.steps, stage.length),
            shared_size=self.block_size * self.dtype_out.itemsize,
        )
