"""Tridiagonal and pentadiagonal systems. Those that a GPU solves without pivots fail here where they fail there."""

from __future__ import annotations

import numpy as np

from fakecuda._math import Operand, Values, matrix
from fakecuda._math.lapack import Lapack
from fakecuda.cusparse._library import SparseCall, buffer_queries, require, serves

_TRIDIAGONAL, _PENTADIAGONAL = ("dl", "d", "du"), ("ds", "dl", "d", "du", "dw")
_THOMAS = 0

buffer_queries(
    *(
        f"{{X}}{name}_bufferSizeExt"
        for name in ("gtsv2", "gtsv2_nopivot", "gtsv2StridedBatch", "gtsvInterleavedBatch", "gpsvInterleavedBatch")
    )
)


def _columns(call: SparseCall, name: str, count: int, ld: int, interleaved: bool = False) -> Operand:
    return matrix(name, getattr(call.given, name), call.given.dtype, call.given.m, count, max(1, ld), interleaved)


def _diagonals(
    call: SparseCall, names: tuple[str, ...], count: int, ld: int, interleaved: bool = False
) -> list[Operand]:
    """A column for each system. The ends that are outside the matrix are not read."""
    return [call.reads(_columns(call, name, count, ld, interleaved), may_be_unwritten=name != "d") for name in names]


def _with_pivots(lapack: Lapack, diagonals: list[Values], b: Values) -> Values:
    order, width = len(b), len(diagonals) // 2
    band, x = np.zeros((3 * width + 1, order), b.dtype, "F"), np.array(b, order="F")
    for offset, diagonal in enumerate(diagonals, -width):
        rows = np.arange(max(0, -offset), order - max(0, offset))
        band[2 * width - offset, rows + offset] = diagonal[rows]
    if lapack("gbsv", order, width, width, b.shape[1], band, np.empty(order, np.int32), x):
        x[...] = np.nan
    return x


def _by_cyclic_reduction(diagonals: list[Operand], b: Values) -> Values:
    lower, main, upper = (each.view().copy() for each in diagonals)
    lower[0] = upper[-1] = 0
    step, b = 1, b.copy()
    while step < len(b):
        down, up = -lower[step:] / main[:-step], -upper[:-step] / main[step:]
        for values, above, below in (main, upper, lower), (b, b.copy(), b.copy()):
            values[step:] += down * above[:-step]
            values[:-step] += up * below[step:]
        lower[step:], upper[:-step] = down * lower[:-step], up * upper[step:]
        step *= 2
    solution: Values = b / main
    return solution


def _by_thomas(lower: Values, main: Values, upper: Values, x: Values) -> None:
    """It overwrites the upper diagonal, as a GPU does."""
    for row in range(len(x)):
        pivot = main[row] - lower[row] * upper[row - 1] if row else main[row]
        x[row] = (x[row] - lower[row] * x[row - 1] if row else x[row]) / pivot
        if row < len(x) - 1:
            upper[row] /= pivot
    for row in reversed(range(len(x) - 1)):
        x[row] -= upper[row] * x[row + 1]


def _one_matrix(call: SparseCall) -> tuple[list[Operand], Operand]:
    given = call.given
    require(given.m >= 3, "m must be at least 3")
    call.buffer()
    return _diagonals(call, _TRIDIAGONAL, 1, given.m), call.updates(_columns(call, "B", given.n, given.ldb))


@serves("{X}gtsv2")
def solve_with_pivots(call: SparseCall) -> None:
    (diagonals, b), lapack = _one_matrix(call), Lapack(call.given.dtype)
    call.submit(lambda: b.store(_with_pivots(lapack, [each.view()[:, 0] for each in diagonals], b.view())))


@serves("{X}gtsv2_nopivot")
def solve_without_pivots(call: SparseCall) -> None:
    diagonals, b = _one_matrix(call)
    call.submit(lambda: b.store(_by_cyclic_reduction(diagonals, b.view())))


@serves("{X}gtsv2StridedBatch")
def solve_strided(call: SparseCall) -> None:
    count, stride = call.given.batchCount, call.given.batchStride
    require(call.given.m >= 3 and count > 0, "m must be at least 3, and batchCount must be positive")
    diagonals, x = _diagonals(call, _TRIDIAGONAL, count, stride), call.updates(_columns(call, "x", count, stride))
    call.buffer()
    call.submit(lambda: x.store(_by_cyclic_reduction(diagonals, x.view())))


@serves("{X}gtsvInterleavedBatch", "{X}gpsvInterleavedBatch")
def solve_interleaved(call: SparseCall) -> None:
    given, names = call.given, _PENTADIAGONAL if hasattr(call.given, "ds") else _TRIDIAGONAL
    count, lapack = given.batchCount, Lapack(given.dtype)
    require(count > 0 if names is _PENTADIAGONAL else 0 <= given.algo <= 2, "batchCount or algo is out of range")
    diagonals, x = _diagonals(call, names, count, count, True), call.updates(_columns(call, "x", count, count, True))
    is_thomas = names is _TRIDIAGONAL and given.algo == _THOMAS
    call.buffer(not is_thomas)
    overwritten = [call.writes(each) for each in diagonals[len(names) // 2 + is_thomas :]]

    def solve() -> None:
        views, right_sides = [each.view() for each in diagonals], x.view()
        if is_thomas:
            _by_thomas(views[0], views[1], views[2], right_sides)
            return
        for system in range(count):
            right_sides[:, [system]] = _with_pivots(
                lapack, [each[:, system] for each in views], right_sides[:, [system]]
            )
        for diagonal in overwritten:  # where a GPU leaves the upper factor of a large system
            diagonal.store(np.nan)

    call.submit(solve)
