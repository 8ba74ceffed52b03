"""The reductions, scans and histograms of `cupy.cuda.cub`. CuPy still decides when they apply.

Sums and products are made as trees in the array's own type, so their errors are of the size that a GPU's are.
"""

from __future__ import annotations

import functools
import math
from importlib import import_module
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from fakecuda._clients.cupy_arrays.host_work import Operand, submit

_SCANNED_IN_ORDER = 16  # elements, as one thread does
_NAMES = ("sum", "min", "max", "argmin", "argmax", "cumsum", "cumprod", "prod")


def replace_functions(cub: Any) -> None:
    """CuPy's compiled code looks these up in the module at each call."""
    names = {int(getattr(cub, f"CUPY_CUB_{name.upper()}")): name for name in _NAMES}
    for name in [name for name in vars(cub) if name.startswith("device_")]:
        setattr(cub, name, functools.partial(_refuse, name))
    cub.device_reduce = functools.partial(_reduce_whole, names)
    cub.device_segmented_reduce = functools.partial(_reduce, names)
    cub.device_scan = functools.partial(_scan, names)
    cub.device_histogram = _histogram


def _refuse(name: str, *arguments: object, **options: object) -> NoReturn:
    raise NotImplementedError(f"fakecuda does not implement cupy.cuda.cub.{name}")


def _reduce_whole(
    names: dict[int, str], x: Any, op: int, reduce_axis: Any, out_axis: Any, out: Any = None, keepdims: bool = False
) -> Any:
    if out is not None and out.ndim != (x.ndim if keepdims else 0):
        raise ValueError(f"`out` has {out.ndim} dimensions, which the result of this reduction does not")
    x = import_module("cupy").ascontiguousarray(x) if names[op].startswith("arg") and x.ndim else x
    return _write(_reduce(names, x, op, reduce_axis, out_axis, None, keepdims), out)


def _reduce(
    names: dict[int, str],
    x: Any,
    op: int,
    reduce_axis: tuple[int, ...],
    out_axis: tuple[int, ...],
    out: Any = None,
    keepdims: bool = False,
    contiguous_size: int = 0,
) -> Any:
    """The elements of each result lie side by side."""
    cupy, name = import_module("cupy"), names[op]
    length = math.prod(x.shape[axis] for axis in reduce_axis)
    if not length and name not in ("sum", "prod"):
        raise ValueError(f"zero-size array to reduction operation {name} which has no identity")
    shape = tuple(size if axis in out_axis else 1 for axis, size in enumerate(x.shape) if keepdims or axis in out_axis)
    if out is not None and out.shape != shape:
        raise ValueError(f"`out` has the shape {out.shape}, and the result of this reduction has {shape}")
    if not (x.flags.c_contiguous or x.flags.f_contiguous):
        x = cupy.ascontiguousarray(x)
    result = cupy.ndarray(shape, np.int64 if name.startswith("arg") else x.dtype, order="FC"[x.flags.c_contiguous])

    def compute(rows: NDArray[Any], results: NDArray[Any]) -> None:
        is_tree = name in ("sum", "prod") and length and rows.dtype.kind in "fc"
        results[...] = _tree(np.add if name == "sum" else np.multiply, rows) if is_tree else getattr(rows, name)(1)

    rows = Operand("the array", x.data.ptr, (result.size, length), x.dtype)
    submit(f"cupy.{name}", compute, rows, _output(result))
    return _write(result, out)


def _tree(combine: np.ufunc, rows: NDArray[Any]) -> NDArray[Any]:
    while (length := rows.shape[1]) > 1:
        half = length // 2
        halved = combine(rows[:, :half], rows[:, half : 2 * half])
        if length % 2:
            halved[:, -1] = combine(halved[:, -1], rows[:, -1])
        rows = halved
    return combine(rows[:, 0], rows.dtype.type(0)) if combine is np.add else rows[:, 0]  # a sum is never -0


def _output(array: Any) -> Operand:
    return Operand("the result", array.data.ptr, (array.size,), array.dtype, is_read=False, is_written=True)


def _write(result: Any, out: Any) -> Any:
    if out is not None:
        import_module("cupy._core").elementwise_copy(result, out)
    return result if out is None else out


def _scan(names: dict[int, str], x: Any, op: int) -> Any:
    combine = {"cumsum": np.add, "cumprod": np.multiply}[names[op]]
    if x.size:
        x = import_module("cupy").ascontiguousarray(x)
        values = Operand("the array", x.data.ptr, (x.size,), x.dtype, is_written=True)
        submit(f"cupy.{names[op]}", functools.partial(_scan_in_place, combine), values)
    return x


def _scan_in_place(combine: np.ufunc, values: NDArray[Any]) -> None:
    if values.dtype.kind not in "fc" or len(values) < 2 * _SCANNED_IN_ORDER:
        combine.accumulate(values, dtype=values.dtype, out=values)
        return
    whole = len(values) - len(values) % _SCANNED_IN_ORDER
    runs = values[:whole].reshape(-1, _SCANNED_IN_ORDER)
    combine.accumulate(runs, axis=1, out=runs)
    totals = runs[:, -1].copy()
    _scan_in_place(combine, totals)
    combine(totals[:-1, None], runs[1:], out=runs[1:])
    combine.accumulate(values[whole - 1 :], out=values[whole - 1 :])


def _histogram(x: Any, y: Any, bins: Any) -> Any:
    """`bins` has the edges, or is the count of the edges 0, 1, 2 and so on. No bin includes its upper edge."""
    cupy, size = import_module("cupy"), y.size

    def compute(samples: NDArray[Any], counts: NDArray[Any], edges: NDArray[Any] | None = None) -> None:
        numbers = samples.astype(np.intp) if edges is None else np.searchsorted(edges, samples, "right") - 1
        counts[...] = np.bincount(numbers[(numbers >= 0) & (numbers < size)], minlength=size)

    inputs = [cupy.ascontiguousarray(array) for array in (x, bins) if isinstance(array, cupy.ndarray)]
    samples, *edges = (Operand("the array", array.data.ptr, (array.size,), array.dtype) for array in inputs)
    submit("cupy.histogram", compute, samples, _output(y), *edges)
    return y
