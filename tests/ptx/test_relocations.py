import pickle

import numpy as np
import pytest
from support.bare import Device, compiled, handwritten, settle

from fakecuda import _executor, _ptx
from fakecuda._ptx.decode import decode

SOURCE = """
__device__ int counts[8];
__constant__ int steps[4] = {3, 5, 7, 9};
__device__ __noinline__ void twice(int *x) { *x *= 2; }
__device__ void (*action)(int *) = twice;
__global__ void k(unsigned long long *out, const void *probe) {
    counts[threadIdx.x] += steps[threadIdx.x];
    action(counts + threadIdx.x);
    out[0] = (unsigned long long)&counts[2];
    out[1] = (unsigned)(unsigned long long)counts + 1;
    asm("{ .reg .pred p; isspacep.const p, %1; selp.u64 %0, 1, 0, p; }" : "=l"(out[2]) : "l"(probe));
}"""


@pytest.mark.parametrize("optimise", [True, False])
def test_a_stored_listing_runs_at_other_addresses(optimise):
    ptx = compiled(SOURCE)
    stored = pickle.dumps(decode(_ptx.parse(ptx), "k", optimise=optimise))
    listing, devices = pickle.loads(stored), [Device(ptx), Device(ptx)]
    for launches, device in enumerate(devices, 1):
        program, out = _executor.Program(listing, device.addresses, optimise), np.zeros(3, np.uint64)
        arguments = np.array([device.map(out), devices[0].addresses["steps"]], np.uint64).tobytes()
        for _ in range(launches):
            launch = _executor.Launch(program, device.space, (1, 1, 1), (4, 1, 1), arguments)
            assert settle(launch) is _executor.Status.FINISHED, launch.fault
        counts = device.addresses["counts"]
        assert out.tolist() == [counts + 8, (counts + 1) % 2**32, device is devices[0]]
    assert [device.variables["counts"].view(np.int32)[:4].tolist() for device in devices] == [
        [6, 10, 14, 18],
        [18, 30, 42, 54],
    ]
    assert listing == pickle.loads(stored)


def test_a_variable_with_no_address_is_refused_when_the_kernel_is_loaded():
    listing = decode(_ptx.parse(handwritten("st.global.u32 [flag], %t;", ".global .u32 flag;")), "k")
    with pytest.raises(_ptx.PtxError, match="undefined reference to 'flag'"):
        _executor.Program(listing, {}, True)


def test_a_variable_with_no_definition_is_refused_at_its_line():
    module = _ptx.parse(handwritten("st.global.u32 [flag], %t;", ".extern .global .u32 flag;"))
    with pytest.raises(_ptx.PtxError, match=r"undefined reference to 'flag'.*st\.global"):
        decode(module, "k")
