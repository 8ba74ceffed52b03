"""`pycuda.scan`: prefix sums with any associative operation."""

from __future__ import annotations

from string import Template
from typing import TYPE_CHECKING, Any

import numpy as np

from fakecuda import driver, gpuarray
from fakecuda._cluda import CLUDA_PREAMBLE
from fakecuda.compiler import SourceModule
from fakecuda.tools import dtype_to_ctype

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from fakecuda.driver import Stream
    from fakecuda.gpuarray import GPUArray

__all__ = [
    "CLUDA_PREAMBLE",
    "SHARED_PREAMBLE",
    "ExclusiveScanKernel",
    "InclusiveScanKernel",
    "driver",
    "gpuarray",
    "np",
]

_BLOCKS_PER_MULTIPROCESSOR = 3

# Users' expressions can see WG_SIZE and K, as under PyCUDA.
SHARED_PREAMBLE = f"""{CLUDA_PREAMBLE}
#define WG_SIZE $scan_threads
#define SCAN_EXPR(a, b) $scan_expr
$preamble
typedef $scan_type scan_type;
"""

# Elements meet in the same order as under PyCUDA, so floats round alike. Each block scans one interval, a tile at a
# time: a thread scans K neighbours, the threads' totals are scanned by doubling, and the last goes into the next tile.
_INTERVALS = """
#define K $run_length
static_assert((K + 1) * (WG_SIZE + 1) * sizeof(scan_type) <= 48 << 10,
              "PyCUDA's scan uses too much shared data for elements of this size");

KERNEL void ${name}_scan_intervals(scan_type *in, size_t n, size_t interval, scan_type *out, scan_type *totals) {
    __shared__ scan_type run_totals[WG_SIZE];
    const unsigned me = threadIdx.x;
    const size_t begin = blockIdx.x * interval, end = min(begin + interval, n);
    scan_type run[K], earlier, total;
    for (size_t tile = begin; tile < end; tile += K * WG_SIZE) {
        const size_t first = tile + me * K;
        const int length = first < end ? min(end - first, (size_t)K) : 0;
        _Pragma("unroll") for (int place = 0; place < K; place++) if (place < length) {
            scan_type element = in[first + place];
            if (!me && !place && tile != begin) total = run_totals[WG_SIZE - 1];
            if (place || (!me && tile != begin)) {
                element = SCAN_EXPR(total, element);
            }
            run[place] = total = element;
        }
        for (unsigned reach = 1;; reach *= 2) {
            __syncthreads();
            if (length) run_totals[me] = total;
            __syncthreads();
            if (reach == WG_SIZE) break;
            if (length && me >= reach) {
                earlier = run_totals[me - reach];
                total = SCAN_EXPR(earlier, total);
            }
        }
        if (length && me) earlier = run_totals[me - 1];
        _Pragma("unroll") for (int place = 0; place < K; place++) if (place < length) {
            scan_type element = run[place];
            if (me) {
                element = SCAN_EXPR(earlier, element);
            }
            out[first + place] = element;
            if (first + place + 1 == end) totals[blockIdx.x] = element;
        }
    }
}
#undef K
#undef WG_SIZE
#define WG_SIZE $update_threads
"""
_INCLUSIVE = """
KERNEL void ${name}_final_update(scan_type *out, size_t n, size_t interval, scan_type *totals) {
    if (!blockIdx.x) return;
    const size_t begin = blockIdx.x * interval, end = min(begin + interval, n);
    scan_type earlier = totals[blockIdx.x - 1];
    for (size_t place = begin + threadIdx.x; place < end; place += WG_SIZE) {
        scan_type element = out[place];
        out[place] = SCAN_EXPR(earlier, element);
    }
}
"""
# Each element moves up by one place, so the block works from the interval's end.
_EXCLUSIVE = """
KERNEL void ${name}_final_update(scan_type *out, size_t n, size_t interval, scan_type *totals) {
    const size_t begin = blockIdx.x * interval, end = min(begin + interval, n);
    scan_type earlier = $neutral;
    if (blockIdx.x) {
        scan_type total = totals[blockIdx.x - 1];
        earlier = SCAN_EXPR(earlier, total);
    }
    for (size_t rows = (end - begin + WG_SIZE - 1) / WG_SIZE; rows--;) {
        const size_t place = begin + rows * WG_SIZE + threadIdx.x;
        scan_type result = earlier;
        if (place > begin && place < end) {
            scan_type element = out[place - 1];
            result = SCAN_EXPR(earlier, element);
        }
        __syncthreads();
        if (place < end) out[place] = result;
    }
}
"""


class _ScanKernelBase:
    """`scan_expr` is a C expression that joins `a` with a later `b`."""

    final_update_tp: str
    scan_wg_size, scan_wg_seq_batches, update_wg_size = 128, 6, 256

    def __init__(
        self,
        dtype: DTypeLike,
        scan_expr: str,
        neutral: object = None,
        name_prefix: str = "scan",
        options: list[str] | None = None,
        preamble: str = "",
        devices: object = None,
    ) -> None:
        if self.final_update_tp == _EXCLUSIVE and neutral is None:
            raise ValueError("neutral element is required for exclusive scan")
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.neutral = neutral
        source = Template(SHARED_PREAMBLE + _INTERVALS + self.final_update_tp).substitute(
            preamble=preamble,
            scan_type=dtype_to_ctype(self.dtype),
            scan_expr=scan_expr,
            neutral=neutral,
            name=name_prefix,
            scan_threads=self.scan_wg_size,
            run_length=self.scan_wg_seq_batches,
            update_threads=self.update_wg_size,
        )
        module = SourceModule(source, options=options, no_extern_c=True)
        self._scan_intervals = module.get_function(f"{name_prefix}_scan_intervals").prepare("PNNPP")
        self._final_update = module.get_function(f"{name_prefix}_final_update").prepare("PNNP")

    def __call__(
        self,
        input_ary: GPUArray,
        output_ary: GPUArray | None = None,
        allocator: Any = None,
        stream: Stream | None = None,
    ) -> GPUArray:
        """Scan a one-dimensional array into `output_ary`, by default in place."""
        if isinstance(output_ary, str) and output_ary == "new":
            raise TypeError("output_ary='new' does not work in PyCUDA: pass gpuarray.empty_like(input_ary)")
        output = input_ary if output_ary is None else output_ary
        if input_ary.shape != output.shape:
            raise ValueError("input and output must have the same shape")
        if not input_ary.flags.forc:
            raise RuntimeError("ScanKernel cannot deal with non-contiguous arrays")
        if input_ary.ndim != 1:
            raise ValueError(f"ScanKernel needs a one-dimensional array, not one of shape {input_ary.shape}")
        if not (count := input_ary.size):
            return output

        tile = self.scan_wg_size * self.scan_wg_seq_batches
        most_blocks = _BLOCKS_PER_MULTIPROCESSOR * driver.Context.get_device().multiprocessor_count
        interval = tile * -(-count // (tile * most_blocks))
        blocks = -(-count // interval)
        allocate = allocator or input_ary.allocator
        totals, grand_total = allocate(blocks * self.dtype.itemsize), allocate(self.dtype.itemsize)

        scan, block = self._scan_intervals.prepared_async_call, (self.scan_wg_size, 1, 1)
        scan((blocks, 1), block, stream, input_ary.gpudata, count, interval, output.gpudata, totals)
        scan((1, 1), block, stream, totals, blocks, interval, totals, grand_total)
        self._final_update.prepared_async_call(
            (blocks, 1), (self.update_wg_size, 1, 1), stream, output.gpudata, count, interval, totals
        )
        return output


class InclusiveScanKernel(_ScanKernelBase):
    """Each result joins the elements up to and including its own."""

    final_update_tp = _INCLUSIVE


class ExclusiveScanKernel(_ScanKernelBase):
    """Each result joins `neutral` and the elements before its own."""

    final_update_tp = _EXCLUSIVE
