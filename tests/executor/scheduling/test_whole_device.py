"""As many blocks as the card holds can wait for each other."""

import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda.compiler import SourceModule

from fakecuda import _runtime

SOURCE = """#include <cooperative_groups.h>
extern "C" __global__ void rotate(int *x) {
    auto grid = cooperative_groups::this_grid();
    int i = grid.thread_rank(), value = i;
    for (int step = 0; step < 2; step++) {
        x[i] = value;
        grid.sync();
        value = x[(i + blockDim.x) % grid.size()];
        grid.sync();
    }
    x[i] = value;
}
extern "C" __global__ void meet(int *arrived, int *polls) {
    if (!threadIdx.x) {
        atomicAdd(arrived, 1);
        while (*(volatile int *)arrived < gridDim.x)
            if (polls) atomicAdd(polls, 1);
    }
    __syncthreads();
}"""


def full_grid(name, threads):
    function = SourceModule(SOURCE, no_extern_c=True).get_function(name)
    return function, function._runtime.occupancy(threads).blocks * cuda.Device(0).multiprocessor_count


@pytest.mark.parametrize("threads", [32, 512])
@pytest.mark.parametrize("device", ["default", "h100", "rtx4090", "a100", "t4", "v100"])
def test_a_grid_barrier_works_up_to_the_limit(fresh_context, configure, device, threads):
    configure(device=device)
    function, blocks = full_grid("rotate", threads)
    x = np.zeros(blocks * threads, np.int32)
    memory = cuda.to_device(x)

    def launch(count):
        shape = (count, 1, 1), (threads, 1, 1)
        arguments = np.uint64(int(memory)).tobytes()
        _runtime.launch(cuda.Stream()._runtime, function._runtime, *shape, arguments, cooperative=True)
        cuda.Context.synchronize()

    launch(blocks)
    assert np.array_equal(cuda.from_device_like(memory, x), np.roll(np.arange(x.size), -2 * threads))
    with pytest.raises(_runtime.CudaError, match="too many blocks in cooperative launch"):
        launch(blocks + 1)


@pytest.mark.parametrize("counts_polls", [False, True])
@pytest.mark.parametrize("device", ["default", "h100"])
def test_the_blocks_of_an_ordinary_launch_can_wait_for_each_other(fresh_context, configure, device, counts_polls):
    configure(device=device)
    function, blocks = full_grid("meet", 128)
    arrived, polls = np.zeros(1, np.int32), cuda.mem_alloc(4) if counts_polls else np.uintp(0)
    function(cuda.InOut(arrived), polls, block=(128, 1, 1), grid=(blocks, 1))
    assert arrived[0] == blocks


@pytest.mark.parametrize("device", ["default", "h100"])
def test_one_block_more_never_arrives(fresh_context, configure, device):
    configure(device=device)
    function, blocks = full_grid("meet", 128)
    with pytest.raises(cuda.LaunchError, match="timed out"):
        function(cuda.InOut(np.zeros(1, np.int32)), np.uintp(0), block=(128, 1, 1), grid=(blocks + 1, 1))
