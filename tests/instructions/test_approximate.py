"""The approximate instructions against NumPy's doubles, within the errors that the PTX ISA manual allows."""

import numpy as np
import pytest

from .kernels import Form, module_text
from .operands import COUNT


@pytest.fixture
def apply(launch):
    def results(opcode, *operands):
        type, dtype = opcode[-3:], operands[0].dtype
        bits = np.zeros(COUNT, np.uint64)
        form = Form.of(opcode, f"{type} <-" + f" {type}" * len(operands))
        launch(module_text([form]), bits, np.array(operands).view(f"u{dtype.itemsize}").astype(np.uint64))
        return bits.astype(f"u{dtype.itemsize}").view(dtype).astype(float)

    return results


def uniform(low, high, dtype=np.float32, seed=0):
    return np.random.RandomState(seed).uniform(low, high, COUNT).astype(dtype)


def powers(low, high, dtype=np.float32, seed=0):
    return (2 ** uniform(low, high, float, seed)).astype(dtype)


def ulps(got, exact, dtype=np.float32):
    return np.max(abs(got - exact) / np.spacing(abs(exact).astype(dtype)))


@pytest.mark.parametrize(
    ("opcode", "operand", "function", "allowed"),
    [
        ("rcp.approx.f32", powers(-127.9, 127.9), np.reciprocal, 1),
        ("rcp.approx.ftz.f32", -powers(-126, 126), np.reciprocal, 1),
        ("sqrt.approx.f32", powers(-149, 127), np.sqrt, 1),
        ("rsqrt.approx.f32", powers(-149, 127), lambda x: x**-0.5, 2),
        ("ex2.approx.f32", uniform(-150, 127.9), np.exp2, 2),
        ("ex2.approx.ftz.f32", uniform(0, 1), np.exp2, 2),
        ("ex2.approx.f16", uniform(-25, 15.9, np.float16), np.exp2, 1.01),
        ("lg2.approx.f32", powers(-149, -1), np.log2, 2),
        ("lg2.approx.ftz.f32", powers(1, 127), np.log2, 2),
        ("rsqrt.approx.f64", powers(-1074, 1023, float), lambda x: x**-0.5, 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_error_in_last_places(apply, opcode, operand, function, allowed):
    assert ulps(apply(opcode, operand), function(operand.astype(float)), operand.dtype) <= allowed


@pytest.mark.parametrize(
    ("opcode", "operand", "function", "allowed"),
    [
        ("sin.approx.f32", uniform(-np.pi, np.pi), np.sin, 2**-20.5),
        ("cos.approx.f32", uniform(-np.pi, np.pi), np.cos, 2**-20.5),
        ("sin.approx.f32", uniform(-314, 314), np.sin, 2**-14.7),
        ("lg2.approx.f32", uniform(0.5, 2), np.log2, 2**-22),
        ("tanh.approx.f16", uniform(-9, 9, np.float16), np.tanh, 2**-10.987),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_absolute_error(apply, opcode, operand, function, allowed):
    assert np.max(abs(apply(opcode, operand) - function(operand.astype(float)))) <= allowed


def test_relative_error_of_tanh(apply):
    x = powers(-149, 8) * np.sign(uniform(-1, 1, seed=1))
    assert np.max(abs(apply("tanh.approx.f32", x) / np.tanh(x.astype(float)) - 1)) <= 2**-11


@pytest.mark.parametrize(("opcode", "largest"), [("div.approx.f32", 126), ("div.full.f32", 127.9)])
def test_division(apply, opcode, largest):
    for low, high in ((-140, -100), (-20, 20), (100, largest)):
        a, b = powers(low, high), -powers(low, high, seed=1)
        assert ulps(apply(opcode, a, b), a.astype(float) / b) <= 2


def test_powers_of_two_are_exact(apply):
    exponents = np.floor(uniform(-149, 128))
    normal = np.maximum(exponents, -126)  # below that, ptxas squares the power of half the exponent
    assert (apply("ex2.approx.f32", normal) == 2.0 ** normal.astype(float)).all()
    positive = np.maximum(exponents, 0)  # the unit negates a logarithm by inverting it, so log2(1/2) is above -1
    assert (apply("lg2.approx.f32", (2.0 ** positive.astype(float)).astype(np.float32)) == positive).all()
