# ruff: noqa: E501
"""Asynchronous operations and clusters. Each kernel is correct, and has one bug without the text that it needs."""

import pytest
from support.checking import Unwritten, assert_clean, assert_finds, assert_needs, findings_of, ints, zeros

pytestmark = pytest.mark.usefixtures("fresh_context")

HEADER = r"""
#define SHARED(pointer) "r"((unsigned)__cvta_generic_to_shared(pointer))
#define PTX(text, ...) asm volatile(text :: __VA_ARGS__ : "memory")
#define COPY(to, from) PTX("cp.async.ca.shared.global [%0], [%1], 4; cp.async.commit_group;", SHARED(to), "l"(from))
#define CLUSTER_SYNC() PTX("barrier.cluster.arrive; barrier.cluster.wait;")
#define ON_BARRIER "mbarrier::complete_tx::bytes"
#define AWAIT(barrier, parity) PTX( \
    "{.reg .pred p; W: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra W;}", SHARED(barrier), "r"(parity))
#define OF_RANK(pointer, rank) ((int *)__cluster_map_shared_rank(pointer, rank))
"""

STAGED = f"""{HEADER}
__global__ void k(int *out, const int *in) {{
    __shared__ int stage[64];
    int t = threadIdx.x;
    for (int tile = 0; tile < 3; tile++) {{
        COPY(stage + t, in + 64 * tile + t);  // BUG
        PTX("cp.async.wait_group 0;");
        __syncthreads();  // filled
        out[t] += stage[63 - t];
        __syncthreads();  // read
    }}
}}"""

STORED = f"""{HEADER}
__global__ void k(int *out) {{
    __shared__ __align__(16) int tile[64];
    int t = threadIdx.x;
    for (int round = 0; round < 2; round++) {{
        tile[t] = t + round;
        PTX("fence.proxy.async;");
        __syncthreads();
        if (t == 0) {{
            PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 256;", "l"(out + 64 * round), SHARED(tile));  // BUG
            PTX("cp.async.bulk.commit_group;");
            if (round == 0) PTX("cp.async.bulk.wait_group.read 0;");
        }}
        __syncthreads();
    }}
    if (t == 0) {{
        PTX("cp.async.bulk.wait_group 0;");
        out[200] = out[69];
    }}
}}"""

# As in CUTLASS: a producer warp multicasts into two stages, which each consumer warp releases in both blocks.
PIPELINE = f"""{HEADER}
__global__ void __cluster_dims__(2, 1, 1) k(int *out, const int *in) {{
    __shared__ long long full[2], empty[2];
    __shared__ __align__(16) int stages[2][64];
    int t = threadIdx.x, rank = blockIdx.x % 2;
    if (t < 2) PTX("mbarrier.init.shared.b64 [%0], 1; mbarrier.init.shared.b64 [%1], 4;", SHARED(full + t), SHARED(empty + t));
    PTX("fence.mbarrier_init.release.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait;");
    for (int tile = 0; tile < 6; tile++) {{
        int stage = tile % 2, parity = tile / 2 % 2;
        if (t == 64) {{
            AWAIT(empty + stage, parity ^ 1);
            PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 256;", SHARED(full + stage));
            PTX("cp.async.bulk.shared::cluster.global." ON_BARRIER ".multicast::cluster [%0], [%1], 128, [%2], 3;", SHARED(stages[stage] + 32 * rank), "l"(in + 64 * tile + 32 * rank), SHARED(full + stage));  // BUG
        }} else if (t < 64) {{
            AWAIT(full + stage, parity);
            out[64 * blockIdx.x + t] += stages[stage][63 - t];
            __syncwarp();
            if (t % 32 < 2) PTX("mbarrier.arrive.shared::cluster.b64 _, [%0];", SHARED(OF_RANK(empty + stage, t % 32)));
        }}
    }}
    CLUSTER_SYNC();
}}"""

EXCHANGE = f"""{HEADER}
__global__ void __cluster_dims__(4, 1, 1) k(int *out, int reach) {{
    __shared__ int inbox[64], total;
    int t = threadIdx.x, next = (blockIdx.x + 1) % 4;
    total = 0;
    CLUSTER_SYNC();  // started
    OF_RANK(inbox, next)[t + reach] = t;  // BUG
    atomicAdd(OF_RANK(&total, t % 4), 1);  // BUG
    CLUSTER_SYNC();  // delivered
    out[64 * blockIdx.x + t] = inbox[63 - t] + total;
    CLUSTER_SYNC();
}}"""


def test_a_copy_needs_its_wait():
    finding = assert_needs('PTX("cp.async.wait_group 0;");', "missing-wait", STAGED, zeros(), ints())
    assert "wait for its group" in str(finding)


@pytest.mark.parametrize(("barrier", "advice"), [("filled", "barrier"), ("read", "finish with")])
def test_a_copy_needs_the_barriers_around_it(barrier, advice):
    findings = findings_without(f"__syncthreads();  // {barrier}", STAGED, zeros(), ints())
    assert advice in next(finding.help for finding in findings if finding.kind != "uninitialized-read")


def test_a_copy_passes_on_what_is_undefined_and_is_checked_for_bounds():
    with_unwritten = STAGED.replace("stage[63 - t];", "stage[63 - t];  // BUG")
    assert_finds("uninitialized-read", with_unwritten, zeros(), Unwritten(1024))
    assert "past the end" in str(assert_finds("out-of-bounds", STAGED, zeros(), ints(190)))


def test_a_bulk_store_needs_a_proxy_fence():
    assert_needs('PTX("fence.proxy.async;");', "missing-proxy-fence", STORED, zeros())


def test_the_source_of_a_bulk_store_stays_until_it_is_read():
    source = STORED.replace('if (round == 0) PTX("cp.async.bulk.wait_group.read 0;");', "")
    assert "wait_group.read" in str(assert_finds("missing-wait", source, zeros()))


def test_the_target_of_a_bulk_store_needs_the_whole_wait():
    source = STORED.replace("wait_group 0;", "wait_group.read 0;")
    assert "without .read" in str(assert_finds("missing-wait", source, zeros()))


def test_a_block_outlives_its_bulk_store():
    source = STORED.replace('PTX("cp.async.bulk.wait_group 0;");', "").replace("out[69]", "0")
    assert_finds("block-lifetime", source, zeros())


def test_a_multicast_pipeline():
    shape = {"threads": 96, "blocks": 4}
    assert_clean(PIPELINE, zeros(), ints(), **shape)
    unreleased = findings_without("__syncwarp();", PIPELINE, zeros(), ints(), **shape)
    assert {finding.kind for finding in unreleased} == {"shared-race"}
    unawaited = findings_without(
        "AWAIT(full + stage, parity);", PIPELINE.replace("tile < 6", "tile < 2"), zeros(), ints(), **shape
    )
    assert any(finding.kind == "missing-wait" and "mbarrier" in str(finding) for finding in unawaited)


def test_distributed_shared_memory():
    assert_clean(EXCHANGE, zeros(), 0, blocks=8)
    assert "`inbox`" in str(findings_of(EXCHANGE, zeros(), 1, blocks=8)[0])
    racing = findings_without("CLUSTER_SYNC();  // delivered", EXCHANGE, zeros(), 0, blocks=8)
    assert any("blocks of a cluster race" in str(finding) and "cluster.sync()" in str(finding) for finding in racing)
    hasty = findings_without("CLUSTER_SYNC();  // started", EXCHANGE, zeros(), 0, blocks=8)
    assert any(finding.kind == "block-lifetime" and "not have started" in str(finding) for finding in hasty)


def findings_without(text, source, *arguments, **shape):
    assert text in source
    return findings_of(source.replace(text, ""), *arguments, **shape)
