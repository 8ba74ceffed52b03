import numpy as np
import pytest
from support.bare import compiled, fault_of, handwritten, run

from fakecuda._executor import FaultKind, program
from fakecuda._executor.asynchrony import queue
from fakecuda._executor.state import grid
from fakecuda._ptx import ir

REVERSE = """__global__ void k(int *x) {
    __shared__ int staged[128];
    staged[threadIdx.x] = x[threadIdx.x];
    %s
    x[threadIdx.x] = staged[127 - threadIdx.x];
}"""


@pytest.mark.parametrize(("barrier", "is_right"), [("__syncthreads();", True), ("", False)])
def test_a_missing_barrier_gives_a_wrong_answer(barrier, is_right):
    for _ in range(2):  # nor may the first launch leave the answer behind for the second
        data = np.arange(128, dtype=np.int32)
        run(compiled(REVERSE % barrier), data, block=128, stressed=True)
        assert (data.tolist() == list(range(127, -1, -1))) == is_right


def active_masks(body):
    masks = np.zeros(32, np.uint32)
    report = "activemask.b32 %r9; mad.wide.u32 %d1, %t, 4, %out; st.b32 [%d1], %r9;"
    run(handwritten(body.replace("REPORT", report)), masks, block=32)
    return set(masks.tolist())


def test_lanes_reconverge_after_a_cold_block_that_lies_past_the_end():
    assert active_masks("setp.lt.u32 %p1, %t, 5; @%p1 bra cold; join: REPORT ret; cold: membar.cta; bra join;") == {
        0xFFFFFFFF
    }


def test_lanes_that_continue_wait_for_the_others():
    body = """mov.u32 %r1, 0;
        top: setp.eq.u32 %p2, %r1, 3; @%p2 ret;
        REPORT add.u32 %r1, %r1, 1;
        setp.lt.u32 %p1, %t, 5; @%p1 bra top;
        st.b32 [%d1], %r9; bra top;"""
    assert active_masks(body) == {0xFFFFFFFF}


def test_a_counter_differs_by_lane_once_lanes_have_left_its_loop():
    limits = np.arange(200, dtype=np.int32) % 7
    body = """mad.wide.u32 %d1, %t, 4, %out; ld.b32 %r2, [%d1]; mov.u32 %r1, 0;
        top: add.u32 %r1, %r1, 1; setp.le.u32 %p1, %r1, %r2; @%p1 bra top;
        st.b32 [%d1], %r1;"""
    run(handwritten(body), limits, block=200)
    assert limits.tolist() == [lane % 7 + 1 for lane in range(200)]


def test_barriers_that_can_never_open_are_a_deadlock():
    body = "setp.lt.u32 %p1, %t, 32; @%p1 bar.sync 1; @!%p1 bar.sync 2;"
    assert fault_of(handwritten(body), block=64).kind == FaultKind.DEADLOCK


def test_runaway_recursion_overflows_the_stack():
    source = """__device__ __noinline__ int deep(int *x, int n) { return *x ? 0 : deep(x, n + 1) * 3 + x[n & 1]; }
        __global__ void k(int *x) { x[1] = deep(x, threadIdx.x); }"""
    assert fault_of(compiled(source), np.zeros(2, np.int32), block=40).kind == FaultKind.STACK_OVERFLOW


@pytest.mark.parametrize(
    "body",
    [
        "to: .branchtargets a, b; add.u32 %r1, %t, 1; brx.idx %r1, to; a: b: ret;",
        "shape: .callprototype _ (); call %out, shape;",
    ],
)
def test_a_wild_jump_is_a_fault(body):
    assert fault_of(handwritten(body), np.zeros(1), block=2).kind == FaultKind.INVALID_PC


@pytest.mark.parametrize(
    ("decoders", "executors"),
    [
        (ir.Fault, grid.FaultCode),
        (ir.Space, grid.SpaceCode),
        (ir.Preset, program.PresetCode),
        (ir.Completion, queue.CompletionCode),
    ],
)
def test_the_executor_numbers_things_as_the_decoder_does(decoders, executors):
    assert {member.name: member.value for member in decoders}.items() <= {
        member.name: member.value for member in executors
    }.items()
