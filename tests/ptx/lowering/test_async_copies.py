import numpy as np
import pycuda.driver as cuda
import pytest
from pycuda.compiler import SourceModule
from support.register_kernels import columns, run

pytestmark = pytest.mark.usefixtures("fresh_context")
BYTES = np.arange(1, 65, dtype=np.uint8)
CLEAR = "st.shared.v4.b32 [s], {0, 0, 0, 0};"
READ = "ld.shared.v4.b32 {o0, o1, o2, o3}, [s]"


def copied(body, argument=0):
    return run(f"{CLEAR} {body}; {READ}", columns(argument), 4, cuda.to_device(BYTES)).view(np.uint8).ravel().tolist()


@pytest.mark.parametrize("size", [4, 8, 16])
def test_a_short_source_is_filled_with_zeros(size):
    for count in range(size + 1):
        body = f"st.shared.b32 [s], -1; cp.async.ca.shared.global [s], [h], {size}, i0; cp.async.wait_all"
        assert copied(body, count) == [*BYTES[:count], *[0] * (16 - count)]


@pytest.mark.parametrize("limit", ["0", "p"])
def test_an_ignored_source_is_not_read(limit):
    copy = f"cp.async.cg.shared.global.L2::cache_hint [s], [d0], 16, {limit}, d0"
    assert not any(copied(f"st.shared.b32 [s], -1; mov.b64 d0, 4; setp.eq.u32 p, t, 0; {copy}; cp.async.wait_all"))


@pytest.mark.parametrize(
    ("wait", "arrived"), [("wait_group 3", 0), ("wait_group 2", 1), ("wait_group 0", 3), ("wait_all", 4)]
)
def test_only_the_groups_that_were_waited_for_have_arrived(wait, arrived):
    copies = "; cp.async.commit_group;".join(
        f"cp.async.ca.shared.global [s + {n}], [h + {n}], 4" for n in (0, 4, 8, 12)
    )
    assert copied(f"{copies}; cp.async.{wait}") == [*BYTES[: 4 * arrived], *[0] * (16 - 4 * arrived)]


@pytest.mark.parametrize("operands", ["[s], [h + 4], 16", "[s + 4], [h], 8"])
def test_a_misaligned_copy_faults(operands):
    with pytest.raises(cuda.LogicError, match="misaligned address"):
        copied(f"cp.async.ca.shared.global {operands}; cp.async.wait_all")


@pytest.mark.parametrize(("suffix", "has_opened"), [("", 0), (".noinc", 1)])
def test_copies_arrive_on_a_barrier(suffix, has_opened):
    body = f"""mbarrier.init.shared.b64 [s + 16], 1; cp.async.ca.shared.global [s], [h], 4;
        cp.async.mbarrier.arrive{suffix}.shared.b64 [s + 16];
        mbarrier.test_wait.parity.shared.b64 p, [s + 16], 0; @p st.shared.b32 [s + 8], 1;
        mbarrier.test_wait.parity.shared.b64 p, [s + 16], 0; @p st.shared.b32 [s + 4], 1"""
    assert copied(body)[:9] == [1, 2, 3, 4, has_opened, 0, 0, 0, 0]


def test_the_source_is_read_at_the_wait():
    assert copied("cp.async.ca.shared.global [s], [h], 4; st.global.b32 [h], 9; cp.async.wait_all")[:4] == [9, 0, 0, 0]


def test_a_thread_that_polls_for_a_copy_gets_it():
    wait = "again: ld.volatile.shared.b32 o0, [s]; setp.eq.u32 p, o0, 0; @p bra again"
    assert copied(f"cp.async.ca.shared.global [s], [h], 4; {wait}")[:4] == [1, 2, 3, 4]


def test_a_wait_without_a_barrier_leaves_other_warps_with_stale_data():
    source = """
    #include <cuda_pipeline.h>
    extern "C" __global__ void run(const int *in, int *out) {
        __shared__ int row[128];
        __pipeline_memcpy_async(row + threadIdx.x, in + threadIdx.x, 4);
        __pipeline_commit();
        __pipeline_wait_prior(0);
        out[threadIdx.x] = row[threadIdx.x ^ 32];
    }"""
    out = np.zeros(128, np.int32)
    kernel = SourceModule(source, no_extern_c=True).get_function("run")
    kernel(cuda.In(np.ones(128, np.int32)), cuda.Out(out), block=(128, 1, 1))
    assert not (out == 1).any()


@pytest.mark.parametrize("options", [[], ["-G"]])
def test_pipelines_of_libcudacxx_and_copies_of_cooperative_groups(options):
    source = """
    #include <cooperative_groups.h>
    #include <cooperative_groups/memcpy_async.h>
    #include <cuda/pipeline>
    #pragma nv_diag_suppress static_var_with_dynamic_init
    extern "C" __global__ void run(const int *in, int *out) {
        __shared__ __align__(16) int stages[2][128], last[128];
        __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
        auto block = cooperative_groups::this_thread_block();
        auto pipeline = cuda::make_pipeline(block, &state);
        int t = threadIdx.x, sum = 0;
        for (int tile = 0, fetched = 0; tile < 5; tile++) {
            for (; fetched < min(tile + 2, 5); fetched++) {
                pipeline.producer_acquire();
                cuda::memcpy_async(block, stages[fetched % 2], in + 128 * fetched, sizeof last, pipeline);
                pipeline.producer_commit();
            }
            pipeline.consumer_wait();
            sum += stages[tile % 2][127 - t];
            pipeline.consumer_release();
        }
        cooperative_groups::memcpy_async(block, last, in + 640, sizeof last);
        cooperative_groups::wait(block);
        out[t] = sum + last[127 - t];
    }"""
    tiles, out = np.random.default_rng(0).integers(0, 999, (6, 128), np.int32), np.zeros(64, np.int32)
    kernel = SourceModule(source, no_extern_c=True, options=options).get_function("run")
    kernel(cuda.In(tiles), cuda.Out(out), block=(64, 1, 1))
    np.testing.assert_array_equal(out, tiles.sum(axis=0)[:63:-1])
