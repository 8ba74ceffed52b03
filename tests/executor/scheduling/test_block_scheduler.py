import numpy as np
import pytest
from support.bare import Device, compiled, run, settle

from fakecuda._executor import Status

IN_TURN = """__global__ void k(volatile int *turn, int *order) {
    if (threadIdx.x == 0) {
        while (*turn != gridDim.x - 1 - blockIdx.x);
        order[*turn] = blockIdx.x;
        __threadfence();
        atomicAdd((int *)turn, 1);
    }
    __syncthreads();
}"""


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_every_block_runs_once(threads):
    source = """__global__ void k(int *visits, int *total) {
        int threads = __syncthreads_count(1);
        if (!threadIdx.x) visits[blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z)] += threads;
        atomicAdd(total, 1);
    }"""
    visits, total = np.zeros(37 * 11 * 5, np.int32), np.zeros(1, np.int32)
    launch = run(compiled(source), visits, total, grid=(37, 11, 5), block=70, threads=threads)
    assert (visits == 70).all() and total[0] == visits.sum() and launch.blocks_done == visits.size


@pytest.mark.parametrize("threads", [1, 3])
def test_blocks_can_wait_for_later_blocks(threads):
    turn, order = np.zeros(1, np.int32), np.zeros(40, np.int32)
    run(compiled(IN_TURN), turn, order, grid=40, block=64, threads=threads, resident_blocks=40)
    assert order.tolist() == list(range(39, -1, -1))


def test_waiting_for_a_block_that_cannot_become_resident_is_stuck():
    turn, order = np.zeros(1, np.int32), np.zeros(9, np.int32)
    launch = Device(compiled(IN_TURN)).launch(turn, order, grid=9, block=64, resident_blocks=8)
    assert settle(launch) is Status.STUCK
    assert {(position.state, position.count) for position in launch.positions()} == {
        ("polling", 1),
        ("at a barrier", 63),
    }


def test_a_stuck_kernel_goes_on_when_the_host_writes():
    flag = np.zeros(1, np.int32)
    launch = Device(compiled("__global__ void k(volatile int *x) { while (!*x); }")).launch(flag, block=40)
    assert settle(launch) is Status.STUCK
    flag[0] = 1
    assert settle(launch) is Status.FINISHED


def test_a_loop_that_gives_up_is_never_stuck():
    flag = np.zeros(1, np.int32)
    run(compiled("__global__ void k(volatile int *x) { for (int i = 0; i < 2000000 && !*x; i++); *x = 7; }"), flag)
    assert flag[0] == 7


def test_an_endless_kernel_gives_the_control_back():
    count = np.zeros(1, np.int32)
    launch = Device(compiled("__global__ void k(int *x) { for (;;) atomicAdd(x, 1); }")).launch(count)
    assert launch.run(0.001) is Status.RUNNING
    before = count[0]
    assert launch.run(0.001) is Status.RUNNING and count[0] > before


def test_a_lock_is_exclusive_across_lanes_blocks_and_threads():
    source = """__global__ void k(int *lock, volatile int *count) {
        while (atomicCAS(lock, 0, 1));
        __threadfence();
        *count = *count + 1;
        __threadfence();
        atomicExch(lock, 0);
    }"""
    lock, count = np.zeros(1, np.int32), np.zeros(1, np.int32)
    run(compiled(source), lock, count, grid=12, block=96, threads=3, resident_blocks=6)
    assert count[0] == 12 * 96


def test_a_seed_shuffles_blocks_and_warps_repeatably():
    ptx = compiled(
        "__global__ void k(int *next, int *out) { out[blockIdx.x * 128 + threadIdx.x] = atomicAdd(next, 1); }"
    )

    def tickets(seed):
        out = np.zeros(6 * 128, np.int32)
        run(ptx, np.zeros(1, np.int32), out, grid=6, block=128, seed=seed)
        assert sorted(out) == list(range(out.size))
        return tuple(out)

    assert tickets(1) == tickets(1)
    assert len({tickets(seed) for seed in (None, 1, 2, 3)}) == 4
