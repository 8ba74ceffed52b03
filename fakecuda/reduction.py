"""`pycuda.reduction`: kernels that join all elements into one value."""

from typing import Any as _Any

from fakecuda.elementwise._operation import kernel_getter as _kernel_getter
from fakecuda.gpuarray import GPUArray as _GPUArray
from fakecuda.gpuarray._reduction import builtin as _builtin
from fakecuda.gpuarray._reduction.builtin import get_minmax_neutral as get_minmax_neutral
from fakecuda.gpuarray._reduction.generator import get_reduction_kernel_and_types as get_reduction_kernel_and_types
from fakecuda.gpuarray._reduction.generator import get_reduction_module as get_reduction_module
from fakecuda.gpuarray._reduction.kernel import StageKernels as _StageKernels
from fakecuda.tools import context_dependent_memoize as context_dependent_memoize
from fakecuda.tools import dtype_to_ctype as dtype_to_ctype


class ReductionKernel(_StageKernels):
    """Evaluates `map_expr` (by default `in[i]`) for each index, and joins the values `a` and `b` by `reduce_expr`."""

    def __call__(self, *args: _Any, **kwargs: _Any) -> _GPUArray:
        """A 0-d array, from the first array's length. Takes `stream`, `allocator`, `out`, `kernel_wrapper`."""
        return self._reduce(_GPUArray, args, kwargs)


get_all_kernel = _kernel_getter(_builtin.all_true, ReductionKernel)
get_any_kernel = _kernel_getter(_builtin.any_true, ReductionKernel)
get_dot_kernel = _kernel_getter(_builtin.dot, ReductionKernel)
get_minmax_kernel = _kernel_getter(_builtin.extreme, ReductionKernel)
get_subset_dot_kernel = _kernel_getter(_builtin.subset_dot, ReductionKernel)
get_subset_minmax_kernel = _kernel_getter(_builtin.subset_extreme, ReductionKernel)
get_subset_sum_kernel = _kernel_getter(_builtin.subset_total, ReductionKernel)
get_sum_kernel = _kernel_getter(_builtin.total, ReductionKernel)
