"""A kernel that lacks a barrier, a fence or an atomic goes wrong, and the same kernel with it stays right."""

import numpy as np
import pytest
from support.bare import Device, compiled, run, settle

from fakecuda import _executor

X = np.arange(1, 2**14 + 2, dtype=np.int32)
PRELUDE = """__global__ void k(int *out, int *x) {
    __shared__ int s[1024], other[1024], word;
    int n = blockDim.x, t = threadIdx.x, b = blockIdx.x + gridDim.x * blockIdx.y, i = b * n + t;"""
# What each kernel lacks when it is broken.
CURES = {"BARRIER": "__syncthreads()", "FENCE": "__threadfence()", "ADD(to, value)": "atomicAdd((int *)&(to), value)"}
FAULTS = {"BARRIER": 'asm volatile("" ::: "memory")', "FENCE": "BARRIER", "ADD(to, value)": "(to) += value"}


def matrix_product(first, second):
    return f"""int sum = 0, row = t / 16, column = t % 16;
        for (int tile = 0; tile < x[3]; tile++) {{
            s[t] = x[tile * n + t], other[t] = x[tile * n + t] % 7; {first};
            for (int j = 0; j < 16; j++) sum += s[row * 16 + j] * other[(j * 16 + column) % n];
            {second};
        }}
        out[i] = sum;"""


# For each, the fewest threads at which it must go wrong.
IN_A_BLOCK = {
    "tree reduction": (
        128,
        """s[t] = x[i]; __syncthreads();
        for (int d = n / 2; d; d /= 2) { if (t < d) s[t] += s[t + d]; BARRIER; }
        if (!t) out[b] = s[0];""",
    ),
    "interleaved reduction": (
        64,
        """s[t] = x[i]; __syncthreads();
        for (int d = 1; d < n; d *= 2) { if (t % (2 * d) == 0) s[t] += s[t + d]; BARRIER; }
        if (!t) out[b] = s[0];""",
    ),
    "volatile reduction": (
        64,
        "volatile int *v = s; v[t] = x[i]; BARRIER; if (t < 32) v[t] += v[t + 32]; if (!t) out[b] = v[0];",
    ),
    "sums of warps": (
        64,
        """int sum = __reduce_add_sync(~0u, x[i]);
        if (t % 32 == 0) s[t / 32] = sum;
        BARRIER;
        if (t < n / 32) out[i] = s[t];""",
    ),
    "scan in place": (
        64,
        """s[t] = x[i]; __syncthreads();
        for (int d = 1; d < n; d *= 2) { int v = t >= d ? s[t - d] : 0; BARRIER; s[t] += v; __syncthreads(); }
        out[i] = s[t];""",
    ),
    "scan with two buffers": (
        64,
        """int *from = s, *to = other; s[t] = x[i]; __syncthreads();
        for (int d = 1; d < n; d *= 2) {
            to[t] = from[t] + (t >= d ? from[t - d] : 0); BARRIER;
            int *old = from; from = to, to = old;
        }
        out[i] = from[t];""",
    ),
    "left neighbour": (64, "s[t] = x[i]; BARRIER; out[i] = t ? s[t - 1] : 0;"),
    "right neighbour": (64, "s[t] = x[i]; BARRIER; out[i] = t + 1 < n ? s[t + 1] : 0;"),
    "bytes": (64, "signed char *c = (signed char *)s; c[t] = t % 31; BARRIER; out[i] = t ? c[t - 1] : 0;"),
    "neighbour in global memory": (64, "x[i] = -i; BARRIER; out[i] = t ? x[i - 1] : 0;"),
    "transpose": (64, "s[t] = x[i]; BARRIER; out[i] = s[t % (n / 8) * 8 + t / (n / 8)];"),
    "first thread broadcasts": (64, "if (!t) word = x[b]; BARRIER; out[i] = word;"),
    "last thread broadcasts": (64, "if (t == n - 1) word = x[b]; BARRIER; out[i] = word;"),
    "product without its first barrier": (64, matrix_product("BARRIER", "__syncthreads()")),
    "product without its second barrier": (64, matrix_product("__syncthreads()", "BARRIER")),
    "counter is not yet zero": (64, "if (!t) word = 0; BARRIER; atomicAdd(&word, 1); __syncthreads(); out[b] = word;"),
    "counter is not yet complete": (
        64,
        "if (!t) word = 0; __syncthreads(); atomicAdd(&word, 1); BARRIER; if (!t) out[b] = word;",
    ),
    "histogram is not yet zero": (
        64,
        "s[t] = 0; BARRIER; atomicAdd(s + x[i] * 7 % n, 1); __syncthreads(); out[i] = s[t];",
    ),
    "histogram is not yet complete": (
        64,
        "s[t] = 0; __syncthreads(); atomicAdd(s + x[i] * 7 % n, 1); BARRIER; out[i] = s[t];",
    ),
    "histogram without atomics": (64, "ADD(out[x[i] % 32], 1);"),
    "warps add": (64, "word = 0; __syncthreads(); if (t % 32 == 0) ADD(word, x[i]); __syncthreads(); out[b] = word;"),
    "warps add after other stores": (64, "x[i] = t; if (t % 32 == 5) ADD(*(volatile int *)out, 1);"),
    "shift left": (96, "s[t] = x[i]; __syncthreads(); int v = s[min(t + 1, n - 1)]; BARRIER; out[i] = s[t] = v;"),
    "shift right": (96, "s[t] = x[i]; __syncthreads(); int v = s[max(t - 1, 0)]; BARRIER; out[i] = s[t] = v;"),
    "reversal in place": (64, "int v = x[b * n + n - 1 - t]; BARRIER; out[i] = x[i] = v;"),
    "buffer is used again": (
        64,
        "s[t] = x[i]; __syncthreads(); int v = s[n - 1 - t]; BARRIER; s[t] = -t; __syncthreads(); out[i] = v + s[0];",
    ),
    "odd-even sort": (
        64,
        """s[t] = n - t; __syncthreads();
        for (int round = 0; round < n; round++) {
            if (t % 2 == round % 2 && t + 1 < n && s[t] > s[t + 1]) { int v = s[t]; s[t] = s[t + 1]; s[t + 1] = v; }
            BARRIER;
        }
        __syncthreads(); out[i] = s[t];""",
    ),
}
BETWEEN_BLOCKS = {
    "blocks add": "if (!t) ADD(*out, 1);",
    "blocks add after a long loop": "int v = 0; for (int j = 0; j < 500; j++) v += x[j] & t; if (t == 1) ADD(*out, v);",
    "rows of blocks add": "ADD(out[blockIdx.x * n + t], 1);",
    "the last block sums": """if (!t) {
            x[b + 1] = b; FENCE;
            if (atomicAdd(x, 1) == gridDim.x * gridDim.y)
                for (int j = 0; j < gridDim.x * gridDim.y; j++) *out += x[j + 1];
        }""",
    "a flag announces data": """volatile int *flag = x;
        if (b == 1 && !t) { while (*flag) {} FENCE; *out = x[9]; }
        if (b == 0 && !t) { x[9] = 77; FENCE; *flag = 0; }""",
    "a lock guards a sum": """if (!t) {
            while (atomicCAS(x, 1, 0) != 1) {}
            FENCE; *out += 1; FENCE;
            atomicExch(x, 1);
        }""",
}


def build(body, macros):
    definitions = "".join(f"#define {name} {text}\n" for name, text in macros.items())
    return compiled(f"{definitions}{PRELUDE}\n{body}\n}}")


def outcome(ptx, **options):
    out = np.zeros(X.size, np.int32)
    run(ptx, out, X.copy(), resident_blocks=8, stressed=True, **options)
    return out.tolist()


def assert_only_the_cure_is_right(body, **shape):
    cured, broken = build(body, CURES), build(body, FAULTS)
    right, wrong = outcome(cured, one_warp=True, **shape), outcome(broken, **shape)
    assert outcome(cured, threads=2, **shape) == right
    assert wrong != right
    assert outcome(broken, threads=3, **shape) == wrong


@pytest.mark.parametrize("name", IN_A_BLOCK)
def test_a_race_between_warps_goes_wrong(name):
    fewest, body = IN_A_BLOCK[name]
    for block, grid in (fewest, 1), (256, 1), (1024, 1), (128, 100):
        assert_only_the_cure_is_right(body, block=block, grid=grid)


@pytest.mark.parametrize("name", BETWEEN_BLOCKS)
def test_a_race_between_blocks_goes_wrong(name):
    for block, grid in (2, (1, 2)), (64, (8, 8)), (32, (500, 3)):
        assert_only_the_cure_is_right(BETWEEN_BLOCKS[name], block=block, grid=grid)


@pytest.mark.parametrize("step", [1, -1])
def test_a_shift_in_place_goes_wrong_between_blocks(step):
    ptx = build(f"if (i + {step} >= 0) out[i] = x[i] = x[i + {step}];", {})
    wrong = outcome(ptx, block=32, grid=512)
    assert wrong[1:-1] != np.roll(X, -step)[1:-1].tolist()
    assert outcome(ptx, block=32, grid=512, threads=3) == wrong


def test_the_first_block_does_not_go_first():
    ptx = build("if (!i) *out = 0; __syncthreads(); atomicAdd(out, 1);", {})
    assert outcome(ptx, block=32, grid=4)[0] != 128


def test_the_lanes_of_a_warp_stay_together():
    body = """volatile int *v = s + t / 32 * 64 + t % 32; v[0] = 1, v[32] = 0;
        for (int d = 16; d; d /= 2) v[0] += v[d];
        if (t % 32 == 0) out[i / 32] = v[0];"""
    assert outcome(build(body, {}), block=256, grid=4)[:32] == [32] * 32


def test_stores_of_one_value_by_everyone_are_harmless():
    body = "word = 5, x[0] = 7; BARRIER; out[i] = word + x[0];"
    assert outcome(build(body, FAULTS), block=128, grid=8)[:1024] == [12] * 1024


@pytest.mark.parametrize("name", ["product without its second barrier", "histogram is not yet complete"])
def test_a_race_goes_wrong_however_often_it_is_launched(name):
    device = Device(build(IN_A_BLOCK[name][1], FAULTS))
    program, out = _executor.load(device.module, "k", {}), np.zeros(X.size, np.int32)
    arguments = np.array([device.map(out), device.map(X)], np.uint64).tobytes()
    results = set()
    for _ in range(100):
        settle(_executor.Launch(program, device.space, (3, 1, 1), (256, 1, 1), arguments))
        results.add(out.tobytes())
    assert len(results) == 1


def test_a_race_that_only_later_data_has_goes_wrong():
    device = Device(build("out[x[i]] += 1;", {}))
    program, out, x = _executor.load(device.module, "k", {}), np.zeros(128, np.int32), np.arange(128, dtype=np.int32)
    arguments = np.array([device.map(out), device.map(x)], np.uint64).tobytes()
    for launch in range(10):
        out[:], x[-1] = 0, 0 if launch == 9 else 127
        settle(_executor.Launch(program, device.space, (2, 1, 1), (64, 1, 1), arguments))
        assert out.sum() == (127 if launch == 9 else 128)


def test_slices_of_time_do_not_change_the_outcome():
    ptx = build("for (int j = 0; j < 8000; j++) x[t] = x[(t + 33) % n] * 3 + j; out[t] = x[t];", {})
    out, x, device = np.zeros(X.size, np.int32), X.copy(), Device(ptx)
    launch = device.launch(out, x, block=128, stressed=True)
    while launch.run(0) is _executor.Status.RUNNING:
        pass
    assert out.tolist() == outcome(ptx, block=128)
