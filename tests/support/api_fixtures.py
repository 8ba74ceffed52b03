"""Fixtures for tests that call the runtime API."""

import numpy as np
import pytest

from fakecuda import cudart
from support.runtime_api import ok, upload


@pytest.fixture
def own_context(fresh_context):
    """The API works in PyCUDA's current context, so each test has one to itself."""
    yield
    cudart.cudaGetLastError()


@pytest.fixture
def stream():
    return ok(cudart.cudaStreamCreate())


@pytest.fixture
def total():
    return upload(np.zeros(1, np.int32))


@pytest.fixture
def two_devices(configure):
    configure(devices=2)
    yield
    ok(cudart.cudaSetDevice(1))
    ok(cudart.cudaDeviceReset())
    ok(cudart.cudaSetDevice(0))
