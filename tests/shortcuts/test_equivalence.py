"""Each shortcut gives the bits of the kernel that it stands in for, and compiles nothing."""

import operator

import numpy as np
import pytest
from pycuda import compiler, cumath, gpuarray
from support.arrays import assert_same_bits, awkward, kernels_only

from fakecuda._shortcuts.c_rules import PIECE

pytestmark = pytest.mark.usefixtures("fresh_context")

CASES = {
    "x + y": ["? ?", "i1 u1", "u8 i8", "f4 f4", "i2 f4", "f8 f8", "c8 c8", "c16 c16"],
    "x - y": ["i2 i2", "f8 ?", "i4 f8"],
    "x * y": ["? ?", "u2 u2", "i8 f8", "f8 f8", "c8 c8", "c16 c16", "c8 f4", "f4 c8"],
    "x / y": ["i1 i1", "u2 u1", "i4 i4", "u4 u4", "i8 i8", "u8 u8", "f4 i2", "f8 f8", "c8 c8", "c8 f4"],
    "(x / y, 7 / y)": ["c16 c16"],
    "(x >= y, x < y[0])": ["u4 i4", "f4 f8"],
    "(x == y, x != y, x < y, x <= y, x > y, x >= y)": ["f4 f4", "u8 u8"],
    "(x == 2, x != 2, x < 2, x <= 2, x > 2, x >= 2)": ["i4", "f8"],
    "x != y": ["c8 f4"],
    "(x.mul_add(3, y, 5), x[0].mul_add(2, y, 7, out=g.empty_like(x)))": ["i2 i2", "f4 f4", "f8 f8", "c16 c16"],
    "o.iadd(x.copy(), y)": ["u1 f4", "f4 f8", "f8 i4"],
    "o.itruediv(x.copy(), y)": ["i4 f8"],
    "(x * 3, x + 100, 7 / x)": ["i1", "u8", "f4", "f8", "c8"],
    "(-x, 0.1 - x, x * 1e-30, x * float('nan'))": ["f4", "f8", "c16"],
    "(-x, 0.1 - x)": ["i8"],
    "(x * (0.1 + 3j), 2j / x)": ["f4"],
    "(x > 2, x > -1, x > 2**40 + 1)": ["u4", "u8", "f4"],
    "(x == 1.5, x == 0.1, x == 2.0**63)": ["i8", "f4"],
    "(g.minimum(x, y), g.maximum(x, y))": ["f4 f4", "f8 f8"],
    "(g.maximum(0, x), g.minimum(x, float('nan')))": ["f8"],
    "(g.logical_and(x, y), g.logical_or(x, 0.5), g.logical_not(x))": ["f4 i8"],
    "(g.where(x, y, y.reverse()), g.if_positive(x, y, y.reverse()))": ["f4 c8"],
    "[x.astype(to) for to in ('?', 'i1', 'u2', 'i4', 'u4', 'i8', 'u8', 'c8')]": ["f4", "f8"],
    "x.astype('f4')": ["u8", "f8"],
    "x.astype('c16')": ["f4", "f8", "c8"],
    "x.astype('c8')": ["c16"],
    "x.copy().fill(float('nan'))": ["f4", "c16"],
    "(x.real, x.imag, x.conj())": ["c8", "c16"],
    "abs(x)": ["i1", "i8", "f4", "f8"],
    "(m.sqrt(x), m.floor(x), m.ceil(x), m.fabs(x))": ["f4", "f8"],
    "g.arange(-3, 99, 1.3, dtype=x.dtype)": ["i2", "f4", "f8"],
    "(g.sum(x), g.dot(x, y))": ["? ?", "i1 i1", "u4 i4"],
    "(g.min(x), g.max(x), g.max(-abs(x) * 0), g.min(x * 0))": ["i2", "f4"],
    "(g.any(x), g.all(x))": ["f8"],
}


def results(expression, arrays):
    value = eval(expression, {"g": gpuarray, "m": cumath, "o": operator, **dict(zip("xy", arrays, strict=False))})
    return [each.get() for each in (value if isinstance(value, tuple | list) else [value])]


def assert_equivalent(expression, arrays, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(compiler, "compile", lambda *_, **__: pytest.fail("a kernel was compiled"))
        results(expression, arrays)
    assert_same_with_kernels(expression, arrays)


def assert_same_with_kernels(expression, arrays):
    from_shortcuts = results(expression, arrays)
    with kernels_only():
        from_kernels = results(expression, arrays)
    for got, expected in zip(from_shortcuts, from_kernels, strict=True):
        assert_same_bits(got, expected)


@pytest.mark.parametrize(("expression", "dtypes"), [(key, dtypes) for key in CASES for dtypes in CASES[key]])
def test_awkward_values(expression, dtypes, monkeypatch):
    assert_equivalent(expression, [awkward(seed, dtype) for seed, dtype in enumerate(dtypes.split())], monkeypatch)


@pytest.mark.parametrize("dtypes", ["f4 f8", "f8 f4", "f8 f8", "c8 f8", "c16 f4", "c16 c8", "c16 c16", "i4 f4"])
def test_double_precision_passes_on_the_kernels_nan(dtypes):
    arrays = [awkward(seed, dtype, 3000) for seed, dtype in enumerate(dtypes.split())]
    nan = "x.copy().fill(float('nan'))[0]" if dtypes[0] != "i" else "x[0]"
    assert_same_with_kernels(f"(x + y, x * y, x / y, {nan} + y, {nan} * y, y * {nan}, y / {nan})", arrays)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8"])
@pytest.mark.parametrize("size", [1, 513, 2049, 2_100_000])
def test_sums_are_rounded_in_the_same_order(dtype, size, monkeypatch):
    values = np.random.default_rng(size).normal(size=(2, 2 * size))
    values = values.view("c16") if dtype == "c8" else values[:, :size]
    assert_equivalent("(g.sum(x), g.dot(x, y))", [gpuarray.to_gpu(row.astype(dtype)) for row in values], monkeypatch)


@pytest.mark.parametrize("dtype", ["f4", "f8", "i2"])
def test_reductions_in_two_stages(dtype, monkeypatch):
    arrays = [awkward(0, dtype, 5000), awkward(1, "i4", 5000)]
    assert_equivalent("(g.min(x), g.max(x), g.any(x), g.all(x), g.sum(y), g.dot(y, y))", arrays, monkeypatch)


@pytest.mark.parametrize("dtype", ["f4", "f8", "c8", "c16"])
def test_short_reductions_pass_on_the_same_nan(dtype, monkeypatch):
    functions = "g.sum(x[i:i + 3]), g.dot(x[i:i + 3], y[i:i + 3])"
    if dtype[0] == "f":
        functions += ", g.min(x[i:i + 2]), g.max(x[i:i + 2])"
    expression = f"[each for i in range(0, 300, 3) for each in ({functions})]"
    assert_equivalent(expression, [awkward(seed, dtype) for seed in range(2)], monkeypatch)


@pytest.mark.parametrize("dtypes", ["f4 f4", "c8 f4"])
def test_arrays_of_several_pieces(dtypes, monkeypatch):
    arrays = [awkward(seed, dtype, 2 * PIECE + 1) for seed, dtype in enumerate(dtypes.split())]
    expression = "(x + x, x * y, x * y[7], y.reverse(), g.arange(y.size, dtype=y.dtype))"
    assert_equivalent(expression, arrays, monkeypatch)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_powers_and_moduli_have_the_kernels_bits(dtype):
    x, y = (gpuarray.to_gpu(row) for row in np.random.default_rng(0).uniform(0.1, 9, (2, 1000)).astype(dtype))
    assert_same_with_kernels("(x ** y, x ** 2, 3 ** x, abs(x + 1j * y))", [x, y])
