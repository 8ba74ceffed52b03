"""What a cluster's mistakes give under default settings."""

import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda.compiler import SourceModule

pytestmark = pytest.mark.usefixtures("fresh_context")

SOURCE = """
#define SYNC() asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory")
extern "C" __global__ void __cluster_dims__(2, 1, 1) k(int *out, int mistake) {
    __shared__ int word;
    SYNC();
    word = 7;
    if (mistake != 1) SYNC();
    if (blockIdx.x % 2) out[blockIdx.x / 2] = *(int *)__cluster_map_shared_rank(&word, 0);
    if (mistake == 3 && threadIdx.x) __syncthreads();
    if (mistake != 2) SYNC();
}"""
NONE, NO_BARRIER_BEFORE_READING, NO_BARRIER_AT_THE_END, TWO_BARRIERS = range(4)


def run(mistake, clusters=2):
    out = np.zeros(clusters, np.int32)
    kernel = SourceModule(SOURCE, no_extern_c=True).get_function("k")
    kernel(cuda.Out(out), np.int32(mistake), block=(64, 1, 1), grid=(2 * clusters, 1))
    return set(out.tolist())


def test_many_more_clusters_than_the_device_holds():
    assert run(NONE, 5000) == {7}


def test_a_missing_barrier_gives_junk():
    assert run(NO_BARRIER_BEFORE_READING) != {7}


@pytest.mark.parametrize("clusters", [1, 2])
def test_a_block_that_may_exit_before_it_is_read_fails_the_launch(clusters):
    with pytest.raises(cuda.LaunchError) as caught:
        run(NO_BARRIER_AT_THE_END, clusters)
    assert "exited" in caught.value.__notes__[0]


def test_threads_at_the_clusters_barrier_and_at_the_blocks_are_a_deadlock():
    with pytest.raises(cuda.LaunchError) as caught:
        run(TWO_BARRIERS)
    assert "at the cluster's barrier" in caught.value.__notes__[0]
