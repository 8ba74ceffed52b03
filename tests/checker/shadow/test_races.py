import numpy as np
import pytest
from support.checking import Unwritten, assert_clean, assert_finds, assert_needs, findings_of, ints, zeros

pytestmark = pytest.mark.usefixtures("fresh_context")


@pytest.fixture(params=["late", "random:1"], autouse=True)
def warp_order(request, configure):
    configure(schedule=request.param)


def in_block(body):
    """`s` starts as zeros."""
    return f"""__global__ void k(int *out, const int *in) {{
        __shared__ int s[256];
        int t = threadIdx.x, lane = t % 32;
        for (int i = t; i < 256; i += blockDim.x) s[i] = in[0];
        __syncthreads();
        {" ".join(body.split())}  // BUG
    }}"""


@pytest.mark.parametrize(
    ("body", "fix"),
    [
        ("s[t] = t; __syncthreads(); out[t] = s[63 - t];", "__syncthreads(); "),
        ("out[t] = s[63 - t]; __syncthreads(); s[t] = t; __syncthreads();out[t] += s[in[t]];", "__syncthreads(); "),
        ("if (t == 63) s[0] = 5; __syncthreads(); out[t] = s[0];", "__syncthreads(); "),
        (
            "out[t] = s[0]; __syncthreads(); if (t == 0) s[in[0]] = 5; __syncthreads();out[t] += s[1];",
            "__syncthreads(); ",
        ),
        ("if (t == 0) s[0] = 5; __syncthreads(); if (lane == 0) atomicAdd(s + in[0], 1);", "__syncthreads(); "),
        ("atomicAdd(s, 1); __syncthreads(); if (t == 63) *out = s[in[0]];", "__syncthreads(); "),
        ("s[t] = t; __syncwarp(); out[t] = s[t ^ 1];", "__syncwarp();"),
        ("s[t] = t; __syncwarp(0xffffu << (lane & 16)); out[t] = s[t ^ 8];", "__syncwarp(0xffffu << (lane & 16));"),
        ("int v = s[t ^ 1]; __syncwarp(); v += s[t ^ 2]; __syncwarp(-1); s[t] = v; out[t] = v;", "__syncwarp(-1);"),
        ("((char *)s)[t] = t; __syncthreads(); out[t] = s[t / 4];", "__syncthreads(); "),
        ("s[t] = t; __syncthreads(); if (t < 32) out[t] = ((long long *)s)[t] >> 30;", "__syncthreads(); "),
        ("s[t] = t; out[t] = __syncthreads_count(1); out[t] += s[63 - t];", "__syncthreads_count"),
    ],
)
def test_missing_sync_in_shared_memory(body, fix):
    assert_needs(fix, "shared-race", in_block(body), zeros(), ints())


@pytest.mark.parametrize(
    "body",
    [
        "s[in[0]] = t; __syncthreads(); out[t] = s[0];",
        "if (t < 2) s[in[0]] = t; __syncthreads(); out[t] = s[0];",
        "if (t < 2) s[in[0]] += 1; __syncthreads(); out[t] = s[0];",
        "if (t < 2) ((char *)s)[in[1]] += 1; __syncthreads(); out[t] = s[0];",
        "s[t] = t; __syncwarp(); out[t] = s[t ^ 32];",
        "s[t] = t; __syncwarp(0xffffu << (lane & 16)); out[t] = s[t ^ 16];",
        "s[t] = t; __threadfence_block(); out[t] = s[63 - t];",
        "if (in[t] % 2) s[in[0]] = 1; out[t] = s[0];",
    ],
)
def test_shared_races(body):
    assert_finds("shared-race", in_block(body), zeros(), ints())


@pytest.mark.parametrize(
    "body",
    [
        "if (in[t] % 2) s[0] = 1; __syncthreads(); out[t] = s[0];",
        "s[in[0]] = in[7]; out[t] = s[0];",
        "s[in[t / 32]] = t / 32; out[t] = s[t / 32];",
        "atomicAdd(s + t % 3, t); atomicMax(s + t % 2, t); __syncthreads(); out[t] = s[t % 3];",
        "s[t] = t; __syncwarp(3u << (lane & 30)); __syncwarp(5u << (lane & 29)); out[t] = s[t ^ 3];",
        """if (t % 2) { s[t] = 1; __syncwarp(); out[t] = s[t ^ 1]; } else { s[t] = in[t]; __syncwarp();
           out[t] = -s[t ^ 3]; }""",
        "s[t] = t; if (t % 2) return; __syncthreads(); out[t] = s[63 - t];",
        "for (int i = 0; i < 4; i++) s[t * 4 + in[i]] += i; out[t] = s[t * 4 + in[1]];",
        "if (atomicAdd(s, 1) == 63) { s[in[0]] = 0; *out = s[in[1]]; }",
    ],
)
def test_no_shared_race(body):
    assert_clean(in_block(body), zeros(), ints())


@pytest.mark.parametrize(
    ("body", "sound", "racy"),
    [
        ("if (t == 0) s[in[0]] = in[5]; out[t] = t == WHO ? s[0] : 7;", 0, 40),
        ("if (t == 0) s[in[0]] = in[5]; out[t] = t != WHO ? 7 : 3 * s[0] + t;", 0, 40),
        ("out[t] = t == WHO ? s[0] : 7; if (t == 0) s[in[0]] = in[5];", 0, 40),
        ("if (t == 0) s[in[0]] = in[5]; if (t == WHO && s[0] > 2) *out = 1;", 0, 40),
        (
            "if (t == 0) s[in[0]] = in[5]; for (int i = 0; i < in[9]; i++) if (in[i] + WHO == t + i) *out += s[0];",
            0,
            40,
        ),
        ("int4 other = ((int4 *)out)[63 - t]; out[4 * t + WHO] = other.x + other.y + other.z;", 3, 1),
    ],
)
def test_loads_that_the_compiler_adds_do_not_race(body, sound, racy):
    assert_clean(in_block(body.replace("WHO", str(sound))), zeros(), ints())
    (finding,) = findings_of(in_block(body.replace("WHO", str(racy))), zeros(), ints())
    assert finding.kind.endswith("-race")


def test_a_race_names_both_sides():
    source = """__global__ void k(int *out) {
        __shared__ int cells[64];
        if (threadIdx.x == 40) cells[out[0] + 2] = 1;  // BUG
        if (threadIdx.x == 3) out[1] = cells[2];  // BUG
    }"""
    finding = assert_finds("shared-race", source, zeros())
    assert "byte 8 of the 256-byte shared array `cells`" in finding.message
    assert {location.note for location in finding.locations[:2]} == {
        "block (0, 0, 0), thread (40, 0, 0) writes it",
        "block (0, 0, 0), thread (3, 0, 0) reads it",
    }


def test_the_steps_of_a_reduction_are_one_finding():
    steps = "".join(f"s[t] += s[t + {distance}];  // BUG\n" for distance in (32, 16, 8, 4, 2, 1))
    source = in_block("STEPS out[t] = *s;").replace("STEPS", f"if (t < 32) {{ {steps} }} __syncthreads();")
    findings = findings_of(source.replace("__shared__", "__shared__ volatile"), zeros(), ints())
    assert len(findings) == 1
    assert len({location.line for location in findings[0].locations if "BUG" in location.text}) == 6


def test_named_barriers_order_only_their_own_warps():
    source = """__global__ void k(int *out, int distance) {
        __shared__ int s[128];
        int t = threadIdx.x;
        s[t] = t;  // BUG
        asm volatile("bar.sync %0, 64;" :: "r"(1 + t / 64) : "memory");
        out[t] = s[t ^ distance];  // BUG
    }"""
    assert_clean(source, zeros(), 32, threads=128)
    assert_finds("shared-race", source, zeros(), 64, threads=128)


def test_producer_and_consumer_with_arrive():
    source = """__global__ void k(int *out) {
        __shared__ int s[32];
        int t = threadIdx.x;
        for (int round = 0; round < 4; round++) {
            if (t < 32) {
                s[t] = round + t;  // BUG
                asm volatile("bar.arrive 1, 64;" ::: "memory");
                asm volatile("bar.sync 2, 64;" ::: "memory");
            } else {
                asm volatile("bar.sync 1, 64;" ::: "memory");
                out[t] += s[63 - t];  // BUG
                asm volatile("bar.arrive 2, 64;" ::: "memory");
            }
        }
    }"""
    assert_clean(source, zeros())
    read, arrive = source.splitlines()[10:12]
    assert_finds("shared-race", source.replace(f"{read}\n{arrive}", f"{arrive}\n{read}"), zeros())


def test_mbarrier():
    source = """__global__ void k(int *out) {
        __shared__ int s[64];
        __shared__ unsigned long long barrier;
        unsigned t = threadIdx.x, at = __cvta_generic_to_shared(&barrier), done = 0;
        unsigned long long state;
        if (t == 0) asm volatile("mbarrier.init.shared.b64 [%0], 64;" :: "r"(at) : "memory");
        __syncthreads();
        s[t] = t;  // BUG
        asm volatile("mbarrier.arrive.shared.b64 %0, [%1];" : "=l"(state) : "r"(at) : "memory");
        while (!done && 1)
            asm volatile("{ .reg .pred p; mbarrier.test_wait.shared.b64 p, [%1], %2; selp.u32 %0, 1, 0, p; }"
                         : "=r"(done) : "r"(at), "l"(state) : "memory");
        out[t] = s[63 - t];  // BUG
    }"""
    assert_clean(source, zeros())
    assert_finds("shared-race", source.replace("&& 1", "&& 0"), zeros())


def in_grid(body):
    return f"""__global__ void k(int *data, int *flags, int *out) {{
        int t = threadIdx.x, b = blockIdx.x, i = b * blockDim.x + t, last = gridDim.x - 1;
        volatile int *flag = flags;
        {" ".join(body.split())}  // BUG
    }}"""


@pytest.mark.parametrize(
    "body",
    [
        "data[i] = i; __syncthreads(); out[i] = data[(i + 64) % 256];",
        "data[i] = i; __threadfence(); out[i] = data[(i + 64) % 256];",
        "if (i == 0) *data = 7; if (t == 0) atomicAdd(data, 1);",
        "atomicAdd(data, 1); __syncthreads(); if (i == 255) *out = *data;",
        "if (t == 0) *data = max(*data, b + 1);",
        "if (t == 0) flag[0] = flag[0] + 1;",
        "atomicAdd_block(data, 1);",
        "atomicMax(data, i); out[i] = *data;",
        "((char *)data)[t] = b;",
        "((int4 *)data)[t] = make_int4(1, 2, b, 4);",
        "out[i] = data[255 - i]; if (i == 0) data[0] = 1;",
        "int *rows[2] = {data, out}; rows[flags[0]][t] = b;",
        """if (t == 0) { data[b] = 1; __threadfence_block();
           if (atomicAdd(flags, 1) == last) *out = data[0] + data[1] + data[2]; }""",
        """if (t == 0) { __threadfence(); data[b] = 1;
           if (atomicAdd(flags, 1) == last) *out = data[0] + data[1] + data[2]; }""",
        "data[i] = 1; if (t == 0) { __threadfence(); if (atomicAdd(flags, 1) == last) *out = data[40] + data[104]; }",
        """if (t == 0) { while (atomicCAS(flags + b % 2, 0, 1)); __threadfence(); *data += 1;
           __threadfence(); atomicExch(flags + b % 2, 0); }""",
    ],
)
def test_global_races(body):
    assert_finds("global-race", in_grid(body), zeros(), zeros(), zeros(), blocks=4)


@pytest.mark.parametrize(
    "body",
    [
        "while (atomicCAS(flags, 0, 1)); __threadfence(); *data += i; FENCE atomicExch(flags, 0);",
        "if (t == 0) { while (atomicExch(flags, 1)); *(volatile int *)data += 1; FENCE atomicExch(flags, 0); }",
        "if (t == 0) { while (atomicCAS(flags, 0, 1)); *data += 1; FENCE *flags = 0; }",
        """if (t == 0) { int mine = atomicAdd(flags + 1, 1); while (*flag != mine); *data += 1;
           FENCE *flag = *flag + 1; }""",
        """if (t == 0) while (atomicCAS(flags, 0, 1)); __syncthreads(); data[t] += 1;
           FENCE __syncthreads(); if (t == 0) atomicExch(flags, 0);""",
        "if (t == 0) { while (b && !flag[b - 1]); data[b + 1] = data[b] + 1; FENCE flag[b] = 1; }",
        "if (t == 0) { while (b && !flag[b - 1]); data[b] = 1; out[b] = data[0]; FENCE flag[b] = 1; }",
        """__shared__ bool is_last;
           if (t == 0) { data[b] = b; FENCE is_last = atomicInc((unsigned *)flags, 99) == last; }
           __syncthreads(); if (is_last && t <= last) { out[t] = data[t]; if (t == 0) *flags = 0; }""",
        """data[i] = i; FENCE __syncthreads(); if (t == 0) { atomicAdd(flags, 1); while (*flag <= last); }
           __syncthreads(); out[i] = data[255 - i];""",
        """data[i] = i; __syncthreads(); if (t == 0) { FENCE atomicAdd(flags, 1); while (atomicAdd(flags, 0) <= last); }
           __syncthreads(); out[i] = data[255 - i];""",
        """data[i] = i; FENCE __syncwarp(); if (t % 32 == 0 && atomicAdd(flags, 1) == 7) for (int j = 0;
           j < 256; j++) *out += data[j];""",
        "data[i] = i; FENCE if (atomicAdd(flags, 1) == 255) for (int j = 0; j < 256; j++) *out += data[j];",
    ],
)
def test_flags_and_locks_need_their_fence(body):
    source = in_grid(body.replace("FENCE", "__threadfence( );"))
    assert_needs("__threadfence( );", "global-race", source, zeros(), zeros(), zeros(), blocks=4)


def test_release_and_acquire():
    body = """if (i == 0) { *data = 1; asm volatile("st.release.gpu.s32 [%0], 1;" :: "l"(flags) : "memory"); }
        if (i == 200) { int seen = 0;
        while (!seen) asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(seen) : "l"(flags) : "memory");
        *out = *data; }"""
    assert_clean(in_grid(body), zeros(), zeros(), zeros(), blocks=4)
    assert_finds("global-race", in_grid(body.replace("release", "relaxed")), zeros(), zeros(), zeros(), blocks=4)


@pytest.mark.parametrize(
    "body",
    [
        "if (data[i] == 0) *out = 1;",
        "((char *)data)[t * 4 + b] = b; ((short *)out)[i] = i;",
        "int old = *data, seen; do { seen = old; old = atomicCAS(data, seen, seen * 3 + i); } while (old != seen);",
        """float old = *(float *)data; for (;;) {
           int was = atomicCAS(data, __float_as_int(old), __float_as_int(fmaxf(old, i)));
           if (was == __float_as_int(old)) break; old = __int_as_float(was); }""",
        "atomicAdd(data, 1); out[i] = *(volatile int *)data;",
        "atomicAdd_block(data + b, 1);",
        "if (i > *data) atomicMax(data, i);",
        "if (t == 0) { int sum = 0; while (b && !(sum = flag[b - 1])); flag[b] = sum + 1; }",
        """if (t == 0) { int sum = 0; out[b] = b; while (b && !(sum = flag[b - 1])); flag[b] = sum + 1; }""",
        "data[i] = min(data[i], data[t] + data[b] + 5 - 6 * (b == 2 && t == 7));",
        "out[atomicAdd(data, 1)] = i;",
        "if (atomicCAS(flags + t, 0, 1) == 0) out[t] = b;",
        """while (atomicCAS(flags + i % 20, 0, 1)); __threadfence(); data[i % 20] += i; __threadfence();
           atomicExch(flags + i % 20, 0);""",
    ],
)
def test_no_global_race(body):
    assert_clean(in_grid(body), zeros(), zeros(), zeros(), blocks=4)


def test_atomics_that_are_not_inlined():
    swap = "int old = *data, seen; do { seen = old; old = atomicCAS(data, seen, seen + i); } while (old != seen);"
    assert_clean(in_grid(swap), zeros(), zeros(), zeros(), options=["-G"])
    source = in_grid("atomicAdd(data, 1); out[i] = *data;")
    finding = assert_finds("global-race", source, zeros(), zeros(), zeros(), options=["-G"])
    assert all("BUG" in location.text for location in finding.locations[:2])


def test_a_long_chain_of_flags_stays_ordered():
    body = "if (t == 0) { while (b && !flag[b - 1]); data[b] = 1; out[b] = data[b / 2]; __threadfence(); flag[b] = 1; }"
    assert_clean(in_grid(body), zeros(), zeros(), zeros(), blocks=200, threads=1)


def test_a_race_between_two_of_very_many_blocks():
    source = """__global__ void k(int *out) {
        int i = blockIdx.x * 256 + threadIdx.x;
        out[i == 9 ? 200000 : i] = i;  // BUG
    }"""
    assert assert_finds("global-race", source, Unwritten(1 << 20), threads=256, blocks=1024).count == 1


def test_an_asynchronous_copy_may_write_before_its_wait():
    source = """__global__ void k(int *out, const int *in) {
        __shared__ int s[64];
        unsigned t = threadIdx.x, at = __cvta_generic_to_shared(s + t);
        s[t] = t;
        __syncthreads();
        out[t] = s[63 - t];  // BUG
        __syncthreads( );
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" :: "r"(at), "l"(in + t) : "memory");
        __syncthreads();
        asm volatile("cp.async.wait_all;" ::: "memory");
        out[t] += s[t];
    }"""
    assert_needs("__syncthreads( );", "shared-race", source, zeros(), ints())


def test_pointers_that_are_loaded_from_memory():
    source = "__global__ void k(int **table, int *out) { if (!*table) *table = out; else (*table)[0] += 1; /* BUG */ }"
    assert "global-race" in [
        one.kind for one in findings_of(source, np.zeros(1, np.uintp), zeros(), threads=1, blocks=3)
    ]


def test_cub_needs_a_barrier_before_its_storage_is_used_again():
    source = """#include <cub/block/block_reduce.cuh>
    __global__ void k(int *out, const int *in, int valid, int waits) {
        using Reduce = cub::BlockReduce<int, 96>;
        __shared__ Reduce::TempStorage storage;
        int t = threadIdx.x, value;
        if (t < valid) value = in[t];
        int first = Reduce(storage).Sum(value, valid);  // BUG
        if (waits) __syncthreads();
        int second = Reduce(storage).Sum(t);  // BUG
        if (t == 0) *out = first + second;
    }"""
    assert_clean(source, zeros(), ints(), 50, 1, threads=96)
    assert_finds("shared-race", source, zeros(), ints(), 50, 0, threads=96)
