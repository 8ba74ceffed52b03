"""The three stable sorts of `cupy.cuda.thrust`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fakecuda._clients.cupy_arrays.host_work import Operand, submit
from fakecuda._clients.cupy_arrays.releases import unknown

_INDEX = np.dtype(np.int64)
_TYPE_CODES = "?bBhHiIlLqQefdFD"


def replace_functions(thrust: Any) -> None:
    ours = {"sort": sort, "argsort": argsort, "lexsort": lexsort}
    theirs = {name for name, value in vars(thrust).items() if type(value) is type(thrust.sort) and name[0] != "_"}
    if others := theirs - {*ours, "get_build_version"}:
        raise unknown(f"it has `thrust.{min(others)}`")
    vars(thrust).update(ours)


def sort(dtype: Any, data_start: int, keys_start: int, shape: Sequence[int]) -> None:
    def compute(values: NDArray[Any]) -> None:
        if values.dtype.kind in "biu":
            values.sort()  # equal integers cannot be told apart
        elif _is_radix_sorted(values) and np.isnan(values).any():
            values[...] = values[_order(values)]
        else:
            values.sort(kind="stable")

    data = Operand("the array", data_start, tuple(shape), _sortable(dtype, NotImplementedError), is_written=True)
    submit("cupy.sort", compute, data)


def argsort(dtype: Any, idx_start: int, data_start: int, keys_start: int, shape: Sequence[int]) -> None:
    def compute(values: NDArray[Any], indices: NDArray[Any]) -> None:
        indices[...] = _order(values)
        values[...] = np.take_along_axis(values, indices, -1)

    data = Operand("the array", data_start, tuple(shape), _sortable(dtype, NotImplementedError), is_written=True)
    submit("cupy.argsort", compute, data, Operand("the result", idx_start, tuple(shape), _INDEX, False, True))


def lexsort(dtype: Any, idx_start: int, keys_start: int, k: int, n: int) -> None:
    def compute(keys: NDArray[Any], indices: NDArray[Any]) -> None:
        indices[...] = np.lexsort(keys)

    keys = Operand("keys", keys_start, (k, n), _sortable(dtype, TypeError))
    submit("cupy.lexsort", compute, keys, Operand("the result", idx_start, (n,), _INDEX, False, True))


def _sortable(dtype: Any, refusal: type[Exception]) -> np.dtype[Any]:
    checked: np.dtype[Any] = np.dtype(dtype)
    if checked.char not in _TYPE_CODES or not checked.isbuiltin == 1:
        raise refusal(f"CuPy cannot sort the dtype '{checked}'")
    return checked


def _is_radix_sorted(values: NDArray[Any]) -> bool:
    return values.ndim == 1 and values.dtype.char in "fd"


def _order(values: NDArray[Any]) -> NDArray[np.intp]:
    """A radix sort goes by the bits, so a NaN with a minus sign comes first. It takes the two zeros for equal."""
    if _is_radix_sorted(values):
        bits = np.where(values == 0, 0, values.view(f"i{values.itemsize}"))
        values = np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)
    return np.argsort(values, kind="stable")
