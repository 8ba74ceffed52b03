"""Inputs for tests of GPUArray, and ways to tell its shortcuts from its kernels."""

import contextlib

import numpy as np

from fakecuda import _runtime
from fakecuda.gpuarray import to_gpu

_AWKWARD_FLOATS = [0.0, -0.0, 1.0, np.inf, -np.inf, np.nan, 1e-44, -3e38, 2.0**31, -(2.0**63), 2.0**64, -1.5]


def awkward(seed, dtype, count=300):
    """A device array of random values, half of which are at the edges of the type."""
    dtype, random = np.dtype(dtype), np.random.default_rng(seed)
    if dtype.kind == "b":
        return to_gpu(random.integers(0, 2, count).astype(dtype))
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = random.integers(limits.min, limits.max, count, dtype) >> random.integers(0, limits.bits, count, dtype)
        edges = np.array([0, 1, 2, limits.min, limits.max, max(limits.min, -1)], dtype)
        return to_gpu(np.where(random.random(count) < 1 / 3, random.choice(edges, count), values))
    parts = count * (2 if dtype.kind == "c" else 1)
    values = np.where(random.random(parts) < 1 / 3, random.choice(_AWKWARD_FLOATS, parts), random.normal(0, 99, parts))
    values = values.astype(dtype.char.lower())
    # NaNs that are quiet or signalling, with a sign and a payload, and subnormals.
    bits = values.view(f"u{values.itemsize}")
    exponent = np.array(np.inf, values.dtype).view(bits.dtype)
    noise, kind = np.frombuffer(random.bytes(bits.nbytes), bits.dtype), random.integers(0, 12, parts)
    bits[:] = np.select([kind == 0, kind == 1], [noise | exponent, noise & ~exponent], bits)
    return to_gpu(values.view(dtype))


@contextlib.contextmanager
def kernels_only():
    """Any observer turns the shortcuts off."""
    _runtime.observers.append(observer := _runtime.Observer())
    try:
        yield
    finally:
        _runtime.observers.remove(observer)


def assert_same_bits(got, expected):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    words = f"u{min(got.itemsize, 8)}"
    np.testing.assert_array_equal(got.ravel().view(words), expected.ravel().view(words))
