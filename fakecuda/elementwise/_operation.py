"""A built-in elementwise kernel, with the shortcut that can stand in for it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda._shortcuts import device, formulas
from fakecuda.elementwise._generator import Parameter, get_elwise_kernel
from fakecuda.tools import VectorArg, context_dependent_memoize

if TYPE_CHECKING:
    from fakecuda.driver import Function, Stream


class Operand(VectorArg):
    """An array parameter. A 0-d array is `repeated`: its one element serves every index."""

    def __init__(self, dtype: np.dtype[Any], name: str, repeated: bool = False) -> None:
        super().__init__(dtype, name)
        self.repeated = repeated
        self.element = f"{name}[{0 if repeated else 'i'}]"


class ElementwiseOp:
    """`statement` defines it. `shortcut` takes the same arguments as NumPy values, and is None if it might differ.

    The shortcut gets the result `z` as its last argument, and a piece of the arrays at a time unless it `needs_index`.
    """

    def __init__(
        self,
        name: str,
        parameters: Sequence[Parameter],
        statement: str,
        shortcut: Callable[..., object] | None = None,
        needs_index: bool = False,
    ) -> None:
        self.name = name
        self.parameters = parameters
        self.statement = statement
        self.shortcut = shortcut if shortcut is None or needs_index else functools.partial(formulas.in_pieces, shortcut)
        self._result = [parameter.name for parameter in parameters].index("z") if shortcut else -1

    @context_dependent_memoize
    def kernel(self) -> Function:
        return get_elwise_kernel(list(self.parameters), self.statement, self.name)

    def __call__(self, *arguments: Any, over: Any, stream: Stream | None = None) -> None:
        """Queue it for as many elements as the array `over` has. Arrays are flat memory, whatever their strides."""
        values = [
            argument.gpudata if isinstance(parameter, VectorArg) else argument
            for parameter, argument in zip(self.parameters, arguments, strict=True)
        ]
        if self.shortcut is not None:
            operands = [
                device.elements(value, parameter.dtype, 1 if getattr(parameter, "repeated", False) else over.mem_size)
                if isinstance(parameter, VectorArg)
                else device.scalar(value, parameter.dtype)
                for parameter, value in zip(self.parameters, values, strict=True)
            ]
            operands.append(operands.pop(self._result))
            if device.try_to_queue(stream, self.name, self.shortcut, operands):
                return
        self.kernel().prepared_async_call(over._grid, over._block, stream, *values, over.mem_size)


def kernel_getter(describe: Callable[..., Any], *kernel_arguments: Any) -> Callable[..., Any]:
    """PyCUDA's `get_..._kernel` for a built-in operation or reduction. It also takes scalar types for dtypes."""

    def as_dtype(value: Any) -> Any:
        return np.dtype(value) if isinstance(value, type) else value

    @functools.wraps(describe)
    def get_kernel(*args: Any, **kwargs: Any) -> Any:
        described = describe(*map(as_dtype, args), **{key: as_dtype(value) for key, value in kwargs.items()})
        return described.kernel(*kernel_arguments)

    return get_kernel
