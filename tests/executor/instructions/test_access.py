import itertools

import numpy as np
import pytest
from support.bare import Device, compiled, fault_of, handwritten, run, settle

from fakecuda._executor import FaultKind

COPY = """
__global__ void k(T *out, const T *in, const int *shuffle, int base, int x, int y, int z, int mode, int every) {
    __shared__ T staged[512];
    T own[3];
    int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    int at = base + x * (int)threadIdx.x + y * (int)threadIdx.y + z * (int)threadIdx.z;
    if (t % every == 1) return;
    if (mode == 1) at = shuffle[t];
    T value = in[at];
    own[t % 3] = value;
    staged[mode == 2 ? t ^ 5 : t] = own[(t + 3 * every) % 3];
    out[mode == 1 ? shuffle[t] : t] = staged[mode == 2 ? t ^ 5 : t];
}"""


@pytest.mark.parametrize(
    ("c_type", "dtype"), [("char", "i1"), ("short", "i2"), ("int", "i4"), ("long long", "i8"), ("int4", "4i4")]
)
def test_every_pattern_of_addresses(any_cpu_level, c_type, dtype):
    device, rng = Device(compiled(f"typedef {c_type} T;" + COPY)), np.random.default_rng(0)
    source = np.zeros(8192, dtype)
    source[...] = rng.integers(-128, 127, source.shape)
    blocks = [(256, 1, 1), (16, 16, 1), (8, 8, 4), (32, 5, 1), (64, 3, 1), (45, 1, 1), (24, 3, 2), (5, 3, 7)]
    for block in blocks:
        z, y, x = np.indices(block[::-1]).reshape(3, -1)
        thread, shuffle = np.arange(x.size), rng.permutation(x.size).astype(np.int32)
        for steps in [(1, block[0], 300), (1, 0, 0), (0, 1, 0), (0, 0, 0), (-1, 70, -3), (3, 1, 2)]:
            mode, every = rng.integers(3), rng.choice([1, 2, 50])
            out, active = np.zeros(x.size, dtype), thread % every != 1
            settle(device.launch(out, source, shuffle, *np.int32([4000, *steps, mode, every]), block=block))
            device.space.unmap(out.ctypes.data)
            expected = np.zeros_like(out)
            at = shuffle if mode == 1 else 4000 + np.dot(steps, [x, y, z])
            expected[(shuffle if mode == 1 else thread)[active]] = source[at[active]]
            np.testing.assert_array_equal(out, expected, f"{block} {steps} {mode} {every}")
        device.space.unmap(shuffle.ctypes.data)


NEIGHBOURS = """
__global__ void k(T *out, const T *in, const int *places, int stride, int every) {
    int t = threadIdx.x + blockDim.x * threadIdx.y;
    if (t % every == 1) return;
    const T *from = in + (stride < 0 ? places[t] : t * stride);
    T sum = 0;
    _Pragma("unroll") for (int j = 0; j < 7; j++) sum = sum * 3 + from[j * GAP];
    out[t] = sum;
}"""


@pytest.mark.parametrize(("c_type", "dtype", "gap"), [("int", "i4", 1), ("int", "i4", 5), ("long long", "i8", 1)])
def test_merged_loads(any_cpu_level, c_type, dtype, gap):
    ptx, rng = compiled(f"typedef {c_type} T; enum {{ GAP = {gap} }};" + NEIGHBOURS), np.random.default_rng(0)
    for block, stride, every in itertools.product([(256, 1, 1), (16, 16, 1), (45, 1, 1)], [-1, 0, 1, 3], [1, 2, 50]):
        thread = np.arange(np.prod(block))
        at = rng.integers(0, 999, thread.size) if stride < 0 else thread * stride
        out, source = np.zeros(thread.size, dtype), rng.integers(-999, 999, at.max() + 6 * gap + 1).astype(dtype)
        run(ptx, out, source, at.astype(np.int32), *np.int32([stride, every]), block=block)
        expected = sum(source[at + j * gap] * 3 ** (6 - j) for j in range(7)) * (thread % every != 1)
        np.testing.assert_array_equal(out, expected, f"{block} {stride} {every}")


FIELD = """
__global__ void k(int *out, const T *in, int stride) {
    int t = threadIdx.x + blockDim.x * threadIdx.y;
    out[t] = in[t * stride];
}"""


@pytest.mark.parametrize(("c_type", "dtype"), [("signed char", "i1"), ("unsigned char", "u1"), ("int", "i4")])
def test_one_field_of_small_records(any_cpu_level, c_type, dtype):
    ptx, rng = compiled(f"typedef {c_type} T;" + FIELD), np.random.default_rng(0)
    for block, stride in itertools.product([(256, 1, 1), (16, 16, 1), (8, 32, 1)], [1, 2, 3, 4, 5]):
        out, source = np.zeros(256, np.int32), rng.integers(-128, 128, 255 * stride + 1).astype(dtype)
        run(ptx, out, source, np.int32(stride), block=block)
        np.testing.assert_array_equal(out, source[::stride], f"{block} {stride}")


def test_a_warp_reads_before_it_writes():
    data = np.arange(33, dtype=np.int32)
    run(compiled("__global__ void k(int *x) { x[threadIdx.x + 1] = x[threadIdx.x]; }"), data, block=32)
    assert data.tolist() == [0, *range(32)]


def test_a_loaded_value_outlives_a_store_to_its_address():
    data = np.arange(128, dtype=np.int32)
    source = (
        "__global__ void k(int *x, int *y) { int v = x[threadIdx.x]; y[threadIdx.x] = 0; x[64 + threadIdx.x] = ~v; }"
    )
    run(compiled(source), data, data, block=64)
    assert data.tolist() == [0] * 64 + [~value for value in range(64)]


def test_inactive_lanes_may_hold_wild_addresses():
    data, places = np.arange(64, dtype=np.int32), np.where(np.arange(64) % 3, 1 << 30, 5).astype(np.int32)
    source = "__global__ void k(int *at, int *x) { int i = at[threadIdx.x]; if (i < 64) at[threadIdx.x] = -x[i]; }"
    run(compiled(source), places, data, block=64)
    assert places.tolist() == [1 << 30 if lane % 3 else -5 for lane in range(64)]


@pytest.mark.parametrize(
    ("statement", "kind", "thread", "detail"),
    [
        ("x[t] = 1", FaultKind.ILLEGAL_ADDRESS, 40, "4-byte global write"),
        ("x[0] = x[t * t]", FaultKind.ILLEGAL_ADDRESS, 7, "4-byte global read"),
        ("x[0] = x[t % 38] + x[t % 38 + 2] + x[t % 38 + 4]", FaultKind.ILLEGAL_ADDRESS, 36, "4-byte global read"),
        ("x[0] = x[5 - t]", FaultKind.ILLEGAL_ADDRESS, 6, "4-byte global read"),
        ("atomicAdd(x + (t == 9 ? 1ll << 40 : 0), 1)", FaultKind.ILLEGAL_ADDRESS, 9, "global atomic"),
        ("*(int *)((char *)x + t / 33) = 1", FaultKind.MISALIGNED_ADDRESS, 33, "4-byte global write"),
        ("((int4 *)(x + 2))[t % 2] = int4()", FaultKind.MISALIGNED_ADDRESS, 0, "16-byte global write"),
        ("s[t == 3 ? 1 << 20 : 0] = 1", FaultKind.ILLEGAL_ADDRESS, 3, "shared write"),
        ("own[t == 5 ? 1 << 20 : 0] = 1", FaultKind.ILLEGAL_ADDRESS, 5, "local write"),
    ],
)
def test_a_fault_names_the_first_thread_and_its_line(statement, kind, thread, detail):
    source = f"""__global__ void k(int *x) {{
        __shared__ volatile int s[8]; volatile int own[8]; int t = threadIdx.x;
        {statement};
    }}"""
    fault = fault_of(compiled(source), np.zeros(40, np.int32), block=64)
    assert (fault.kind, fault.thread, fault.site.frames[-1].line) == (kind, (thread, 0, 0), 4)
    assert detail in fault.detail


@pytest.mark.parametrize("statement", ["x[t] = null[-1]", "x[t] = null[t - 64]", "(blockIdx.x ? null : x + 1)[-1] = t"])
def test_an_address_just_below_null_is_illegal(statement):
    ptx = compiled(f"__global__ void k(int *x, int *null) {{ int t = threadIdx.x; {statement}; }}")
    fault = fault_of(ptx, np.zeros(64, np.int32), np.uint64(0), grid=2, block=64)
    assert fault.kind is FaultKind.ILLEGAL_ADDRESS


def test_read_only_memory_refuses_a_store():
    device, memory = Device(handwritten("ld.b32 %r1, [%out]; st.b32 [%out], %t;")), np.ones(1, np.int32)
    device.space.map(memory.ctypes.data, 4, writable=False)
    launch = device.launch(np.uint64(memory.ctypes.data))
    settle(launch)
    assert "write" in launch.fault.detail and memory[0] == 1
