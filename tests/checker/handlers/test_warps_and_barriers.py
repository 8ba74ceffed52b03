import pytest
from support.checking import assert_clean, assert_finds, findings_of, ints, zeros

pytestmark = pytest.mark.usefixtures("fresh_context")


def with_body(body):
    return f"__global__ void k(int *out, int *in) {{\nint t = threadIdx.x, v = in[t];\n{body}\n}}"


@pytest.mark.parametrize(
    "body",
    [
        "if (t < 32) { out[t] = 1; __syncthreads(); }  // BUG\n else { __syncthreads(); in[t] = v + 1; }",
        "if (t % 2) { out[t] = 1; __syncthreads(); }  // BUG\n else { __syncthreads(); in[t] = v + 1; }",
        "if (t < 40) {\n __syncthreads();  // BUG\n }\n out[t] = v;",
        "for (int i = 0; i <= t / 32; i++) {\n v += in[v]; __syncthreads();  // BUG\n }\n out[t] = v;",
        "if (t < 40) {\n __syncthreads();  // BUG\n out[t] = v;\n }",
        "if (t < 40) {\n __syncthreads();  // BUG\n }\n if (t) return;\n *out = v;",
        "if (v < 0) return;\n if (t < 40) {\n __syncthreads();  // BUG\n }\n out[t] = v;",
        "if (v < 0) { in[t] = 1; return; }\n out[t] = v;\n if (t < 40) __syncthreads();  // BUG",
    ],
)
@pytest.mark.parametrize("options", [[], ["-G"]])
def test_divergent_barriers(body, options):
    assert_finds("barrier-divergence", with_body(body), zeros(), ints(), options=options)


def test_only_a_return_that_the_kernel_can_reach_excuses_a_missing_thread():
    other = "__global__ void other(int *out) { if (*out) return; *out = 1; }\n"
    assert_finds("barrier-divergence", other + with_body("if (t < 40) __syncthreads();  // BUG"), zeros(), ints())
    rest = "__device__ bool rest(int t) { if (t >= 40) return false; __syncthreads(); return true; }\n"
    assert_clean(rest + with_body("rest(t);"), zeros(), ints())
    helper = "__device__ void put(int *out, int v) { if (v < 3) return; *out = v; }\n"
    body = "put(out + t, v);\n if (t < 40) __syncthreads();  // BUG"
    assert_finds("barrier-divergence", helper + with_body(body), zeros(), ints())


def test_a_return_from_a_function_does_not_end_the_thread():
    rest = "__device__ void rest(int t) {\n if (t >= 40) return;\n __syncthreads();  // BUG\n }\n"
    assert_finds("barrier-divergence", rest + with_body("rest(t);\n out[t] = v;"), zeros(), ints())


@pytest.mark.parametrize("condition", ["t < 32", "t % 2"])
def test_a_barrier_in_a_function_is_one_for_each_call(condition):
    functions = """__device__ __noinline__ int wait(int v) { __syncthreads(); return v + 1; }
        __device__ __noinline__ int outer(int v) { return wait(wait(v)) * 3; }\n"""
    body = "v = wait(v);\n if (WHICH) out[t] = 2 * outer(v);  // BUG\n else in[t] = outer(t) + v;"
    assert_clean(functions + with_body(body.replace("WHICH", "in[100] > 0")), zeros(), ints())
    assert_finds("barrier-divergence", functions + with_body(body.replace("WHICH", condition)), zeros(), ints())


@pytest.mark.parametrize("options", [[], ["-G"]])
@pytest.mark.parametrize(
    "body",
    [
        "if (t >= 40) {\n out[t] = 0;\n return;\n }\n __syncthreads();\n out[t] = v;",
        "#define leave_if(test) if (test) return;\n leave_if(t >= 40)\n __syncthreads();\n out[t] = v;",
        "if (t >= 40) goto done;\n __syncthreads();\n out[t] = v;\n done:;",
        "auto rest = [&] { if (t >= 40) return; __syncthreads(); out[t] = v; };\n rest();",
        "if (in[blockIdx.x]) {\n __syncthreads();\n }\n out[blockIdx.x * 64 + t] = v;",
        "out[t] = 0;\n if (t >= 40) return;\n __syncthreads();\n out[t] = v;",
        "for (int i = 0; i < in[9]; i++) {\n __syncthreads();\n out[t] += v;\n if (i > t) return;\n }\n out[t]++;",
        "if (t < 40)\n __syncthreads();\n else\n return;\n out[t] = v;",
        "while (__syncthreads_or(v > 0)) v -= 7;\n out[t] = v;",
        'if (t < 32) { out[t] = 1; asm volatile("bar.sync 0;"); }\n else { asm volatile("bar.sync 0;"); out[t] = v; }',
        "if (t % 2) { out[t] = 1; __barrier_sync(0); }\n else { __barrier_sync(0); out[t] = v; }",
    ],
)
def test_correct_barriers(body, options):
    assert_clean(with_body(body), zeros(), ints(), options=options, blocks=2 if "blockIdx" in body else 1)


@pytest.mark.parametrize(
    "body",
    [
        "out[t] = __shfl_sync(0xffff, v, 0);",
        "__syncwarp(1); out[t] = v;",
        "out[t] = __ballot_sync(t % 32 < 16 ? 0xffff : ~0u, v);",
        "if (t % 32 < 8) out[t] = __shfl_sync(0xff, v, 9);",
        "if (t >= 40) return; out[t] = v + __shfl_down_sync(~0u, v, 1);",
        "if (t % 32 < 8) out[t] = in[__shfl_xor_sync(0xff, v, 8) & 7];",
        "if (v < 0) return;\n if (v % 2) v += __ballot_sync(~0u, v > 9);  // BUG\n out[t] = v;",
        "if (v % 2) v += __ballot_sync(~0u, v > 9); out[t] = v;",
        "for (int i = t; i < 70; i += 64) v += __any_sync(~0u, in[i] > 9); out[t] = v;",
    ],
)
def test_wrong_masks(body):
    assert_finds("warp-mask", with_body(f"{body}  // BUG"), zeros(), ints())


def test_shuffle_from_a_lane_that_the_block_lacks():
    assert_finds(
        "warp-mask", with_body("out[t] = v + __shfl_down_sync(~0u, v, 4);  // BUG"), zeros(), ints(), threads=20
    )


@pytest.mark.parametrize(
    "body",
    [
        "out[t] = __shfl_sync(0xffffu << (t & 16), v, 3, 16);",
        "if (t % 3) { unsigned m = __activemask(); out[t] = __shfl_sync(m, v, __ffs(m) - 1); }",
        "for (int i = t; i < 70; i += 64) out[i] = __ballot_sync(~0u, in[i] > 9);",
        "if (t >= 40) { out[t] = 0; return; } out[t] = __ballot_sync(~0u, v > 9);",
        "if (t < 4) { for (int d = 2; d; d /= 2) { int u = __shfl_down_sync(15, v, d); if (u > v) v = in[u & 7]; }"
        " if (t == 0) *out = v; }",
        "out[t] = __reduce_add_sync(__match_any_sync(~0u, v % 3), v);",
        "if (t >= 40) return; int o = __shfl_down_sync(~0u, v, 1); out[t] = t < 39 ? o : 0;",
        "if (t % 2) out[t] = __shfl_xor_sync(~0u, v, 1); else in[t] = __shfl_xor_sync(~0u, v * 2, 3) + 1;",
    ],
)
def test_correct_masks(body):
    assert_clean(with_body(body), zeros(), ints())


@pytest.mark.parametrize("options", [[], ["-G"]])
def test_mask_names_lanes_that_wait_at_a_barrier(options):
    source = with_body("if (t % 32 < 16) v = __shfl_sync(~0u, v, 0);  // BUG\n__syncthreads();\nout[t] = v;")
    deadlock, mask = findings_of(source, zeros(), ints(), options=options)
    assert (deadlock.kind, mask.kind) == ("deadlock", "warp-mask")
    assert [(line.text[:6], line.note.partition("31 more threads are ")[2]) for line in deadlock.locations[:2]] == [
        ("if (t ", "waiting for its warp"),
        ("__sync", "at a barrier"),
    ]


@pytest.mark.parametrize(
    "body",
    [
        'asm volatile("bar.sync %0, 64;" :: "r"(1 + t / 32));  // BUG',
        "if (t == 0) while (atomicAdd(out, 0) == 0);  // BUG\n__syncthreads();\nif (t == 1) atomicExch(out, 1);",
        "while (!*(volatile int *)out) ((volatile int *)in)[t] = 7;  // BUG",
        """__shared__ int go;
           do { __syncthreads();
                if (t == 0) go = atomicAdd(out, 0);  // BUG
                __syncthreads(); } while (!go);""",
        "if (t == 0) while (*out == 0);  // BUG\nif (t == 0) in[100] = *out;",
    ],
)
def test_deadlocks(body):
    assert_finds("deadlock", with_body(body), zeros(), ints())


def test_a_wait_that_the_watchdog_ends(configure):
    configure(timeout=1)
    body = "while (!*(volatile int *)out) v++;  // BUG\nin[t] = v;"
    assert "time ran out" in assert_finds("deadlock", with_body(body), zeros(), ints()).message
