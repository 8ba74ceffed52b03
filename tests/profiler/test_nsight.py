"""Our counters against those that Nsight Compute recorded with nsight/record.py.

The single accesses and 47 of the patterns are from an H200, and the other patterns from an H100.
"""

import json

import pycuda.driver as cuda
import pytest
from profiler.nsight import cases
from pycuda.compiler import SourceModule

import fakecuda
from fakecuda._profiler.counters import COUNTER_NAMES

PATTERNS = dict(json.loads((cases.HERE / "patterns.json").read_text()))
LANES = json.loads((cases.HERE / "lanes.json").read_text())
# Nsight Compute counts each lane's bytes, where we count a request's distinct ones.
COMPARED = [name for name in COUNTER_NAMES if name.endswith(("requests", "sectors", "conflicts")) or name == "flops"]
COMPARED.remove("shared_atomic_requests")

# What ptxas does to these is not modelled, and docs/profiler.md says so.
DIFFERENT = {
    "global_grid_stride": {"global_load_requests", "global_store_requests"},
    "global_ragged_unrolled": {"global_load_requests", "global_load_sectors"},
    "shared_counted_loop": {"shared_load_requests", "shared_load_bank_conflicts"},
    "flops_mandelbrot": {"flops"},
    "shared_matmul_registers": {"shared_load_requests"},
    "atomic_scattered": {"global_atomic_sectors"},
    "atomic_shared_float": {"shared_load_requests", "flops"},
    "flops_pow": {"flops"},
}


@pytest.fixture(scope="module")
def context():
    cuda.init()
    context = cuda.Device(0).make_context()
    yield
    context.detach()


def load(name):
    return SourceModule((cases.HERE / name).read_text(), no_extern_c=True, options=["-w"])


def upload(values):
    memory = cuda.mem_alloc(1 << 20)
    cuda.memcpy_htod(memory, values)
    return memory


@pytest.fixture(scope="module")
def lanes(context):
    return load("lanes.cu"), cuda.mem_alloc(1 << 20)


@pytest.fixture(scope="module")
def patterns(context):
    module, out, index = load("patterns.cu"), upload(cases.inputs("float")), upload(cases.indices())
    floats, doubles = upload(cases.inputs("float")), upload(cases.inputs("double"))
    shape = {"grid": (cases.BLOCKS, 1), "shared": cases.DYNAMIC_SHARED_BYTES["patterns.cu"]}
    with fakecuda.profile() as profile:
        for name, element, block in cases.patterns():
            module.get_function(name)(out, doubles if element == "double" else floats, index, block=block, **shape)
    return {launch.kernel: launch for launch in profile.launches}


@pytest.mark.parametrize("name", [name for name, _, _ in cases.patterns()])
def test_pattern(patterns, name):
    pairs = {counter: (patterns[name][counter], PATTERNS[name].get(counter, 0)) for counter in COMPARED}
    different = {counter: pair for counter, pair in pairs.items() if pair[0] != pair[1]}
    assert different.keys() == DIFFERENT.get(name, set()), different


@pytest.mark.parametrize("name", dict.fromkeys(name for name, _, _ in LANES))
def test_one_access_with_any_addresses_and_active_lanes(lanes, name):
    module, memory = lanes
    kernel, own = module.get_function(name), [case for case in LANES if case[0] == name]
    with fakecuda.profile() as profile:
        for _, elements, _ in own:
            packed = cases.lane_arguments(name, elements, int(memory))
            kernel.prepare(f"{len(packed)}s")
            kernel.prepared_call((1, 1), (32, 1, 1), packed, shared_size=cases.DYNAMIC_SHARED_BYTES["lanes.cu"])
    units = ["bank_conflicts"] if name.startswith("shared") else ["requests", "sectors"]
    for (_, elements, recorded), launch in zip(own, profile.launches, strict=True):
        for counter in (f"{name.rpartition('_')[0]}_{unit}" for unit in units):
            assert launch[counter] == recorded.get(counter, 0), elements
