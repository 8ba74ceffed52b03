"""The kernel of one stage of a reduction, which leaves one value for each block."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fakecuda.compiler import SourceModule
from fakecuda.driver import CompileError
from fakecuda.tools import get_arg_type

if TYPE_CHECKING:
    from fakecuda.driver import Function

# Elements meet in the same order as under PyCUDA, so floats round alike and ties fall alike. The last warp's operands
# are volatile because they are there, and a type that lacks volatile operators must not compile.
# Users' expressions can see tid, sdata, acc, s, i, n and seq_count, and their arguments clash with those.
_KERNEL = """#include <pycuda-complex.hpp>
#define BLOCK_SIZE {block_size}
#define READ_AND_MAP(i) ({map_expr})
#define REDUCE(a, b) ({reduce_expr})
{preamble}
typedef {out_type} out_type;

#define FAKECUDA_HALVE(results, slots, from, down_to, wait) \\
    for (unsigned gap = (from) / 2; gap >= down_to; gap /= 2, wait()) \\
        if (threadIdx.x < gap) results[threadIdx.x] = REDUCE(slots[threadIdx.x], slots[threadIdx.x + gap])

extern "C" __global__ void {name}(out_type *out, {arguments}, unsigned seq_count, size_t n) {{
    extern __shared__ out_type sdata[];
    const unsigned tid = threadIdx.x;
    size_t i = (size_t)blockIdx.x * seq_count * BLOCK_SIZE + tid;
    out_type acc = {neutral};
    for (unsigned s = 0; s < seq_count && i < n; s++, i += BLOCK_SIZE) acc = REDUCE(acc, READ_AND_MAP(i));
    sdata[tid] = acc;
    __syncthreads();

    FAKECUDA_HALVE(sdata, sdata, BLOCK_SIZE, 64, __syncthreads);
    if (threadIdx.x >= 32) return;
    volatile out_type *fakecuda_last_slots = sdata;
    FAKECUDA_HALVE(fakecuda_last_slots, {last_operands}, min(BLOCK_SIZE, 64), 1, __syncwarp);
    if (threadIdx.x == 0) out[blockIdx.x] = sdata[0];
}}
"""


def get_reduction_module(
    out_type: str,
    block_size: int,
    neutral: object,
    reduce_expr: str,
    map_expr: str,
    arguments: str | None,
    name: str = "reduce_kernel",
    keep: bool = False,
    options: list[str] | None = None,
    preamble: str = "",
) -> SourceModule:
    """Its kernel takes the results, `arguments`, the elements for each thread, and the number of elements."""

    def build(last_operands: str) -> SourceModule:
        source = _KERNEL.format(
            out_type=out_type,
            block_size=block_size,
            neutral=neutral,
            reduce_expr=reduce_expr,
            map_expr=map_expr,
            arguments=arguments,
            name=name,
            preamble=preamble,
            last_operands=last_operands,
        )
        return SourceModule(source, options=options, keep=keep, no_extern_c=True)

    try:
        return build("fakecuda_last_slots")
    except CompileError as error:
        if "has no suitable copy constructor" not in str(error):
            raise
    return build("sdata")  # nvcc copies a volatile plain struct, and NVRTC does not


def get_reduction_kernel_and_types(
    stage: int,
    out_type: str,
    block_size: int,
    neutral: object,
    reduce_expr: str,
    map_expr: str | None = None,
    arguments: str | None = None,
    name: str = "reduce_kernel",
    keep: bool = False,
    options: list[str] | None = None,
    preamble: str = "",
) -> tuple[Function, list[str]]:
    """A prepared kernel and the formats of `arguments`. Stage 2 takes an earlier stage's results before those."""
    assert stage in (1, 2), f"a reduction has no stage {stage}"
    source = "in" if stage == 1 else "pycuda_reduction_inp"
    if stage == 2:
        arguments = ", ".join(filter(None, [f"const {out_type} *{source}", arguments]))
    element = f"{source}[i]" if map_expr is None else map_expr
    module = get_reduction_module(
        out_type, block_size, neutral, reduce_expr, element, arguments, name, keep, options, preamble
    )
    formats = [get_arg_type(declaration) for declaration in str(arguments).split(",")]
    return module.get_function(name).prepare(["P", *formats, "I", "N"]), formats
