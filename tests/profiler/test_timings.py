"""The model of time, against what a series of matrix products took on a GPU."""

import json
from pathlib import Path

import numpy as np
import pytest
from profiler.timings.record import SHAPES, SOURCE

import fakecuda
from fakecuda import driver as cuda
from fakecuda._profiler.analysis.devices import Device
from fakecuda._settings import settings
from fakecuda.compiler import SourceModule

RECORDED = json.loads((Path(__file__).parent / "timings/seconds.json").read_text())["seconds"]
N = 256


@pytest.fixture
def launches(fresh_context):
    module, matrices = SourceModule(SOURCE, no_extern_c=True), [cuda.to_device(np.ones(N * N, "f")) for _ in range(3)]
    with fakecuda.profile() as profile:
        for name, (tile, threads) in SHAPES.items():
            module.get_function(name)(*matrices, np.int32(N), grid=(N // tile, N // tile), block=(threads, 1, 1))
    return {launch.kernel: launch for launch in profile.launches}


@pytest.fixture
def least(launches):
    """The slowest roof of each kernel, for the recorded product of 4096, which fills the card."""
    device = Device.of(settings.device)
    return {name: max(device.roofs(launch).values()) * (4096 / N) ** 3 for name, launch in launches.items()}


def test_the_roofs_rank_the_kernels_as_a_full_card_does(least):
    real, names = RECORDED["4096"], [name for name in SHAPES if name != "large_square_in_registers"]
    assert sorted(names, key=least.get) == sorted(names, key=real.get)
    assert all(0.6 < least[name] / real[name] < 1.2 for name in SHAPES), least


@pytest.mark.xfail(strict=True, reason="the model has no latency, which a kernel with 12% occupancy cannot hide")
def test_a_kernel_with_too_many_registers_ranks_lower(least):
    assert sorted(SHAPES, key=least.get) == sorted(SHAPES, key=RECORDED["4096"].get)


def test_advice_names_what_costs_most(launches):
    assert "bytes apart; let threadIdx.x step along a row" in launches["by_columns"].advice[0].message
    assert "bank conflicts" in launches["with_conflicts"].advice[0].message
    assert launches["large_square_in_registers"].advice[0].message.startswith("a grid of 4 blocks is too small")
    assert not launches["small_tiles"].advice
    assert launches["large_square_in_registers"].estimated_seconds > launches["small_tiles"].estimated_seconds
    assert RECORDED["256"]["large_square_in_registers"] > RECORDED["256"]["small_tiles"]
