"""Kernels from the user's own statement."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from fakecuda.elementwise._generator import Parameter, get_elwise_kernel_and_types
from fakecuda.elementwise._grid import splay

if TYPE_CHECKING:
    from fakecuda.compiler import SourceModule
    from fakecuda.driver import Function, TextureReference


def split_arguments(user: str, values: Sequence[Any], formats: Sequence[str]) -> tuple[list[Any], Any]:
    """The values as a kernel takes them, and the first array among them, which sets the number of elements."""
    arrays, launched = [], []
    for value, struct_char in zip(values, formats, strict=False):
        if struct_char == "P":
            if not value.flags.forc:
                raise RuntimeError(f"{user} cannot deal with non-contiguous arrays")
            arrays.append(value)
            value = value.gpudata
        launched.append(value)
    return launched, arrays[0]


class ElementwiseKernel:
    """Runs `operation`, a C statement about index `i`, for each element. It is compiled at the first call.

    `preamble` goes before the kernel; `loop_prep` and `after_loop` run once in each thread.
    """

    def __init__(
        self,
        arguments: str | list[Parameter],
        operation: str,
        name: str = "kernel",
        keep: bool = False,
        options: list[str] | None = None,
        **kwargs: str,
    ) -> None:
        self.gen_kwargs: dict[str, Any] = dict(
            kwargs, arguments=arguments, operation=operation, name=name, keep=keep, options=options
        )
        self._compiled: dict[bool, tuple[SourceModule, Function, list[Parameter]]] = {}

    def generate_stride_kernel_and_types(self, use_range: bool) -> tuple[SourceModule, Function, list[Parameter]]:
        """The module, kernel and parameters of the variant with or without a range."""
        if use_range not in self._compiled:
            module, kernel, parameters = get_elwise_kernel_and_types(use_range=use_range, **self.gen_kwargs)
            assert any(parameter.struct_char == "P" for parameter in parameters), (
                "ElementwiseKernel can only be used with functions that have at least one vector argument"
            )
            self._compiled[use_range] = module, kernel, parameters
        return self._compiled[use_range]

    def get_texref(self, name: str, use_range: bool = False) -> TextureReference:
        texture: TextureReference = self.generate_stride_kernel_and_types(use_range)[0].get_texref(name)
        return texture

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        """Launch on `stream`, for all of the first array, for a `slice` of it, or for a `range` (a slice object)."""
        indices, part, stream = (kwargs.pop(keyword, None) for keyword in ("range", "slice", "stream"))
        if kwargs:
            raise TypeError(f"invalid keyword arguments specified: {', '.join(kwargs)}")
        if indices is not None and part is not None:
            raise TypeError("may not specify both range and slice keyword arguments")
        _, kernel, parameters = self.generate_stride_kernel_and_types(indices is not None or part is not None)
        values, first = split_arguments("elementwise kernel", args, [each.struct_char for each in parameters])
        if part is not None:
            indices = slice(*part.indices(first.size))
        if indices is None:
            kernel.prepared_async_call(first._grid, first._block, stream, *values, first.mem_size)
            return
        start, stop, step = indices.start, indices.stop, indices.step
        if None in (start, stop, step):
            raise TypeError(f"range needs a start, a stop and a step, not {indices}")
        kernel.prepared_async_call(*splay(abs(stop - start) // step), stream, *values, start, stop, step)
