"""Wraps a C statement about element `i` in a kernel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fakecuda.compiler import SourceModule
from fakecuda.tools import ScalarArg, VectorArg, parse_c_arg

if TYPE_CHECKING:
    from fakecuda.driver import Function

Parameter: TypeAlias = ScalarArg | VectorArg

# Users' statements rely on the names and types of i, n, tid, cta_start and total_threads, and may assign to i.
_KERNEL = """#include <pycuda-complex.hpp>
{preamble}
extern "C" __global__ void {name}({parameters}) {{
size_t tid = threadIdx.x, cta_start = (size_t)blockIdx.x * blockDim.x, total_threads = (size_t)gridDim.x * blockDim.x;
{index_type} i;
{loop_prep};
{loop}
{after_loop};
}}
"""
_OVER_ALL = """for (i = cta_start + tid; i < n; i += total_threads) {{
{operation};
}}"""
# The statement is there twice under PyCUDA too, so one with a label does not compile.
_OVER_RANGE = """i = start + step * (cta_start + tid);
if (step >= 0) for (; i < stop; i += step * total_threads) {{
{operation};
}} else for (; i > stop; i += step * total_threads) {{
{operation};
}}"""


def _module_builder(index_type: str, loop: str) -> Any:
    def build(
        arguments: Sequence[Parameter],
        operation: str,
        name: str = "kernel",
        keep: bool = False,
        options: list[str] | None = None,
        preamble: str = "",
        loop_prep: str = "",
        after_loop: str = "",
    ) -> SourceModule:
        """Compile the kernel. `arguments` end with the loop's bounds: `n`, or `start`, `stop` and `step`."""
        source = _KERNEL.format(
            parameters=", ".join(argument.declarator() for argument in arguments),
            index_type=index_type,
            loop=loop.format(operation=operation),
            name=name,
            preamble=preamble,
            loop_prep=loop_prep,
            after_loop=after_loop,
        )
        return SourceModule(source, options=options, keep=keep, no_extern_c=True)

    return build


get_elwise_module = _module_builder("size_t", _OVER_ALL)
get_elwise_range_module = _module_builder("long", _OVER_RANGE)


def get_elwise_kernel_and_types(
    arguments: str | list[Parameter],
    operation: str,
    name: str = "kernel",
    keep: bool = False,
    options: list[str] | None = None,
    use_range: bool = False,
    **kwargs: str,
) -> tuple[SourceModule, Function, list[Parameter]]:
    """The module, its prepared kernel, and the kernel's parameters with the loop's bounds added.

    As in PyCUDA, they are added to the caller's own list, which then cannot serve for a second kernel.
    """
    parameters = list(map(parse_c_arg, arguments.split(","))) if isinstance(arguments, str) else arguments
    if use_range:
        parameters.extend(ScalarArg(np.intp, bound) for bound in ("start", "stop", "step"))
    else:
        parameters.append(ScalarArg(np.uintp, "n"))
    build = get_elwise_range_module if use_range else get_elwise_module
    module = build(parameters, operation, name, keep, options, **kwargs)
    return module, module.get_function(name).prepare([parameter.struct_char for parameter in parameters]), parameters


def get_elwise_kernel(
    arguments: str | list[Parameter],
    operation: str,
    name: str = "kernel",
    keep: bool = False,
    options: list[str] | None = None,
    **kwargs: Any,
) -> Function:
    """A prepared kernel, whose last argument is the number of elements."""
    return get_elwise_kernel_and_types(arguments, operation, name, keep, options, **kwargs)[1]
