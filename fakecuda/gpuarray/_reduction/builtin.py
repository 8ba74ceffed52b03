"""The reductions behind `gpuarray.sum` and its relatives, with the shortcuts that can stand in for them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from fakecuda._shortcuts import device, folds
from fakecuda._shortcuts.c_rules import DType, are_numbers, are_real, promoted
from fakecuda.elementwise._kernel import split_arguments
from fakecuda.gpuarray._reduction.kernel import StageKernels
from fakecuda.gpuarray._reduction.stages import Stage, reduce_in_stages
from fakecuda.tools import context_dependent_memoize, dtype_to_ctype

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from fakecuda.driver import Stream
    from fakecuda.gpuarray import GPUArray

_Fold: TypeAlias = Callable[..., None]


class Reduction:
    """The expressions define it. `shortcuts` are the folds of the first stage and of later ones, if they are exact."""

    def __init__(
        self,
        dtype: DType,
        neutral: str,
        reduce_expr: str,
        inputs: dict[str, DType],
        map_expr: str = "x[i]",
        shortcuts: tuple[_Fold, _Fold] | None = None,
    ) -> None:
        self.dtype = dtype
        self.neutral, self.reduce_expr, self.map_expr = neutral, reduce_expr, map_expr
        self.inputs = inputs
        self.shortcuts = shortcuts

    def over_subset(self, dtype_subset: DType) -> Reduction:
        """The same for listed indices, which only a kernel can check as a GPU does."""
        inputs, map_expr = {"subset": dtype_subset, **self.inputs}, self.map_expr.replace("[i]", "[subset[i]]")
        return Reduction(self.dtype, self.neutral, self.reduce_expr, inputs, map_expr)

    @context_dependent_memoize
    def kernel(self, kind: type[StageKernels] = StageKernels) -> StageKernels:
        arguments = ", ".join(f"const {dtype_to_ctype(dtype)} *{name}" for name, dtype in self.inputs.items())
        preamble = "#define MY_INFINITY INFINITY"
        return kind(self.dtype, self.neutral, self.reduce_expr, self.map_expr, arguments, preamble=preamble)

    def __call__(
        self, array_type: type[GPUArray], *arrays: GPUArray, stream: Stream | None = None, allocator: Any = None
    ) -> GPUArray:
        if self.shortcuts is None:
            return self.kernel()._reduce(array_type, arrays, {"stream": stream, "allocator": allocator})
        first_fold, later_fold = self.shortcuts
        pointers, first = split_arguments("ReductionKernel", arrays, "P" * len(arrays))

        def launch(stage: Stage) -> None:
            fold, sources = (first_fold, arrays) if stage.partials is None else (later_fold, (stage.partials,))
            if not self._try_to_fold(fold, sources, stage, stream):
                self.kernel()._launch(stage, pointers, stream)

        return reduce_in_stages(launch, array_type, self.dtype, first, allocator)

    def _try_to_fold(self, fold: _Fold, sources: Sequence[GPUArray], stage: Stage, stream: Stream | None) -> bool:
        operands = [device.elements(source.gpudata, source.dtype, stage.length) for source in sources]
        operands.append(device.elements(stage.target.gpudata, self.dtype, stage.blocks))
        return device.try_to_queue(stream, "reduce_kernel", partial(folds.in_pieces, fold, stage.steps), operands)


def _adds_in(total: DType, *terms: DType) -> bool:
    """Whether `total + product of terms` is computed in the type of the total, or wraps as if it were."""
    if not are_real(total, *terms):
        return are_numbers(total) and all(term == total for term in terms)
    if total.kind == "f":
        return promoted(total if len(terms) == 1 else terms[0], terms[-1]) == total
    return all(term.kind != "f" for term in terms) and (total.kind != "b" or all(term == total for term in terms))


@cache
def total(dtype_out: DType | None, dtype_in: DType) -> Reduction:
    """The sum, by default in the elements' own type."""
    dtype = dtype_in if dtype_out is None else dtype_out
    shortcuts = (folds.add, folds.add) if _adds_in(dtype, dtype_in) else None
    return Reduction(dtype, "0", "a + b", {"x": dtype_in}, shortcuts=shortcuts)


@cache
def dot(dtype_out: DType, dtype_a: DType, dtype_b: DType) -> Reduction:
    """The sum of the products, with no conjugation."""
    shortcuts = (folds.dot, folds.add) if _adds_in(dtype_out, dtype_a, dtype_b) else None
    return Reduction(dtype_out, "0", "a + b", {"x": dtype_a, "y": dtype_b}, "x[i] * y[i]", shortcuts)


def _truth(operator: str, combine: np.ufunc, dtype_out: DType | None, dtype_in: DType) -> Reduction:
    dtype = dtype_in if dtype_out is None else dtype_out
    fold = partial(folds.truth, combine)
    shortcuts = (fold, fold) if dtype.kind == "b" and are_real(dtype_in) else None
    return Reduction(
        dtype, str(int(combine.identity)), f"a != 0 {operator} b != 0", {"x": dtype_in}, shortcuts=shortcuts
    )


@cache
def any_true(dtype_out: DType | None, dtype_in: DType) -> Reduction:
    """Whether any element is not zero."""
    return _truth("||", np.logical_or, dtype_out, dtype_in)


@cache
def all_true(dtype_out: DType | None, dtype_in: DType) -> Reduction:
    """Whether no element is zero."""
    return _truth("&&", np.logical_and, dtype_out, dtype_in)


def get_minmax_neutral(what: str, dtype: DTypeLike) -> str:
    """The value that "min" or "max" starts from, as C text."""
    if what not in ("min", "max"):
        raise ValueError("what is not min or max.")
    kind: DType = np.dtype(dtype)
    if kind.kind in "fc":
        return "MY_INFINITY" if what == "min" else "-MY_INFINITY"
    return str(np.iinfo(kind).max if what == "min" else np.iinfo(kind).min)


@cache
def extreme(what: str, dtype: DType) -> Reduction:
    """The "min" or "max"."""
    if not are_real(dtype) or dtype.kind == "b":
        raise TypeError("unsupported dtype specified")
    function, fold = f"f{what}" if dtype.kind == "f" else what, partial(folds.extreme, what)
    return Reduction(dtype, get_minmax_neutral(what, dtype), f"{function}(a, b)", {"x": dtype}, shortcuts=(fold, fold))


@cache
def subset_total(dtype_out: DType | None, dtype_subset: DType, dtype_in: DType) -> Reduction:
    """The sum of the listed elements."""
    return total(dtype_out, dtype_in).over_subset(dtype_subset)


@cache
def subset_dot(
    dtype_out: DType | None, dtype_subset: DType, dtype_a: DType | None = None, dtype_b: DType | None = None
) -> Reduction:
    """The dot product of the listed elements, by default in the first array's type."""
    first = np.dtype(dtype_out) if dtype_a is None else dtype_a
    whole = dot(first if dtype_out is None else dtype_out, first, first if dtype_b is None else dtype_b)
    return whole.over_subset(dtype_subset)


@cache
def subset_extreme(what: str, dtype: DType, dtype_subset: DType) -> Reduction:
    """The "min" or "max" of the listed elements."""
    return extreme(what, dtype).over_subset(dtype_subset)
