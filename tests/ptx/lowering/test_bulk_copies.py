import numpy as np
import pycuda.driver as cuda
import pytest
from support.register_kernels import columns, run

pytestmark = pytest.mark.usefixtures("fresh_context")
ON_BARRIER = "mbarrier::complete_tx::bytes"
EXPECT = "mbarrier.init.shared.b64 [s + 4096], 1; mbarrier.arrive.expect_tx.shared.b64 d0, [s + 4096], i0;"
WAIT = "again: mbarrier.try_wait.shared.b64 p, [s + 4096], d0; @!p bra again;"
FETCH = f"{EXPECT} cp.async.bulk.shared::cluster.global.{ON_BARRIER} [s], [h], i0, [s + 4096]; {WAIT}"
FINISH = "cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0"


def through_shared(instruction, rows):
    """Fetches the first row, and applies the instruction to it and the second."""
    memory = cuda.to_device(rows)
    run(f"{FETCH} {instruction} [h + {rows[0].nbytes}], [s], i0; {FINISH}", columns(rows[0].nbytes), 1, memory)
    return cuda.from_device_like(memory, rows)[1]


def test_a_copy_in_and_out():
    rows = np.arange(120, dtype=np.int32).reshape(2, 60)
    np.testing.assert_array_equal(through_shared("cp.async.bulk.global.shared::cta.bulk_group", rows), rows[0])


@pytest.mark.parametrize(
    ("operation", "dtype", "combine"),
    [
        ("add.s32", np.int32, np.add),
        ("min.s64", np.int64, np.minimum),
        ("max.u32", np.uint32, np.maximum),
        ("xor.b64", np.uint64, np.bitwise_xor),
        ("inc.u32", np.uint32, lambda limit, old: np.where(old >= limit, 0, old + 1)),
        ("add.f32", np.float32, np.add),
        ("add.f64", np.float64, np.add),
        ("add.noftz.f16", np.float16, np.add),
        ("max.f16", np.float16, np.maximum),
    ],
)
def test_a_reduction_into_global_memory(operation, dtype, combine):
    rows = np.random.default_rng(0).integers(-99, 99, (2, 24)).astype(dtype)
    result = through_shared(f"cp.reduce.async.bulk.global.shared::cta.bulk_group.{operation}", rows)
    np.testing.assert_array_equal(result, combine(*rows))


@pytest.mark.parametrize(
    ("wait", "seen", "stored"), [("wait_group 1", 0, 2), ("wait_group.read 0", 0, 1), ("wait_group 0", 1, 1)]
)
def test_a_store_reads_and_writes_only_when_it_is_waited_for(wait, seen, stored):
    memory = cuda.to_device(np.zeros(4, np.int32))
    body = f"""st.shared.b32 [s], 1; cp.async.bulk.global.shared::cta.bulk_group [h], [s], 16;
        cp.async.bulk.commit_group; cp.async.bulk.{wait}; st.shared.b32 [s], 2; ld.global.b32 o0, [h]"""
    assert run(body, columns(0), 1, memory).tolist() == [[seen]]
    assert cuda.from_device(memory, 1, np.int32) == stored


def test_a_fetch_arrives_only_when_it_is_waited_for():
    fetch = FETCH.replace(WAIT, f"ld.shared.b32 o0, [s]; {WAIT}")
    body = f"st.shared.b32 [s], 7; {fetch} ld.shared.b32 o1, [s]"
    assert run(body, columns(16), 2, cuda.to_device(np.ones(4, np.int32))).tolist() == [[7, 1]]


def test_a_size_that_is_no_multiple_of_16_faults():
    with pytest.raises(cuda.LogicError, match="illegal instruction") as caught:
        run(FETCH[:-1], columns(8), 1, cuda.mem_alloc(64))
    assert "multiple of 16" in caught.value.__notes__[0]


def test_asynchronous_stores_need_a_cluster():
    body = f"""{EXPECT} st.async.weak.shared::cluster.{ON_BARRIER}.v2.b32 [s], {{5, 6}}, [s + 4096];
        red.async.relaxed.cluster.shared::cluster.{ON_BARRIER}.add.u32 [s], 10, [s + 4096]; {WAIT}
        ld.shared.v2.b32 {{o0, o1}}, [s]"""
    assert run(body, columns(12), 2, directives=".explicitcluster .reqnctapercluster 1").tolist() == [[15, 6]]
    with pytest.raises(cuda.LogicError, match="illegal instruction"):
        run(body, columns(12), 2)
