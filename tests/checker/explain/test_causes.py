"""What a finding blames, and that its advice fixes the kernel."""

import numpy as np
import pytest
from support.checking import Unwritten, assert_clean, assert_finds, assert_needs, findings_of, ints, kernel, zeros

import fakecuda
from fakecuda import driver as cuda

pytestmark = pytest.mark.usefixtures("fresh_context")

TILES = """__global__ void k(int *out) {
    __shared__ int a[64], b[64], c[64];
    int t = threadIdx.x;
    a[t] = t;  // BUG
    b[t] = 2 * t;  // BUG
    c[t] = 3 * t;  // BUG
    __syncthreads();
    out[t] = a[(t + 1) % 64] + 1;
    out[64 + t] = b[t ^ 1] + 1;
    out[128 + t] = c[63 - t] + 1;
}"""


def test_one_missing_barrier_is_one_finding():
    (finding,) = findings_of(TILES.replace("__syncthreads();", ""), zeros())
    assert (finding.kind, "__syncthreads" in finding.help) == ("shared-race", True)
    assert sum("BUG" in line.text for line in finding.locations) == 3
    assert_clean(TILES, zeros())


def test_a_suppression_leaves_the_other_races_of_a_cause():
    source = TILES.replace("__syncthreads();", "").replace("a[t] = t;", "a[t] = t; /* fakecuda: ignore */")
    (finding,) = findings_of(source, zeros())
    assert sum("BUG" in line.text for line in finding.locations) == 2


LOCK = """__global__ void k(int *lock, int *x) {
    while (atomicCAS(lock, 0, 1)) {}
    __threadfence();
    *x += 1;  // BUG
    __threadfence();
    atomicExch(lock, 0);
}"""
LAST_BLOCK = """__global__ void k(unsigned *count, int *x) {
    x[blockIdx.x] = 1;  // BUG
    __threadfence();
    if (atomicInc(count, 9) == 1) x[2] = x[0] + x[1];
}"""


@pytest.mark.parametrize(("source", "threads", "blocks"), [(LOCK, 2, 1), (LOCK, 64, 1), (LAST_BLOCK, 1, 2)])
def test_a_missing_fence_says_so(source, threads, blocks):
    finding = assert_needs("__threadfence();", "global-race", source, zeros(), zeros(), threads=threads, blocks=blocks)
    assert "__threadfence" in finding.help


@pytest.mark.parametrize("collective", ["__shfl_xor_sync(~0u, t, 1)", "__ballot_sync(~0u, t)"])
def test_shuffles_and_votes_order_no_memory(collective):
    source = """__global__ void k(int *out) {
        __shared__ int slots[32];
        int t = threadIdx.x;
        slots[t] = t;  // BUG
        int got = COLLECTIVE;
        __syncwarp();
        out[t] = slots[31 - t] + got;
    }""".replace("COLLECTIVE", collective)
    assert "__syncwarp" in assert_needs("__syncwarp();", "shared-race", source, zeros(), threads=32).help


def test_a_load_is_over_once_its_value_has_been_shuffled():
    source = """__global__ void k(int *x) {
        int sum = x[threadIdx.x];
        for (int d = 16; d; d /= 2) sum += __shfl_xor_sync(~0u, sum, d);
        if (threadIdx.x == 0) x[5] = sum;
    }"""
    assert_clean(source, ints(), threads=32)


@pytest.mark.parametrize(("offset", "overlaps"), [(0, True), (32, False)])
def test_restricted_parameters(offset, overlaps):
    add = kernel("""__global__ void k(int *__restrict__ a, const int *__restrict__ b, int offset) {
        a[threadIdx.x] += b[threadIdx.x + offset];
    }""")
    with fakecuda.check() as findings:
        data = cuda.to_device(ints())
        add(data, data, np.int32(offset), block=(32, 1, 1))
    assert [(one.kind, "`b`" in one.message) for one in findings] == [("bad-argument", True)] * overlaps


def test_a_grid_barrier_in_a_plain_launch():
    source = """#include <cooperative_groups.h>
    __global__ void k() { cooperative_groups::this_grid().sync(); /* BUG */ }"""
    assert "cooperative" in assert_finds("bad-launch", source, blocks=2).help


def test_a_minimum_that_is_kept_in_shared_memory():
    source = """__global__ void k(int *d, int n) {
        __shared__ int s[8][8];
        int x = threadIdx.x % 8, y = threadIdx.x / 8;
        s[y][x] = d[threadIdx.x];
        for (int m = 0; m < n; m++) { __syncthreads(); s[y][x] = min(s[y][x], s[y][m] + s[m][x]); /* BUG */ }
        d[threadIdx.x] = s[y][x];
    }"""
    distances = np.random.default_rng(0).integers(1, 50, (8, 8)).astype(np.int32)
    np.fill_diagonal(distances, 0)
    assert_clean(source, distances, 8)
    np.fill_diagonal(distances, -1)  # now the pivot's row does change
    assert_finds("shared-race", source, distances, 8)


def test_a_scan_of_a_partial_tile():
    source = """#include <cub/block/block_load.cuh>
    #include <cub/block/block_scan.cuh>
    __global__ void k(int *out, const int *in, int n) {
        using Scan = cub::BlockScan<int, 64>;
        __shared__ Scan::TempStorage storage;
        int v[4];
        cub::LoadDirectBlocked(threadIdx.x, in, v, n);
        Scan(storage).InclusiveSum(v, v);
        for (int i = 0; i < 4; i++) if (threadIdx.x * 4 + i < n) out[threadIdx.x * 4 + i] = v[i];  // BUG
    }"""
    for count in (1, 98, 100, 255):
        assert_clean(source, zeros(), ints(), count)
    assert_finds("uninitialized-read", source, zeros(), Unwritten(4096), 100)
